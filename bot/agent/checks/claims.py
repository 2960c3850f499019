"""Claims of success, and whether the journal bears them out."""

from collections.abc import Iterable, Iterator

from bot.agent.checks.commands import Run, runs
from bot.agent.checks.reading import Finder, sentences
from bot.home.checks import Claim, Wording
from bot.home.text import clip
from bot.home.words import Phrase
from bot.store.rows import Call

CONTEXT = 200
"""Characters on each side of a claim that may show it to be none."""


def made(wording: Wording, text: str) -> Iterator[tuple[str, str]]:
    """The name of each kind of claim in a text, and the words that first make it."""
    said, finder = dict.fromkeys(sentences(text)), Finder()
    for name, claim in wording.claims.items():
        says = finder.present(claim.says, (sentence for _, sentence in said))
        found = (
            sentence[start:end]
            for lead, sentence in said
            for start, end in finder.spans(says, sentence)
            if not finder.first(wording.unclaimed, _around(lead + sentence[:start], sentence[end:]))
        )
        if words := next(found, None):
            yield name, clip(words, 80)


def _around(before: str, after: str) -> str:
    return f"{before[-CONTEXT:]}§{after[:CONTEXT]}"


def unsupported(
    wording: Wording, claims: Iterable[tuple[str, str]], calls: list[Call]
) -> Iterator[Phrase]:
    for name, words in claims:
        if doubt := _doubt(wording, wording.claims[name], calls):
            yield Phrase(doubt[0], words=words, what=clip(doubt[1], 80))


def _doubt(wording: Wording, claim: Claim, calls: list[Call]) -> tuple[str, str] | None:
    """The latest run decides. Gives the catalogue's key, and the command or file at fault."""
    finder, edit = Finder(), ""
    for call in reversed(calls):
        if call.state != "done" or call.verdict in ("denied", "skipped"):
            continue
        if (path := call.effect.get("path")) and not call.effect.get("undone"):
            edit = edit if finder.first(wording.prose, path) else path.rpartition("/")[2]
        for run in reversed(runs(call)):
            if _begins(finder, claim.commands, run):
                if key := _outcome(finder, claim, call, run):
                    return key, call.summary or run.words
            elif not (_begins(finder, claim.witnesses, run) and _shown(finder, claim, call)):
                if run.edits and not finder.first(wording.prose, run.words):
                    edit = run.words
                continue
            return ("check.stale", edit) if edit and claim.expires else None
    return "check.never", ""


def _begins(finder: Finder, patterns: Iterable[str], run: Run) -> bool:
    return any(start == 0 for start, _ in finder.spans(patterns, run.words))


def _shown(finder: Finder, claim: Claim, call: Call) -> bool:
    succeeded = finder.first(claim.successes, call.result)
    return bool(succeeded and not finder.first(claim.failures, call.result))


def _outcome(finder: Finder, claim: Claim, call: Call, run: Run) -> str | None:
    """Why a run is no evidence. Where the exit status is not its own, its output must tell."""
    if call.marker or call.effect.get("exit", 0) is None:
        return "check.unfinished"
    if call.failed:
        return None if not run.last and _shown(finder, claim, call) else "check.failed"
    if run.status == "own" or _shown(finder, claim, call):
        return None
    if finder.first(claim.failures, call.result):
        return "check.failed"
    silent = claim.quiet and run.status == "hidden" and not call.input.get("background")
    return None if silent else "check.hidden"
