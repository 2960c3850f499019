"""Time the snapshots around a command: `python -m benchmarks.snapshots`."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bot.snapshots.store import Command, Store

SIZES = (100, 5_000, 50_000)
RUNS = 5
CHANGED = 5


def measure(count: int, folder: Path) -> None:
    project = folder.resolve() / "project"
    files = [project / f"package{n // 500}/part{n // 20}/file{n}.py" for n in range(count)]
    for number, file in enumerate(files):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"value = {number}\n" * 200)
    store = Store(folder / "home")
    opening, closing = [], []
    for run in range(RUNS + 1):
        command = Command("turn", run, str(project))
        opening.append(timed(store.begin, command))
        for file in files[:: count // CHANGED]:
            file.write_text(f"run = {run}\n")
        closing.append(timed(store.end, command))
    assert len(store.steps("turn")[-1].changes) == CHANGED
    cells = map(cell, (opening[:1], opening[1:], closing[1:]))
    print(f"| {count:,} | {' | '.join(cells)} |")


def timed(snapshot: Callable[[Command], None], command: Command) -> tuple[float, float]:
    """Return the milliseconds that a snapshot takes, on the clock and on the processor."""
    clock, processor = time.perf_counter(), time.process_time()
    snapshot(command)
    return 1000 * (time.perf_counter() - clock), 1000 * (time.process_time() - processor)


def cell(times: list[tuple[float, float]]) -> str:
    clock, processor = map(statistics.median, zip(*times, strict=True))
    return f"{clock:,.0f} ({processor:,.0f})"


def main() -> None:
    print(f"| Files | First snapshot | Before a command | After it, {CHANGED} files changed |")
    print("|---|---|---|---|")
    for count in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            measure(count, Path(folder))


if __name__ == "__main__":
    main()
