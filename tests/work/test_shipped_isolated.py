"""Pipelines under `isolate: true`, in a real repository."""

import pytest

from tests.agent.branches.project import git, new_repository
from tests.gate.steps import needs_sandbox
from tests.support.replies import Reply, call
from tests.work.test_results import EVALUATOR, result, results_in, shell, verdict
from tests.work.test_shipped import Shipped
from tests.work.test_shipped_building import CODE, COMMAND, DONE, RIGHT, RUNNER, WRONG

pytestmark = [pytest.mark.slow, needs_sandbox]

EDIT = "description: One edit\nstages:\n  - {name: edit, role: You are the %s., tools: [shell]}\n"
WAITS = {
    "sign_off": "  - {name: wait, sign_off: Is it right, back: {to: edit}}\n",
    "ask": "  - {name: wait, ask: Is it right}\n",
}


@pytest.fixture
def project(team):
    return new_repository(team.home.parent / "project", {"run-tests.sh": RUNNER, "notes": "old\n"})


@pytest.fixture
def dev(team, project):
    return team.hire("dev", workspace=str(project), isolate=True, tests=COMMAND)


def test_code_as_shipped_needs_no_card_and_ends_in_one_result_to_merge(team, dev, project):
    code = Shipped(team, "code")
    (project / "notes").write_text("uncommitted\n")
    head = git(project, "rev-parse", "HEAD")
    team.model.on_job(EVALUATOR, verdict("met"))
    fill = [WRONG, DONE, RIGHT, shell(COMMAND), DONE]
    review = [call("read_file", path="double.sh"), shell("git diff"), {"findings": []}]
    code.run("@dev double a number", CODE | {"fill": fill, "review": review})
    offered = result(team, code.chat)
    team.settle(ended=True)
    assert code.cards == [offered]
    assert not dev.messages
    for part in ("double.sh", "double_test.sh", "1 passed", "It doubles"):
        assert part in offered.text
    assert COMMAND in code.prompts("skeleton")[0].text
    assert "FAILED: 3 doubled is not 6" in code.prompts("fill")[2].text
    read, diff = code.prompts("review")[-1].results.values()
    assert "$1 * 2" in read
    assert "denied" not in diff.lower()
    assert git(project, "rev-parse", "HEAD") == head
    assert git(project, "status", "--short").split() == ["M", "notes"]
    code.chat.tap("Merge", offered)
    team.wait((project / "double.sh").exists, "the merge")
    team.settle(ended=True)
    assert git(project, "show", "main:double.sh") == "echo $(($1 * 2))"
    assert (project / "notes").read_text() == "uncommitted\n"


@pytest.mark.parametrize("kind", WAITS)
def test_waiting_work_starts_when_a_run_stops_for_the_owner(team, dev, kind):
    team.configure(isolation={"at_once": 1})
    team.write("pipelines/first.yaml", EDIT % "opener" + WAITS[kind])
    team.write("pipelines/second.yaml", EDIT % "closer")
    working = Reply("Wrote a.", held="start")
    team.model.on_job("You are the opener", shell("echo a > a.txt"), working)
    team.model.on_job("You are the closer", shell("echo b > b.txt"), "Wrote b.")
    team.model.on_job(EVALUATOR, verdict("met"))
    team.start()
    dev.say("/run first write a")
    team.wait(lambda: len(team.model.prompts) == 2, "the first run to be at work")
    dev.say("/run second write b")
    team.wait(lambda: queued_turns(team), "the second run to be queued")
    assert len(team.model.prompts) == 2
    working.release()
    dev.expect("Is it right")
    assert "b.txt" in result(team, dev).text
    assert len(results_in(dev)) == 1


def test_waiting_work_starts_when_the_work_before_it_ends(team, dev):
    team.configure(isolation={"at_once": 1})
    working = Reply("Wrote a.", held="start")
    team.write("pipelines/first.yaml", EDIT % "opener")
    team.model.on_job("You are the opener", shell("echo a > a.txt"), working)
    team.model.on("dev", "Add b", shell("echo b > b.txt"), "Wrote b.")
    team.model.on("lead", "go", call("delegate", to="dev", task="Add b"), "Sent.")
    team.model.on_job(EVALUATOR, verdict("met"), verdict("met"))
    lead = team.hire("lead")
    team.start()
    dev.say("/run first write a")
    team.wait(lambda: len(team.model.prompts) == 2, "the run to be at work")
    lead.say("go")
    team.wait(lambda: queued_turns(team), "the hand-off to be queued")
    working.release()
    assert "a.txt" in result(team, dev).text
    assert "b.txt" in result(team, lead).text


def queued_turns(team):
    turns = team.run(lambda app: app.rt.journal.read.turns.open())
    return [turn for turn in turns if turn.not_before]
