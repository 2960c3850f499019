"""The second half of a branch's check: a fresh evaluator holds the diff to the criteria."""

from functools import partial

from bot.agent import lifecycle, revision, stalls
from bot.agent.outcomes import Aborted, Ended
from bot.agent.policies import FailurePolicy, OnTruncation
from bot.agent.runtime import Kind, Runtime
from bot.home.i18n import Phrase
from bot.home.text import as_data
from bot.store.journal import Tx
from bot.store.kinds import BranchReviewState
from bot.store.rows import Conversation
from bot.team import handoffs, result_messages
from bot.tools import workspaces
from bot.tools.process import capped
from bot.work import answers
from bot.work.board import briefs, review
from bot.work.results.verdicts import BranchCheck

DIFF_CHARS = 60_000
TEST_OUTPUT_CHARS = 2000
BRIEF = """\
[The work is the diff below, and your workspace holds its files. Code has run the tests already. \
A test that was weakened or removed, so that the rest would pass, leaves its criterion unmet.]"""


async def begin(check: BranchCheck) -> None:
    tx, home, found = check.tx, check.home, check.evidence
    persona = home.personas[check.row.persona]
    tests = home.say(result_messages.tests_line(found))
    if found.tests:
        tests += f"\n{found.tests.output[-TEST_OUTPUT_CHARS:]}"
    listed = as_data("the criteria", briefs.numbered(_criteria(check)))
    told = [
        BRIEF,
        as_data("what was asked", check.result.asked),
        as_data("the worker's report", check.result.report),
        as_data("the diff", capped(found.diff, DIFF_CHARS, tx.session.redact)),
        as_data("the tests", tests),
        f"[Check each of these criteria:]\n{listed}",
        review.Evaluation.instruction(),
    ]
    text = "\n\n".join(told)
    evaluator = Conversation(
        persona=persona.name,
        chain=check.row.chain,
        parent=check.row.id,
        brief=home.say("result.reviewing"),
        setup=review.evaluator_setup(home, persona, workspaces.of_conversation(persona, check.row)),
        state=BranchReviewState(text=text),
    )
    await lifecycle.begin(tx, evaluator, text)


def _criteria(check: BranchCheck) -> list[str]:
    return check.result.criteria or [briefs.AS_ASKED]


def kind(rt: Runtime) -> Kind:
    return Kind(
        ending=partial(_ending, rt),
        on_failure=FailurePolicy(give_up=partial(_give_up, rt)),
        on_truncation=OnTruncation.SEND_BACK,
        on_stall=stalls.end_the_work(rt),
    )


async def _ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    evaluator = ended.conversation
    if await handoffs.has_pending_work(tx, rt.home, evaluator, ended.text):
        return
    check = await BranchCheck.load(tx, rt.home, await tx.conversations.parent_of(evaluator))
    try:
        judged = review.read_findings(_criteria(check), ended.text)
    except answers.BadReplyError as error:
        if not await revision.send_back(tx, evaluator, [error]):
            await _offer_unreviewed(check, Phrase("result.no_verdict"))
        return
    if unmet := review.with_result(judged, "unmet"):
        await check.reject(unmet, Phrase("result.unmet", count=len(unmet), total=len(judged)))
        return
    unchecked = review.with_result(judged, "unchecked")
    met = len(judged) - len(unchecked)
    if not met:
        line = Phrase("result.none_checked")
    elif check.result.criteria:
        line = Phrase("result.met", count=met, total=len(judged))
    else:
        line = Phrase("result.met_as_asked")
    await check.accept([line, *unchecked], unchecked=len(unchecked))


async def _give_up(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    check = await BranchCheck.load(
        tx, rt.home, await tx.conversations.parent_of(aborted.conversation)
    )
    await _offer_unreviewed(check, aborted.why)


async def _offer_unreviewed(check: BranchCheck, why: Phrase) -> None:
    """Offer work that the evaluator could not judge, and say so. That is no fault of the work."""
    await check.accept([Phrase("result.unreviewed", why=why)], unchecked=len(_criteria(check)))
