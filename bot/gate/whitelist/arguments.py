"""Sorting a command's arguments into the flags and operands that a rule lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.gate.whitelist.syntax import Miss, miss
from bot.home.whitelist import COUNT, Flag, Rule, Syntax

SHORTEST_ABBREVIATION = len("--abc")


class Value(NamedTuple):
    kind: str
    word: str


@dataclass
class Arguments:
    """A command's arguments, respelt so that every option parser reads them as we did.

    Bundles are split, abbreviations completed, a long flag's value attached, and flags put first:
    `git config KEY --get` and `xxd FILE -p` would take a late flag as something to write.
    """

    label: str
    syntax: Syntax
    names: set[str] = field(default_factory=set)
    flags: list[str] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)

    def leading(self, words: list[str]) -> list[str]:
        """Take the flags ahead of a subcommand, and return the other words."""
        rest = iter(words)
        for word in rest:
            if not _is_flag(word):
                return [word, *rest]
            self._flag(word, rest)
        return []

    def take(self, words: list[str], rule: Rule) -> None:
        """Sort the words into flags and operands. Raise Miss for one that the rule lacks."""
        rest, kinds = iter(words), _kinds(rule.operands)
        ordered = rule.style in ("words", "text")
        for word in rest:
            ended = "--" in self.operands
            if word == "--" and not ordered and not ended:
                # Many programs take a late `--` for one more operand: a value, or a file to write.
                if self.operands and "..." not in rule.operands:
                    raise self.refuse(word)
                self.operands.append(word)
            elif _is_flag(word) and rule.style != "text" and not ended:
                self._flag(word, rest)
            else:
                kind = next(kinds, None)
                # Not every program honours `--`.
                if kind is None or (_is_flag(word) and kind != "TEXT"):
                    raise self.refuse(word)
                self.values.append(Value(kind, word))
                if ordered:
                    self.flags.append(word)
                else:
                    self.operands.append(word)
        if rule.needs and not self.names.intersection(rule.needs.split()):
            raise miss("form", command=self.label)

    def refuse(self, word: str) -> Miss:
        return miss("argument", command=self.label, word=word)

    def _flag(self, word: str, rest: Iterator[str]) -> None:
        known = self.syntax.known
        if COUNT in known and re.fullmatch(r"-[0-9]+", word):
            self.flags.append(word)
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            self._add(self._complete(name), value if equals else None, rest)
        elif self.syntax.style == "words":
            self._add(word, None, rest)
        else:
            for position, letter in enumerate(word[1:], start=2):
                if self._known(f"-{letter}").kinds:
                    self._add(f"-{letter}", word[position:] or None, rest)
                    return
                self._add(f"-{letter}", None, rest)

    def _complete(self, name: str) -> str:
        """Return the full name of an abbreviated long flag.

        Only GNU programs abbreviate. To `rg`, `--pre` is not short for `--pretty`.
        """
        known = self.syntax.known
        if name in known or self.syntax.style != "gnu" or len(name) < SHORTEST_ABBREVIATION:
            return name
        longer = [one for one in known if one.startswith(name)]
        return longer[0] if len(longer) == 1 else name

    def _known(self, name: str) -> Flag:
        if name not in self.syntax.known:
            raise self.refuse(name)
        return self.syntax.known[name]

    def _add(self, name: str, attached: str | None, rest: Iterator[str]) -> None:
        flag = self._known(name)
        values = [] if attached is None else [attached]
        if not flag.optional:
            values += [word for _, word in zip(flag.kinds[len(values) :], rest, strict=False)]
        if len(values) != len(flag.kinds) and not flag.optional:
            raise self.refuse(name)
        self.names.add(name)
        self.values += map(Value, flag.kinds, values)
        if isinstance(self.syntax, Rule):
            name = self.syntax.replaces.get(name, name)
        # jq wants `--indent 4`, and a number is harmless even if it is taken for an operand.
        apart = attached is None and flag.kinds == ("NUMBER",)
        if len(values) == 1 and name.startswith("--") and not apart:
            self.flags.append(f"{name}={values[0]}")
        elif flag.optional:
            self.flags.append(name + "".join(values))
        else:
            self.flags += [name, *values]


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _kinds(operands: str) -> Iterator[str]:
    for kind in operands.split():
        yield kind.removesuffix("...")
        while kind.endswith("..."):
            yield kind.removesuffix("...")
