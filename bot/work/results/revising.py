"""Giving a result back to its persona, for changes on the same branch."""

from collections.abc import Sequence

from bot.agent import isolation
from bot.agent.branches import copies, offers
from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import as_data
from bot.store.branches import Branch, BranchStatus
from bot.store.journal import Tx
from bot.store.kinds import DelegationState
from bot.store.payloads import OwnerReply
from bot.store.results import WorkResult
from bot.store.rows import Chain, Conversation, File, Setup
from bot.work.board import briefs, tasks

BRIEF = """\
[This work has come back for changes. Your copy of the project holds it as it was offered. Your \
final reply is the report on the whole work, not only on this round.]
{asked}
{report}"""


async def reply(tx: Tx, home: Home, result: WorkResult, said: OwnerReply) -> Phrase:
    """Send a waiting result back with the owner's words, and return what to tell the owner."""
    branch = await tx.branches.get(result.branch)
    if branch.persona not in home.personas:
        return Phrase("board.nobody", name=branch.persona)
    await offers.reopen(tx, branch)
    asked = f"{result.asked}\n\nThe owner then commented:\n{tx.session.redact(said.text)}"
    criteria = list(dict.fromkeys([*(result.criteria or [briefs.AS_ASKED]), briefs.HEEDED]))
    await _wake(tx, home, result, said.text, said.sources, said.files)
    await tx.results.change(result, asked=asked, criteria=criteria)
    return Phrase("result.sent_back", persona=branch.persona, name=branch.name)


async def resolve(rt: Runtime, tx: Tx, branch: Branch, instructions: str) -> None:
    """Wake the persona of a branch that the owner has sent back with a button."""
    if result := await tx.results.of_branch(branch.id):
        await _wake(tx, rt.home, result, instructions)


async def _wake(
    tx: Tx,
    home: Home,
    result: WorkResult,
    words: str,
    sources: Sequence[str] = (),
    files: Sequence[File] = (),
) -> None:
    """Reopen the result's board task or, for other work, begin a hand-off in a new chain."""
    task = await tx.tasks.find(result.task or 0)
    if task and not task.cancelled and not (task.pipeline and task.state == "done"):
        await tasks.comment(tx, home, task, words, sources=sources, files=files)
        return
    branch = await tx.branches.get(result.branch)
    chain = await tx.chains.add(
        Chain(place=result.place, persona=branch.persona, task=branch.title)
    )
    text = BRIEF.format(
        asked=as_data("what was asked", result.asked),
        report=as_data("the last report", result.report),
    )
    if result.verdict.failed:
        text += "\n" + as_data("why it failed", result.verdict.reasons)
    work = await tx.conversations.add(
        Conversation(
            persona=branch.persona,
            chain=chain.id,
            brief=branch.title,
            setup=copies.workspace_of(home, branch).assign(Setup()),
            state=DelegationState(text=text),
        )
    )
    await tx.letters.send(work, text)
    await tx.letters.send(
        work, f"[The owner asks:]\n{words}", kind="owner", sources=list(sources), files=list(files)
    )
    await isolation.take_up(tx, home, result, work)


async def note_on_board(rt: Runtime, tx: Tx, branch: Branch) -> None:
    """Note on a branch's task that the owner has merged, discarded or recovered it."""
    keys = {
        BranchStatus.MERGED: "result.was_merged",
        BranchStatus.DISCARDED: "result.was_discarded",
    }
    result = await tx.results.of_branch(branch.id)
    if result and (task := await tx.tasks.find(result.task or 0)):
        key = keys.get(branch.status, "result.was_recovered")
        await tasks.note(tx, task, rt.home.say(key, name=branch.name))
