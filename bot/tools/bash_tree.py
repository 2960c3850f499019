"""Bash's syntax tree, from tree-sitter."""

import re
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

ENDLESS_OPERATORS = re.compile(r"(?:[|&;()<>]\s*+){200,}+", re.ASCII)
CONTINUED_LINE = re.compile(r"(?:[^\n|\\]++|\|\s*+|\\.?)++", re.DOTALL)
"""A line, and the lines that a bar or a backslash at its end joins to it."""
BARS_KEPT = 250


def parse(line: str) -> Node:
    """Return the tree of exactly this line. A long line of syntax errors can take seconds."""
    return _parser().parse(line.encode()).root_node


def outline(line: str) -> Node:
    """Return the tree with endless runs of operators or pipes blanked, and every position kept.

    Such a run is quoted text or a syntax error, and recovering from that takes quadratic time.
    """
    line = ENDLESS_OPERATORS.sub(lambda run: re.sub(r"\S", " ", run[0]), line)
    return parse(CONTINUED_LINE.sub(_without_middle_bars, line))


def _without_middle_bars(line: re.Match[str]) -> str:
    """Keep only the first and last bars of a line, where a real pipe around quoted text is."""
    parts = line[0].split("|")
    if len(parts) <= 2 * BARS_KEPT:
        return line[0]
    middle = " ".join(parts[BARS_KEPT:-BARS_KEPT])
    return "|".join([*parts[:BARS_KEPT], middle, *parts[-BARS_KEPT:]])


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))
