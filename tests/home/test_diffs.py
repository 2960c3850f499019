import difflib
import random
import re

import pytest

from bot.home import diffs


def applied(old, diff):
    result, position = [], 0
    for line in diff[2:]:
        if header := re.match(r"@@ -(\d+)(?:,(\d+))?", line):
            start = int(header[1]) - (header[2] != "0")
            result += old[position:start]
            position = start
            continue
        if line[0] != "+":
            assert old[position] == line[1:]
            position += 1
        if line[0] != "-":
            result.append(line[1:])
    return result + old[position:]


@pytest.mark.parametrize("kinds", [2, 50, 100_000])
def test_a_diff_turns_the_old_text_into_the_new(kinds):
    rng = random.Random(kinds)
    for _ in range(60):
        old = [f"{rng.randrange(kinds)}\n" for _ in range(rng.choice([0, 5, 600]))]
        new = old.copy()
        for _ in range(rng.randrange(8)):
            at = rng.randint(0, len(new))
            new[at : at + rng.randrange(3)] = [f"{rng.randrange(kinds)}\n"] * rng.randrange(3)
        assert applied(old, list(diffs.unified(old, new, "a", "b"))) == new


def test_the_format_is_that_of_difflib():
    old = [f"{n}\n" for n in range(30)]
    new = ["first\n", *old[:12], *old[14:]]
    assert list(diffs.unified(old, new, "a", "b")) == list(difflib.unified_diff(old, new, "a", "b"))


@pytest.mark.slow
def test_two_changes_in_a_large_repetitive_file_show_as_two_lines():
    old = [f"{n * 7919 % 150},ok\n" for n in range(250_000)]
    new = old.copy()
    new[10] = new[200_000] = "fixed\n"
    added = [line for line in diffs.unified(old, new, "a", "b") if line[0] == "+"]
    assert added == ["+++ b\n", "+fixed\n", "+fixed\n"]
