"""The standing sealed grant is offered on hiring, and ended from /grants."""

import pytest

from bot.home.persona import parse_persona
from bot.home.persona_edits import with_setting
from tests.gate.steps import begin, needs_sandbox, shell, started


@pytest.mark.parametrize(
    "head",
    [
        "",
        "---\n# a note\n---\n",
        "---\nrole: Fixes  # a note\ngrants: {commands: [make]}\n---\n",
        "---\nsandbox: off\ngrants:\n  sealed: no\n  edits: true\n---\n",
    ],
)
def test_only_the_grant_changes_in_a_personas_file(tmp_path, head):
    text = f"{head}The creed.\n\n---\nMore.\n"
    changed = with_setting(text, ["grants", "sealed"], True)
    before, after = (parse_persona(tmp_path, "personas/a.md", one) for one in (text, changed))
    grants = before.profile.grants.model_copy(update={"sealed": True})
    assert after.profile.model_dump() == before.profile.model_dump() | {
        "grants": grants.model_dump()
    }
    assert after.creed == before.creed
    assert ("# a note" in changed) == ("# a note" in text)


@needs_sandbox
def test_hiring_offers_the_grant_and_one_tap_writes_it(team, tmp_path):
    ops = started(team)
    (tmp_path / "node_modules/left-pad").mkdir(parents=True)
    ops.say(f"/hire blog {tmp_path}")
    ops.tap("Let it work sealed", ops.expect("Undo cannot restore: node_modules/"))
    assert "node_modules/" in ops.expect("blog now works sealed").text
    assert "sealed: true" in team.read("personas/blog.md")


def test_grants_ends_a_standing_one(team):
    ops = started(team, grants={"sealed": True})
    ops.say("/grants")
    ops.tap("End ops's sealed grant", ops.expect("may always run any command"))
    ops.expect("will ask again")
    begin(team, ops, shell("touch a"))
    assert "touch a" in ops.card().text


def test_a_command_right_behind_a_change_to_the_home_finds_it_in_force(team, tmp_path):
    ops = started(team, grants={"sealed": True})
    (project := tmp_path / "blog").mkdir()
    team.stop()  # so that all four arrive together
    for line in ("/grants unseal ops", "/grants", f"/hire blog {project}", "/retire blog"):
        ops.say(line)
    team.start()
    ops.expect("No grant is in force")
    ops.expect("blog is retired")
