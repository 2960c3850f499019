"""Kill the real service at random moments, and check that nothing is lost or done twice.

    python -m benchmarks.crash --kills 1000 --seed 1 --jobs 2

It prints one JSON object, and exits with 1 if a rule was broken. The home of a round that broke
one is kept, with what the owner saw in `screen.txt`.
"""

import argparse
import contextlib
import json
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.crash_launch import Launcher
from benchmarks.crash_oracle import RULES
from benchmarks.crash_round import Round
from bot.tools.sealed import selftest

KILLS_PER_HOME = 25
COLD_EVERY = 10


def can_isolate():
    """Return whether tasks can have copies here. If not, the campaign has no git project."""
    return sys.platform == "linux" and bool(shutil.which("git")) and selftest.report().passed


def play(seed, kills):
    """Run the kills with these numbers against one home. Return its counts and violations."""
    folder = Path(tempfile.mkdtemp(prefix=f"crash-{seed}-{kills[0]}-")).resolve()
    with contextlib.closing(Launcher(folder / "clock")) as launcher:
        crash_round = Round(folder, f"{seed} {kills[0]}", launcher, can_isolate())
        crash_round.play([number % COLD_EVERY == COLD_EVERY // 2 for number in kills])
    found = [
        {"rule": r, "found": text[:300], "in": str(folder)} for r, text in crash_round.violations
    ]
    if not found:
        shutil.rmtree(folder)
    print(f"Kills {kills[0] + 1} to {kills[-1] + 1}: {len(found)} violations", file=sys.stderr)
    return crash_round.counts, found


def campaign(kills, seed, jobs=1):
    began, counts, violations = time.monotonic(), defaultdict(Counter), []
    rounds = [range(kills)[at : at + KILLS_PER_HOME] for at in range(0, kills, KILLS_PER_HOME)]
    with ProcessPoolExecutor(jobs) as pool:
        for counted, found in (pool.map if jobs > 1 else map)(partial(play, seed), rounds):
            violations += found
            for name, counter in counted.items():
                counts[name].update(counter)
    return {
        "seed": seed,
        "seconds": round(time.monotonic() - began),
        **{name: dict(counter.most_common()) for name, counter in counts.items()},
        "broken": {rule: sum(found["rule"] == rule for found in violations) for rule in RULES},
        "violations": violations,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1, help="homes at a time")
    report = campaign(**vars(parser.parse_args()))
    print(json.dumps(report, indent=2, ensure_ascii=False))
    sys.exit(bool(report["violations"]))


if __name__ == "__main__":
    main()
