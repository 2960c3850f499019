"""The whitelist's answer to one shell line."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bot.gate.paths import Bounds
from bot.gate.verdict import Decision, Ruling
from bot.gate.whitelist.screen import Screen, denials, nested
from bot.gate.whitelist.steps import CommandStep, check, join
from bot.gate.whitelist.syntax import Miss, guess, miss
from bot.home.encoding import clean
from bot.home.i18n import Phrase
from bot.home.whitelist import Whitelist

MAX_BYTES = 100_000
"""Linux takes 128 KiB in one argument, and `bash -c` gets the whole line as one."""

MAX_REASONS = 5


@dataclass(frozen=True)
class Judgement:
    rulings: tuple[Ruling, ...]  # never empty; the strictest comes first
    script: str | None = None  # runs in place of the line
    read_only: bool = False
    network: bool = False  # it reports on the network, which a sandbox must then leave in view


def judge(line: str, whitelist: Whitelist, bounds: Bounds) -> Judgement:
    """Return the objections to a line or, if there are none, the script to run in its place."""
    steps, rulings = examine(line, whitelist, bounds)
    if rulings:
        return Judgement(rulings)
    if too_long(script := join(steps)):
        return Judgement((miss("too_much", word=line).ruling,))
    return Judgement(
        (Ruling(Decision.ALLOW, Phrase("whitelist.allowed")),),
        script,
        read_only=all(step.read_only for step in steps),
        network=any(step.rule and step.rule.network for step in steps),
    )


def examine(
    line: str, whitelist: Whitelist, bounds: Bounds
) -> tuple[list[CommandStep], tuple[Ruling, ...]]:
    """The line's steps, or none if it is not understood, and every objection to it."""
    if too_long(line):
        return [], (Ruling(Decision.DENY, Phrase("whitelist.too_long", limit=MAX_BYTES)),)
    screen = Screen(bounds)
    try:
        steps = check(line, whitelist, bounds)
    except Miss as missed:
        commands = guess(line)
        denied = denials(commands, whitelist, bounds.persona, anywhere=True)
        return [], _ranked([missed.ruling, *denied, *screen.guessed(commands, bounds.root)])
    return steps, _ranked(
        ruling for step in steps for ruling in _objections(step, screen, whitelist, bounds)
    )


def too_long(text: str) -> bool:
    return len(text) > MAX_BYTES or len(clean(text).encode()) > MAX_BYTES


def _objections(
    step: CommandStep, screen: Screen, whitelist: Whitelist, bounds: Bounds
) -> Iterator[Ruling]:
    yield from denials([step.command], whitelist, bounds.persona, anywhere=False)
    if step.objection:
        yield step.objection
    if not step.read_only:
        inner = nested(step.command)
        yield from denials(inner, whitelist, bounds.persona, anywhere=True)
        yield from screen.paths(step.command, step.folder, reads=step.rule is None)
        yield from screen.guessed(inner, step.folder)


def _ranked(rulings: Iterable[Ruling]) -> tuple[Ruling, ...]:
    """Return the distinct rulings, strictest first.

    Only a few of each sort are kept, so that a long line makes a card that can still be read.
    """
    distinct = list({str(ruling.reason): ruling for ruling in rulings}.values())
    grantable = [one for one in distinct if one.grantable]
    firm = [one for one in distinct if not one.grantable]
    firm.sort(key=lambda one: -one.decision)
    return (*firm[:MAX_REASONS], *grantable[:MAX_REASONS])
