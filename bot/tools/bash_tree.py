"""Bash's syntax tree, from tree-sitter."""

import re
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

ENDLESS_OPERATORS = re.compile(r"(?:[|&;()<>]\s*+){200,}+", re.ASCII)


def parse(line: str) -> Node:
    """Return the tree of exactly this line. A long line of syntax errors can take seconds."""
    return _parser().parse(line.encode()).root_node


def outline(line: str) -> Node:
    """Return the tree with any endless run of operators blanked, and every position kept.

    Such a run is quoted text or a syntax error, and recovering from that takes quadratic time.
    """
    return parse(ENDLESS_OPERATORS.sub(lambda run: re.sub(r"\S", " ", run[0]), line))


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))
