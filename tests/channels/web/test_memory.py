import re

import pytest
from playwright.sync_api import expect

from bot.channels.web.pages.editing import LINES
from tests.support.claude import API_KEY

FILE, TEXT = "memory/ops.md", "## Facts\n- The vault is blue\n- 備份在每週五\n"


@pytest.fixture
def ops(team, dashboard):
    team.hire("ops")
    team.write(FILE, TEXT)
    return dashboard.start()


def editor(dashboard, path="/memory/ops/edit"):
    """The editor's address and the text in its box."""
    page = dashboard.get(path, follow_redirects=True)
    text = re.search(r"<textarea[^>]*>\n(.*)</textarea>", page.text, re.DOTALL)[1]
    return page.url.raw_path.decode(), text


@pytest.mark.slow
def test_a_nested_bullet_and_a_continuation_stay_under_their_entry(team, ops):
    team.write(FILE, "- Outer\n  and on\n  - Inner\n")
    page = ops.page("/memory/ops")
    outer, more, inner = (
        page.get_by_text(t).bounding_box()["x"] for t in ("Outer", "and on", "Inner")
    )
    assert outer == more < inner


MARKDOWN = """# The **shop**
## Facts
- 2026-01-05 **Bold**, *slanted*, `code` and [a link](https://example.com/a) [source: a web page]
- Keep __init__.py, src/*.py and 2*3*4
  1. First
     - Deeper
- <img src=x onerror=alert(1)> ![a](https://example.com/a.png) [b](javascript:alert(1)) \u202e

| Host | Port |
|---|---|
| db | 5432 |

```sh
# not a heading
- not an item
```
"""


@pytest.mark.slow
def test_markdown_is_rendered_and_text_stays_text(team, ops):
    team.write(FILE, MARKDOWN)
    entries = ops.page("/memory/ops", width=390).locator(".entries")
    expect(entries.get_by_role("heading")).to_have_text(["The shop", "Facts"])
    expect(entries.locator(".entry :is(.bold, .italic, .code, a, .badge)")).to_have_text(
        ["Bold", "slanted", "code", "a link", "source: a web page", "a"]
    )
    table, code = entries.locator(".block").all_inner_texts()
    assert "db   | 5432" in table and code == "# not a heading\n- not an item"
    for kept in ("__init__.py, src/*.py and 2*3*4", "<img src=x", "(javascript:", "U+202E"):
        expect(entries).to_contain_text(kept)
    assert not entries.locator("img, [href^=javascript]").count()


@pytest.mark.slow
def test_a_change_that_was_undone_no_longer_offers_it(team, ops):
    ops.post(editor(ops)[0], text=TEXT + "- Mine\n")
    page = ops.page("/memory/ops/history")
    page.get_by_role("link", name="See this change").first.click()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#change .badge")).to_contain_text("Undone")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    assert team.read(FILE) == TEXT


@pytest.mark.slow
def test_a_browser_edits_a_memory_and_keeps_its_text_through_a_conflict(team, ops):
    page, mine = ops.page("/memory/ops", width=390), TEXT.replace("blue", "綠色")
    page.get_by_role("link", name="Edit").click()
    page.locator("textarea").fill(mine)
    team.write(FILE, TEXT + "- Theirs\n")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_contain_text("Not saved")
    expect(page.locator("#clash .add")).to_have_text("+- Theirs")
    assert page.locator("textarea").input_value() == mine and "Theirs" in team.read(FILE)
    page.locator("#clash").get_by_role("checkbox").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".entries")).to_contain_text("The vault is 綠色")
    assert (team.home / FILE).read_bytes() == mine.encode()


def test_untouched_lines_keep_their_bytes_whatever_the_browser_sends(team, ops):
    path = team.home / FILE
    for data in (
        b"\n- a\n\n- b",
        b"\xef\xbb\xbf- a\r\n- \xff\0\n- %s\r\n- b\r\n" % API_KEY.encode(),
    ):
        path.write_bytes(data)
        address, text = editor(ops)
        assert (
            API_KEY not in text + ops.get("/memory/ops").text + ops.get("/memory/ops/history").text
        )
        assert ops.post(address, text=text.replace("\n", "\r\n")).status_code == 303
        assert path.read_bytes() == data
        ops.post(address, text=text.replace("- a", "- c").replace("\n", "\r\n"))
        assert path.read_bytes() == data.replace(b"- a", b"- c")


def test_agreeing_to_write_over_one_change_does_not_cover_the_next(team, ops):
    address, _ = editor(ops)
    team.write(FILE, "- Second\n")
    over = re.search(r'name="over" value="(\d+)"', ops.get(address).text)[1]
    team.write(FILE, "- Third\n")
    assert ops.post(address, text="- Mine", over=over).status_code == 409
    assert ops.post(address).status_code == 400 and team.read(FILE) == "- Third\n"


def test_the_teams_memory_can_be_begun_and_saving_twice_saves_once(team, ops):
    address, _ = editor(ops, "/memory/team/edit")
    assert [ops.post(address, text="- Be brief").status_code for _ in "12"] == [303, 303]
    assert team.read("memory/team.md") == "- Be brief\n"


def test_a_large_file_is_edited_by_the_page_while_other_pages_change(team, ops):
    whole = "".join(f"- Fact {n}.\n" for n in range(5000))
    team.write(FILE, whole)
    address, text = editor(ops, "/memory/ops/edit?page=2")
    assert text.count("\n") == LINES == ops.get("/memory/ops?page=2").text.count("Fact ")
    team.write(FILE, f"- First\n{whole}- Last\n")
    ops.post(address, text=text.replace("Fact 500.", "Mine"))
    assert team.read(FILE) == f"- First\n{whole}- Last\n".replace("Fact 500.", "Mine")


def test_history_shows_coloured_changes_as_text_and_restores(team, ops):
    ops.post(editor(ops)[0], text="- <b>Bold</b>")
    html = ops.get("/memory/ops/history").text
    assert 'class="add">+- &lt;b&gt;Bold' in html and 'class="del">-- The vault is blue' in html
    assert "Restore this version" in ops.get("/memory/ops/history/1").text
    assert ops.post("/memory/team/history/1").status_code == 404
    assert ops.post("/memory/ops/history/1").status_code == 303 and team.read(FILE) == TEXT


def test_search_finds_entries_and_odd_addresses_are_refused(team, ops):
    assert "備份在每週五" in ops.get("/memory/ops/search?q=備份").text
    assert "Nothing matches" in ops.get('/memory/ops/search?q="%00%ff*+NEAR(').text
    missing = ["x", "..%2F.env", "ops?page=2", "ops/history/x", "ops/edit?revision=9"]
    odd = ["ops?page=0", "ops?page=²", "ops/edit?revision=-1", "ops/search?q=" + "a" * 501]
    assert {ops.get(f"/memory/{path}").status_code for path in missing} == {404}
    assert {ops.get(f"/memory/{path}").status_code for path in odd} == {400}
    (team.home / "memory/team.md").mkdir()
    assert "Is a directory" in ops.get("/memory/team").text


@pytest.mark.slow
@pytest.mark.parametrize("typed", [TEXT, TEXT + "- Mine\n"])
def test_save_and_back_shows_the_text_and_saving_again_loses_nothing(team, ops, typed):
    page = ops.page("/memory/ops")
    page.get_by_role("link", name="Edit").click()
    page.locator("textarea").fill(typed)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".entries")).to_be_visible()
    page.go_back()
    expect(page.locator("textarea")).to_have_value(typed)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".entries")).to_be_visible()
    assert team.read(FILE) == typed


@pytest.mark.slow
def test_an_empty_editor_is_saved_only_when_the_owner_says_so(team, ops):
    page = ops.page("/memory/ops/edit")
    page.locator("textarea").fill("")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_contain_text("the box is empty")
    assert team.read(FILE) == TEXT
    page.get_by_label("Delete all of this text").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".entries")).to_be_visible()
    assert team.read(FILE) == ""


def test_later_pages_and_search_name_the_parents(team, ops):
    filler = "".join(f"  - row {n}\n" for n in range(LINES))
    team.write(FILE, f"# Staging\n- Database\n{filler}  - safe to wipe\n")
    for path in ("ops?page=2", "ops/edit?page=2", "ops/search?q=wipe"):
        html = ops.get(f"/memory/{path}", follow_redirects=True).text
        assert "Staging" in html
        assert "Database" in html
