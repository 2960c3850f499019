"""Times the Telegram renderer, then fuzzes it: `python -m benchmarks.fuzz_markdown [SECONDS]`."""

import argparse
import random
import time
import timeit
from functools import partial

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


def fuzz(seconds: float, first_seed: int) -> None:
    seed, deadline = first_seed, time.monotonic() + seconds
    while time.monotonic() < deadline:
        spans = random_spans(random.Random(seed))
        try:
            check_rendering(spans)
        except Exception:
            print(f"seed {seed} fails: {spans!r:.2000}")
            raise
        seed += 1
    print(f"{seed - first_seed} cases passed, from seed {first_seed}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, nargs="?", default=60)
    parser.add_argument("--seed", type=int, default=random.randrange(10**9))
    arguments = parser.parse_args()
    measure()
    fuzz(arguments.seconds, arguments.seed)
