"""Unified diffs in about linear time. `difflib` alone takes minutes on a large, repetitive file."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher

EXACT_PAIRS = 40_000
"""A changed stretch goes to `difflib` if its old lines times its new lines are at most this."""


def unified(old: list[str], new: list[str], old_name: str, new_name: str) -> Iterator[str]:
    """The lines of the diff, as `difflib.unified_diff` writes them."""
    for number, group in enumerate(_Matcher(old, new).get_grouped_opcodes()):
        if number == 0:
            yield f"--- {old_name}\n"
            yield f"+++ {new_name}\n"
        first, last = group[0], group[-1]
        yield f"@@ -{_span(first[1], last[2])} +{_span(first[3], last[4])} @@\n"
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                yield from (f" {line}" for line in old[old_start:old_end])
            else:
                yield from (f"-{line}" for line in old[old_start:old_end])
                yield from (f"+{line}" for line in new[new_start:new_end])


def common_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """Count the lines that both versions share at their start, and at their end."""
    head, tail, most = 0, 0, min(len(old), len(new))
    while head < most and old[head] == new[head]:
        head += 1
    while head + tail < most and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    return head, tail


def anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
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


class _Matcher(SequenceMatcher[str]):
    """Finds the common lines itself, and leaves their grouping into hunks to `difflib`."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for x, y, size in _common(self._old, self._new, use_anchors=True):
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == (x, y):
                blocks[-1] = Match(last.a, last.b, last.size + size)
            elif size:
                blocks.append(Match(x, y, size))
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _common(old: list[str], new: list[str], use_anchors: bool) -> Iterator[Match]:
    """The stretches that both versions share, in order."""
    head, tail = common_ends(old, new)
    yield Match(0, 0, head)
    for x, y, size in _between(
        old[head : len(old) - tail], new[head : len(new) - tail], use_anchors
    ):
        yield Match(head + x, head + y, size)
    yield Match(len(old) - tail, len(new) - tail, tail)


def _between(old: list[str], new: list[str], use_anchors: bool) -> Iterator[Match]:
    """The same, for versions that differ in their first line and in their last."""
    if not old or not new:
        return
    if len(old) * len(new) <= EXACT_PAIRS:
        yield from SequenceMatcher(None, old, new).get_matching_blocks()
    elif use_anchors:
        i = j = 0
        for x, y in [*anchors(old, new), (len(old), len(new))]:
            if x > i and y > j:
                for a, b, size in _common(old[i:x], new[j:y], use_anchors=False):
                    yield Match(i + a, j + b, size)
            if x < len(old):
                yield Match(x, y, 1)
            i, j = x + 1, y + 1
    elif len(old) == len(new):
        yield from (Match(n, n, 1) for n in range(len(old)) if old[n] == new[n])


def _span(start: int, end: int) -> str:
    length = end - start
    if length == 1:
        return str(end)
    return f"{start + 1 if length else start},{length}"
