"""Claims of success, and whether the journal bears them out."""

from collections.abc import Iterable, Iterator

from bot.agent.checks.commands import RanCommand, runs
from bot.agent.checks.reading import Finder, sentences
from bot.home.checks import Claim, Wording
from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.store.rows import Call

CONTEXT = 200
"""Characters on each side of a claim that may show that it only looks like one."""


def made(wording: Wording, text: str) -> Iterator[tuple[str, str]]:
    """Yield the name of each kind of claim in a text, and the words that first make it."""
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
    """Yield a finding for each claim that the calls do not support."""
    for name, words in claims:
        if doubt := _why_unsupported(wording, wording.claims[name], calls):
            yield Phrase(doubt[0], words=words, what=clip(doubt[1], 80))


def _why_unsupported(wording: Wording, claim: Claim, calls: list[Call]) -> tuple[str, str] | None:
    """Return why a claim is unsupported: a catalogue key, and the command or file at fault.

    The latest command that bears on the claim decides. None means that it is supported.
    """
    finder, edit = Finder(), ""
    for call in reversed(calls):
        if call.state != "done" or call.verdict in ("denied", "skipped"):
            continue
        if (path := call.effect.get("path")) and not call.effect.get("undone"):
            edit = edit if finder.first(wording.prose, path) else path.rpartition("/")[2]
        for run in reversed(runs(call)):
            if _starts_with(finder, claim.commands, run):
                if key := _why_no_evidence(finder, claim, call, run):
                    return key, call.summary or run.words
            elif not (
                _starts_with(finder, claim.witnesses, run)
                and _output_shows_success(finder, claim, call)
            ):
                if run.edits and not finder.first(wording.prose, run.words):
                    edit = run.words
                continue
            return ("check.stale", edit) if edit and claim.expires else None
    return "check.never", ""


def _starts_with(finder: Finder, patterns: Iterable[str], run: RanCommand) -> bool:
    return any(start == 0 for start, _ in finder.spans(patterns, run.words))


def _output_shows_success(finder: Finder, claim: Claim, call: Call) -> bool:
    succeeded = finder.first(claim.successes, call.result)
    return bool(succeeded and not finder.first(claim.failures, call.result))


def _why_no_evidence(finder: Finder, claim: Claim, call: Call, run: RanCommand) -> str | None:
    """Return the catalogue key for why a command is no evidence, or None if it is evidence.

    If the call's exit status is not this command's own, its output must show success.
    """
    if call.marker or call.effect.get("exit", 0) is None:
        return "check.unfinished"
    if call.failed:
        return (
            None if not run.last and _output_shows_success(finder, claim, call) else "check.failed"
        )
    if run.status == "own" or _output_shows_success(finder, claim, call):
        return None
    if finder.first(claim.failures, call.result):
        return "check.failed"
    silent = claim.quiet and run.status == "hidden" and not call.input.get("background")
    return None if silent else "check.hidden"
