"""What is typed in a browser is kept until it is sent or discarded."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

FILE, TEXT = "memory/ops.md", "## Facts\n- The vault is blue\n"
MINE = TEXT + "- Mine\n"


@pytest.fixture
def site(team, dashboard):
    team.hire("ops")
    team.write(FILE, TEXT)
    return dashboard.start()


def test_a_memory_edit_outlives_its_tab_and_never_writes_over_later_changes(team, site):
    first = site.page("/memory/ops/edit", width=390)
    first.locator("textarea").fill(MINE)
    page = first.context.new_page()
    first.close()
    team.write(FILE, TEXT + "- Theirs\n")
    page.goto(f"{site.url}/memory/ops")
    page.get_by_role("link", name="Go on with them").click()
    expect(page.locator("textarea")).to_have_value(MINE)
    expect(page.locator("#clash .add")).to_have_text("+- Theirs")
    page.locator("#clash").get_by_role("checkbox").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".entries")).to_contain_text("Mine")
    expect(page.get_by_text("not saved")).to_be_hidden()
    assert team.read(FILE) == MINE


def test_a_discarded_edit_is_gone(site):
    page = site.page("/memory/ops/edit")
    page.locator("textarea").fill(MINE)
    page.get_by_role("link", name="Discard changes").click()
    page.get_by_role("link", name="Edit").click()
    page.wait_for_load_state()
    expect(page.locator("textarea")).to_have_value(TEXT)


def test_each_form_keeps_its_own_text_until_it_is_sent_or_the_owner_signs_out(site):
    page = site.page()
    for path in ("/work", "/chat/ops"):
        page.goto(site.url + path)
        page.locator("textarea").fill(f"typed at {path}")
    for path in ("/work", "/chat/ops"):
        page.goto(site.url + path)
        expect(page.locator("textarea")).to_have_value(f"typed at {path}")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("textarea")).to_have_value("")
    page.locator("textarea").fill("/secret KEY hunter2")
    assert page.evaluate("localStorage.length") == 1
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("alert")).to_contain_text("not signed in")
    assert page.evaluate("localStorage.length") == 0


def test_leaving_asks_first_when_the_browser_cannot_keep_the_text(site):
    page = site.page("/memory/ops/edit")
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    page.locator("textarea").press("x")
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()


def test_a_wrong_file_is_removed_and_the_words_go_without_it(team, site):
    page = site.page("/chat/ops", width=390)
    page.get_by_label("Message ops").fill("look at this")
    page.set_input_files("#file", {"name": "wrong.txt", "mimeType": "text/plain", "buffer": b"x"})
    expect(page.locator("#chosen")).to_contain_text("wrong.txt")
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#chosen")).to_be_hidden()
    page.get_by_role("button", name="Send").click()
    team.model.expect("ops", "look at this")
    assert not team.model.asked("ops", "wrong.txt")


def test_a_secret_is_never_stored_however_it_is_typed(team, site):
    page = site.page("/chat/ops", width=390)
    box, stored = page.locator("#message"), "JSON.stringify(localStorage)"
    for text in ("@ops /secert KEY hunter2", "use /secret KEY hunter2", "http://a/?code=hunter2"):
        box.fill(text)
        assert page.evaluate(stored) == "{}"
    box.fill("/secret SHOP_TOKEN")
    box.press("Enter")
    expect(box).to_have_value("")
    box.fill("hunter2-hunter2")
    assert page.evaluate(stored) == "{}"

    other = page.context.new_page()  # which saw no command
    other.goto(f"{site.url}/chat/ops")
    other.locator("#message").press_sequentially("hunter2-hunter2")
    assert other.evaluate(stored) == "{}"
    other.locator("#message").press("Enter")
    team.wait(lambda: "hunter2-hunter2" in team.read(".env"))
    expect(other.locator("[data-awaits-secret]")).to_have_count(0)
    other.locator("#message").fill("an ordinary draft")
    assert "an ordinary draft" in other.evaluate(stored)
