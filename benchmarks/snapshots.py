"""Time the snapshots around a command: `python -m benchmarks.snapshots`."""

import statistics
import tempfile
import time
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
        started = time.perf_counter()
        store.begin(command)
        opening.append(time.perf_counter() - started)
        for file in files[:: count // CHANGED]:
            file.write_text(f"run = {run}\n")
        started = time.perf_counter()
        store.end(command)
        closing.append(time.perf_counter() - started)
    assert len(store.steps("turn")[-1].changes) == CHANGED
    figures = opening[0], statistics.median(opening[1:]), statistics.median(closing[1:])
    print(f"| {count:,} | " + " | ".join(f"{1000 * each:,.0f} ms" for each in figures) + " |")


def main() -> None:
    print(f"| Files | First snapshot | Before a command | After it, {CHANGED} files changed |")
    print("|---|---|---|---|")
    for count in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            measure(count, Path(folder))


if __name__ == "__main__":
    main()
