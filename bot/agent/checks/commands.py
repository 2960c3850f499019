"""The commands that a call ran, and whether its exit status speaks for each."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from bot.store.rows import Call

Status = Literal["own", "hidden", "ignored"]
"""A failure is `hidden` by a pipe or a later command, and `ignored` by `||`, `!` or `&`."""

MAX_NESTING = 3
WRAPPER = re.compile(
    r"(?:[^\s/]*/|(?:\w+=\S*|sudo|env|time|nice|nohup|exec|npx|bunx|uvx|xvfb-run"
    r"|timeout (?:-\S+ )*\S+|(?:uv|poetry|pipenv|pdm|hatch|coverage) run|(?:bundle|pnpm) exec"
    r"|python[\d.]*|bash|sh|node(?! --test)|--(?:with|extra|group) \S+|-\S+"
    r"|docker[ -](?:compose )?(?:run|exec) (?:-[vewp] \S+ |-\S+ )*\S+) )*"
)
INNER = re.compile(r"(?:\bsh -l?c|\bbash -l?c|^ssh (?:\S+ )*?[^\s-]\S*) (['\"])(.*)\1$", re.S)
REHEARSAL = re.compile(r" --(help|version|dry-?run|collect-only|co|no-run|list\w*)(?![\w-])")
EDITOR = re.compile(r"(sed|perl) (\S+ )*?-\w*i|patch |git (apply|merge|rebase|revert|cherry-pick) ")


class Run(NamedTuple):
    words: str  # without what only launches it, such as `uv run` or a folder
    status: Status = "own"
    last: bool = True

    @property
    def edits(self) -> bool:
        return bool(EDITOR.match(self.words))


def runs(call: Call) -> tuple[Run, ...]:
    """A tool that runs no command counts as a command of its own name."""
    line = call.input.get("command") if isinstance(call.input, dict) else None
    return _runs(line, MAX_NESTING) if isinstance(line, str) else (Run(call.tool),)


@lru_cache(maxsize=256)
def _runs(line: str, depth: int) -> tuple[Run, ...]:
    found: list[Run] = []
    for node in _commands(_parser().parse(line.encode(errors="replace")).root_node):
        words = " ".join((part.text or b"").decode(errors="replace") for part in node.children)
        status = _status(node, line)
        if depth and (inner := INNER.search(words[:2000])):
            nested = _runs(inner[2], depth - 1)
            found += nested if status == "own" else [r._replace(status=status) for r in nested]
        elif not REHEARSAL.search(re.sub(r"""(?s)(['"]).*\1""", "", words)):
            found.append(Run(WRAPPER.sub("", words, count=1)[:500], status))
    return (*(run._replace(last=False) for run in found[:-1]), *found[-1:])


def _commands(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        if (node := pending.pop()).type == "command":
            yield node
        elif node.type != "function_definition":
            pending += reversed(node.named_children)


def _status(node: Node, line: str) -> Status:
    status: Status = "own"
    while parent := node.parent:
        before, after = (n.type if n else "" for n in (node.prev_sibling, node.next_sibling))
        if "||" in (before, after) or after == "&" or before == "!":
            return "ignored"
        if parent.type == "pipeline":
            passed_on = not after or "pipefail" in line
        elif parent.type in ("program", "subshell", "compound_statement"):
            following = node.next_named_sibling
            passed_on = not following or following.type == "comment" or "set -e" in line
        else:
            passed_on = parent.type in ("list", "redirected_statement")
        status, node = status if passed_on else "hidden", parent
    return status


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))
