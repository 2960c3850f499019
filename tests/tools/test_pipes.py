"""A failure behind a pipe is the command line's failure."""

import subprocess

import pytest

from bot.tools import pipes

FAILS = "sh -c 'echo 20 failed; exit 3'"


def bash(line):
    argv = ["bash", "-c", pipes.reporting_failures(line)]
    return subprocess.run(argv, capture_output=True, text=True, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        (f"{FAILS} | tail -1", 3),
        (f"{FAILS} 2>&1 | head -5", 3),
        (f"cd . && {FAILS} 2>&1 | grep failed | head -5", 3),
        (f"{FAILS} | tail -1 && echo pushed", 3),
        (f"{FAILS} | tail -1 || true", 0),
        (f"set -eu; {FAILS} | head", 3),
        ("false | grep x | head", 1),
        ("sh <<'E' | head\nexit 4\nE", 4),
        ("grep x /absent | head", 2),
        (f"{FAILS} | head && echo ok", 3),
        (f"{FAILS} 2>&1 | grep failed && echo a | head", 3),
        (f"cd . && {FAILS} 2>&1 | head -5 > /dev/null && echo ok", 3),
        ("sh <<'E' | head && echo ok\nexit 4\nE", 4),
        (f"{FAILS} | head && echo ok || true", 0),
        (f"{FAILS} | grep -q failed && echo found", 0),
        ("grep x /dev/null | head && [[ a && b ]] && echo 'é && b'", 0),
        ("! echo a | grep x && true", 0),
        ('set -u; yes | head -1; echo a && test "$_" = a', 0),
        ("yes | head -1", 0),
        ("yes | cat | head -1", 0),
        ("grep x /dev/null | head", 0),
        ("grep x /dev/null | wc -l", 0),
        ("cd . && grep x /dev/null 2>/dev/null | head", 0),
        ("echo a 2>&1 | grep x 2>&1 | head", 0),
        ("echo a | grep x", 1),
        ("! echo a | grep x", 0),
        ("echo a | head; exit 7", 7),
        ("echo 'a | b' # | c", 0),
    ],
)
def test_the_exit_status(line, status):
    assert bash(line).returncode == status


def test_a_writer_that_is_cut_off_does_not_stop_what_follows():
    assert bash("yes | head -1 && echo next").stdout == "y\nnext\n"
