"""`whitelist.yaml`: what may run without a card. Only what is listed passes."""

import re
import shlex
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, Field

from bot.home.checks import Pattern
from bot.home.schema import Lines, Many, Strict

FLAG = re.compile(r"(--?[^\s=\[]+)(?:=([A-Z]+(?:,[A-Z]+)*)|\[=([A-Z]+)\])?")
COUNT = "-NUMBER"
"""Stands for a bare count, as in `head -20`."""


class Flag(NamedTuple):
    kinds: tuple[str, ...]  # one for each value that it takes
    optional: bool  # its value counts only when attached, as in `--color=never`


def _flags(text: str) -> str:
    for word in text.split():
        if not FLAG.fullmatch(word):
            raise ValueError(f"{word} is not a flag; write -a, --all, -n=NUMBER or --color[=TEXT]")
    return text


def _words(text: str) -> str:
    try:
        if shlex.split(text):
            return text
    except ValueError:
        raise ValueError("has a quote that is not closed; close it") from None
    raise ValueError("is empty; write a command, such as `git status`")


def _domain(name: str) -> str:
    """Refuse a domain that can match no host, since it would make a denial void."""
    if re.search(r"[\s/,，。、;@]|^\.|^[^:]*:\d+$", name):
        raise ValueError("write one host for each item, such as example.com or '*.example.com'")
    return name


def _tool(name: str) -> str:
    if re.search(r"[\s,，、;]", name):
        raise ValueError("write one tool for each item, as in [a, b]")
    return name


Domain = Annotated[str, AfterValidator(_domain)]
ToolName = Annotated[str, AfterValidator(_tool)]
Words = Annotated[str, AfterValidator(_words)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class Syntax(Strict):
    """The flags that are allowed, and those that are added to keep a program harmless."""

    flags: Lines[Annotated[str, AfterValidator(_flags)]] = ()
    style: Literal["plain", "gnu", "words", "text"] = "plain"
    adds: Words | None = None

    @cached_property
    def known(self) -> dict[str, Flag]:
        table: dict[str, Flag] = {}
        for name, needed, optional in FLAG.findall(" ".join(self.flags)):
            whole = name.startswith("--") or name == COUNT or self.style == "words"
            kinds = tuple(filter(None, (needed or optional).split(",")))
            for one in [name] if whole else [f"-{letter}" for letter in name[1:]]:
                table[one] = Flag(kinds, bool(optional))
        return table

    @cached_property
    def added(self) -> list[str]:
        return shlex.split(self.adds or "")


class Program(Syntax):
    """What may come between a program and its subcommand, and the variables that it is given."""

    env: dict[Variable, str] = Field(default_factory=dict)


class Rule(Syntax):
    command: Many[Words]
    operands: str = ""
    needs: str = ""
    replaces: dict[str, str] = Field(default_factory=dict)
    skips_secrets: Literal["grep", "rg", "git"] | None = None
    network: bool = False
    writes: bool = False
    passes: Lines[str] = Field(alias="pass")
    asks: Lines[str] = Field(alias="ask")

    @cached_property
    def prefixes(self) -> list[list[str]]:
        return [shlex.split(command) for command in self.command]


class Denials(Strict):
    commands: Many[Words] = ()
    tools: Many[ToolName] = ()
    domains: Many[Domain] = ()


class Section(Strict):
    commands: tuple[Rule, ...] = ()
    tools: Many[ToolName] = ()
    domains: Many[Domain] = ()
    deny: Denials = Field(default_factory=Denials)

    @cached_property
    def by_program(self) -> dict[str, list[tuple[list[str], Rule]]]:
        index: dict[str, list[tuple[list[str], Rule]]] = {}
        for rule in self.commands:
            for prefix in rule.prefixes:
                index.setdefault(prefix[0], []).append((prefix, rule))
        return index


class Whitelist(Section):
    """All of `whitelist.yaml`. The top level applies to everyone, and a denial always wins."""

    kinds: dict[str, Pattern] = Field(default_factory=dict)
    variables: dict[str, str] = Field(default_factory=dict)
    programs: dict[str, Program] = Field(default_factory=dict)
    personas: dict[str, Section | None] = Field(default_factory=dict)

    def sections(self, persona: str) -> list[Section]:
        own = [s for name, s in self.personas.items() if s and name.lower() == persona.lower()]
        return [self, *own]

    def tool_rule(self, persona: str, tool: str) -> Literal["allow", "deny"] | None:
        sections = self.sections(persona)
        if any(fnmatchcase(tool, name) for s in sections for name in s.deny.tools):
            return "deny"
        if any(fnmatchcase(tool, name) for s in sections for name in s.tools):
            return "allow"
        return None

    def allows_domain(self, persona: str, host: str) -> bool:
        listed = any(_covers(name, host) for s in self.sections(persona) for name in s.domains)
        return listed and not self.denies_domain(persona, host)

    def denies_domain(self, persona: str, host: str) -> bool:
        return any(_covers(name, host) for s in self.sections(persona) for name in s.deny.domains)


def _covers(pattern: str, host: str) -> bool:
    """Whether a domain pattern matches a host.

    Subdomains count only after `*.`, because on many sites anyone can have one.
    """
    return fnmatchcase(host.lower().rstrip("."), pattern.lower().rstrip("."))
