"""The Lessons page, in a browser at a phone's width."""

import pytest

from tests.support.lessons import deny, teach

LESSON = "Never deploy <b>on</b> a Friday, to " + "x" * 120


@pytest.mark.slow
def test_reading_keeping_undoing_and_refusing(team, dashboard):
    from playwright.sync_api import expect

    team.write("memory/team.md", "## Decisions\n- Deploy on any day.\n")
    ops = team.hire("ops")
    dashboard.start()
    page = dashboard.page("/", width=360, height=740)
    page.get_by_role("link", name="Lessons").click()
    expect(page.get_by_text("No lesson is proposed")).to_be_visible()

    deny(team, ops)
    teach(team, LESSON, "memory/team.md", replaces=1)
    page.get_by_role("button", name="Read them now").click()
    first = page.locator("#lesson-1")
    expect(first.locator(".del")).to_have_text("- Deploy on any day.")
    expect(first.locator(".add")).to_have_text(f"+ {LESSON}")
    expect(first).to_contain_text("not on Fridays")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    first.get_by_role("button", name="Keep").click()
    expect(first.locator(".badge")).to_have_text("Kept")
    assert LESSON in team.read("memory/team.md")
    first.get_by_role("button", name="Undo").click()
    expect(first.locator(".badge")).to_have_text("Undone")
    expect(first.get_by_role("button")).to_have_count(0)
    assert team.read("memory/team.md") == "## Decisions\n- Deploy on any day.\n"

    deny(team, ops, "ship again")
    teach(team, "Ask before touching files.")
    page.get_by_role("button", name="Read them now").click()
    page.get_by_role("button", name="Refuse").click()
    expect(page.locator("#lesson-2 .badge")).to_have_text("Refused")
    assert not team.read("memory/ops.md")
