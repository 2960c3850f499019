"""A model's Markdown as runs of styled text. Whatever may not be markup stays as typed.

Blocks are read line by line, because a chat keeps the writer's line breaks, indents and list
numbers, while a CommonMark tree drops them, along with surplus table cells and deep nesting.
markdown-it pairs up the inline markup, under rules that leave paths, globs and sums alone.
"""

from __future__ import annotations

import functools
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline


class TextStyle(NamedTuple):
    """An entity type, with a link's URL or a block's language as its detail."""

    kind: str
    detail: str = ""


class TextRun(NamedTuple):
    text: str
    looks: tuple[TextStyle, ...] = ()


BOLD, CODE, QUOTED = TextStyle("bold"), TextStyle("code"), TextStyle("blockquote")
EMPHASIS = {"strong": BOLD, "em": TextStyle("italic"), "s": TextStyle("strikethrough")}
NEWLINE = TextRun("\n")
WIDEST_COLUMN = 40
LONGEST_WORD = 200

FENCE = re.compile(r"(\s*+(?:(?:[-*+]|\d{1,9}[.)]) ++)?)(`{3,}+(?=[^`]*$)|~{3,}+(?=\w*$))(.*)")
LANGUAGE = re.compile(r"[\w+#.-]{0,32}", re.ASCII)
QUOTE = re.compile(r" {0,3}>(?: |$|(?=[^\W\d]|\*))")
HEADING = re.compile(r" {0,3}#{1,6} ++(?=\S)")
RULE = re.compile(r" {0,3}(?:([-*_])\1{2,}+|\* \* \*|- - -) *")  # five spaced stars are cron
ITEM = re.compile(r"\s*+(?:[-*+]|\d{1,9}[.)]) ")
BULLET = re.compile(r"^(\s*+)[-*](?= ++(?!\* )\S)")
TABLE_RULE = re.compile(r"(?=.*\|)\s*+\|?(?: *+:?-++:? *+(?:\||$))++\s*")
CELL_PIECE = re.compile(r"\\\||`[^`]*+`|[^|\\`]++|.")
# Includes "]" because markdown-it's text rule would otherwise run past the end of a link's label.
MARKUP = re.compile(r"[*_~`\[\]\\]|!(?=\[)")
MARKERS = re.compile(r"\*+|_+|~+")
PATH = re.compile(r"\\[^*_`~#]|[:.]\\|[^\W_]\\.[^\W_]|\\\*\.")
GLOB = re.compile(r"\*\.|\*/|\*\*/(?:[^\s*]{0,200}/)?\*")
# Telegram refuses a whole message over one link that it dislikes, such as a host without a dot.
LINK = re.compile(
    r"!?\[((?:[^\[\]]|\[[^\[\]]{0,200}+\]){0,500}+)\]\("
    r"((?ai:https?://(?:[a-z0-9-]{1,63}+\.){1,9}[a-z0-9-]{1,63}+(?::[1-9]\d{0,3})?)"
    r"(?:[/?#](?:[^\s()<>\0-\x1f]|\([^\s()]{0,200}+\)){0,1500}+)?)"
    r'( "[^"\n]{0,200}+")?\)'
)


def parse(source: str) -> list[TextRun]:
    return list(_blocks(deque(re.split(r"\r\n?|\n", source)), quoted=False))


def _blocks(lines: deque[str], *, quoted: bool) -> Iterator[TextRun]:
    while lines:
        yield from _block(lines, quoted=quoted)
        if lines:
            yield NEWLINE


def _block(lines: deque[str], *, quoted: bool) -> Iterator[TextRun]:
    """Take one block off the front of `lines`."""
    if fence := FENCE.match(lines[0]):
        yield from _fenced(fence, lines)
    elif QUOTE.match(lines[0]) and not quoted:  # Telegram's quotes do not nest
        inner = deque(QUOTE.split(line, 1)[1] for line in _take(lines, QUOTE.match))
        yield from (TextRun(text, (QUOTED, *looks)) for text, looks in _blocks(inner, quoted=True))
    elif heading := HEADING.match(lines[0]):
        yield from _inline(lines.popleft()[heading.end() :], BOLD)
    elif RULE.fullmatch(lines[0]):
        lines.popleft()
        yield TextRun("———")
    elif _starts_table(lines):
        yield _table(lines)
    else:
        paragraph = [BULLET.sub(r"\1•", lines.popleft())]
        while lines and _continues_paragraph(lines):
            paragraph.append(lines.popleft())
        yield from _inline("\n".join(paragraph))


def _take(lines: deque[str], wanted: Callable[[str], object]) -> Iterator[str]:
    while lines and wanted(lines[0]):
        yield lines.popleft()


def _continues_paragraph(lines: deque[str]) -> bool:
    starts = (FENCE.match, QUOTE.match, HEADING.match, RULE.fullmatch, ITEM.match)
    line = lines[0]
    return bool(line.strip()) and not any(s(line) for s in starts) and not _starts_table(lines)


def _fenced(fence: re.Match[str], lines: deque[str]) -> Iterator[TextRun]:
    opening, lead, marker, info = lines.popleft(), fence[1], fence[2], fence[3].strip()
    body = list(_take(lines, lambda line: marker not in line or line.strip().strip(marker[0])))
    closing = [lines.popleft()] if lines else []
    if not "".join(body).strip():
        yield TextRun("\n".join([opening, *body, *closing]))
        return
    if lead.strip():
        yield from (TextRun(lead.rstrip()), NEWLINE)
    body = [line[: len(lead)].lstrip() + line[len(lead) :] for line in body]
    if not LANGUAGE.fullmatch(info):
        body, info = [info, *body], ""
    yield TextRun("\n".join(body), (TextStyle("pre", info),))


def _starts_table(lines: deque[str]) -> bool:
    return len(lines) > 1 and "|" in lines[0] and bool(TABLE_RULE.fullmatch(lines[1]))


def _table(lines: deque[str]) -> TextRun:
    head, rule = _cells(lines.popleft()), _cells(lines.popleft())
    rows = [head, *map(_cells, _take(lines, lambda line: "|" in line))]
    widths: dict[int, int] = {}
    for row in rows:
        for column, cell in enumerate(row):
            widths[column] = min(max(widths.get(column, 0), _width(cell)), WIDEST_COLUMN)
    rightward = {column for column, cell in enumerate(rule) if re.fullmatch("-+:", cell)}

    def pad(column: int, cell: str) -> str:
        gap = " " * (widths[column] - _width(cell))
        return gap + cell if column in rightward else cell + gap

    drawn = [" | ".join(pad(*cell) for cell in enumerate(row)).rstrip() for row in rows]
    drawn.insert(1, "-+-".join("-" * width for width in widths.values()))
    return TextRun("\n".join(drawn), (TextStyle("pre"),))


def _cells(line: str) -> list[str]:
    pieces = CELL_PIECE.findall(line.strip().removeprefix("|"))
    cells: list[list[str]] = [[]]
    for piece in pieces[:-1] if pieces[-1:] == ["|"] else pieces:
        if piece == "|":
            cells.append([])
        else:
            cells[-1].append(piece.replace("\\|", "|"))
    return [_unstyled("".join(cell).strip()) for cell in cells]


def _unstyled(source: str) -> str:
    """Flatten styled text for use in monospace.

    That holds no other entity, so a link's target is written out.
    """
    shown = []
    for url, runs in groupby(_inline(source), lambda run: dict(run.looks).get("text_link")):
        label = "".join(run.text for run in runs)
        shown.append(f"{label} ({url})" if url and url != label else label)
    return "".join(shown)


def _width(text: str) -> int:
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)


def _inline(source: str, *outer: TextStyle) -> Iterator[TextRun]:
    if not MARKUP.search(source):
        yield TextRun(source, outer)
        return
    parser = _parser()
    depth = Counter(outer)
    link: tuple[TextStyle, ...] = ()
    for token in parser.inline.parse(source, parser, {}, []):
        if token.tag in EMPHASIS:
            depth[EMPHASIS[token.tag]] += token.nesting
        elif token.tag == "a":
            link = (TextStyle("text_link", token.info),) if token.nesting > 0 else ()
        elif token.tag == "code" and not link:  # Telegram lets code share no other inline style
            yield TextRun(token.content, (CODE,))
        else:
            yield TextRun(token.content, (*link, *(look for look, n in depth.items() if n)))


@functools.cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero").enable(["escape", "backticks", "strikethrough", "emphasis", "link"])
    parser.inline.terminator_re = MARKUP
    parser.inline.ruler.disable("strikethrough")  # `_markers` finds the tildes too
    for name, rule in (("escape", _escape), ("emphasis", _markers), ("link", _link)):
        parser.inline.ruler.at(name, rule)
    return parser


def _escape(state: StateInline, silent: bool) -> bool:
    """Parse a backslash.

    It disarms the marker after it, and is itself dropped unless it is in a path.
    """
    source, at = state.src, state.pos
    if source[at] != "\\" or at + 1 >= state.posMax or source[at + 1] not in "*_`~#\\":
        return False
    before = source[max(0, at - LONGEST_WORD) : at + 1].rsplit(None, 1)[-1]
    word = before[:-1] + source[at : at + LONGEST_WORD].split(None, 1)[0]
    state.append_pending(source[at if PATH.search(word) else at + 1 : at + 2])
    state.pos += 2
    return True


def _link(state: StateInline, silent: bool) -> bool:
    """Parse a link.

    Only a web link hides its target. Any other stays as typed, and may be `table[0](x)`.
    """
    found = LINK.match(state.src, state.pos, state.posMax)
    if not found or state.level:
        return False
    limit = state.posMax
    state.push("link_open", "a", 1).info = found[2]
    if any(c.isalnum() for c in found[1]):
        state.pos, state.posMax = found.span(1)
        state.md.inline.tokenize(state)
    else:
        state.append_pending(f"{found[1]} {found[2]}".lstrip())
    state.push("link_close", "a", -1)
    state.append_pending(found[3] or "")
    state.pos, state.posMax = found.end(), limit
    return True


def _markers(state: StateInline, silent: bool) -> bool:
    """Offer a run of `*`, `_` or `~` for pairing. One that finds no partner stays text."""
    from markdown_it.rules_inline.state_inline import Delimiter

    if not (found := MARKERS.match(state.src, state.pos, state.posMax)):
        return False
    run, state.pos = found[0], found.end()
    opens, closes = _sides(found)
    if not opens and not closes:
        state.append_pending(run)
        return True
    for marker in [run] if run == "~~" else run:
        state.push("text", "", 0).content = marker
        token = len(state.tokens) - 1
        state.delimiters.append(Delimiter(ord(run[0]), len(run), token, -1, opens, closes))
    return True


def _sides(found: re.Match[str]) -> tuple[bool, bool]:
    """Return whether a run may open and close emphasis.

    CommonMark's punctuation rule fails Chinese, which has no spaces (`**注意：**这里`), and its
    leniency eats code (`2*3*4`, `__init__`, `src/*.py`), so neither applies.
    """
    run, source, (start, end) = found[0], found.string, found.span()
    if run not in ("*", "**", "***", "_", "~~"):
        return False, False
    before, after = source[start - 1 : start] or " ", source[end : end + 2].ljust(2)
    if before == after[0] and before in "'\"/":
        return False, False
    opens = not (after[0].isspace() or after[0] in ",;)]" or _in_word(before) or before in "/)]")
    opens = opens and not GLOB.match(source, start)
    closes = not (before.isspace() or before in "([")
    if len(run) > 1:
        return opens, closes and not (_in_word(before) and after[0].isdigit())
    in_name = after[0].isalnum() or (after[0] == "." and _in_word(after[1]))
    opens = opens and not (before.isalnum() or before == ".")
    return opens, closes and not (in_name or before in "/=")


def _in_word(character: str) -> bool:
    return character.isascii() and character.isalnum()
