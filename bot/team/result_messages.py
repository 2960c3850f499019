"""The one message that offers the owner a piece of isolated work, and the list of those waiting."""

import re
from dataclasses import dataclass
from pathlib import Path

from bot.agent.branches import offers
from bot.agent.branches.copies import Changes
from bot.agent.receipts import money
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import Span, clip, visible
from bot.snapshots.runs_later import runs_later
from bot.store.actions import Spend
from bot.store.branches import Branch, BranchStatus
from bot.store.journal import Tx
from bot.store.results import CheckVerdict, Evidence, FileChange, WorkResult
from bot.store.rows import Attachment, Button, Post
from bot.tools.base import one_line
from bot.tools.copies.checkout import some

FILES = 12
NAME_CHARS = 100
REPORT_CHARS = 900
REASON_CHARS = 700
REVIEW_CHARS = 500


@dataclass(frozen=True)
class Waiting:
    """A result that the owner has yet to merge or discard."""

    branch: Branch
    verdict: CheckVerdict
    buttons: list[Button]


async def waiting(tx: Tx, home: Home) -> list[Waiting]:
    """List the results that wait for the owner, oldest first."""
    found = []
    for result in await tx.results.having(BranchStatus.READY):
        branch = await tx.branches.get(result.branch)
        found.append(Waiting(branch, result.verdict, buttons(home, branch, result.verdict)))
    return found


async def offer(
    tx: Tx, home: Home, result: WorkResult, found: Evidence, verdict: CheckVerdict
) -> WorkResult:
    """Offer a commit to the owner. Returns the result as it now stands."""
    result = await tx.results.change(result, verdict=verdict)
    summary = "\n\n".join(filter(None, [result.report, verdict.tests, verdict.review]))
    changes = Changes(found.commit, [], found.diff, found.conflicted, found.left_out)
    branch = await offers.offer(tx, await tx.branches.get(result.branch), changes, summary)
    chain = await tx.chains.get((await tx.conversations.get(result.worker)).own_chain)
    voice = chain.persona if chain.persona in home.personas else home.secretary.name
    post = Post(
        place=result.place,
        persona=voice,
        body=_body(home, branch, result, found, await spend(tx, result)),
        buttons=buttons(home, branch, verdict),
        attachment=Attachment(name=f"branch-{branch.id}.diff", text=_attached(result, found)),
        work=[result.worker],
    )
    await tx.outbox.add(post)
    return result


def branch_offered(post: Post) -> int | None:
    """Return the number of the branch that a post offers, if it is a result's message."""
    named = re.fullmatch(r"branch-(\d+)\.diff", post.attachment["name"] if post.attachment else "")
    return int(named[1]) if named else None


def tests_line(found: Evidence) -> Phrase:
    tests = found.tests
    if tests is None:
        return Phrase("result.tests_not_run" if found.conflicted else "result.no_tests")
    command = clip(tests.command, NAME_CHARS)
    if tests.status is None:
        return Phrase("result.tests_timed_out", command=command)
    if tests.passed:
        last_line = clip(tests.output.rpartition("\n")[2], NAME_CHARS)
        return Phrase("result.tests_passed", command=command, last_line=last_line)
    return Phrase("result.tests_failed", command=command, status=tests.status)


def standing(branch: Branch, verdict: CheckVerdict) -> Phrase:
    """Tell a requester or the board where the work is."""
    if verdict.failed:
        why = f"{verdict.tests}\n{_ending_of(verdict.reasons, REASON_CHARS)}"
        return Phrase("result.failed_on_branch", name=branch.name, why=why)
    return Phrase("result.waits_on_branch", name=branch.name, tests=verdict.tests)


def buttons(home: Home, branch: Branch, verdict: CheckVerdict) -> list[Button]:
    """Return a result's buttons. One that failed its checks has only Discard."""
    if verdict.failed:
        return [offers.button(home, branch, "discard")]
    return offers.buttons(home, branch)


def _body(
    home: Home, branch: Branch, result: WorkResult, found: Evidence, spent: Spend
) -> list[Span]:
    """Word a result. What code found comes first, and the worker's own words last."""
    verdict = result.verdict
    heading = "result.failed" if verdict.failed else "result.ready"
    lines = [
        home.say("result.where", persona=branch.persona, name=branch.name),
        "",
        *_file_lines(home, found),
        "",
        verdict.tests.strip(),
    ]
    if verdict.review:
        lines.append(clip(verdict.review, REVIEW_CHARS))
    if verdict.failed:
        lines.append(_ending_of(verdict.reasons, REASON_CHARS))
    lines.append(home.say("receipt.cost", cost=money(spent)))
    if verdict.failed:
        merge = offers.button(home, branch, "merge")["command"]
        lines.append(home.say("result.reply_to_retry", command=merge))
    else:
        lines.append(home.say("result.reply_for_changes"))
    body = [
        Span("bold", visible(home.say(heading, title=branch.title))),
        Span("plain", visible("\n" + "\n".join(lines))),
    ]
    if report := result.report.strip():
        shown = report if len(report) <= REPORT_CHARS else f"{report[:REPORT_CHARS]}…"
        body.append(
            Span("plain", "\n\n" + home.say("result.report", persona=branch.persona) + "\n")
        )
        body.append(Span("markdown", shown))
    return body


def _file_lines(home: Home, found: Evidence) -> list[str]:
    """List the changed files. Those that other programs will run come first, with a warning."""
    files = sorted(found.files, key=lambda file: not runs_later(file.path))
    lines = [_file_line(home, file) for file in files[:FILES]]
    if len(files) > FILES:
        lines.append(home.say("result.more_files", count=len(files) - FILES))
    if found.left_out:
        lines.append(home.say("result.left_out", files=clip(some(found.left_out), NAME_CHARS)))
    return lines


def _file_line(home: Home, file: FileChange) -> str:
    line = one_line(file.path)
    if len(line) > NAME_CHARS:
        line = _ending_of(line, NAME_CHARS)
    if file.added is not None:
        line += f"  +{file.added} −{file.removed}"
    if runs_later(file.path) or Path(file.path).name == "package.json":
        line += " " + home.say("receipt.runs_later")
    return line


def _attached(result: WorkResult, found: Evidence) -> str:
    """Return the diff, after whatever the message had to shorten. `git apply` skips that part."""
    verdict = result.verdict
    texts = [
        (result.report, REPORT_CHARS),
        (verdict.review, REVIEW_CHARS),
        (verdict.reasons, REASON_CHARS),
    ]
    lines = [line for text, limit in texts if len(text) > limit for line in text.splitlines()]
    return "".join(f"# {line}\n" for line in lines) + (found.diff or "\n")


def _ending_of(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"…{text[-limit:]}"


async def spend(tx: Tx, result: WorkResult) -> Spend:
    """Add up every round of the work, with its hand-offs and its evaluators."""
    by_chain: dict[int, list[int]] = {}
    for number in result.workers:
        if worker := await tx.conversations.find(number):
            family = await tx.conversations.family(worker, worker.own_chain)
            by_chain.setdefault(worker.own_chain, []).extend(row.id for row in family)
    spends = [await tx.usage.made_by(chain, rows) for chain, rows in by_chain.items()]
    return Spend(
        dollars=sum(each.dollars for each in spends),
        calls=sum(each.calls for each in spends),
        unpriced=sum(each.unpriced for each in spends),
    )
