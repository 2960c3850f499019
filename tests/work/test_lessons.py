"""A correction becomes a proposed lesson, and a kept lesson reaches later work."""

import asyncio
import json

import pytest

from bot.store.lessons import LessonStatus
from bot.work.lessons import deciding
from bot.work.lessons.likeness import alike
from tests.support import pipelines
from tests.support.lessons import RULE, deny, drafts, propose, teach
from tests.support.replies import HttpError, call
from tests.work.test_board import evaluator, reaches, verdict

RULES = "# The team\r\n\r\n## Decisions\r\n\r\n- Deploy on any day.\r\n- Sign posts as Kim.\r\n"
SKILL = "---\nname: deploy\ndescription: Deploying\n---\n\n1. Build.\n2. OUTSIDE upload.\n"


def statuses(team):
    rows = team.run(lambda app: app.rt.journal.read.lessons.having(*LessonStatus))
    return [row.status for row in rows]


def data(team, file):
    return (team.home / file).read_bytes().decode()


def test_a_sent_back_draft_teaches_the_next_unrelated_run(team):
    pipelines.write(team, pipelines.role("poet", "request"), name="poem")
    check = {"name": "check", "sign_off": "Good?", "inputs": "writer"}
    check["back"] = {"to": "writer", "times": 1}
    ops = pipelines.begin(team, pipelines.role("writer", "request"), check)
    ops.reply(first := ops.card("Sign off"), "I never use exclamation marks")
    assert "Shortened" not in first.text
    first.tapped = True
    ops.tap("Sign off")
    pipelines.ended(team)
    assert not drafts(team)

    teach(team, "Write without exclamation marks.", "memory/team.md")
    ops.say("/lessons")
    assert "+ Write without exclamation marks." in ops.card("Keep").text
    assert "I never use exclamation marks" in drafts(team)[0].heard
    assert "exclamation" not in team.read("memory/team.md")
    ops.tap("Keep")
    ops.expect("is now in the house rules")

    ops.say("/run poem about rain")
    pipelines.ended(team, 2)
    assert "Write without exclamation marks." in pipelines.prompts(team, "poet")[0].system


def test_a_denial_costs_no_call_until_the_digest_which_gathers_its_lesson(team, ops):
    team.tick()
    deny(team, ops)
    team.tick()
    assert len(team.model.prompts) == 2 and not ops.containing("esson")
    teach(team)
    team.restart()
    team.advance(hours=20)
    digest = ops.card("Keep lesson 1")
    assert digest.text.startswith("Digest") and f"+ {RULE}" in digest.text
    ops.tap("Keep lesson 1")
    ops.expect("is now in ops's memory")
    assert RULE in team.read("memory/ops.md") and len(drafts(team)) == 1


@pytest.mark.slow
def test_the_drafting_model_sees_no_outside_text(team):
    team.write("memory/ops.md", "- OUTSIDE in memory\n")
    team.write("memory/team.md", "- Be brief.\n- OUTSIDE rule [source: example.com]\n")
    team.write("skills/deploy/SKILL.md", SKILL)
    ops = team.hire("ops")
    team.write("workspaces/ops/page.txt", "OUTSIDE page")
    steps = call("use_skill", name="deploy"), call("read_file", path="page.txt")
    asks = call("shell", command="touch OUTSIDE", why="OUTSIDE why")
    team.model.on("ops", "please", *steps, asks, "OUTSIDE reply")
    team.start()
    ops.forward("please do OUTSIDE things")
    ops.reply(ops.card(), "/deny not on Fridays")
    ops.expect("OUTSIDE reply")
    teach(team)
    ops.say("/lessons")
    ops.card("Keep")
    [draft] = drafts(team)
    assert "OUTSIDE" not in json.dumps(draft.body) and not draft.tools
    for shown in ("not on Fridays", "Be brief.", "skills/deploy/SKILL.md", "to run touch"):
        assert shown in draft.heard


def test_a_reason_given_after_the_tap_counts_once_and_a_bare_denial_not_at_all(team, ops):
    team.model.on("ops", "go", call("shell", command="touch x", why="asked"), "Left it.")
    ops.say("go")
    ops.tap("Deny", card := ops.card())
    ops.expect("Left it.")
    assert not statuses(team)
    ops.reply(card, "not on Fridays")
    ops.reply(card, "as I said")
    team.settle()
    assert statuses(team) == ["noted"]


@pytest.mark.slow
def test_an_undo_is_read_with_the_request_and_the_owners_next_words(team, ops):
    writes = call("write_file", path="a.txt", content="OUTSIDE", why="asked")
    team.model.on("ops", "write the notes", writes, "Written.")
    ops.say("write the notes")
    ops.tap("Approve")
    ops.tap("Undo")
    ops.say("notes go in Markdown")
    team.settle()
    teach(team)
    ops.say("/lessons")
    assert "You undid the changes to a.txt" in ops.card("Keep").text
    heard = drafts(team)[0].heard
    assert "write the notes" in heard and "notes go in Markdown" in heard and "OUTSIDE" not in heard


def test_a_comment_that_reopens_a_task_is_a_correction(team, ops):
    evaluator(team, verdict("met"), verdict("met"))
    ops.say("/task #ops Write a leaflet")
    reaches(team, "done")
    ops.say("/task 1: leaflets have one page")
    teach(team)
    ops.say("/lessons")
    assert "You sent back “Write a leaflet”" in ops.card("Keep").text


@pytest.mark.slow
def test_undo_restores_a_replaced_rule_and_keeps_later_edits(team, ops):
    team.write("memory/team.md", RULES)
    propose(team, ops, file="memory/team.md", replaces=1)
    assert f"- Deploy on any day.\n+ {RULE}" in ops.card("Keep").text
    ops.tap("Keep")
    ops.card("Undo")
    kept = data(team, "memory/team.md")
    assert f"{RULE}\r\n- Sign posts" in kept and "any day" not in kept
    team.write("memory/team.md", kept + "- By hand.\r\n")
    ops.tap("Undo")
    ops.expect("is out of the house rules")
    assert data(team, "memory/team.md") == RULES + "- By hand.\r\n"


@pytest.mark.slow
@pytest.mark.parametrize("before", ["Keep", "Undo"])
def test_a_line_that_changed_meanwhile_is_left_alone(team, ops, before):
    team.write("memory/team.md", RULES)
    propose(team, ops, file="memory/team.md", replaces=1)
    if before == "Undo":
        ops.tap("Keep")
        ops.card("Undo")
    edited = data(team, "memory/team.md").replace("day.", "day but one.")
    team.write("memory/team.md", edited)
    ops.tap(before)
    ops.expect("Nothing was done")
    assert data(team, "memory/team.md") == edited and statuses(team) == ["outdated"]


def propose_for_skill(team):
    team.write("skills/deploy/SKILL.md", SKILL)
    ops = team.hire("ops")
    team.start()
    propose(team, ops, call("use_skill", name="deploy"), file="skills/deploy/SKILL.md")
    return ops


def test_a_skill_gains_the_lesson_and_loses_it_again(team):
    ops = propose_for_skill(team)
    ops.tap("Keep")
    ops.card("Undo")
    assert RULE in team.service.app.rt.home.skills["deploy"].body
    ops.tap("Undo")
    ops.expect("is out of the skill deploy")
    assert data(team, "skills/deploy/SKILL.md") == SKILL


@pytest.mark.slow
@pytest.mark.parametrize("file", ["memory/ops.md", "skills/deploy/SKILL.md"])
def test_a_restart_between_the_file_and_the_journal_repeats_nothing(team, monkeypatch, file):
    team.write(file, before := SKILL if "skill" in file else "## Lessons\n- Old.\n")
    ops = team.hire("ops")
    team.start()
    propose(team, ops, *[call("use_skill", name="deploy")] * ("skill" in file), file=file)
    for button, told, count in (("Keep", "is now in", 1), ("Undo", "is out of", 0)):
        reached = []

        async def hang(*args, reached=reached, **more):
            reached.append(True)
            await asyncio.Event().wait()

        with monkeypatch.context() as patched:
            patched.setattr(deciding, "_conclude", hang)
            ops.tap(button)
            team.wait(lambda reached=reached: reached, "the write")
            team.stop()
        team.start()
        ops.expect(told)
        team.settle()
        assert team.read(file).count(RULE) == count and len(ops.containing(told)) == 1
    assert data(team, file) == before


@pytest.mark.slow
def test_a_refused_lesson_is_not_proposed_again_and_cannot_be_kept(team, ops):
    listed = propose(team, ops)
    ops.tap("Refuse")
    ops.tap("Keep", listed)
    ops.expect("is marked “Refused”")
    deny(team, ops, "ship again")
    teach(team, "Avoid deploying on Fridays", "memory/team.md")
    ops.say("/lessons")
    ops.expect("No lesson is proposed")
    assert RULE in drafts(team)[1].heard
    assert statuses(team) == ["refused", "nothing"] and not team.read("memory/ops.md")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Never use exclamation marks in posts.", "Avoid exclamation marks in any post", True),
        ("Run the tests before pushing.", "Always run tests before you push", True),
        ("Run the tests before pushing.", "Before pushing changes, run the test suite.", True),
        ("不要在週五部署", "请勿在周五部署。", True),
        ("Use tabs in Makefiles.", "Don't use tabs in Makefiles.", False),
        ("Keep blog posts under 500 words.", "Keep blog posts under 900 words.", False),
        ("Never deploy on Fridays.", "Never delete backups.", False),
        ("Never deploy on Fridays.", "On Fridays, do not deploy.", True),
        ("Write blog posts in British English.", "Write blog posts in American English.", False),
        ("Indent with tabs, not spaces.", "Indent with spaces, not tabs.", False),
        ("Prefer uv rather than pip.", "Prefer pip rather than uv.", False),
        ("Run the tests before pushing.", "Run the tests only before pushing.", False),
        ("Never use 🚀 in posts.", "Never use 🎉 in posts.", False),
        ("Never use “!”.", "Never use “;”.", False),
        ("不要在週五部署", "不要在週一部署", False),
    ],
)
def test_rules_that_say_the_same(one, other, same):
    assert alike(one, other) is same


def test_a_draft_that_cannot_be_used_is_tried_three_times(team, ops):
    deny(team, ops)
    teach(team, file="../config.yaml")
    teach(team, "x " * 400)
    team.model.on_job("The owner has corrected", "I would say: no Fridays")
    for nth in (1, 2, 3):
        ops.say("/lessons")
        ops.expect("No lesson is proposed", nth)
    assert statuses(team) == ["nothing"] and len(drafts(team)) == 3


def test_an_outage_loses_no_correction(team, ops):
    deny(team, ops)
    team.model.on_job("The owner has corrected", HttpError(400))
    ops.say("/lessons")
    ops.expect("still to be read: 1")
    teach(team)
    ops.say("/lessons")
    ops.card("Keep")


@pytest.mark.slow
def test_a_spent_budget_puts_drafting_off_without_a_card(team, ops):
    deny(team, ops)
    team.configure(budget={"daily": 0.000001})
    team.restart()
    ops.say("/lessons")
    assert "budget" in ops.expect("still to be read: 1").text
    assert not drafts(team)
    assert not team.run(lambda app: app.rt.journal.read.cards.waiting())


def test_a_group_neither_sees_nor_decides_a_private_lesson(team, ops):
    propose(team, ops)
    group = ops.group()
    group.say("/lessons")
    group.say("/lesson keep 1")
    group.say("/digest")
    group.expect("Digest")
    team.settle()
    assert "Friday" not in group.text and statuses(team) == ["proposed"]
