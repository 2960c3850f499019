"""Reading a shell line as plain commands.

tree-sitter says whether a line holds only known constructs, but it splits some words and lines
differently from bash. So the words come from a small lexer, and both readers must agree.
"""

import contextlib
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from bot.gate.verdict import Decision, Ruling
from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.tools import bash_tree

MAX_PARSED = 10_000
MAX_COMMANDS = 100
COMMAND_NODES = {"command", "test_command"}
NODES = COMMAND_NODES | {
    *("program", "list", "pipeline", "comment", "command_name", "variable_assignment"),
    *("variable_name", "redirected_statement", "file_redirect", "file_descriptor", "word"),
    *("number", "string", "string_content", "raw_string", "concatenation"),
    *("unary_expression", "test_operator"),
}
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
PIECE = re.compile(
    r"""'[^']*' | "(?: [^"\\$`] | \\[^\n] | \$(?=["\s|)/\\,.]) )*+" | \\[^\n]
        | \$(?=[ \t\n|/]|\Z) | [^ \t\n'"\\$`;&|<>()]++""",
    re.VERBOSE,
)
TOKEN = re.compile(
    rf"""(?P<blank> [ \t]+ | \#[^\n]* ) | (?P<redirect> [0-9]*(?:>&|>>|>|<) | &>>? )
        | (?P<joiner> && | \|[|&]? | [;\n] ) | (?P<word> (?:{PIECE.pattern})++ )""",
    re.VERBOSE,
)
ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*=")

# A quoted character is held as a control character until expansion is over. Lines have none.
SPECIAL, MASKED = "*?[{},~=", "\x01\x02\x03\x04\x05\x06\x07\x08"
MASK, UNMASK = str.maketrans(SPECIAL, MASKED), str.maketrans(MASKED, SPECIAL)


class Miss(Exception):
    """Raised when part of a line cannot be shown to be harmless."""

    def __init__(self, ruling: Ruling) -> None:
        self.ruling = ruling


def miss(name: str, **values: str) -> Miss:
    """Return a Miss that asks the owner, and that a grant can cover."""
    reason = Phrase(f"whitelist.{name}", **{key: clip(v, 60) for key, v in values.items()})
    return Miss(Ruling(Decision.ASK, reason, grantable=True))


@dataclass
class SimpleCommand:
    """One simple command. Its words are unquoted and masked, but not yet expanded."""

    words: list[str] = field(default_factory=list)
    assignments: list[str] = field(default_factory=list)
    redirects: list[tuple[str, str]] = field(default_factory=list)
    joiner: str = ";"  # what follows it


def parse(line: str) -> list[SimpleCommand]:
    """Return a line's commands. Raise Miss if it holds anything but plain commands."""
    if len(line) > MAX_PARSED:
        raise miss("too_much", word=line)
    if odd := CONTROL.search(line):
        raise miss("syntax", word=ascii(odd[0]))
    commands = list(_commands(_tokens(line)))
    if len(commands) > MAX_COMMANDS:
        raise miss("too_much", word=line)
    if not commands or _count_commands(line) != len(commands):
        raise miss("syntax", word=line)
    return commands


def guess(line: str) -> list[SimpleCommand]:
    """The likely commands of any line, nested ones included. Only ever a reason to be stricter."""
    text = CONTROL.sub(" ", line.replace("\\\n", ""))
    bare = re.sub(r"""\$?['"]|\\""", "", text)
    found = [re.findall(r"[<>]|[^\s<>]+", part) for part in re.split(r"[;&|\n()`]", bare)]
    for row in text.splitlines():
        # Splitting at every space loses quoted paths that hold one.
        if re.search(r"""['"\\]""", row):
            with contextlib.suppress(ValueError):
                found.append(shlex.split(re.sub(r"[;&|()<>`]", " ", row)))
    return [SimpleCommand(words) for words in found if words]


def _tokens(line: str) -> Iterator[tuple[str, str]]:
    position = 0
    while position < len(line):
        if not (token := TOKEN.match(line, position)):
            raise miss("syntax", word=line[position:])
        position = token.end()
        if token.lastgroup == "word":
            yield "word", _word(token[0])
        elif token.lastgroup != "blank":
            yield str(token.lastgroup), token[0]


def _word(typed: str) -> str:
    """Remove a word's quotes, and mask the characters that they protected.

    A quote anywhere before the first plain slash, even an empty one, leaves a `~` as it is.
    """
    word = "".join(map(_unquote, PIECE.findall(typed)))
    if word.startswith("~") and re.match(r"""[^/]*['"\\]""", typed):
        return "~".translate(MASK) + word[1:]
    return word


def _unquote(piece: str) -> str:
    match piece[0]:
        case "'":
            return piece[1:-1].translate(MASK)
        case '"':
            return re.sub(r'\\(["\\$`])', r"\1", piece[1:-1]).translate(MASK)
        case "\\":
            return piece[1].translate(MASK)
    return piece


def _commands(tokens: Iterator[tuple[str, str]]) -> Iterator[SimpleCommand]:
    command, joiner = SimpleCommand(), ";"
    for kind, text in tokens:
        if kind == "redirect":
            following, target = next(tokens, ("", ""))
            if following != "word":
                raise miss("syntax", word=text)
            command.redirects.append((text, target))
        elif kind == "word":
            if not command.words and ASSIGNMENT.match(text):
                command.assignments.append(text)
            else:
                command.words.append(text)
        elif command.words:
            command.joiner = joiner = text.replace("\n", ";")
            yield command
            command = SimpleCommand()
        elif text != "\n" or command != SimpleCommand():
            raise miss("syntax", word=" ".join([*command.assignments, text]).translate(UNMASK))
    if command.words:
        yield command
    elif joiner != ";" or command != SimpleCommand():
        raise miss("syntax", word=" ".join(command.assignments).translate(UNMASK) or joiner)


def _count_commands(line: str) -> int:
    root = bash_tree.parse(line)
    count, pending = 0, [root]
    while pending:
        node = pending.pop()
        if node.type not in NODES or node.has_error:
            raise miss("syntax", word=(node.text or b"").decode(errors="replace"))
        count += node.type in COMMAND_NODES
        pending += node.named_children
    return count
