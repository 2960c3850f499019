"""One page of a memory file in a text box, and back again."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass

from bot.home.encoding import BOM
from bot.home.text import clip
from bot.memory import patch
from bot.memory.document import UNPRINTABLE, MemoryDocument, split
from bot.memory.history import HistoryError
from bot.tools.display import MASK

LINES = 400


@dataclass(frozen=True)
class Excerpt:
    document: MemoryDocument
    start: int
    end: int
    redact: Callable[[str], str]

    @property
    def lines(self) -> list[str]:
        return self.document.lines[self.start : self.end]

    @property
    def text(self) -> str:
        return self.redact("".join(f"{_plain(line)}\n" for line in self.lines))

    def parents(self) -> list[str]:
        """Return the headings and bullets on earlier pages that this one stands under."""
        above = self.document.parents_at(self.start) if self.start else ()
        return [self.redact(parent.written) for parent in above]

    def within(self, now: MemoryDocument) -> "Excerpt":
        """Return the same stretch of a later version.

        What was added at the very end belongs to it.
        """
        hunks = patch.compare(self.document.lines, now.lines)
        end = len(now.lines) if self.end >= len(self.document.lines) else _moved(hunks, self.end)
        return Excerpt(now, _moved(hunks, self.start), end, self.redact)

    def rewritten(self, typed: str) -> MemoryDocument:
        """Return the file with this page replaced.

        An untouched line keeps its bytes: its ending, its secret, and what is not UTF-8.
        """
        kept: dict[str, deque[str]] = defaultdict(deque)
        for line in self.lines:
            kept[self.redact(_plain(line))].append(line.removeprefix(BOM))
        masks = set(MASK.findall(self.text)) - set(MASK.findall("".join(self.lines)))
        lines = []
        for line in map(_plain, split(typed)):
            if kept.get(line):
                lines.append(kept[line].popleft())
            elif masks.intersection(MASK.findall(line)):
                raise HistoryError("memory.masked_line", line=clip(line, 80))
            else:
                lines.append(line + self.document.newline)
        return self.document.spliced(self.start, self.end, [*filter(None, lines)])


def _plain(line: str) -> str:
    return UNPRINTABLE.sub("\ufffd", line.removeprefix(BOM).rstrip("\r\n"))


def _moved(hunks: list[patch.Hunk], place: int) -> int:
    shift = 0
    for at, old, new in hunks:
        if place + shift <= at:
            break
        if place + shift < at + len(old):
            return at + min(place + shift - at, len(new))
        shift += len(new) - len(old)
    return place + shift
