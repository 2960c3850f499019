"""`whitelist.yaml`: what may run without a card. Only what is listed passes."""

import re
import shlex
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, Field

from bot.home.checks import Pattern
from bot.home.persona import fold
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


def _denied(text: str) -> str:
    """Refuse the punctuation that a phone corrects a command to, which would void the denial."""
    if found := re.search(r"(?<!\S)([–—](?=[A-Za-z])|[“‘])", text):
        raise ValueError(f"has {found[0]}, as a phone types it; use plain hyphens and quotes")
    return text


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
    """The flags that are allowed. `-abc` is three flags. `-n=KIND` takes a value, `--arg=KIND,KIND`
    takes two, and `--color[=KIND]` may have one attached. `-NUMBER` allows `-20`."""
    style: Literal["plain", "gnu", "words", "text"] = "plain"
    """How flags are read. `plain` allows bundles such as `-la`, `gnu` also allows abbreviations,
    `words` has flags such as `-name`, and `text` has no flags."""
    adds: Words | None = None
    """Flags that are added whenever it runs, to keep it harmless."""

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
    """Variables that are set whenever it runs."""


class Rule(Syntax):
    command: Many[Words]
    """The program with its subcommand, or a list of them. One matching rule is enough."""
    operands: str = ""
    """The kind of each operand, in order. `KIND...` repeats, and a command may give fewer."""
    needs: str = ""
    """The command must have one of these flags."""
    replaces: dict[str, str] = Field(default_factory=dict)
    """Flags that are swapped for safer ones."""
    skips_secrets: Literal["grep", "rg", "git"] | None = None
    """Adds this program's options for leaving out secret-looking files."""
    network: bool = False
    """The command reports on the network, so the sandbox leaves the network in view."""
    writes: bool = False
    """The command may change things, so it does not run read-only."""
    passes: Lines[str] = Field(alias="pass")
    """Examples that must run without asking. A file whose examples fail is refused."""
    asks: Lines[str] = Field(alias="ask")
    """Examples that must still ask."""

    @cached_property
    def prefixes(self) -> list[list[str]]:
        return [shlex.split(command) for command in self.command]


class Denials(Strict):
    commands: Many[Annotated[Words, AfterValidator(_denied)]] = ()
    """Commands, which are matched by their words in order. `git push` also stops `git -C app
    push`."""
    tools: Many[ToolName] = ()
    """Tool names, in which `*` matches anything."""
    domains: Many[Domain] = ()
    """Hosts that may not be fetched."""


class Section(Strict):
    commands: tuple[Rule, ...] = ()
    """Rules for shell commands that run without asking."""
    tools: Many[ToolName] = ()
    """Tools that run without asking. `*` matches anything, as in `mcp__time__*`."""
    domains: Many[Domain] = ()
    """Hosts that `web_fetch` may read without asking. Subdomains count only after `*.`."""
    deny: Denials = Field(default_factory=Denials)
    """What is always refused. A denial beats every rule and grant."""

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
    """More kinds of operand, each a name in capitals with a regular expression."""
    variables: dict[str, str] = Field(default_factory=dict)
    """The variables that may be set in front of a command, each with the kind of its value."""
    programs: dict[str, Program] = Field(default_factory=dict)
    """Settings for all the rules of one program: its variables, its added flags, and the flags
    allowed before a subcommand."""
    personas: dict[str, Section | None] = Field(default_factory=dict)
    """Rules for one persona, by its name. They add to those at the top level."""

    def sections(self, persona: str) -> list[Section]:
        own = [s for name, s in self.personas.items() if s and fold(name) == fold(persona)]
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
