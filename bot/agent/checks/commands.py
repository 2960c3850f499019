"""The commands that a call ran, and whether its exit status speaks for each."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from tree_sitter import Node

from bot.home.checks import WRAPPER
from bot.store.rows import Call
from bot.tools import bash_tree

Status = Literal["own", "hidden", "ignored"]
"""A failure is `hidden` by a pipe or a later command, and `ignored` by `||`, `!` or `&`."""

MAX_NESTING = 3
STOPPED_BY = dict.fromkeys(("program", "subshell", "compound_statement"), "set -e")
STOPPED_BY["pipeline"] = "pipefail"
"""Constructs whose status is their last part's, and the option that makes every part count."""
NESTED_SHELL = re.compile(
    r"(?:\bsh -l?c|\bbash -l?c|^ssh (?:\S+ )*?[^\s-]\S*) (['\"])(.*)\1$", re.S
)
DRY_RUN = re.compile(r" --(help|version|dry-?run|collect-only|co|no-run|list\w*)(?![\w-])")
EDITOR = re.compile(r"(sed|perl) (\S+ )*?-\w*i|patch |git (apply|merge|rebase|revert|cherry-pick) ")


class RanCommand(NamedTuple):
    words: str  # without what only launches it, such as `uv run` or a folder
    status: Status = "own"
    last: bool = True

    @property
    def edits(self) -> bool:
        return bool(EDITOR.match(self.words))


def runs(call: Call) -> tuple[RanCommand, ...]:
    """Return the commands that a call ran. A tool that runs none counts as one of its own name."""
    line = call.input.get("command") if isinstance(call.input, dict) else None
    return _runs(line, MAX_NESTING) if isinstance(line, str) else (RanCommand(call.tool),)


@lru_cache(maxsize=256)
def _runs(line: str, depth: int) -> tuple[RanCommand, ...]:
    found: list[RanCommand] = []
    for node, status in _commands(line):
        words = " ".join((part.text or b"").decode(errors="replace") for part in node.children)
        if depth and (inner := NESTED_SHELL.search(words[:2000])):
            nested = _runs(inner[2], depth - 1)
            found += nested if status == "own" else [r._replace(status=status) for r in nested]
        elif not DRY_RUN.search(re.sub(r"""(?s)(['"]).*\1""", "", words)):
            found.append(RanCommand(WRAPPER.sub("", words, count=1)[:500], status))
    return (*(run._replace(last=False) for run in found[:-1]), *found[-1:])


def _commands(line: str) -> Iterator[tuple[Node, Status]]:
    pending: list[tuple[Node, Status]] = [(bash_tree.outline(line), "own")]
    strict = {option for option in ("pipefail", "set -e") if option in line}
    while pending:
        node, status = pending.pop()
        if node.type == "command":
            yield node, status
        elif node.type != "function_definition":
            pending += reversed([*_children(node, status, strict)])


def _children(node: Node, status: Status, strict: set[str]) -> Iterator[tuple[Node, Status]]:
    parts = [child for child in node.children if child.type != "comment"]
    types = ["", *(part.type for part in parts), ""]
    named = [part for part in parts if part.is_named]
    for before, part, after in zip(types, parts, types[2:], strict=False):
        if status == "ignored" or before in ("||", "!") or after in ("||", "&"):
            yield part, "ignored"
        elif node.type in STOPPED_BY:
            passed_on = named[-1:] == [part] or STOPPED_BY[node.type] in strict
            yield part, status if passed_on else "hidden"
        else:
            yield part, status if node.type in ("list", "redirected_statement") else "hidden"
