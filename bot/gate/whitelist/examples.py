"""Checking every rule against its own examples when the whitelist loads."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bot.gate.paths import Bounds
from bot.gate.whitelist.operands import KINDS
from bot.gate.whitelist.steps import check
from bot.gate.whitelist.syntax import Miss
from bot.home.schema import Location
from bot.home.whitelist import Rule, Section, Syntax, Whitelist

Problem = tuple[Location, str]


def check_examples(whitelist: Whitelist) -> list[Problem]:
    """Return a problem for each unknown operand kind and each example that fails.

    Examples are judged in an empty workspace, so the result depends on the file alone.
    """
    bounds = Bounds(Path("/nonexistent/workspace"), Path("/nonexistent/home"), "")
    problems: list[Problem] = []
    for name, program in whitelist.programs.items():
        problems += _unknown_kinds(("programs", name), _kinds_of(program), whitelist)
    problems += _unknown_kinds(("variables",), list(whitelist.variables.values()), whitelist)
    sections: list[tuple[Location, Section | None]] = [((), whitelist)]
    sections += [(("personas", name), own) for name, own in whitelist.personas.items()]
    for location, section in sections:
        for number, rule in enumerate(section.commands if section else ()):
            problems += _problems((*location, "commands", number), rule, whitelist, bounds)
    return problems


def _problems(at: Location, rule: Rule, whitelist: Whitelist, bounds: Bounds) -> Iterator[Problem]:
    operands = [kind.removesuffix("...") for kind in rule.operands.split()]
    yield from _unknown_kinds(at, [*operands, *_kinds_of(rule)], whitelist)
    alone = Section.model_construct(commands=(rule,))
    for number, line in enumerate(rule.passes):
        if objection := _objection(line, whitelist, bounds, [alone]):
            remedy = "widen the rule or correct the example"
            yield (*at, "pass", number), f"`{line}` should pass but asks ({objection}); {remedy}"
    for number, line in enumerate(rule.asks):
        if not _objection(line, whitelist, bounds, [alone, whitelist]):
            remedy = "narrow the rule that allows it, or remove the example"
            yield (*at, "ask", number), f"`{line}` should ask but passes; {remedy}"


def _objection(line: str, whitelist: Whitelist, bounds: Bounds, rules: Sequence[Section]) -> str:
    try:
        steps = check(line, whitelist, bounds, rules)
    except Miss as missed:
        return str(missed.ruling.reason)
    return next((str(step.objection.reason) for step in steps if step.objection), "")


def _kinds_of(syntax: Syntax) -> list[str]:
    return [kind for flag in syntax.known.values() for kind in flag.kinds]


def _unknown_kinds(at: Location, used: list[str], whitelist: Whitelist) -> Iterator[Problem]:
    known = [*KINDS, *whitelist.kinds]
    for kind in sorted(set(used) - set(known)):
        yield at, f"{kind} is not a kind; define it under `kinds` or use one of {', '.join(known)}"
