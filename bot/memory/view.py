"""What the prompt shows of a memory that is past its allowance."""

from typing import NamedTuple

from bot.memory.document import Document, Entry

NOTE = (
    "[{left:,} of this file's {total:,} entries are left out. Shown: lessons, open threads and "
    "the newest entries. Use recall to search the rest.]"
)
GARBLED = "\n[Some of this file is not UTF-8. Ask the owner to save it as UTF-8.]"
PINNED = ("Lessons", "Open threads")
RECENT_SHARE, PINNED_SHARE, UNDATED_SHARE = 0.25, 0.6, 0.1


class View(NamedTuple):
    text: str
    shown: frozenset[str] | None = None  # None: everything


def bounded(document: Document, limit: int) -> View:
    note = GARBLED if document.garbled else ""
    view = _fitted(document, limit - len(note))
    return view._replace(text=view.text + note)


def _fitted(document: Document, limit: int) -> View:
    if len(document.text) <= limit:
        return View(document.text)
    total = len(document.entries)
    chosen = _choose(document.entries, limit - len(NOTE.format(left=total, total=total)) - 1)
    groups: dict[str, list[str]] = {"": []}
    for entry in chosen:
        groups.setdefault(entry.heading, [f"## {entry.heading}"]).append(entry.text)
    lines = [line for group in groups.values() for line in group]
    lines.append(NOTE.format(left=total - len(chosen), total=total))
    return View("\n".join(lines), frozenset(entry.text for entry in chosen))


def _choose(entries: list[Entry], room: int) -> list[Entry]:
    """Each kind has a share, so that no number of lessons hides yesterday's correction.

    Undated entries are the owner's own, and would otherwise always count as the oldest.
    """
    newest = sorted(entries, key=lambda entry: entry.date)[::-1]
    pinned = [entry for entry in newest if entry.section in PINNED]
    undated = [entry for entry in newest if not entry.date]
    rounds = [(newest, RECENT_SHARE), (pinned, PINNED_SHARE), (undated, UNDATED_SHARE)]
    chosen: set[Entry] = set()
    headings, left = {""}, room
    for candidates, share in [*rounds, (pinned, 1), (newest, 1)]:
        allowance = min(left, int(room * share))
        for entry in candidates:
            if len(entry.text) >= allowance or entry in chosen:
                continue
            heading = 0 if entry.heading in headings else len(entry.heading) + 4
            if (cost := len(entry.text) + 1 + heading) <= allowance:
                chosen.add(entry)
                headings.add(entry.heading)
                allowance, left = allowance - cost, left - cost
    return sorted(chosen)
