"""Every kind of work is typed, so that mypy catches a misspelt field."""

import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from bot.store import board, kinds, payloads, rows

TYPED = (*kinds.STATES, *payloads.PAYLOADS, rows.Setup, rows.ChainState, board.Flow)


def test_each_kind_of_conversation_has_one_class_of_state():
    assert sorted(state.kind for state in kinds.STATES) == sorted(get_args(rows.ConversationKind))


@pytest.mark.slow
def test_a_misspelt_field_fails_mypy_on_reading_constructing_and_replacing(tmp_path):
    lines = ["from dataclasses import replace"]
    for shape in TYPED:
        name = shape.__name__
        lines += [
            f"from {shape.__module__} import {name}",
            f"def use_{name}(value: {name}) -> None:",
            "    replace(value)",
            "    value.misspelt",
            f"    {name}(misspelt=True)",
            "    replace(value, misspelt=True)",
        ]
    program = tmp_path / "misspelt.py"
    program.write_text("\n".join(lines))
    modules = [module.__file__ for module in (rows, kinds, payloads, board)]
    options = ["--config-file=", "--follow-imports=skip", f"--cache-dir={tmp_path / 'cache'}"]

    report = subprocess.run(
        [sys.executable, "-m", "mypy", *options, program, *modules],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    ).stdout

    errors = [line for line in report.splitlines() if "misspelt.py:" in line and "error:" in line]
    rejected = {int(line.split(":")[1]) for line in errors if '"misspelt"' in line}
    assert rejected == {number for number, line in enumerate(lines, 1) if "misspelt" in line}
