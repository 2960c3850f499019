"""One writer at a time in a directory, within a chain as well as between chains."""

import pytest

from tests.gate.steps import shell, write
from tests.support import pipelines
from tests.support.replies import Reply, tool


def open_turns(team):
    return team.run(lambda app: app.rt.journal.read.turns.open())


def is_parked(team):
    return any(turn.not_before for turn in open_turns(team))


def test_parallel_stages_do_not_interleave_their_writes(team):
    folder = team.workspace("ops")
    left_goes_on = Reply(write("left-2"), held="start")
    right_begins = Reply(write("right-1"), held="start")
    team.model.on_job(pipelines.cue("left"), Reply(write("left-1")), left_goes_on, "Left done")
    team.model.on_job(pipelines.cue("right"), right_begins, "Right done")
    stages = [
        pipelines.role(name, "request", tools=["write_file"], after=[])
        for name in ("left", "right")
    ]
    last = pipelines.role("last", "left", "right", after=["left", "right"])
    pipelines.script(team, last="Both done")
    ops = pipelines.begin(team, *stages, last, grants={"edits": True})
    team.wait((folder / "left-1").exists)

    right_begins.release()
    team.wait(lambda: is_parked(team) or (folder / "right-1").exists())
    assert not (folder / "right-1").exists()

    left_goes_on.release()
    assert pipelines.ended(team).outcome == "done"
    assert (folder / "left-2").exists()
    assert (folder / "right-1").exists()
    assert not ops.containing("is waiting")


def hand_over(team, *first_calls, last_reply):
    """Have ops make some calls, and then ask bob to write `theirs` in the same workspace."""
    ops = team.hire("ops", grants={"edits": True, "commands": ["sleep", "touch"]})
    team.hire("bob", workspace=str(team.workspace("ops")), grants={"edits": True})
    delegate = tool("delegate", to="bob", task="your part")
    team.model.on("ops", "go ahead", *map(Reply, first_calls), Reply(delegate), last_reply)
    team.model.on("bob", "your part", Reply(write("theirs")), "PART WRITTEN")
    team.start()
    ops.say("go ahead")


@pytest.mark.slow
def test_a_delegate_writes_once_its_requester_stops_to_wait_for_it(team):
    last_reply = Reply("Sent", held="start")
    hand_over(team, write("mine"), last_reply=last_reply)
    team.wait(lambda: is_parked(team))
    assert not (team.workspace("ops") / "theirs").exists()

    last_reply.release()
    assert team.model.expect("ops", "PART WRITTEN")
    assert (team.workspace("ops") / "theirs").exists()


@pytest.mark.slow
def test_a_requesters_background_command_does_not_hold_up_its_delegate(team):
    hand_over(team, shell("touch up; sleep 600", background=True), last_reply="Sent")
    team.wait((team.workspace("ops") / "theirs").exists)
    [server] = team.run(lambda app: app.rt.journal.read.calls.running())
    assert "sleep 600" in server.summary
