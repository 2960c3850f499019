"""A pipeline's values and faults as a person reads them: in words, with no field paths."""

import re
from collections.abc import Sequence
from typing import Any

from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.output_schema import PLACEHOLDER, REF, in_words, lookup, written
from bot.home.pipeline import Pipeline

SIGNS = {">=": "≥", "<=": "≤", "!=": "≠", "==": "="}
CONDITION_PART = re.compile(
    rf"""(?P<quoted>"[^"]*"|'[^']*')|{PLACEHOLDER.pattern}|(?P<ref>{REF})|(?P<sign>[<>!=]=)"""
)
PATH_IN_ERROR = re.compile(r"^[\w-]+(?:\[\d+\]|\.[\w-]+)*(?= must be | lacks )")
CONDITION_IN = {
    "pipeline.limit": "limit",
    "pipeline.found": "condition",
    "pipeline.undecided": "condition",
    "pipeline.unusable": "ref",
    "pipeline.no_value": "name",
    "pipeline.not_number": "name",
    "pipeline.zero_divisor": "name",
}
"""For each fault that quotes a condition or a part of one, the value that holds it."""


def heading(name: str) -> str:
    """Return a field's name as a heading: `selling_points` becomes "Selling points"."""
    return capitalised(in_words(name))


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def headings(plan: Pipeline, refs: Sequence[str]) -> dict[str, str]:
    """Return a heading for each input. Those that would share one also name their stage."""
    short = {ref: _field(ref) or plan.title_of(ref.partition(".")[0]) for ref in refs}
    shared = [*short.values()]
    return {
        ref: capitalised(words if shared.count(words) == 1 else _input(plan, ref))
        for ref, words in short.items()
    }


def readable(home: Home, value: Any) -> str:
    """Return a value as Markdown. Fields have headings, and empty ones are left out."""
    if isinstance(value, dict):
        fields = {name: text for name, inner in value.items() if (text := readable(home, inner))}
        if [*value] == ["text"]:
            return fields.get("text", "")
        return "\n".join(_labelled(name, value[name], text) for name, text in fields.items())
    if isinstance(value, list):
        items = (readable(home, item).strip() for item in value)
        return "\n".join("- " + item.replace("\n", "\n  ") for item in items if item)
    if isinstance(value, bool):
        return home.say("pipeline.yes" if value else "pipeline.no")
    return written(value)


def for_owner(plan: Pipeline, phrase: Phrase) -> Phrase:
    """Return a fault with each field path in words. Text that it quotes stays as it is."""
    if not phrase.key.startswith("pipeline."):
        return phrase
    values = dict(phrase.values)
    for key, value in phrase.values.items():
        if isinstance(value, Phrase):
            values[key] = for_owner(plan, value)
        elif key == CONDITION_IN.get(phrase.key):
            values[key] = condition(plan, str(value))
        elif key in ("field", "item"):
            values[key] = heading(str(value))
        elif key == "error":
            values[key] = PATH_IN_ERROR.sub(lambda path: f"“{_last_name(path[0])}”", str(value))
    return Phrase(phrase.key, **values)


def condition(plan: Pipeline, text: str) -> str:
    """Return a condition in words: `order.amount <= 500` becomes “amount (order)” ≤ 500."""

    def worded(ref: str) -> str:
        is_input = lookup(plan.scope.shapes, ref) not in (None, [None])
        return f"“{_input(plan, ref)}”" if is_input else ref

    def part(found: re.Match[str]) -> str:
        if found["quoted"]:
            return PLACEHOLDER.sub(lambda inner: worded(inner[1]), found[0])
        if found["sign"]:
            return SIGNS[found[0]]
        return worded(found["ref"] or found[2])

    return CONDITION_PART.sub(part, text)


def _input(plan: Pipeline, ref: str) -> str:
    stage, field = plan.title_of(ref.partition(".")[0]), _field(ref)
    return f"{field} ({stage})" if field and field != stage else stage


def _field(ref: str) -> str:
    """Return the last field of an input in words, or nothing if it is a stage's whole output."""
    fields = ref.removesuffix(".text").split(".")[1:]
    return in_words(fields[-1]) if fields else ""


def _last_name(path: str) -> str:
    return in_words(re.sub(r"\[\d+\]", "", path).rpartition(".")[2])


def _labelled(name: str, value: Any, text: str) -> str:
    if name == "id":  # other items refer to it
        return f"[{text}]"
    if "\n" in text or isinstance(value, list | dict):
        return f"{heading(name)}:\n{text}\n"
    return f"{heading(name)}: {text}"
