"""The record of what each turn's commands changed: one file for a turn, one line for a step."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path

from bot.snapshots.blobs import replace_file
from bot.snapshots.entries import Change, FileEntry


@dataclass(frozen=True)
class Step:
    """What changed between two snapshots while a command ran."""

    call: int  # the command
    latest_call: int  # the last call begun by then, which orders it among the turn's file writes
    directory: str
    began: int  # nanoseconds
    ended: int
    changes: list[Change]


def read(file: Path) -> list[Step]:
    try:
        lines = file.read_bytes().splitlines()
    except FileNotFoundError:
        return []
    steps = []
    for line in lines:
        with contextlib.suppress(ValueError):  # a line that a crash cut short
            steps.append(_parse(line))
    return steps


def append(file: Path, step: Step) -> None:
    with file.open("ab") as opened:
        opened.write(_line(step))


def rewrite(file: Path, steps: list[Step]) -> None:
    if any(step.changes for step in steps):
        replace_file(file, b"".join(map(_line, steps)))
    else:
        file.unlink(missing_ok=True)


def _line(step: Step) -> bytes:
    changes = [(each.path, each.before, each.after, each.uncertain) for each in step.changes]
    return b"\n" + json.dumps(vars(step) | {"changes": changes}).encode()


def _parse(line: bytes) -> Step:
    fields = json.loads(line)
    fields["changes"] = [
        Change(
            path,
            FileEntry.from_json(before) if before else None,
            FileEntry.from_json(after) if after else None,
            uncertain,
        )
        for path, before, after, uncertain in fields["changes"]
    ]
    return Step(**fields)
