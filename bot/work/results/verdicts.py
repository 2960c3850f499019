"""What follows a branch's check: another round for its worker, or the result for the owner."""

from dataclasses import dataclass
from functools import partial
from typing import Self

from bot.agent import isolation, lifecycle, stalls
from bot.agent.outcomes import Aborted, Ended
from bot.agent.policies import FailurePolicy, OnTruncation
from bot.agent.runtime import Kind, Runtime
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import as_data
from bot.store.journal import Tx
from bot.store.kinds import BranchCheckState, BranchRepairState, RunState
from bot.store.results import CheckVerdict, Evidence, WorkResult
from bot.store.rows import Conversation, Setup
from bot.team import handoffs, result_messages
from bot.work.results import endings

SENT_BACK = """\
[Your work failed its check, so it was not offered to the owner. Put right what is named below, \
without weakening any test, then give your whole report again.]
{reasons}"""
REPAIR = """\
[A pipeline did this work in your copy of the project, and it is now yours to finish.]
{asked}
{report}"""


@dataclass
class BranchCheck:
    """A branch's check, loaded for one transaction."""

    tx: Tx
    home: Home
    row: Conversation
    result: WorkResult
    worker: Conversation

    @classmethod
    async def load(cls, tx: Tx, home: Home, row: Conversation) -> Self:
        result = await tx.results.get(row.state_as(BranchCheckState).result)
        return cls(tx, home, row, result, await tx.conversations.get(result.worker))

    @property
    def evidence(self) -> Evidence:
        found = self.row.state_as(BranchCheckState).evidence
        if found is None:
            raise TypeError(f"check {self.row.id} has committed nothing yet")
        return found

    async def found_nothing(self) -> None:
        """End work that changed no file with an ordinary report."""
        await self._end()
        await endings.with_report(self.tx, self.home, self.result, self.worker)

    async def broke(self, why: Phrase) -> None:
        """Fail work that could not be checked. `leftovers` then offers what it changed."""
        await self._end()
        why = Phrase("result.check_broke", why=why)
        await endings.with_error(self.tx, self.home, self.result, self.worker, why)

    async def accept(self, review: list[Phrase], unchecked: int) -> None:
        await self._end()
        said = "\n".join(map(self.home.say, review))
        await self._offer(CheckVerdict(tests=self._tests_line, review=said, unchecked=unchecked))

    async def reject(self, faults: list[Phrase], review: Phrase | None = None) -> None:
        """Send the work back or, once it has had its rounds, report it as a failure."""
        await self._end()
        tx, home, count = self.tx, self.home, self.result.rejections + 1
        self.result = await tx.results.change(self.result, rejections=count)
        reasons = "\n".join(map(home.say, faults))
        if count < home.settings.isolation.rounds:
            await self._send_back(f"{self._tests_line}\n{reasons}")
            return
        said = home.say(review) if review else ""
        await self._offer(
            CheckVerdict(failed=True, tests=self._tests_line, review=said, reasons=reasons)
        )

    @property
    def _tests_line(self) -> str:
        return self.home.say(result_messages.tests_line(self.evidence))

    async def _end(self) -> None:
        await isolation.end_check(self.tx, self.home, self.result)

    async def _offer(self, verdict: CheckVerdict) -> None:
        tx, home = self.tx, self.home
        result = await result_messages.offer(tx, home, self.result, self.evidence, verdict)
        await endings.with_branch(tx, home, result, self.worker)

    async def _send_back(self, reasons: str) -> None:
        tx, worker = self.tx, self.worker
        await endings.note_rejection(tx, self.home, self.result, worker, reasons)
        text = SENT_BACK.format(reasons=as_data("the check", reasons))
        if not isinstance(worker.state, RunState):
            await tx.letters.send(worker, text)
            return
        brief = REPAIR.format(
            asked=as_data("what was asked", self.result.asked),
            report=as_data("the last report", self.result.report),
        )
        repair = Conversation(
            persona=worker.persona,
            chain=worker.chain,
            parent=worker.id,
            brief=worker.brief,
            setup=Setup(workspace=worker.setup.workspace, directory=worker.setup.directory),
            state=BranchRepairState(),
        )
        await lifecycle.begin(tx, repair, f"{brief}\n{text}")


def repair_kind(rt: Runtime) -> Kind:
    return Kind(
        ending=partial(_repaired, rt),
        on_failure=FailurePolicy(give_up=partial(_repair_failed, rt)),
        on_truncation=OnTruncation.LABEL,
        on_stall=stalls.end_the_work(rt),
    )


async def _repaired(rt: Runtime, tx: Tx, ended: Ended) -> None:
    repair = ended.conversation
    if not await handoffs.has_pending_work(tx, rt.home, repair, ended.text):
        await lifecycle.end_conversation(tx, rt.home, repair, "done")
        await isolation.hand_in(tx, rt.home, await tx.conversations.parent_of(repair), ended.text)


async def _repair_failed(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    repair = aborted.conversation
    await lifecycle.end_conversation(tx, rt.home, repair, aborted.outcome.stored_as)
    if result := await isolation.result_of(tx, repair):
        run = await tx.conversations.parent_of(repair)
        await endings.with_error(tx, rt.home, result, run, aborted.why)
