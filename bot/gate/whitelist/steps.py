"""Checking each command of a line against the rules, in the folder where it would run."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from bot.gate.paths import Bounds, resolve
from bot.gate.verdict import Ruling
from bot.gate.whitelist import git_nested, git_secrets
from bot.gate.whitelist.arguments import Arguments
from bot.gate.whitelist.expansion import GLOB, Expander
from bot.gate.whitelist.operands import OperandChecker
from bot.gate.whitelist.searches import SKIPS
from bot.gate.whitelist.syntax import UNMASK, Miss, SimpleCommand, miss, parse
from bot.home.whitelist import Program, Rule, Section, Whitelist

PIPES = ("|", "|&")
MAX_DEPTH = 40


@dataclass
class CommandStep:
    """One command of a line, with the rule that allows it or the objection to it."""

    command: SimpleCommand
    folder: Path
    argv: list[str] = field(default_factory=list)  # empty unless only a rule may be lacking
    redirects: str = ""
    rule: Rule | None = None
    script: str = ""  # set with the rule
    objection: Ruling | None = None

    @property
    def assignments(self) -> list[str]:
        return [word.translate(UNMASK) for word in self.command.assignments]

    @property
    def read_only(self) -> bool:
        return self.rule is not None and not self.rule.writes

    def as_typed(self) -> str:
        return _quote(self.assignments, self.argv) + self.redirects


def check(
    line: str, whitelist: Whitelist, bounds: Bounds, sections: Sequence[Section] | None = None
) -> list[CommandStep]:
    """Return a step for each command of a line. Raise Miss if the line is not understood."""
    commands = parse(line)
    rules = _Rules(whitelist, sections or whitelist.sections(bounds.persona))
    expander, folder = Expander(), bounds.root
    steps: list[CommandStep] = []
    for position, command in enumerate(commands):
        step, checker = CommandStep(command, folder), OperandChecker(bounds, folder, expander)
        try:
            _expand(step, checker, steps)
            rules.match(step, checker)
        except Miss as missed:
            step.objection = missed.ruling
        if step.argv[:1] == ["cd"]:
            _require_certainty(commands, position)
            folder = _change_folder(step, checker)
        steps.append(step)
    return steps


def join(steps: Iterable[CommandStep]) -> str:
    parts = (f"{step.script or step.as_typed()} {step.command.joiner}" for step in steps)
    return " ".join(parts).removesuffix(" ;")


def _expand(step: CommandStep, checker: OperandChecker, earlier: list[CommandStep]) -> None:
    command, expander = step.command, checker.expander
    # Globs are expanded now, so they would miss the files that an earlier command makes.
    if not all(one.read_only for one in earlier):
        for word in filter(GLOB.search, command.words):
            raise miss("pattern", word=word.translate(UNMASK))
    if not re.fullmatch(r"\[|[^=*?\[{]+", command.words[0].translate(UNMASK)):
        raise miss("syntax", word=command.words[0].translate(UNMASK))
    expander.listed.clear()
    argv = expander.words(command.words, step.folder)
    step.redirects = "".join(_redirect(*redirect, checker) for redirect in command.redirects)
    for folder in expander.listed:
        checker.read(folder)
    step.argv = argv


def _redirect(operator: str, target: str, checker: OperandChecker) -> str:
    words = checker.expander.words([target], checker.folder)
    reads = operator in ("<", "0<") and len(words) == 1 and checker.read(words[0])
    joins = re.fullmatch("[12]?>&", operator) and words in (["1"], ["2"])
    discards = re.fullmatch("[12&]?>>?", operator) and words == [os.devnull]
    if not (reads or joins or discards):
        raise miss("redirect", word=f"{operator} {target.translate(UNMASK)}")
    return f" {operator}{shlex.quote(words[0])}"


def _require_certainty(commands: list[SimpleCommand], position: int) -> None:
    """Raise Miss unless every command after a `cd` runs in the new folder, or not at all."""
    start = position
    while start and commands[start - 1].joiner != ";":
        start -= 1
    before, after = commands[start:position], commands[position:-1]
    piped = any(one.joiner in PIPES for one in [*before[-1:], commands[position]])
    may_be_skipped = any(one.words[0] != "cd" for one in before)
    outlived = may_be_skipped and any(one.joiner in (";", "||") for one in after)
    if piped or outlived or any(one.joiner == "||" for one in before):
        raise miss("folder")


def _change_folder(step: CommandStep, checker: OperandChecker) -> Path:
    target = step.argv[1] if step.argv[1:] else str(Path.home())
    if len(step.argv) > 2 or target.startswith("-") or step.assignments:
        raise miss("form", command="cd")
    folder = resolve(Path(os.path.normpath(step.folder / target)))
    if len(folder.parts) > MAX_DEPTH:
        raise miss("too_much", word=target)
    try:
        checker.read(folder)
    except Miss as missed:
        step.rule, step.objection = None, missed.ruling
    # What follows was checked in that folder, so it must not run if the folder is not there.
    step.script = f"{{ cd {shlex.quote(str(folder))}{step.redirects} || exit; }}"
    return folder


@dataclass(frozen=True)
class _Rules:
    whitelist: Whitelist
    sections: Sequence[Section]

    def match(self, step: CommandStep, checker: OperandChecker) -> None:
        """Give the step the first rule that fits. If none does, raise the nearest one's Miss."""
        name = step.argv[0]
        misses = [(0, miss("program", command=self._label(step.argv)))]
        for section in self.sections:
            for prefix, rule in section.by_program.get(name, ()):
                try:
                    if script := self._apply(rule, prefix, step, replace(checker)):
                        step.rule, step.script = rule, script + step.redirects
                        return
                except Miss as missed:
                    misses.append((len(prefix), missed))
        raise max(misses, key=lambda m: (not m[1].ruling.grantable, m[0]))[1]

    def _label(self, argv: list[str]) -> str:
        has_subcommand = len(argv) > 1 and re.fullmatch("[a-z-]+", argv[1])
        return " ".join(argv[: 2 if has_subcommand else 1])

    def _apply(
        self, rule: Rule, prefix: list[str], step: CommandStep, checker: OperandChecker
    ) -> str | None:
        name, *rest = step.argv
        # A rule that writes needs the program as it is, without the read-only settings.
        program = (None if rule.writes else self.whitelist.programs.get(name)) or _plain_program()
        ahead, given = Arguments(name, program), Arguments(" ".join(prefix), rule)
        if program.flags and prefix[1:] and not prefix[1].startswith("-"):
            rest = ahead.leading(rest)
        if rest[: len(prefix) - 1] != prefix[1:]:
            return None
        given.take(rest[len(prefix) - 1 :], rule)
        self._admit(step, checker, ahead, given)
        if name == "git" and not rule.writes:
            git_nested.check(given, checker)
            git_secrets.check(given, checker)
        if rule.skips_secrets:
            SKIPS[rule.skips_secrets](given, checker)
        head = [name, *program.added, *ahead.flags, *prefix[1:], *rule.added]
        settings = [*step.assignments, *map("=".join, program.env.items())]
        return _quote(settings, [*head, *given.flags, *given.operands])

    def _admit(self, step: CommandStep, checker: OperandChecker, *groups: Arguments) -> None:
        patterns, variables = self.whitelist.kinds, self.whitelist.variables
        for name, _, value in (word.partition("=") for word in step.assignments):
            if not checker.admits(variables.get(name, ""), value, patterns):
                raise miss("variable", word=name)
        for group in groups:
            for kind, word in group.values:
                if not checker.admits(kind, word, patterns):
                    raise group.refuse(word)


@cache
def _plain_program() -> Program:
    return Program()


def _quote(assignments: list[str], argv: list[str]) -> str:
    pairs = (word.partition("=") for word in assignments)
    return " ".join([*(f"{name}={shlex.quote(v)}" for name, _, v in pairs), shlex.join(argv)])
