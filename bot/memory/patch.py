"""Differences between versions of a file, line by line."""

import difflib
import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bot.memory.document import HEADING, Document, readable


class Hunk(NamedTuple):
    at: int  # where `new` begins in the newer version
    old: list[str]
    new: list[str]


def compare(old: list[str], new: list[str]) -> list[Hunk]:
    """A patience diff, since difflib takes quadratic time on a large file with many changes."""
    head, old, new = _trimmed(old, new)
    hunks, i, j = [], 0, 0
    for x, y in [*_anchors(old, new), (len(old), len(new))]:
        if x > i or y > j:
            same, gone, come = _trimmed(old[i:x], new[j:y])
            if gone or come:
                hunks.append(Hunk(head + j + same, gone, come))
        i, j = x + 1, y + 1
    return hunks


def _trimmed(old: list[str], new: list[str]) -> tuple[int, list[str], list[str]]:
    head, tail, most = 0, 0, min(len(old), len(new))
    while head < most and old[head] == new[head]:
        head += 1
    while head + tail < most and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    return head, old[head : len(old) - tail], new[head : len(new) - tail]


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest run of lines that appear once in each version, in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: y for y, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    ends: list[int] = []
    ranked = []
    for x, line in enumerate(old):
        if (y := places.get(line)) is not None:
            rank = bisect_left(ends, y)
            ends[rank : rank + 1] = [y]
            ranked.append((rank, x, y))
    run: list[tuple[int, int]] = []
    for rank, x, y in reversed(ranked):
        if rank == len(ends) - 1 - len(run):
            run.append((x, y))
    return run[::-1]


def pack(hunks: list[Hunk]) -> bytes:
    return json.dumps(hunks, ensure_ascii=False).encode("utf-8", "surrogateescape")


def unpack(patch: bytes) -> list[Hunk]:
    return [Hunk(*hunk) for hunk in json.loads(patch.decode("utf-8", "surrogateescape"))]


def replay(lines: list[str], patches: Iterable[bytes]) -> list[str]:
    lines = lines.copy()
    for patch in patches:
        for at, old, new in unpack(patch):
            lines[at : at + len(old)] = new
    return lines


def changed_lines(hunks: list[Hunk]) -> Iterator[str]:
    """The lines that went and came, signed, without those that only changed their ending."""
    for _, old, new in hunks:
        gone, come = dict.fromkeys(map(readable, old)), dict.fromkeys(map(readable, new))
        yield from (f"-{line}" for line in gone if line and line not in come)
        yield from (f"+{line}" for line in come if line and line not in gone)


def unified(file: str, before: Document, after: Document) -> str:
    old, new = (document.text.splitlines() for document in (before, after))
    return "\n".join(difflib.unified_diff(old, new, f"a/{file}", f"b/{file}", lineterm="", n=2))


def revert(hunks: list[Hunk], then: list[str], now: Document) -> Document | None:
    """Take back the change that led to `then`, or None if its lines have changed again since."""
    if now.lines == then:
        lines = then.copy()
        for at, old, new in reversed(hunks):
            lines[at : at + len(new)] = old
        return Document(lines)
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
