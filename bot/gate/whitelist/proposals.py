"""The narrow rules that "Always allow" and `whitelist suggest` add to whitelist.yaml."""

import glob
import json
import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from bot.gate.paths import Bounds
from bot.gate.whitelist.expansion import GLOB
from bot.gate.whitelist.judgement import examine, judge
from bot.gate.whitelist.screen import RUNS_ANOTHER, program_of
from bot.gate.whitelist.steps import CommandStep
from bot.home.schema import Document, Fault, HomeError
from bot.home.whitelist import Section, Whitelist

FILE = "whitelist.yaml"
MAX_COMMAND = 300


@dataclass(frozen=True)
class RuleProposal:
    yaml: str  # a section: `commands:` or `tools:` and its new items


class PastDecision(NamedTuple):
    persona: str
    line: str
    approved: bool


class Suggestion(NamedTuple):
    persona: str
    yaml: str
    saved: int  # cards
    line: str  # an approved command line that it allows


def propose(line: str, whitelist: Whitelist, bounds: Bounds) -> RuleProposal | None:
    """A rule for exactly these words, or None if no rule could allow the line."""
    steps, rulings = examine(line, whitelist, bounds)
    missed = [step for step in steps if not step.rule]
    if not missed or not all(ruling.grantable for ruling in rulings):
        return None
    if not all(map(_can_be_a_rule, missed)):
        return None
    commands = dict.fromkeys(shlex.join(step.argv) for step in missed)
    proposal = RuleProposal("commands:\n" + "".join(map(_rule, commands)))
    works = judge(line, _extended(whitelist, bounds.persona, proposal.yaml), bounds).script
    return proposal if works else None


def propose_tool(name: str) -> RuleProposal:
    return RuleProposal(f"tools:\n  - {_scalar(glob.escape(name))}\n")


def suggest(
    history: Iterable[PastDecision], whitelist: Whitelist, bounds_of: Callable[[str], Bounds | None]
) -> list[Suggestion]:
    """The rules that would have saved cards, best first. Even together they pass nothing denied."""
    calls = Counter(history)
    found: list[Suggestion] = []
    for persona in sorted({past.persona for past in calls}):
        if bounds := bounds_of(persona):
            own = Counter({past: n for past, n in calls.items() if past.persona == persona})
            found += _suggest(own, whitelist, bounds)
    return sorted(found, key=lambda suggestion: -suggestion.saved)


def add_rule(text: str, persona: str, rule_yaml: str) -> str:
    """Return the whitelist's text with a persona's rule added, or raise HomeError.

    It inserts lines and touches no other, so comments and layout survive.
    """
    lines = text.splitlines()
    for key, items in Document(FILE, rule_yaml).data.items():
        before = Document(FILE, "\n".join(lines)).data
        present = ((before.get("personas") or {}).get(persona) or {}).get(key) or []
        present = present if isinstance(present, list) else [present]
        if new := [item for item in items if item not in present]:
            _insert(lines, ["personas", persona, key], present, new)
            _verify(before, lines, persona, key, [*new, *present])
    newline = "\r\n" if "\r\n" in text else "\n"
    return newline.join(lines) + newline


def _can_be_a_rule(step: CommandStep) -> bool:
    """Whether an exact rule for this command would be safe.

    A glob means other files next time, and a bare interpreter runs whatever it is fed.
    """
    if not step.argv or any(map(GLOB.search, step.command.words)):
        return False
    text = " ".join(step.argv)
    bare = all(word.startswith("-") for word in step.argv[1:])
    if bare and RUNS_ANOTHER.fullmatch(program_of(step.argv)):
        return False
    return len(text) <= MAX_COMMAND and text.isprintable()


def _rule(command: str) -> str:
    rule = {"command": command, "writes": "true", "pass": command, "ask": f"{command} --and-more"}
    return "".join(f"  {line}\n" for line in _item(rule))


def _item(item: Any) -> list[str]:
    if not isinstance(item, dict):
        return [f"- {_scalar(item)}"]
    pairs = [f"{key}: {_scalar(value)}" for key, value in item.items()]
    return [f"- {pairs[0]}", *(f"  {pair}" for pair in pairs[1:])]


def _scalar(value: Any) -> str:
    plain = isinstance(value, str) and re.fullmatch(r"[A-Za-z.][\w ./=-]*\w", value)
    return value if plain and value.lower() != "null" else json.dumps(value, ensure_ascii=False)


def _extended(whitelist: Whitelist, persona: str, rule_yaml: str) -> Whitelist:
    own = whitelist.personas.get(persona) or Section()
    commands = (*own.commands, *Document(FILE, rule_yaml).read(Section).commands)
    section = Section(commands=commands, tools=own.tools, domains=own.domains, deny=own.deny)
    return whitelist.model_copy(update={"personas": whitelist.personas | {persona: section}})


def _suggest(
    calls: Counter[PastDecision], whitelist: Whitelist, bounds: Bounds
) -> Iterable[Suggestion]:
    def passes(past: PastDecision, rules: Whitelist) -> bool:
        return judge(past.line, rules, bounds).script is not None

    asking = [past for past, _ in calls.most_common() if not passes(past, whitelist)]
    for candidate in [past for past in asking if past.approved]:
        if proposal := propose(candidate.line, whitelist, bounds):
            wider = _extended(whitelist, bounds.persona, proposal.yaml)
            programs = [rule.prefixes[0][0] for rule in wider.sections(bounds.persona)[-1].commands]
            related = [past for past in asking if not past.approved or programs[-1] in past.line]
            freed = [past for past in related if passes(past, wider)]
            if freed and all(past.approved for past in freed):
                whitelist, asking = wider, [past for past in asking if past not in freed]
                saved = sum(calls[one] for one in freed)
                yield Suggestion(bounds.persona, proposal.yaml, saved, candidate.line)


def _insert(lines: list[str], keys: list[str], present: list[Any], new: list[Any]) -> None:
    """Find or make each key in turn, then put the new items first under the last key."""
    start, indent = 0, 0
    for key in keys:
        row = _find(lines, key, start, indent)
        if row is None:
            row = start or len(lines)
            lines.insert(row, f"{' ' * indent}{_scalar(key)}:")
        head, value, comment = re.split(r"(?<=:)(.*?)(\s+#.*)?$", lines[row], maxsplit=1)[:3]
        if key == keys[-1] and value.strip():
            new = [*new, *present]  # a list on the key's own line becomes a block
        if key == keys[-1] or value.strip() in ("{}", "~", "null"):
            lines[row] = head + (comment or "")
        start = row + 1
        first = next((line for line in lines[start:] if _has_content(line)), "")
        inside = _indent(first) > indent or first.startswith(f"{' ' * indent}- ")
        indent = _indent(first) if inside else indent + 2
    lines[start:start] = [" " * indent + line for item in new for line in _item(item)]


def _find(lines: list[str], key: str, start: int, indent: int) -> int | None:
    for row, line in enumerate(lines[start:], start):
        if _has_content(line) and _indent(line) < indent:
            break
        if re.match(rf""" {{{indent}}}["']?{re.escape(key)}["']? *:(\s|$)""", line):
            return row
    return None


def _has_content(line: str) -> bool:
    return line.strip()[:1] not in ("", "#")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _verify(before: Any, lines: list[str], persona: str, key: str, items: list[Any]) -> None:
    personas = before.get("personas") or {}
    wanted = personas | {persona: (personas.get(persona) or {}) | {key: items}}
    try:
        intact = Document(FILE, "\n".join(lines)).data == before | {"personas": wanted}
    except HomeError:
        intact = False
    if not intact:
        problem = "is laid out in a way that cannot be added to; write it as `key: value` lines"
        raise HomeError(Fault(FILE, 1, f"personas.{persona}", problem))
