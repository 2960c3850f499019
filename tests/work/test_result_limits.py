"""Isolated work that takes too much of the disk."""

from bot.tools.copies import folders, repository
from bot.work.results import growth
from tests.agent.branches.project import new_repository
from tests.gate.steps import needs_sandbox
from tests.support.replies import call


@needs_sandbox
def test_a_copy_that_outgrows_the_limit_is_stopped_and_can_be_discarded(team, monkeypatch):
    monkeypatch.setattr(growth, "MEASURE_SECONDS", 0)
    monkeypatch.setattr(repository, "MAX_NEW_MEGABYTES", 1)
    project = new_repository(team.home.parent / "project", {"a": "a\n"})
    dev = team.hire("dev", workspace=str(project), isolate=True)
    team.configure(isolation={"max_gigabytes": 0.002})
    command = "head -c 3000000 /dev/urandom > big; sleep 600"
    team.model.on("dev", "Fill it", call("shell", command=command, why="for the task"))
    team.start()
    dev.say("/task #dev Fill it")
    dev.expect("so it was stopped")
    failure = dev.expect("could not be committed")
    copy = folders.of_branch(team.home, 1)
    assert (copy / "big").exists()
    dev.tap("Discard", failure)
    team.wait(lambda: not copy.exists(), "the copy to go")
