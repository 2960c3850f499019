"""Work in a copy of a project keeps the project's grants, and has a write lock of its own."""

from bot.agent import lifecycle
from bot.gate import grants
from bot.home.timetable import StandingGrants
from bot.store.kinds import DelegationState
from bot.store.rows import OWNER, Chain, Conversation, Setup
from bot.tools.workspaces import Workspace
from tests.gate.steps import begin, cards, started, write
from tests.support.replies import Reply


def work_in(team, workspace, granted_in=None):
    """Have ops write `made` in a workspace, perhaps with a grant for edits in some project."""
    workspace.directory.mkdir()
    team.model.on("ops", "in the copy", Reply(write("made")), "Copy done")

    async def start(app):
        async with app.rt.journal.write() as tx:
            chain = await tx.chains.add(Chain(place=OWNER, persona="ops", task="copy"))
            if granted_in:
                await grants.give(tx, chain, StandingGrants(edits=True), "ops", granted_in)
            setup = workspace.assign(Setup())
            row = Conversation(persona="ops", chain=chain.id, setup=setup, state=DelegationState())
            await lifecycle.begin(tx, row, "in the copy")

    team.run(start)


def test_a_copy_keeps_standing_grants_and_does_not_wait_for_the_project(team, tmp_path):
    ops = started(team, grants={"edits": True})
    project, copy = team.workspace("ops"), tmp_path / "copy"
    begin(team, ops, write("a"), write(tmp_path / "outside"))
    ops.card()
    work_in(team, Workspace(project, copy))
    team.wait((copy / "made").exists)
    assert not (project / "made").exists()


def test_a_copy_keeps_the_tasks_grants(team, tmp_path):
    ops = started(team)
    project, copy = team.workspace("ops"), tmp_path / "copy"
    work_in(team, Workspace(project, copy), granted_in=project)
    team.wait((copy / "made").exists)
    assert not cards(ops)


def test_no_grant_reaches_another_project(team, tmp_path):
    ops = started(team, grants={"edits": True})
    other = tmp_path / "other"
    work_in(team, Workspace(other, other), granted_in=team.workspace("ops"))
    assert "made" in ops.card().text
    assert not (other / "made").exists()
