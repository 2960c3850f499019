import pytest
from playwright.sync_api import expect

from tests.support.replies import Reply, call

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)> ![a](https://example.com/a.png) [b](javascript:alert(1))"


def touch(name):
    return call("shell", command=f"touch {name}", why=MARKUP)


def test_sign_in_chat_and_approve_a_card_with_no_telegram(team, dashboard):
    team.write("personas/ops.md", "The creed of ops.")
    team.workspace("ops").mkdir(parents=True)
    reply = Reply(f"**Done** {MARKUP}", held="end")
    team.model.on("ops", "tidy up", touch("x"), reply)
    page = dashboard.start().page(signed_in=False)
    expect(page.get_by_role("alert")).to_contain_text("not signed in")
    page.goto(dashboard.link())
    page.get_by_role("button", name="Sign in").click()
    page.locator(".node", has_text="ops").click()
    page.get_by_label("Message ops").fill("tidy up")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#draft")).to_contain_text("Done")
    reply.release()
    expect(page.locator("#log .bold", has_text="Done")).to_be_visible()
    expect(page.locator("#draft")).to_be_hidden()
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    assert (team.workspace("ops") / "x").exists() and page.input_value("#message") == ""
    assert page.locator("#log img, #log [href^=javascript]").count() == 0


def test_a_fresh_link_works_in_a_tab_that_was_refused(team, dashboard):
    team.hire("ops")
    page = dashboard.start().page("/enter#rtnk00", signed_in=False)
    for link in (f"{dashboard.url}/enter#rtnk01", dashboard.link()):
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("alert")).to_contain_text("used or has expired")
        page.evaluate("link => { location.href = link }", link)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def test_cards_close_on_both_sides_and_take_a_question_or_a_reason(team, dashboard):
    ops = team.hire("ops")
    team.model.on("ops", "tidy up", touch("a"), touch("b"), touch("c"), "It is old", "Left alone")
    page = dashboard.start().page("/cards")
    ops.say("tidy up")
    first = ops.card()
    page.get_by_role("button", name="Approve").click()
    team.wait(lambda: not first.buttons and "Approved" in first.text, "the card to close")

    ops.tap("Approve", on=ops.expect("touch b"))
    expect(page.locator("#card3")).to_be_visible()
    expect(page.locator("#card2")).to_have_count(0)

    page.locator("#reply3 textarea").fill("why?")
    page.keyboard.press("Enter")
    team.model.expect("ops", "why?")
    expect(page.locator("#reply3 textarea")).to_have_value("")
    page.locator("#reply3 textarea").fill("不要動 c")
    page.locator("#card3").get_by_role("button", name="Deny").click()
    assert team.model.expect("ops", "Their reason: 不要動 c")
    expect(page.locator("#card3")).to_have_count(0)
    assert sorted(path.name for path in team.workspace("ops").iterdir()) == ["a", "b"]


def test_typing_survives_composition_refreshes_reloads_and_an_outage(team, dashboard):
    ops = team.hire("ops")
    team.model.on("ops", "from my phone", "Heard you")
    page = dashboard.start().page("/chat/ops")
    box, keyboard = page.get_by_label("Message ops"), page.context.new_cdp_session(page)
    box.focus()
    keyboard.send("Input.imeSetComposition", {"text": "ni", "selectionStart": 2, "selectionEnd": 2})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    keyboard.send("Input.insertText", {"text": "你好"})
    ops.say("from my phone")
    expect(page.locator("#log")).to_contain_text("Heard you")
    expect(page.locator(".own")).to_contain_text(["from my phone"])
    expect(page.locator(".own")).to_have_count(1)
    page.reload()
    team.stop()
    box.press("Enter")
    expect(page.locator("#toast")).to_contain_text("not answering")
    expect(box).to_have_value("你好")


def test_the_chart_is_live_and_fifty_personas_fit_a_phone(team, dashboard):
    for number in range(49):
        team.hire(f"專案{number}", shared=True)
    secretary, report = team.hire("secretary"), Reply("Fixed", held="end")
    team.model.on("secretary", "the feed", call("delegate", to="專案48", task="Mend it"), "Asked")
    team.model.on("專案48", "Mend it", report)
    page = dashboard.start().page(width=390)
    secretary.say("the feed")
    expect(page.locator("#chart li").first).to_contain_text("from secretary")
    expect(page.locator("#chart li").first).to_contain_text("working")
    expect(page.locator("#news")).to_contain_text("Mend it")
    page.get_by_label("Find a persona").fill("專案17")
    expect(page.locator("#chart li:visible")).to_have_count(1)
    for name in ("Chat", "Cards", "Memory", "Work", "Cost", "Team"):
        page.locator(".top nav").get_by_role("link", name=name).click()
        expect(page.locator(".top [aria-current]")).to_have_text(name)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    team.stop()
    report.release()
