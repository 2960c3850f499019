"""Differences between versions of a file, line by line."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bot.home import diffs
from bot.memory.document import HEADING, Entry, MemoryDocument, entries_at, located, readable, split

CONTEXT = 2


class Hunk(NamedTuple):
    at: int  # where `new` begins in the newer version
    old: list[str]
    new: list[str]


def compare(old: list[str], new: list[str]) -> list[Hunk]:
    """Return the hunks that turn `old` into `new`.

    It is a patience diff, since difflib takes quadratic time on a large file with many changes.
    """
    head, old, new = _trimmed(old, new)
    hunks, i, j = [], 0, 0
    for x, y in [*diffs.anchors(old, new), (len(old), len(new))]:
        if x > i or y > j:
            same, gone, come = _trimmed(old[i:x], new[j:y])
            if gone or come:
                hunks.append(Hunk(head + j + same, gone, come))
        i, j = x + 1, y + 1
    return hunks


def _trimmed(old: list[str], new: list[str]) -> tuple[int, list[str], list[str]]:
    head, tail = diffs.common_ends(old, new)
    return head, old[head : len(old) - tail], new[head : len(new) - tail]


def pack(hunks: list[Hunk]) -> bytes:
    return json.dumps(hunks, ensure_ascii=False).encode("utf-8", "surrogateescape")


def unpack(patch: bytes) -> list[Hunk]:
    return [Hunk(*hunk) for hunk in json.loads(patch.decode("utf-8", "surrogateescape"))]


def replay(lines: list[str], patches: Iterable[bytes]) -> list[str]:
    lines = lines.copy()
    for patch in patches:
        apply(lines, unpack(patch))
    return lines


def apply(lines: list[str], hunks: list[Hunk]) -> None:
    """Change `lines` in place, with one splice however many hunks there are."""
    if not hunks:
        return
    first = done = hunks[0].at
    middle: list[str] = []
    for start, new, old in inverse(hunks):
        middle += lines[done:start] + new
        done = start + len(old)
    lines[first:done] = middle


def inverse(hunks: list[Hunk]) -> list[Hunk]:
    """The hunks that lead from the newer version back to the older."""
    undoing, shift = [], 0
    for at, old, new in hunks:
        undoing.append(Hunk(at - shift, new, old))
        shift += len(new) - len(old)
    return undoing


def arrivals(hunks: list[Hunk], lines: list[str]) -> dict[int, Entry]:
    """By line number, the entries of the newer version that the hunks brought or changed."""
    return entries_at(lines, [n for at, _, new in hunks for n in range(at, at + len(new))])


def located_changes(hunks: list[Hunk], before: list[str], after: list[str]) -> list[str]:
    """As `changed_lines`, with the headings and bullets that each line stands under."""
    sides = zip(_located(inverse(hunks), before), _located(hunks, after), strict=True)
    return list(changed_lines([Hunk(0, old, new) for old, new in sides]))


def moves_entries(before: list[str], after: list[str]) -> bool:
    """Whether an entry that is in both versions stands under other parents in the newer."""
    old, new = (
        {(e.text, e.place) for e in MemoryDocument(lines).entries} for lines in (before, after)
    )
    return not {text for text, _ in old - new}.isdisjoint(text for text, _ in new - old)


def _located(hunks: list[Hunk], lines: list[str]) -> Iterator[list[str]]:
    places = {n: entry.place for n, entry in arrivals(hunks, lines).items() if entry.topic}
    for at, _, new in hunks:
        yield [located(readable(line), places.get(n, "")) for n, line in enumerate(new, at)]


def changed_lines(hunks: list[Hunk]) -> Iterator[str]:
    """The lines that went and came, signed, without those that only changed their ending."""
    for _, old, new in hunks:
        gone, come = dict.fromkeys(map(readable, old)), dict.fromkeys(map(readable, new))
        yield from (f"-{line}" for line in gone if line and line not in come)
        yield from (f"+{line}" for line in come if line and line not in gone)


def unified(file: str, before: MemoryDocument, after: MemoryDocument) -> str:
    """A unified diff. Each part's header names the parents of its first changed entry."""
    old, new = (
        split(document.text + "\n") if document.text else [] for document in (before, after)
    )
    hunks = compare(old, new)
    undoing = inverse(hunks)
    gone, come = arrivals(undoing, old), arrivals(hunks, new)
    groups: list[list[int]] = []
    for n, hunk in enumerate(hunks):
        if not n or hunk.at - hunks[n - 1].at - len(hunks[n - 1].new) > 2 * CONTEXT:
            groups.append([])
        groups[-1].append(n)
    parts = [f"--- a/{file}\n+++ b/{file}\n"]
    for group in groups:
        first, first_old = hunks[group[0]].at, undoing[group[0]].at
        lead = min(first, CONTEXT)
        body, done = [], first - lead
        for at, removed, added in (hunks[n] for n in group):
            body += [f" {line}" for line in new[done:at]]
            body += [f"-{line}" for line in removed] + [f"+{line}" for line in added]
            done = at + len(added)
        body += [f" {line}" for line in new[done : done + CONTEXT]]
        signs = Counter(line[0] for line in body)
        was = _range(first_old - lead, signs[" "] + signs["-"])
        now = _range(first - lead, signs[" "] + signs["+"])
        entry = gone.get(first_old) or come.get(first)
        header = f"@@ -{was} +{now} @@ {entry.place if entry else ''}"
        parts += [header.rstrip() + "\n", *body]
    return "".join(parts).removesuffix("\n")


def _range(start: int, length: int) -> str:
    return f"{start + 1 if length else start},{length}"


def revert(hunks: list[Hunk], then: list[str], now: MemoryDocument) -> MemoryDocument | None:
    """Take back the change that led to `then`, or None if its lines have changed again since."""
    if now.lines == then:
        lines = then.copy()
        apply(lines, inverse(hunks))
        return MemoryDocument(lines)
    places = _places(compare([*map(readable, then)], [*map(readable, now.lines)]), len(then))
    slots = [[line] for line in now.lines] + [[]]
    for at, old, new in reversed(hunks):
        # Later entries may have been put under a heading that came with this change.
        stay = () if any(map(HEADING.match, old)) else set(filter(HEADING.match, new))
        for line, (place, survives) in zip(new, places[at : at + len(new)], strict=True):
            if readable(line) and line not in stay:
                if not survives:
                    return None
                slots[place].pop()
        slots[places[at][0]][:0] = old
    return now.rebuilt([line for slot in slots for line in slot])


def _places(hunks: list[Hunk], length: int) -> list[tuple[int, bool]]:
    """For each older line, and for the end: where it is in the newer version, and if it is."""
    places: list[tuple[int, bool]] = []
    done = 0
    for at, old, new in hunks:
        places += [(n, True) for n in range(done, at)] + [(at, False)] * len(old)
        done = at + len(new)
    return places + [(done + n, True) for n in range(length + 1 - len(places))]
