"""The loop that runs a target, and the generators and oracles that all targets share.

A target is a function that makes one case from a `random.Random`, and raises if it goes wrong.
"""

import contextlib
import os
import random
import re
import signal
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

Errors = type[Exception] | tuple[type[Exception], ...]
Parser = Callable[[str], object]

HANG_SECONDS = 10
SHOWN_OF_A_KIND = 10
SHORT, LONG = 4_000, 32_000
"""Eight times the text takes eight times as long in linear time, and 64 times in quadratic."""
MOST_GROWTH, NOTICEABLE_SECONDS = 30, 0.2
GROWTH_SHARE = 0.2

ODD = [
    *" \t\n\r\x0b\x0c\x1b\x1c\x85\xa0\u2028\u200b\ufeff\u3000\0",
    *"\"'`\\/#$%&*?!@^~|<>=+-_.,:;(){}[]",
    *"“”’：é²٣İıſß密😀\u0301",
    *("\r\n", "0", "-1", "1e999", "9" * 20, "9" * 5000, "..", "://", "null", "a", "A"),
]
WORDS = ["deploy", "on", "Fridays", "café", "資料庫", "v1.2", "port", "8080", "it's", "ok", "😀"]
TOKEN = re.compile(r"\w+|.", re.DOTALL)


class Hang(BaseException):
    """A case has used too much CPU time. No `except Exception` in the parser can swallow it."""


def fuzz(target: Callable[[random.Random], None], seconds: float, seed: int) -> dict[str, Any]:
    """Run cases with consecutive seeds, at least one, and print the first faults of each kind."""
    kinds: Counter[tuple[object, ...]] = Counter()
    cases, cpu, deadline = 0, _cpu_seconds(), time.monotonic() + seconds
    signal.signal(signal.SIGVTALRM, _hang)
    while not cases or time.monotonic() < deadline:
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
        try:
            target(random.Random(seed + cases))
        except (Exception, Hang) as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if "-packages" not in frame.filename]
            places = [f"{frame.name}:{frame.lineno}" for frame in [*own[1:3], *own[3:][-2:]]]
            kind = type(error), *places
            if kinds[kind] < SHOWN_OF_A_KIND:
                said = " ".join([f"{error!r:.700}", *getattr(error, "__notes__", [])])
                print(f"seed {seed + cases} at {' > '.join(places)}: {said}", file=sys.stderr)
            kinds[kind] += 1
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        cases += 1
    return {"cases": cases, "cpu_seconds": round(_cpu_seconds() - cpu, 1), "faults": kinds.total()}


def _hang(*_: object) -> None:
    raise Hang


def _cpu_seconds() -> float:
    """Return the CPU time of this process, and of the programs that it has run."""
    return sum(os.times()[:4])


def sentence(rng: random.Random, most: int = 6) -> str:
    return " ".join(rng.choices(WORDS, k=rng.randint(1, most)))


def noise(rng: random.Random, extra: Sequence[str] = (), most: int = 6) -> str:
    """Return awkward characters, among words or the format's own tokens."""
    pools = [ODD, extra or WORDS]
    return "".join(rng.choice(rng.choice(pools)) for _ in range(rng.randint(0, most)))


def mutated(rng: random.Random, text: str, extra: Sequence[str] = ()) -> str:
    """Return a text with a few of its tokens dropped, replaced, added or copied, or cut short."""
    tokens = TOKEN.findall(text)
    for _ in range(rng.randint(1, 3)):
        at, source = rng.randint(0, len(tokens)), rng.randint(0, len(tokens))
        new = rng.choice([[], [noise(rng, extra, 2)], tokens[source : source + rng.randint(1, 6)]])
        tokens[at : at + rng.choice([0, 0, 1, 1, 1, 2, 5, len(tokens)])] = new
    return "".join(tokens)


def withstands(
    rng: random.Random, parse: Parser, text: str, errors: Errors = (), extra: Sequence[str] = ()
) -> None:
    """Check that a damaged text raises only `errors`, and now and then that time is linear."""
    damaged = mutated(rng, text, extra)
    _seconds(parse, damaged, errors, f"on {damaged!r:.400}")
    if rng.random() < GROWTH_SHARE:
        _check_growth(rng, parse, rng.choice([text, damaged]), errors)


def _check_growth(rng: random.Random, parse: Parser, text: str, errors: Errors) -> None:
    """Repeat one stretch of a text to two lengths, and compare the times."""
    tokens = TOKEN.findall(text)
    start = rng.randint(0, len(tokens))
    end = start + rng.choice([1, 1, 2, 3, 5, 8, 20])
    head, unit = "".join(tokens[:start]), "".join(tokens[start:end]) or " "
    tail = rng.choice(["", "".join(tokens[end:])])
    shown = f"on {head[-60:]!r} + {unit!r:.100} * N + {tail!r:.60}"

    def seconds(size: int) -> float:
        return _seconds(parse, head + unit * -(-size // len(unit)) + tail, errors, shown)

    short = seconds(SHORT)
    if short > NOTICEABLE_SECONDS / 100:
        limit = max(NOTICEABLE_SECONDS, short * MOST_GROWTH)
        # A pause for garbage collection does not come twice.
        if seconds(LONG) < limit or (long := seconds(LONG)) < limit:
            return
        # A parser may read a long text in a slower way that is still linear.
        assert long < 1 and seconds(4 * LONG) < 8 * long, f"super-linear time {shown}"


def _seconds(parse: Parser, text: str, errors: Errors, shown: str) -> float:
    start = time.thread_time()
    try:
        with contextlib.suppress(errors):
            parse(text)
    except BaseException as error:
        error.add_note(shown)
        raise
    return time.thread_time() - start


def pieces(rng: random.Random, whole: Any) -> list[Any]:
    """Cut text or bytes at random places, as a network does."""
    cuts = sorted(rng.choices(range(len(whole) + 1), k=rng.randint(0, 6)))
    return [whole[start:end] for start, end in zip([0, *cuts], [*cuts, len(whole)], strict=True)]


def any_json(rng: random.Random, keys: Sequence[str], depth: int = 2) -> Any:
    kind = rng.randrange(4 if depth else 2)
    if kind == 0:
        return rng.choice([None, True, False, 0, -1, 2.5, 429, 10**30, "", [], {}])
    if kind == 1:
        return noise(rng, keys, 2)
    inner = [any_json(rng, keys, depth - 1) for _ in range(rng.randint(1, 3))]
    return inner if kind == 2 else {rng.choice(keys): value for value in inner}


def mutated_json(rng: random.Random, value: Any, keys: Sequence[str]) -> Any:
    """Return a copy in which one value, at any depth, is of some other form."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.2:
        return any_json(rng, keys)
    changed = value.copy()
    if isinstance(changed, list):
        at = rng.randrange(len(changed))
        changed[at] = mutated_json(rng, changed[at], keys)
    else:
        key = rng.choice([*changed, *changed, rng.choice(keys)])
        changed[key] = mutated_json(rng, changed.get(key), keys)
    return changed
