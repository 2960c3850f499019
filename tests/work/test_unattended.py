"""Stops, retirements and faults in the middle of work that nobody is watching."""

import json

from bot.channels.commands import stop as commands
from bot.channels.commands.base import Invocation
from bot.store.kinds import WriteBackState
from bot.store.rows import OWNER, Chain, Conversation, Event
from bot.store.schedules import Schedule
from bot.work import retiring
from bot.work.board import tasks
from tests.support.pipelines import begin, cue, ended, role, scores, write
from tests.support.replies import Reply, call

TOUCH = call("shell", command="touch fixed", why="fix")
TESTS = call("shell", command="./test.sh", why="check")
GRANTS = {"commands": ["touch", "./test.sh"]}
MET = json.dumps({"criteria": [{"number": 1, "result": "met", "evidence": "I looked"}]})


def within(team, work):
    async def run(app):
        async with app.rt.journal.write() as tx:
            return await work(app.rt, tx)

    return team.run(run)


def stop(rt, tx, argument):
    event = Event(place=OWNER, persona="ops", sender="1", text="/stop")
    return commands.stop(Invocation(rt, tx, event, argument))


def test_an_evaluator_has_the_worker_s_checks_and_none_of_its_other_grants(team):
    team.model.on_job("You are an evaluator", TOUCH, TESTS, MET)
    ops = team.hire("ops", grants=GRANTS)
    team.write("workspaces/ops/test.sh", "#!/bin/sh\ntouch tested\n", 0o755)
    team.start()
    ops.say("/task #ops Look")
    ops.expect("Task 1 is done")
    workspace = team.workspace("ops")
    assert (workspace / "tested").exists() and not (workspace / "fixed").exists()


def test_a_pipeline_s_reviewer_must_ask_for_a_granted_command_that_is_no_check(team):
    team.model.on_job(cue("reviewer"), TESTS, TOUCH, json.dumps(scores(good=9)))
    team.write("workspaces/ops/test.sh", "#!/bin/sh\n", 0o755)
    ops = begin(team, role("reviewer", tools="shell", checklist={"good": "Good?"}), grants=GRANTS)
    assert "touch fixed" in ops.card().text


def test_stop_reaches_tasks_that_are_queued_or_only_just_posted(team):
    async def post_and_stop(rt, tx):
        await tasks.post(tx, rt.home, "Third", labels=["ops"])
        await stop(rt, tx, "all")

    team.model.on("ops", "First", Reply("Late", held="start"))
    team.configure(board={"offer": {"edits": False}})
    ops = team.hire("ops")
    team.start()
    ops.say("/task #ops First")
    ops.say("/task #ops Second")
    team.model.expect("ops", "First")
    team.wait(lambda: within(team, lambda rt, tx: tx.chains.find(2)), "the second to queue")
    within(team, post_and_stop)
    assert all(ops.expect(f"Task {number} is blocked") for number in (1, 2, 3))
    assert not team.model.asked("ops", "Second") and not team.model.asked("ops", "Third")


def test_neither_stop_nor_retirement_ends_the_digest_or_a_write_back(team, ops):
    async def survivors(rt, tx):
        for origin in ("digest", "writeback", "owner"):
            chain = await tx.chains.add(Chain(place=OWNER, persona="ops", task="", origin=origin))
            await tx.conversations.add(
                Conversation(persona="ops", chain=chain.id, state=WriteBackState())
            )
        await stop(rt, tx, "ops")
        await retiring.wind_up(tx, rt, "ops")
        return [chain.origin for chain in await tx.chains.live()]

    assert within(team, survivors) == ["digest", "writeback"]


def test_a_retired_persona_s_task_and_reminder_are_reported_by_the_secretary(team):
    spec = {"name": "tax", "when": "2999-01-01 08:00", "remind": "Pay the tax"}
    reminder = Schedule(persona="ops", place=OWNER, spec=spec, zone="UTC", due=None)
    team.model.on("ops", "Slow", Reply("Late", held="start"))
    secretary, ops = team.hire("secretary"), team.hire("ops")
    team.start()
    ops.say("/task #ops Slow")
    team.model.expect("ops", "Slow")
    within(team, lambda rt, tx: tx.schedules.add(reminder))
    secretary.say("/retire ops")
    secretary.tap("Retry", secretary.expect("Task 1 is blocked"))
    team.model.expect("secretary", "Plan this task")
    secretary.say("/digest")
    assert secretary.expect("Pay the tax")


def test_cancelling_a_task_revokes_its_pipeline_s_grants(team):
    write(team, {"name": "ok", "ask": "Go?"}, grants={"edits": True})
    ops = team.hire("ops")
    team.start()
    ops.say("/task #flow Write")
    ops.expect("Go?")
    ops.say("/task 1 cancel")
    ended(team)
    assert not within(team, lambda rt, tx: tx.grants.of_chain(1))


def test_a_schedule_that_cannot_be_read_is_told_once_and_holds_up_no_other(team, ops):
    async def add(rt, tx):
        for when in ("unreadable", "0 8 * * *"):
            spec = {"name": "n", "when": when, "remind": "Stretch"}
            zone = rt.home.settings.timezone
            await tx.schedules.add(
                Schedule(persona="ops", place=OWNER, spec=spec, zone=zone, due=1)
            )

    within(team, add)
    ops.expect("Stretch")
    team.tick()
    assert len(ops.containing("failed at /schedules #1")) == 1


def test_a_refused_file_that_cannot_be_moved_is_not_reported_at_every_tick(team, ops):
    team.write("mailbox/ops/failed", "A file where the folder should be")
    team.write("mailbox/ops/a.md", "\0")
    team.advance(minutes=1)
    team.tick()
    team.tick()
    notices = within(team, lambda rt, tx: tx.notices.since(0))
    about_text, about_move, about_stray_file = sorted(notice.text for notice in notices)
    assert about_text.startswith("mailbox/ops/a.md ")
    assert about_move.startswith("mailbox/ops/doing/a.")
    assert about_stray_file.startswith("mailbox/ops/failed ")
