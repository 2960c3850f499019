"""A memory file as lines and entries. Lines are kept exactly as they are on disk."""

import io
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import takewhile, zip_longest
from typing import Literal, NamedTuple

from bot.home.encoding import BOM

Section = Literal["Facts", "Decisions", "Lessons", "Open threads"]
SECTIONS: dict[Section, str] = {
    "Facts": r"facts?|事實|事实",
    "Decisions": r"decisions?|決定|决定|決策|决策",
    "Lessons": r"lessons?( learn(ed|t))?|(經驗|经验)?(教訓|教训)",
    "Open threads": r"open (threads?|questions?)|to-?dos?|(待辦|待办)(事項|事项)?",
}
HEADING = re.compile(r"\ufeff?(#{1,6})(?:[^\S\r\n]+|(?<=##)(?=[^\W\d]))(.*)")
BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")
FENCE = re.compile(r"\ufeff?\s*(`{3,}+(?!.*`)|~{3,})")
DATE = re.compile(r"\W*(\d{4}-\d\d-\d\d)\b[]):： ]*")
MARK = re.compile(r" \[source: ([^][]*)\]$")
UNPRINTABLE = re.compile("[\0\ud800-\udfff]")
UNDERLINE = re.compile(r"(?:={3,}|-{3,})\s*$")
BOLD_LINE = re.compile(r"(\*\*|__)[^*_]+\1[:：]?")
TABLE_RULE = re.compile(r"\s*\|[\s:|]*-[-\s:|]*$")
IMPORT_TITLE = re.compile(r"Imported from .+ on \S+")
PLACE_SEPARATOR = " > "
TITLE_CHARS = 200
BOLD_LEVEL = 7
"""A line that is all bold serves as a heading below the six that Markdown has."""
WRAPPED_LINES = 10


class Shape(Enum):
    HEADING = auto()
    BULLET = auto()
    FENCE = auto()
    LABEL = auto()  # introduces what follows: "Staging:", "**Staging**" or a table's header
    TEXT = auto()


class Parent(NamedTuple):
    """A heading, label or bullet that other entries stand under."""

    start: int
    shape: Shape
    depth: int  # a heading's level, or a bullet's indent
    written: str  # as a prompt shows it
    title: str  # its words, on one short line
    topical: bool  # False for the four sections and an import's title, which name no subject


class Entry(NamedTuple):
    """A line with its continuation, or a fenced block: `lines[start:end]`."""

    start: int
    end: int
    text: str
    shape: Shape
    indent: int
    parents: tuple[Parent, ...]  # outermost first
    section: Section | None

    @property
    def date(self) -> str:
        """Its own date, or that of the nearest dated parent."""
        if found := DATE.match(self.text):
            return found[1]
        dated = (DATE.match(parent.title) for parent in reversed(self.parents))
        return next((found[1] for found in dated if found), "")

    @property
    def place(self) -> str:
        """All its parents, as in "Staging > Database"."""
        return PLACE_SEPARATOR.join([parent.title for parent in self.parents])

    @property
    def topic(self) -> tuple[str, ...]:
        """The parents that say what it is about. The same words under two topics are two facts."""
        return tuple(parent.title.casefold() for parent in self.parents if parent.topical)

    @property
    def written(self) -> str:
        return " " * self.indent + self.text


def located(text: str, place: str) -> str:
    """An entry as it is shown apart from its file."""
    return f"{text} (under {place})" if place else text


class MemoryDocument:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines

    @classmethod
    def of(cls, data: bytes) -> "MemoryDocument":
        """Read a file's bytes. Those that are not UTF-8 become surrogates, to be written back."""
        return cls(split(data.decode("utf-8", "surrogateescape")))

    @cached_property
    def data(self) -> bytes:
        return "".join(self.lines).encode("utf-8", "surrogateescape")

    @cached_property
    def text(self) -> str:
        return readable("".join(self.lines))

    @cached_property
    def garbled(self) -> bool:
        return any(map(UNPRINTABLE.search, self.lines))

    @property
    def newline(self) -> str:
        return "\r\n" if self.lines and self.lines[0].endswith("\r\n") else "\n"

    @cached_property
    def entries(self) -> list[Entry]:
        return [block for block in self.blocks if block.text]

    def spliced(self, start: int, end: int, lines: Sequence[str]) -> "MemoryDocument":
        return self.rebuilt([*self.lines[:start], *lines, *self.lines[end:]])

    def rebuilt(self, lines: list[str]) -> "MemoryDocument":
        """Return a document with other lines.

        A BOM stays first, and a line gains an ending if another follows.
        """
        ended = [line if line[-1] in "\r\n" else line + self.newline for line in lines[:-1]]
        ended += lines[-1:]
        if self.lines and self.lines[0][0] == BOM and not (ended and ended[0][0] == BOM):
            ended[:1] = [BOM + "".join(ended[:1])]
        return MemoryDocument(ended)

    def appended(self, lines: Sequence[str]) -> "MemoryDocument":
        """Return a copy with a block at the end, after a blank line."""
        gap = [""] if self.lines and readable(self.lines[-1]) else []
        end = len(self.lines)
        return self.spliced(end, end, [line + self.newline for line in (*gap, *lines)])

    def added(self, section: Section, line: str) -> "MemoryDocument":
        """Return a copy with one more entry in a section, under no other heading or label."""
        for block, following in reversed([*zip_longest(self.blocks, self.blocks[1:])]):
            would_adopt = following and following.indent
            if block.section == section and self._takes_entries_after(block) and not would_adopt:
                above = [self.newline] if block.shape is Shape.TEXT else []
                below = [self.newline] if self._needs_a_gap(block.end) else []
                return self.spliced(block.end, block.end, [*above, line + self.newline, *below])
        enclosing = self._top_headings[-1:]
        nests_safely = not enclosing or enclosing == [self._title]
        return self.appended([f"{'##' if nests_safely else '#'} {section}", line])

    def subject(self, entry: Entry) -> tuple[str, ...]:
        """An entry's topic, without the file's own title."""
        titled = entry.parents and entry.parents[0] == self._title
        return entry.topic[1:] if titled else entry.topic

    def has_children(self, entry: Entry) -> bool:
        return entry.start in self._parent_lines

    def parents_at(self, line: int) -> tuple[Parent, ...]:
        """What an excerpt that begins at this line stands under."""
        block = next((block for block in self.blocks if block.end > line), None)
        return tuple(parent for parent in block.parents if parent.start < line) if block else ()

    def excerpt(self, start: int, size: int) -> tuple[str, int]:
        """Whole entries from line `start` on, to about `size` characters, below their parents.

        Also gives the line at which the next excerpt begins, which is 0 after the last.
        """
        blocks = [block for block in self.blocks if block.end > start] or self.blocks
        if not blocks:
            return "", 0
        start = blocks[0].start
        parts = [f"{parent.written}\n" for parent in self.parents_at(start)]
        for block in blocks:
            text = "".join(self.lines[start : block.end])
            if len(text) > size and block is not blocks[0]:
                return readable("".join(parts)), start
            parts.append(text if len(text) <= size else f"{text[:size]}… [cut short]\n")
            size, start = size - len(text), block.end
        return readable("".join(parts)), 0

    def _needs_a_gap(self, number: int) -> bool:
        """Whether a line would stop being a label or an underlined heading below a bullet."""
        line = "".join(self.lines[number : number + 1])
        return bool(line.strip()) and not HEADING.match(line)

    def _takes_entries_after(self, block: Entry) -> bool:
        """Whether a bullet added after this block would stand directly in its section."""
        above = [p for p in block.parents if p.shape is not Shape.BULLET and p != self._title]
        return block.shape is not Shape.LABEL and len(above) == 1

    @cached_property
    def _parent_lines(self) -> set[int]:
        return {entry.parents[-1].start for entry in self.entries if entry.parents}

    @cached_property
    def _top_headings(self) -> list[Parent]:
        headings = (block.parents[-1] for block in self.blocks if block.shape is Shape.HEADING)
        return [heading for heading in headings if heading.depth == 1]

    @cached_property
    def _title(self) -> Parent | None:
        """The first heading, if it is the only one of its level and holds the usual sections."""
        own = list(takewhile(lambda h: not IMPORT_TITLE.fullmatch(h.title), self._top_headings))
        topical = [heading for heading in own if heading.topical]
        if len(topical) != 1:
            return None
        first = topical[0]
        inside = (block for block in self.blocks if block.parents[:1] == (first,))
        if first.start == self.blocks[0].start and any(block.section for block in inside):
            return first
        return None

    @cached_property
    def blocks(self) -> list[Entry]:
        """Entries, and headings as entries without text that are their own last parent."""
        blocks: list[Entry] = []
        headings: tuple[Parent, ...] = ()
        label: tuple[Parent, ...] = ()
        outer: list[Entry] = []  # the entries that a further indent would nest under
        section: Section | None = None
        for start, end in _spans(self.lines):
            if heading := _heading(self.lines, start, end):
                headings = (*(above for above in headings if above.depth < heading.depth), heading)
                label, outer = (), []
                section = next(filter(None, (section_of(h.title) for h in headings[::-1])), None)
                if heading.shape is Shape.HEADING:
                    blocks.append(Entry(start, end, "", Shape.HEADING, 0, headings, section))
                else:
                    text = heading.written
                    blocks.append(Entry(start, end, text, Shape.LABEL, 0, headings[:-1], section))
                continue
            text = readable("".join(self.lines[start:end]))
            shape, indent = _shape(self.lines, start, end, text), _indent(self.lines[start])
            while outer and outer[-1].indent >= indent:
                outer.pop()
            if outer:
                parents = (*outer[-1].parents, _as_parent(outer[-1]))
            else:
                new_paragraph = shape is Shape.TEXT and _follows_a_gap(self.lines, start)
                if shape is Shape.LABEL or new_paragraph:
                    label = ()
                parents = headings + label
            entry = Entry(start, end, text, shape, indent, parents, section)
            if shape is Shape.LABEL and not outer:
                label = (_as_parent(entry),)
            blocks.append(entry)
            if shape is not Shape.FENCE:
                outer.append(entry)
        return blocks


def entries_at(lines: list[str], numbers: Collection[int]) -> dict[int, Entry]:
    """The entry that holds each of some lines, for its text and parents only.

    Bullets in the middle of a flat list are nobody's parent. Skipping them keeps this quick
    enough to run on many versions of a large file.
    """
    if not numbers:
        return {}
    wanted = set(numbers)
    flat = [line.startswith("- ") for line in lines] + [False]
    kept = [
        n for n in range(len(lines)) if not (flat[n - 1] and flat[n] and flat[n + 1]) or n in wanted
    ]
    return {
        kept[n]: entry
        for entry in MemoryDocument([lines[n] for n in kept]).entries
        for n in range(entry.start, entry.end)
        if kept[n] in wanted
    }


def is_topical(title: str) -> bool:
    return not (section_of(title) or IMPORT_TITLE.fullmatch(title))


def _heading(lines: list[str], start: int, end: int) -> Parent | None:
    line, shape = lines[start], Shape.HEADING
    if found := HEADING.match(line):
        level, words = len(found[1]), readable(found[2])
    elif end == start + 2 and _is_underlined(lines, start):
        level, words = 1 if lines[start + 1][0] == "=" else 2, readable(line)
    elif end == start + 1 and BOLD_LINE.fullmatch(line.removeprefix(BOM).rstrip()):
        level, words, shape = BOLD_LEVEL, readable(line), Shape.LABEL
    else:
        return None
    written = f"{'#' * level} {words}" if shape is Shape.HEADING else words
    title = _title_of(words)
    return Parent(start, shape, level, written, title, is_topical(title))


@lru_cache(maxsize=64)
def _as_parent(entry: Entry) -> Parent:
    bullet = BULLET.match(entry.text)
    title = _title_of(entry.text[bullet.end() :] if bullet else entry.text)
    return Parent(entry.start, entry.shape, entry.indent, entry.written, title, topical=True)


def _title_of(words: str) -> str:
    title = " ".join(words.replace("**", "").split()).rstrip(":：")
    half = TITLE_CHARS // 2
    return title if len(title) <= TITLE_CHARS else f"{title[:half]}…{title[-half:]}"


def _shape(lines: list[str], start: int, end: int, text: str) -> Shape:
    if BULLET.match(text):
        return Shape.BULLET
    if FENCE.match(text):
        return Shape.FENCE
    following = lines[end] if end < len(lines) else ""
    names_a_list = BULLET.match(following) and _follows_a_gap(lines, start)
    if names_a_list and len(text) <= 40 and not text.endswith(tuple(".!?。！？")):
        return Shape.LABEL
    return Shape.LABEL if text.endswith((":", "：")) or TABLE_RULE.match(following) else Shape.TEXT


def _indent(line: str) -> int:
    line = line.lstrip(BOM)
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _follows_a_gap(lines: list[str], start: int) -> bool:
    above = lines[start - 1].lstrip(BOM) if start else ""
    return not above.strip() or bool(HEADING.match(above))


def _is_underlined(lines: list[str], start: int) -> bool:
    underlined = start + 1 < len(lines) and UNDERLINE.match(lines[start + 1])
    return bool(underlined) and _follows_a_gap(lines, start) and not BULLET.match(lines[start])


def _spans(lines: list[str]) -> Iterator[tuple[int, int]]:
    start = 0
    last = {bare: n for n, line in enumerate(lines) if (bare := line.strip())[:1] in "`~"}
    while start < len(lines):
        end = start + 1
        if lines[start].lstrip(BOM).strip():
            if fence := FENCE.match(lines[start]):
                # A fence that is never closed must not swallow the entries added after it.
                within = range(end, last.get(fence[1], 0) + 1)
                closings = (n for n in within if lines[n].strip() == fence[1])
                end = next(closings, start) + 1
            elif HEADING.match(lines[start]):
                pass
            elif _is_underlined(lines, start):
                end += 1
            else:
                while end < len(lines) and (
                    _continues(lines[end])
                    or (end - start < WRAPPED_LINES and _wraps(lines[end - 1], lines[end]))
                ):
                    end += 1
            yield start, end
        start = end


def _wraps(line: str, following: str) -> bool:
    """Whether an editor broke a sentence at its margin."""
    at_the_margin = following[0].islower() and 60 <= len(line) <= 121
    return at_the_margin and not line.rstrip().endswith(tuple(".!?:|"))


def _continues(line: str) -> bool:
    return line[0] in " \t\xa0\u3000" and not (
        line.isspace() or BULLET.match(line) or FENCE.match(line)
    )


@lru_cache(maxsize=256)
def section_of(heading: str) -> Section | None:
    words = re.sub(r"^\W+|\W+$", "", heading[:100].lower())
    return next((name for name, forms in SECTIONS.items() if re.fullmatch(forms, words)), None)


def split(text: str) -> list[str]:
    """Split text into lines. Unlike `str.splitlines`, it breaks only where an editor does."""
    return io.StringIO(text, newline="").readlines()


def readable(text: str) -> str:
    """Text that is safe to store in SQLite and to send."""
    text = text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n").strip()
    return text if text.isprintable() else UNPRINTABLE.sub("\ufffd", text)


def gist(text: str) -> str:
    """What an entry says, without its bullet, date, source mark, case or spacing."""
    for prefix in (BULLET, DATE):
        if found := prefix.match(text):
            text = text[found.end() :]
    folded = unicodedata.normalize("NFC", MARK.sub("", text)).casefold()
    return " ".join(folded.split()).rstrip(".。")
