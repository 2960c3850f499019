"""What the prompt shows of a memory that is past its allowance."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.memory.document import BOLD_LEVEL, Entry, MemoryDocument, Parent, Shape

NOTE = (
    "[{left:,} of this file's {total:,} entries are left out. Shown: lessons, open threads and "
    "the newest entries. Use recall to search the rest.]"
)
GARBLED = "\n[Some of this file is not UTF-8. Ask the owner to save it as UTF-8.]"
LABEL_END = "[End of that list.]"
PINNED = ("Lessons", "Open threads")
RECENT_SHARE, PINNED_SHARE, UNDATED_SHARE = 0.25, 0.6, 0.1


class View(NamedTuple):
    text: str
    shown: frozenset[tuple[str, str]] | None = None  # each place and text; None: everything


def bounded(document: MemoryDocument, limit: int) -> View:
    note = GARBLED if document.garbled else ""
    view = _fitted(document, limit - len(note))
    return view._replace(text=view.text + note)


def _fitted(document: MemoryDocument, limit: int) -> View:
    if len(document.text) <= limit:
        return View(document.text)
    total = len(document.entries)
    chosen = _choose(document.entries, limit - len(NOTE.format(left=total, total=total)) - 1)
    lines = [*_outline(chosen), NOTE.format(left=total - len(chosen), total=total)]
    return View("\n".join(lines), frozenset((entry.place, entry.text) for entry in chosen))


def _outline(chosen: list[Entry]) -> Iterator[str]:
    """The entries in the file's order, each below its parents."""
    written: set[int] = set()
    labels: set[Parent] = set()
    for entry in chosen:
        # What ended a label's list in the file may be left out here.
        if not labels.issubset(entry.parents):
            yield LABEL_END
        labels = set(filter(_needs_an_end, entry.parents))
        yield from (parent.written for parent in entry.parents if parent.start not in written)
        yield entry.written
        written.update([entry.start, *(parent.start for parent in entry.parents)])


def _needs_an_end(parent: Parent) -> bool:
    return parent.shape is Shape.LABEL and parent.depth != BOLD_LEVEL


def _cost(entry: Entry, paid: set[int]) -> int:
    """The characters that an entry adds, with those of its parents that are not shown yet."""
    cost = entry.indent + len(entry.text) + 1
    for parent in entry.parents:
        if parent.start not in paid:
            cost += len(parent.written) + 1
            if _needs_an_end(parent):
                cost += len(LABEL_END) + 1
    return cost


def _choose(entries: list[Entry], room: int) -> list[Entry]:
    """Choose the entries to show in `room` characters.

    Each kind has a share, so that no number of lessons hides yesterday's correction. Undated
    entries are the owner's own, and would otherwise always count as the oldest.
    """
    # A label shown without any of its list would seem to head the lines after it.
    parents = {entry.parents[-1].start for entry in entries if entry.parents}
    entries = [e for e in entries if e.shape is not Shape.LABEL or e.start not in parents]
    newest = sorted(entries, key=lambda entry: entry.date)[::-1]
    pinned = [entry for entry in newest if entry.section in PINNED]
    undated = [entry for entry in newest if not entry.date]
    rounds = [(newest, RECENT_SHARE), (pinned, PINNED_SHARE), (undated, UNDATED_SHARE)]
    chosen: dict[int, Entry] = {}
    paid: set[int] = set()
    left = room
    for candidates, share in [*rounds, (pinned, 1), (newest, 1)]:
        allowance = min(left, int(room * share))
        for entry in candidates:
            if len(entry.text) >= allowance or entry.start in chosen:
                continue
            if (cost := _cost(entry, paid)) <= allowance:
                chosen[entry.start] = entry
                paid.update(parent.start for parent in entry.parents)
                allowance, left = allowance - cost, left - cost
    return sorted(chosen.values())
