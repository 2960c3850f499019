"""Times the Telegram renderer, then fuzzes it: `python -m benchmarks.fuzz_markdown [SECONDS]`."""

import argparse
import json
import random
import sys
import timeit
from functools import partial

from benchmarks.fuzz.harness import fuzz
from bot.channels.telegram.render import render
from bot.home.text import Span
from tests.support.markup import check_rendering, random_spans

REPLY = "## Result\n\n- **Built** `app.py` in 2 s; see [the log](https://example.org/log).\n\n"
SAMPLES = {
    "short plain reply": "Done. The tests pass, and nothing else changed.",
    "2 kB formatted reply": REPLY * 25,
    "1 MB formatted reply": REPLY * 12_500,
}


def measure() -> None:
    for name, text in SAMPLES.items():
        number = max(1, 20_000 // len(text))
        runs = timeit.repeat(partial(render, [Span("markdown", text)]), number=number, repeat=3)
        print(f"{name}: {min(runs) / number * 1000:.3f} ms")


def rendering(rng: random.Random) -> None:
    check_rendering(random_spans(rng))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, nargs="?", default=60)
    parser.add_argument("--seed", type=int, default=random.randrange(10**9))
    arguments = parser.parse_args()
    measure()
    report = fuzz(rendering, arguments.seconds, arguments.seed)
    print(json.dumps({"seed": arguments.seed, **report}))
    sys.exit(bool(report["faults"]))
