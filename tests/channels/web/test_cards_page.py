"""Deciding a card in a browser, and following it to its end."""

import pytest
from playwright.sync_api import expect

from tests.support.replies import call

pytestmark = pytest.mark.slow

WRITE = call("write_file", path="notes.txt", content="new", why="asked")
MAKE = call("shell", command="make docs", why="asked")


def asked(team, dashboard, *replies, path="/cards"):
    """A phone's page, once ops has raised a card."""
    ops = team.hire("ops")
    team.model.on("ops", "tidy up", *replies)
    dashboard.start()
    ops.say("tidy up")
    ops.card()
    return ops, dashboard.page(path, width=390)


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_an_approval_leads_to_its_result_and_undo_goes_once_it_is_used(team, dashboard):
    _, page = asked(team, dashboard, WRITE, "All tidy")
    press(page, "Approve")
    page.get_by_role("link", name="Result and receipt").click()
    expect(page.get_by_text("All tidy")).to_be_in_viewport()
    press(page, "Undo")
    expect(page.locator(".said", has_text="Receipt")).to_contain_text("↩ Undone")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    expect(page.locator(".own .text")).to_have_text(["tidy up"])  # and no button's command
    assert not (team.workspace("ops") / "notes.txt").exists()


def test_a_card_whose_file_changed_says_that_nothing_was_done(team, dashboard):
    _, page = asked(team, dashboard, WRITE)
    team.write("workspaces/ops/notes.txt", "the owner's")
    press(page, "Approve")
    expect(page.locator("#decided .warn")).to_contain_text("Nothing was done")
    expect(page.locator("#decided")).not_to_contain_text("write_file")
    expect(page.locator("#card2")).to_contain_text("-the owner's")
    page.goto(f"{dashboard.url}/chat/ops")
    expect(page.locator("#card1 .notice.warn")).to_contain_text("Nothing was done")


@pytest.mark.parametrize("path", ["/cards", "/chat/ops"])
def test_always_allow_is_finished_on_the_card(team, dashboard, path):
    _, page = asked(team, dashboard, MAKE, "Built", path=path)
    press(page, "Always allow")
    expect(page.locator("#rule1")).to_contain_text("make docs")
    assert "make docs" not in team.read("whitelist.yaml")
    press(page, "Write this rule")
    expect(page.locator(".notice.good")).to_contain_text("Always allowed")
    expect(page.get_by_role("button", name="Write this rule")).to_have_count(0)
    assert "make docs" in team.read("whitelist.yaml")


def test_a_rule_that_cannot_be_written_is_reported_on_the_page(team, dashboard):
    _, page = asked(team, dashboard, MAKE)
    press(page, "Always allow")
    expect(page.locator("#rule1")).to_be_visible()
    team.write("whitelist.yaml", "commands: [")
    press(page, "Write this rule")
    expect(page.locator("#toast")).to_contain_text("The rule was not written")


@pytest.mark.parametrize("path", ["/cards", "/chat/ops"])
def test_a_card_decided_elsewhere_closes_and_its_typing_moves_to_the_chat(team, dashboard, path):
    _, page = asked(team, dashboard, WRITE, "All tidy", path=path)
    page.locator("#reply1 textarea").fill("half a thought")
    press(dashboard.page("/cards"), "Approve")
    expect(page.locator("#toast")).to_contain_text("kept, unsent, in your chat with ops")
    expect(page.locator("#reply1, .card.waiting")).to_have_count(0)
    expect(page.locator(".notice.good")).to_contain_text("Approved")
    page.goto(f"{dashboard.url}/chat/ops")
    expect(page.get_by_label("Message ops")).to_have_value("half a thought")


def test_a_reply_to_a_card_is_shown_once_in_the_owners_words(team, dashboard):
    ops, page = asked(team, dashboard, WRITE, "It is old", "Quite sure", path="/chat/ops")
    page.locator("#reply1 textarea").fill("why?")
    press(page, "Reply")
    team.model.expect("ops", "why?")
    ops.reply(ops.card(), "are you sure?")
    said = page.locator(".own .text:not(.blockquote)")
    expect(said).to_have_text(["tidy up", "why?", "are you sure?"])
    expect(page.locator(".own .blockquote")).to_contain_text("ops asks")
