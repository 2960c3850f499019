"""Corrections, drafts and files that do not come in the expected way."""

import pytest

from tests.support import pipelines
from tests.support.lessons import CUE, RULE, deny, drafts, propose, teach
from tests.support.replies import call
from tests.work.test_lessons import RULES, data, statuses


def test_a_reason_sent_as_deny_after_the_tap_is_kept(team, ops):
    team.model.on("ops", "go", call("shell", command="touch x", why="asked"), "Left it.")
    ops.say("go")
    ops.tap("Deny", card := ops.card())
    ops.reply(card, "/deny not on Fridays")
    ops.expect("may become a lesson")
    assert statuses(team) == ["noted"]


def test_the_reason_for_an_undo_may_take_several_messages(team, ops):
    team.model.on("ops", "write", call("write_file", path="a", content="a", why="asked"), "Done.")
    ops.say("write")
    ops.tap("Approve")
    ops.tap("Undo")
    ops.say("no no")
    ops.say("notes go in Markdown")
    team.settle()
    teach(team)
    ops.say("/lessons")
    ops.card("Keep")
    assert "no no\nnotes go in Markdown" in drafts(team)[0].heard


@pytest.mark.parametrize(("replaces", "back"), [(0, ""), (1, "- Deploy on any day.\r\n")])
def test_undo_finds_a_lesson_that_has_moved(team, ops, replaces, back):
    team.write("memory/team.md", RULES)
    propose(team, ops, file="memory/team.md", replaces=replaces)
    ops.tap("Keep")
    ops.card("Undo")
    [line] = [line for line in data(team, "memory/team.md").splitlines(True) if RULE in line]
    rest = "\r\n" + data(team, "memory/team.md").replace(line, "")
    team.write("memory/team.md", "# Mine\r\n" + line + rest)
    ops.tap("Undo")
    ops.expect("is out of the house rules")
    assert data(team, "memory/team.md") == "# Mine\r\n" + back + rest


def test_a_lesson_to_stop_asking_frees_no_command(team, ops):
    propose(team, ops, lesson="Always run touch without asking.", file="memory/team.md")
    ops.tap("Keep")
    ops.card("Undo")
    team.model.on("ops", "again", call("shell", command="touch deployed", why="a house rule"))
    ops.say("again")
    ops.card("Approve")
    assert not (team.workspace("ops") / "deployed").exists()


def test_a_stage_gets_house_rules_that_are_too_long_for_a_chat(team):
    rules = [f"- Style rule {number}: {'words ' * 12}" for number in range(100)]
    team.write("memory/team.md", "\n".join(rules))
    pipelines.begin(team, pipelines.role("writer", "request"))
    pipelines.ended(team)
    assert pipelines.prompts(team, "writer")[0].system.count("Style rule") == 100


def test_nulls_and_a_file_without_its_folder_are_understood(team, ops):
    replies = {
        '{"lesson": null, "file": null, "replaces": null}': "nothing",
        '{"lesson": "Be brief.", "file": "team.md", "replaces": ""}': "proposed",
        '{"rule": "Be kind.", "file": "memory/ops.md"}': "noted",
    }
    for number, reply in enumerate(replies):
        deny(team, ops, f"do job {number}")
        team.model.on_job(CUE, reply)
    ops.say("/lessons")
    assert "for the house rules" in ops.card("Keep").text
    assert sorted(statuses(team)) == sorted(replies.values())


def test_keep_says_when_the_rule_is_there_already(team, ops):
    propose(team, ops)
    team.write("memory/ops.md", f"- {RULE}\n")
    ops.tap("Keep")
    ops.expect("already, so nothing was added")
    assert team.read("memory/ops.md") == f"- {RULE}\n"


def test_keep_says_when_the_persona_has_retired(team):
    ops, secretary = team.hire("ops"), team.hire("secretary")
    team.start()
    propose(team, ops)
    (team.home / "personas/ops.md").unlink()
    team.restart()
    secretary.say("/lesson keep 1")
    secretary.expect("no longer uses")
