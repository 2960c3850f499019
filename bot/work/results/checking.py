"""The first half of a branch's check, which code does: commit the work and run the tests."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from bot.agent import isolation, stalls
from bot.agent.branches import copies
from bot.agent.outcomes import Aborted, Ended
from bot.agent.policies import FailurePolicy, OnTruncation
from bot.agent.runtime import Kind, Runtime
from bot.home import credentials
from bot.home.i18n import Phrase
from bot.store.branches import Branch
from bot.store.journal import Tx
from bot.store.kinds import BranchCheckState
from bot.store.results import SuiteRun
from bot.tools import process, project_tests
from bot.tools.base import Action, Args, Context, Result, Tool, ToolError
from bot.tools.copies import folders
from bot.tools.copies.checkout import some
from bot.tools.copies.git import CopyError
from bot.tools.sealed.survey import SandboxError
from bot.tools.workspaces import Workspace
from bot.work.results import evidence, reviewing, verdicts

OUTPUT_CHARS = 8000


class CheckBranch(Tool[Args]):
    """No model has this tool. It changes only Retinue's own copies, so a crash may repeat it."""

    name = isolation.CHECK_TOOL
    description = "Commit a copy's work, and run the project's tests on it."
    args = Args
    kinds = (BranchCheckState.kind,)
    free = True
    repeatable = True

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt

    async def plan(self, args: Args, context: Context) -> Action:
        return Action(context.conversation.brief)

    async def run(self, args: Args, context: Context) -> Result:
        rt, check = self._rt, context.conversation
        state = check.state_as(BranchCheckState)
        result = await rt.journal.read.results.get(state.result)
        branch = await rt.journal.read.branches.get(result.branch)
        try:
            found = await evidence.commit(rt, branch)
            if found.files and not found.conflicted:
                tests = await _test_commit(rt, branch, found.commit, check.own_chain)
                found = replace(found, tests=tests)
        except CopyError as error:
            raise ToolError(context.home.say(error.why)) from None
        except SandboxError as error:
            raise ToolError(str(error)) from None
        async with rt.journal.write() as tx:
            await tx.conversations.set_state(check, replace(state, evidence=found))
        return Result(f"Committed {found.commit}, which changes {len(found.files)} files.")


async def _test_commit(rt: Runtime, branch: Branch, commit: str, chain: int) -> SuiteRun | None:
    """Test a commit in a fresh copy.

    So no file that Merge would leave out can make the tests pass, and nothing that they write ends
    up on the branch.
    """
    if not (command := project_tests.command_for(rt.home, Path(branch.project))):
        return None
    directory = folders.for_trial(rt.home.root, branch.id)
    try:
        async with copies.repository_of(rt, branch) as repository:
            await copies.build(rt, repository, branch, directory, base=branch.base, files=commit)
        return await _run_tests(rt, Workspace(Path(branch.project), directory), chain, command)
    finally:
        await rt.sandboxes.end_in(directory)
        await folders.remove(directory)


async def _run_tests(rt: Runtime, workspace: Workspace, chain: int, command: str) -> SuiteRun:
    home = rt.home
    marker = process.marker(home.root, chain)
    done = await project_tests.run(rt.sandboxes, home, chain, workspace, command, marker)
    output = process.capped(credentials.mask(done.output), OUTPUT_CHARS, rt.journal.redact)
    return SuiteRun(command=rt.journal.redact(command), status=done.status, output=output.strip())


def kind(rt: Runtime) -> Kind:
    return Kind(
        ending=partial(_ending, rt),
        on_failure=FailurePolicy(give_up=partial(_give_up, rt)),
        on_truncation=OnTruncation.FAIL,
        on_stall=stalls.end_the_work(rt),
    )


async def _ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    check = await verdicts.BranchCheck.load(tx, rt.home, ended.conversation)
    found = check.evidence
    if not found.files and not found.left_out:
        await check.found_nothing()
    elif not found.files:
        await check.reject([Phrase("result.left_out", files=some(found.left_out))])
    elif found.conflicted:
        await check.reject([Phrase("result.conflicted", files=some(found.conflicted))])
    elif found.tests and not found.tests.passed:
        await check.reject([Phrase("result.test_output", output=found.tests.output)])
    else:
        await reviewing.begin(check)


async def _give_up(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    check = await verdicts.BranchCheck.load(tx, rt.home, aborted.conversation)
    await check.broke(aborted.why)
