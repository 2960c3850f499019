"""The kinds' policies. No kind takes a reply that was cut off for a whole one."""

import pytest

from bot.agent.policies import OnTruncation
from bot.store.kinds import STATES, WriteBackState
from tests.support.pipelines import begin, role, script
from tests.support.replies import Reply, call
from tests.work.test_board import evaluations, evaluator, part, plan, row, verdict

DUE = {"name": "job", "when": "0 8 * * *"}


def cut_off(text):
    """A reply that the provider ends early. Unlike the output limit, it is not asked for again."""
    return Reply(text, stop="server_timeout")


def test_a_truncated_reply_is_passed_on_only_to_the_owner(team):
    team.hire("ops")
    team.start()

    async def policies(app):
        return {state: kind.on_truncation for state, kind in app.rt.kinds.items()}

    found = team.run(policies)
    assert set(found) == set(STATES)
    labelled = {state.kind for state in found if found[state] is OnTruncation.LABEL}
    # A repair's reply is only the report in a result. Tests and an evaluator judge its work.
    assert labelled == {"chat", "tidy", "schedule", "branch_repair"}


def test_a_schedules_truncated_report_says_so(team):
    team.configure(digest={"at": "off"})
    team.set_clock("2027-03-01 07:00")
    team.model.on("ops", "Check the disks", cut_off("Disk one is fi"))
    ops = team.hire("ops", schedules=[DUE | {"task": "Check the disks"}])
    team.start()
    team.tick()
    team.set_clock("2027-03-01 08:00")
    assert "cut short" in ops.expect("Disk one is fi").text


def test_a_truncated_report_of_tidying_says_so(team):
    team.write("memory/ops.md", "- The server is in Oslo.\n")
    team.model.on("ops", "tidy your memory", cut_off("I merged thr"))
    ops = team.hire("ops")
    team.start()
    ops.say("/memory tidy")
    assert "cut short" in ops.expect("I merged thr").text


def test_a_requester_hears_that_a_truncated_task_failed_and_what_it_wrote(team):
    team.model.on("ann", "go", call("delegate", to="bob", task="draft"), "sent")
    team.model.on("bob", "draft", cut_off("Half a dra"))
    ann = team.hire("ann")
    team.hire("bob")
    team.start()
    ann.say("go")
    heard = team.model.expect("ann", "Half a dra").heard
    assert "cut short" in heard
    assert '"draft", failed' in heard


def test_a_truncated_stage_goes_to_the_owner(team):
    script(team, writer=cut_off("Half a dra"))
    assert "cut short" in begin(team, role("writer", "request")).card("Try again").text


@pytest.fixture
def secretary(team):
    chat = team.hire("secretary")
    team.hire("ann", shared=True)
    team.start()
    return chat


def test_the_board_asks_again_for_a_truncated_plan_report_and_evaluation(team, secretary):
    team.model.on("secretary", "Paint", cut_off(plan(part("Wrong", "ann"))))
    team.model.on("secretary", "cut off", plan(part("Fence", "ann")))
    team.model.on("ann", "Paint", cut_off("It is half pai"))
    team.model.on("ann", "cut off", "It is painted.")
    evaluator(team, cut_off(verdict("met")))
    team.model.on_job("cut off", verdict("met"))
    secretary.say("/task Paint it")
    secretary.expect("Task 1 is done")
    assert "half" not in row(team).result
    assert "Fence is there" in evaluations(team)[0].text
    assert len(evaluations(team)) == 2


def test_a_board_task_whose_report_is_always_truncated_is_blocked(team, secretary):
    team.model.on("ann", "Paint", cut_off("Half"))
    team.model.on("ann", "cut off", cut_off("Half"), cut_off("Half"))
    secretary.say("/task #ann Paint it\n- [ ] It is painted")
    assert "cut short" in secretary.expect("Task 1 is blocked").text
    assert not evaluations(team)


def test_a_truncated_say_at_the_council_and_a_truncated_digest_are_left_out(team):
    team.set_clock("2027-03-01 08:00")
    team.model.on("ops", "Is the site up?", cut_off("It is up, exc"))
    team.model.on("web", "Any news?", "The shop opened")
    team.model.on("secretary", "The shop opened", cut_off("Good news: the sh"))
    secretary = team.hire("secretary")
    team.hire("ops", council="Is the site up?")
    team.hire("web", council="Any news?")
    team.start()
    team.tick()
    team.set_clock("2027-03-01 09:00")
    text = secretary.expect("Digest, 2027-03-01").text
    assert "Absent from the council: ops" in text
    assert "The shop opened" in text
    assert "It is up, exc" not in text
    assert "Good news" not in text


def test_the_owner_hears_once_of_work_that_cannot_even_be_failed(team, monkeypatch):
    async def broken(*_):
        raise RuntimeError("a bug")

    monkeypatch.setattr("bot.agent.lifecycle.end_turn", broken)
    team.model.on("ops", "hello", "Hi")
    team.model.on("ops", "again", "Hi")
    ops = team.hire("ops")
    team.start()
    ops.say("hello")
    ops.expect("a bug")
    ops.say("again")
    team.model.expect("ops", "again")
    team.wait(lambda: team.log.count("cannot go on") > 1, "the second fault")
    assert len(ops.containing("a bug")) == 1


def test_a_truncated_write_back_is_still_owed(team):
    team.model.on("ops", "hello", "Hi")
    team.model.on_memory("ops", cut_off("I will save"), "done")
    ops = team.hire("ops")
    team.start()
    ops.say("hello")
    ops.expect("Hi")
    ops.say("/new")
    ops.expect("cut short")

    def write_back():
        rows = team.run(lambda app: app.rt.journal.read.conversations.since(WriteBackState.kind, 0))
        return rows[0]

    assert write_back().outcome is None
    team.advance(minutes=2)
    team.wait(lambda: write_back().outcome == "done", "the second try")
