"""A memory file as lines and entries. Lines are kept exactly as they are on disk."""

import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

Section = Literal["Facts", "Decisions", "Lessons", "Open threads"]
SECTIONS: dict[Section, str] = {
    "Facts": r"facts?|事實|事实",
    "Decisions": r"decisions?|決定|决定|決策|决策",
    "Lessons": r"lessons?( learn(ed|t))?|(經驗|经验)?(教訓|教训)",
    "Open threads": r"open (threads?|questions?)|to-?dos?|(待辦|待办)(事項|事项)?",
}
BOM = "\ufeff"
HEADING = re.compile(r"\ufeff?(#{1,6})(?:[^\S\r\n]+|(?<=##)(?=[^\W\d]))(.*)")
BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")
FENCE = re.compile(r"\ufeff?\s*(`{3,}+(?!.*`)|~{3,})")
DATE = re.compile(r"\W*(\d{4}-\d\d-\d\d)\b[]):： ]*")
MARK = re.compile(r" \[source: ([^][]*)\]$")
UNPRINTABLE = re.compile("[\0\ud800-\udfff]")


class Entry(NamedTuple):
    """A line with its indented continuation, or a fenced block: `lines[start:end]`."""

    start: int
    end: int
    text: str
    heading: str
    section: Section | None

    @property
    def date(self) -> str:
        found = DATE.match(self.text) or DATE.match(self.heading)
        return found[1] if found else ""


class Document:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines

    @classmethod
    def of(cls, data: bytes) -> "Document":
        """Bytes that are not UTF-8 ride along as surrogates, so they are written back unchanged."""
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
        return [block for block in self._blocks if block.text]

    def spliced(self, start: int, end: int, lines: Sequence[str]) -> "Document":
        return self.rebuilt([*self.lines[:start], *lines, *self.lines[end:]])

    def rebuilt(self, lines: list[str]) -> "Document":
        """With other lines. A BOM stays first, and a line gains an ending if another follows."""
        ended = [line if line[-1] in "\r\n" else line + self.newline for line in lines[:-1]]
        ended += lines[-1:]
        if self.lines and self.lines[0][0] == BOM and not (ended and ended[0][0] == BOM):
            ended[:1] = [BOM + "".join(ended[:1])]
        return Document(ended)

    def appended(self, lines: Sequence[str]) -> "Document":
        """With a block at the end, after a blank line."""
        gap = [""] if self.lines and readable(self.lines[-1]) else []
        end = len(self.lines)
        return self.spliced(end, end, [line + self.newline for line in (*gap, *lines)])

    def added(self, section: Section, line: str) -> "Document":
        """With one more entry, under the last heading for its section, or under a new one."""
        for block in reversed(self._blocks):
            if block.section == section and section_of(block.heading):
                return self.spliced(block.end, block.end, [line + self.newline])
        return self.appended([f"## {section}", line])

    @cached_property
    def _blocks(self) -> list[Entry]:
        """Entries, and headings as entries without text. A subheading stays in its section."""
        blocks, heading, depth = [], "", 0
        section: Section | None = None
        for start, end in _spans(self.lines):
            if found := HEADING.match(self.lines[start]):
                heading = readable(found[2])
                if (named := section_of(heading)) or len(found[1]) <= depth:
                    section, depth = named, len(found[1])
            text = "" if found else readable("".join(self.lines[start:end]))
            blocks.append(Entry(start, end, text, heading, section))
        return blocks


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
            elif not HEADING.match(lines[start]):
                while end < len(lines) and _continues(lines[end]):
                    end += 1
            yield start, end
        start = end


def _continues(line: str) -> bool:
    return line[0] in " \t\xa0\u3000" and not (
        line.isspace() or BULLET.match(line) or FENCE.match(line)
    )


def section_of(heading: str) -> Section | None:
    words = re.sub(r"^\W+|\W+$", "", heading[:100].lower())
    return next((name for name, forms in SECTIONS.items() if re.fullmatch(forms, words)), None)


def split(text: str) -> list[str]:
    """Unlike `str.splitlines`, this breaks only where an editor does."""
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
    return " ".join(unicodedata.normalize("NFC", MARK.sub("", text)).casefold().split()).rstrip(
        ".。"
    )
