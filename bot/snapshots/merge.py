"""A three-way merge of lines."""

from difflib import SequenceMatcher
from typing import NamedTuple

MAX_LINES = 20_000
"""Comparing can take quadratic time, so longer files are not merged."""


class LineEdit(NamedTuple):
    start: int
    end: int
    lines: tuple[bytes, ...]


def merge(base: bytes, one: bytes, other: bytes) -> bytes | None:
    """Apply both versions' edits to `base`. Return None if edits touch, or a file is not text."""
    versions = [data.splitlines(keepends=True) for data in (base, one, other)]
    if b"\0" in base + one + other or max(map(len, versions)) > MAX_LINES:
        return None
    lines = versions[0]
    merged: list[bytes] = []
    done = -1
    for edit in sorted(_edits(lines, versions[1]) | _edits(lines, versions[2])):
        if edit.start <= done:
            return None
        merged += [*lines[max(done, 0) : edit.start], *edit.lines]
        done = edit.end
    return b"".join(merged + lines[max(done, 0) :])


def _edits(base: list[bytes], version: list[bytes]) -> set[LineEdit]:
    return {
        LineEdit(start, end, tuple(version[new_start:new_end]))
        for tag, start, end, new_start, new_end in SequenceMatcher(
            None, base, version
        ).get_opcodes()
        if tag != "equal"
    }
