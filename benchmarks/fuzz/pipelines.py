"""Conditions, placeholders, replies with a shape, and schedules."""

import json
import os
import random
import re
import subprocess
import tempfile
from datetime import datetime, timedelta
from itertools import islice
from types import SimpleNamespace
from typing import Any
from zoneinfo import ZoneInfo

from benchmarks.fuzz.harness import mutated, mutated_json, noise, sentence, withstands
from bot.home import pipeline_settings
from bot.home.condition_parser import ConditionError, parse, parse_stored
from bot.home.conditions import Undecided
from bot.home.i18n import CannotStartError
from bot.home.pipeline_lint import parse_pipeline
from bot.home.schema import Document, HomeError
from bot.home.timetable import checked_time, runs
from bot.work import answers
from bot.work.pipeline import filling
from tests.home.test_conditions import holds, logic, python_says

CONDITION_WORDS = [
    *(" has ", " lacks ", " and ", " or ", "not ", "length(", "number(", "skipped(", "==", "true"),
    *("{{a.note}}", "a.note", "a.sizes", "gone.n", "request", "a", "'x'"),
]
TEXT_CONDITIONS = [
    *("a.note has (new) and length(a.note) > 3", "a.items lacks 'x {{a.n}}'", "a.sizes has 2.5"),
    *("disk-use == (100 - 5) * 1", "skipped(gone) or number(request) > 1", "a.note == a b c"),
]


def conditions(rng: random.Random) -> None:
    text, printed = logic(rng, 2), rng.choice(["0", "7", "95", "-1.5"])
    try:
        expected = python_says(text, printed)
    except ZeroDivisionError:
        return
    assert holds(text, printed) is expected, text
    read = rng.choice([parse, parse_stored])
    text = rng.choice([text, *TEXT_CONDITIONS])
    errors = ConditionError, Undecided
    withstands(rng, lambda typed: holds(typed, printed, read), text, errors, CONDITION_WORDS)


VALUE_PARTS = ["$(>ran)", "`>ran`", ";>ran;", "\n>ran\n", "a[$(>ran)]", "$HOME", *"*'\" \\"]
TEMPLATE_PARTS = [
    *("{{request}}", "{{request}}", " ", " ", "x", "'", '"', "\\", "$", "\n", "\\\n", "''", "$x"),
    *("$(printf %s ", ")", "${x:-", "}", "{", ",", "; printf %s ", "'}'", "')'", "#", "`", "="),
]


def placeholders(rng: random.Random) -> None:
    """Whatever command the linter accepts, a value runs nothing and arrives as it is."""
    inside = "".join(rng.choices(TEMPLATE_PARTS, k=rng.randint(0, 4)))
    after = "".join(rng.choices(TEMPLATE_PARTS, k=2))
    template = f"printf %s {inside}{{{{request}}}}{after} x"
    stage = {"name": "a", "calls": [{"shell": {"command": template}}]}
    value = "v" + rng.choice([",", "".join(rng.choices(VALUE_PARTS, k=3))]) + "v"
    try:
        parse_pipeline("p.yaml", json.dumps({"description": "x", "stages": [stage]}))
        plain, filled = (_filled(template, each) for each in ("MA!RK", value))
    except (HomeError, CannotStartError):
        return
    expected, printed = _bash(plain), _bash(filled)
    prints_its_process_id = re.search(r"\$\{?\$", plain.replace("\\\n", ""))
    if expected is not None and not prints_its_process_id:
        assert printed is not None, f"a value ran or broke {filled!r}"
        # The owner's own unquoted $(…) splits and globs what it prints.
        assert "$(" in template or printed == expected.replace("MA!RK", value), filled


def _filled(template: str, value: str) -> str:
    run: Any = SimpleNamespace(exact=lambda _: None, values={"request": value})
    return str(filling.arguments(run, "shell", {"command": template})["command"])


def _bash(line: str) -> str | None:
    """Return what a line prints, or None if it fails or makes a file. Only builtins can run."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            ["/bin/bash", "-c", line],
            cwd=folder,
            env={"PATH": folder},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        return None if done.returncode or done.stderr or os.listdir(folder) else done.stdout  # noqa: PTH208


SPELLINGS = ["old", "'a b' # note", "&site x", "''", "|\n    a\n    b", ">-\n    a\n", "a\n    b"]


def saved_settings(rng: random.Random) -> None:
    """Saving some of a pipeline's settings gives those values, and changes no other."""
    lines = [f"  {name}: {rng.choice(SPELLINGS)}" for name in "abc"]
    block = "\n" + "\n".join(lines).replace("&site", "&other", 1)
    text = f"settings:{rng.choice([block, block, ' {a: x, b: &site y, c: z}'])}\nstages: []\n"
    before = Document("p.yaml", text).data
    values = {name: f"x{noise(rng)}" for name in rng.sample("abc", rng.randint(1, 3))}
    old, new = pipeline_settings.edit(text, values)
    wanted = before["settings"] | {name: " ".join(value.split()) for name, value in values.items()}
    assert Document("p.yaml", text.replace(old, new)).data == before | {"settings": wanted}, text


def _shaped(rng: random.Random, depth: int) -> tuple[Any, Any]:
    """Return an output's shape, and a value that fits it."""
    if depth == 0 or (depth < 3 and rng.random() < 0.4):
        kinds = {"text": f"x{noise(rng)}", "number": rng.random(), "flag": True, "a | b (why)": "b"}
        return rng.choice([*kinds.items()])
    if depth < 3 and rng.random() < 0.3:
        shape, value = _shaped(rng, depth - 1)
        return [shape], [value] * rng.randrange(3)
    fields = {name: _shaped(rng, depth - 1) for name in rng.sample("abcd", rng.randint(1, 3))}
    return {k: v[0] for k, v in fields.items()}, {k: v[1] for k, v in fields.items()}


def replies(rng: random.Random) -> None:
    shape, value = _shaped(rng, 3)
    written = json.dumps(value, indent=rng.choice([None, 2]), ensure_ascii=rng.random() < 0.5)
    reply = rng.choice(["{1}", "{0}\n```json\n{1}\n```\n{0}", "{0}: {1} {0}"])
    reply = reply.format(sentence(rng), written)
    assert answers.read(shape, reply) == value, reply

    def read(text: str) -> None:
        json.dumps(answers.read(shape, text), ensure_ascii=False, allow_nan=False).encode()

    other = json.dumps(mutated_json(rng, value, "abcd"))
    extra = ["\\ud83d", "NaN", "true"]
    withstands(rng, read, rng.choice([reply, other]), answers.BadReplyError, extra)


ZONES = ["UTC", "America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago"]
DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]


def _cron_field(rng: random.Random, low: int, high: int) -> tuple[str, set[int]]:
    first, last = sorted(rng.sample(range(low, high + 1), 2))
    return rng.choice(
        [
            (f"{first}", {first}),
            (f"{first},{last}", {first, last}),
            (f"{first}-{last}", set(range(first, last + 1))),
            (f"{first}-{last}/2", set(range(first, last + 1, 2))),
        ]
    )


def schedules(rng: random.Random) -> None:
    """A daily time comes once on each of its days, also when the clocks skip or repeat it."""
    zone, hour, minute = (
        ZoneInfo(rng.choice(ZONES)),
        rng.choice([0, 1, 2, 3, 23]),
        rng.randrange(60),
    )
    field, days = _cron_field(rng, 0, 6)
    if rng.random() < 0.5:
        field = ",".join(rng.choice([str.upper, str.lower])(DAYS[day]) for day in days)
    when = checked_time(f" {minute}  {hour} * * {field}")
    start = datetime(2027, rng.choice([3, 4, 9, 10, 11]), rng.randint(1, 28), 12, tzinfo=zone)
    wall = (start.replace(hour=hour, minute=minute) + timedelta(days=n) for n in range(60))
    after = start.timestamp()
    for expected in islice((t for t in wall if t > start and t.isoweekday() % 7 in days), 6):
        after = next(runs(when, zone, after))
        exists = datetime.fromtimestamp(expected.timestamp(), zone) == expected
        assert abs(after - expected.timestamp()) <= (0 if exists else 3600), (when, zone, expected)

    def first_runs(typed: str) -> None:
        times = list(islice(runs(checked_time(typed), zone, after), 3))
        assert times == sorted(set(times)), typed
        for time in times:
            f"{datetime.fromtimestamp(time, zone):%a %Y-%m-%d %H:%M}"

    limits = (0, 59), (0, 23), (1, 31), (1, 12), (0, 7)
    cron = " ".join(rng.choice(["*", _cron_field(rng, *limit)[0]]) for limit in limits)
    year = rng.choice(["2027", "2030", "0001", "9999"])
    once = f"{year}-12-31{rng.choice(' T')}23:30{rng.choice(['', 'Z', '-08:00', '+14:00'])}"
    typed = rng.choice([cron, once, mutated(rng, cron, ["L", "W", "#", "jan", "fri"]), "@daily"])
    withstands(rng, checked_time, typed, ValueError)
    try:
        checked_time(typed)
    except ValueError:
        return
    first_runs(typed)


TARGETS = [conditions, placeholders, saved_settings, replies, schedules]
