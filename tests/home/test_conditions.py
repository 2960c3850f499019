import random
import re
from fractions import Fraction

import pytest

from bot.home.condition_parser import ConditionError, ConditionScope, parse, parse_stored
from bot.home.conditions import SKIPPED, Undecided
from bot.home.pipeline_lint import parse_pipeline
from bot.home.schema import HomeError

SHAPE = {
    "items": ["text"],
    "empty": ["text"],
    "sizes": ["number"],
    "verdict": "pass | fail (a hint)",
    "flag": "flag",
    "n": "number",
    "note": "text",
}
SCOPE = ConditionScope(
    {"a": SHAPE, "gone": SHAPE, "disk-use": {"text": "text"}, "request": "text"},
    raw=frozenset({"disk-use"}),
)
A = {
    "items": ["one two", "x"],
    "empty": [],
    "sizes": [1.0, 2.5],
    "verdict": "Pass",
    "flag": False,
    "n": 0.1,
    "note": "Terms and conditions (new) at example.com, it's not found",
}


def holds(text, printed=" 95\n", read=parse):
    values = {"a": A, "gone": None, "disk-use": {"text": printed}, "request": "2026-12-29"}
    return read(text, SCOPE).holds(values | {SKIPPED: ["gone"]})


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("a.items >= 2", True),
        ("a.items = 2", True),
        ("a.items has one", False),
        ("a.items has ONE  two", True),
        ("a.empty has none", False),
        ("a.sizes has 1", True),
        ('a.verdict == "pass"', True),
        ("a.verdict != {{a.verdict}}", False),
        ("a.verdict == a.verdict", True),
        ("a.items == {{ a.items }}", True),
        ("a.flag == false", True),
        ("not a.flag", True),
        ("a.verdict != fail and a.n > 2", False),
        ("a.verdict == fail OR a.n <= 2", True),
        ("not (a.verdict == fail or a.note has (new))", False),
        ("a.note has 'terms and conditions'", True),
        ("a.note has example.com", True),
        ("a.note has it's not found", True),
        ("request == 2026-12-29", True),
        ("request has 12", True),
        ("length(request) == 10", True),
        ("a.n + 0.2 == 0.3", True),
        ("disk-use.text < 90", False),
        ("disk-use == 95.0", True),
        ("disk-use == 100 - 5", True),
        ("disk-use.text > 9 * a.items", True),
        ("not skipped(gone) and gone.n > 0", False),
        ("gone.n > 0 or skipped(gone)", True),
    ],
)
def test_a_condition_means_what_it_says(condition, expected):
    assert holds(condition) is expected


@pytest.mark.parametrize("printed", ["", "n/a", "95%", "1,200", "nan", "inf", "1\n2", "9" * 5000])
def test_output_that_is_not_a_number_decides_nothing(printed):
    with pytest.raises(Undecided):
        holds("not disk-use.text < 90", printed)


@pytest.mark.parametrize(
    "condition",
    ["gone.items > 0", "gone.verdict != pass", "a.note has {{gone.note}}", "1 / a.empty > 0"],
)
def test_a_skipped_stage_or_a_zero_divisor_decides_nothing(condition):
    with pytest.raises(Undecided):
        holds(condition)


@pytest.mark.parametrize(
    ("condition", "remedy"),
    [
        ("a.note > 3", "length(a.note)"),
        ("a.note == 3", "length(a.note)"),
        ("a.verdict != fial", "use one of pass, fail"),
        ("a.verdict == pass or fail", "unknown input fail"),
        ("a.note != x && a.n < 2", "join conditions with `and`"),
        ("a.note has terms and conditions", "in quotes"),
        ("a.note == a.ntoe", "did you mean note?"),
        ("a.items == x", "with `has`"),
        ("a.flag > 0", "not a number"),
        ("disk-use => 3", "`=>` is no operator"),
        ("disk-use =< 3", "`=<` is no operator"),
        ("a.note === x", "`===` is no operator"),
        ("a.note !== x", "`!==` is no operator"),
        ("a.note has “Terms”", "curly quotes"),
        ("a.flag == yes", "unknown input yes"),
        ("a.n", "not true or false"),
        ("a.n-1 > 0", "spaces around the -"),
        ("0 < a.n < 2", "expected `and`"),
        ("(a.n > 1", "expected `)`"),
        ("a.n / 0 > 1", "divides by zero"),
        ("", "expected a value"),
        ("(" * 500, "nested more than"),
        ("1 + " * 500 + "1 > 0", "more than 100 values"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_typed_is_refused_with_a_remedy(condition, remedy):
    with pytest.raises(ConditionError, match=re.escape(remedy)):
        parse(condition, SCOPE)


def test_a_fault_names_the_condition_s_own_line():
    text = """\
stages:
  - name: writer
    role: Write.
    checks:
      limits:
        - writer has otters
        - writer > 100
"""
    with pytest.raises(HomeError, match=r"flow.yaml:7: .*length\(writer\)"):
        parse_pipeline("flow.yaml", text)


@pytest.mark.parametrize(
    "condition", ["request == 10", "a.note has terms and conditions", "a.verdict != other"]
)
def test_a_plan_stored_before_conditions_had_types_keeps_its_meaning(condition):
    assert holds(condition, read=parse_stored)


def arithmetic(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(["a.n", "a.items", "a.empty", "disk-use.text", "3", "0.5", "-2"])
    text = f"{arithmetic(rng, depth - 1)} {rng.choice('+-*/')} {arithmetic(rng, depth - 1)}"
    return rng.choice([text, f"({text})", f"-({text})"])


def logic(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        sign = rng.choice(["<", "<=", ">", ">=", "==", "!="])
        numeric = f"{arithmetic(rng, 2)} + 0 {sign} {arithmetic(rng, 2)}"
        return rng.choice([numeric, numeric, "a.flag", "a.verdict == pass", "a.verdict != pass"])
    text = f"{logic(rng, depth - 1)} {rng.choice(['and', 'or'])} {logic(rng, depth - 1)}"
    return rng.choice([text, f"({text})", f"not {text}", f"not ({text})"])


def python_says(text, printed):
    """The oracle: Python's own parser and precedence, on exact numbers."""
    known = {"a.n": "0.1", "a.items": "2", "a.empty": "0", "disk-use.text": printed}
    known |= {"a.flag": "False", "a.verdict": "'pass'", "= pass": "= 'pass'"}
    for name, value in known.items():
        text = text.replace(name, value)
    return eval(re.sub(r"[\d.]+", r"F('\g<0>')", text), {"F": Fraction})


def test_random_conditions_agree_with_python():
    rng = random.Random(14)
    outcomes = []
    for _ in range(1000):
        text = logic(rng, 2)
        printed = rng.choice(["0", "7", "95", "100", "-1.5"])
        try:
            expected = python_says(text, printed)
        except ZeroDivisionError:
            continue
        assert holds(text, f"{printed}\n") is expected, text
        outcomes.append(expected)
    assert min(outcomes.count(True), outcomes.count(False)) > 250
