"""The wizard's kinds of question."""

import asyncio
import os
import sys
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import questionary

from bot.app import load
from bot.cli.common import Refusal
from bot.home import starter
from bot.home.home import Home

Check = Callable[[Home], Coroutine[Any, Any, str | None]]
"""Says what is wrong with a secret, if anything."""


def confirm(question: str, default: bool) -> bool:
    """Ask a yes-or-no question.

    It waits for Enter, or the Enter after a "y" would answer the next question too.
    """
    return bool(questionary.confirm(question, default=default, auto_enter=False).unsafe_ask())


def text(question: str, proposed: str = "") -> str:
    hint = f" (Enter for {proposed})" if proposed else ""
    return str(questionary.text(f"{question}{hint}:").unsafe_ask()).strip() or proposed


def pick(question: str, names: Sequence[str], proposed: str, notes: Sequence[str] = ()) -> str:
    """Ask for one of the names, typed in any case or by its number."""
    answers = {name.lower(): name for name in names}
    for number, name in enumerate(names, 1):
        answers[str(number)] = name
        print(f"{number:4}. {name:12} {notes[number - 1] if notes else ''}".rstrip())
    while not (chosen := answers.get(text(question, proposed).lower().rstrip("."))):
        print(f"Type one of those names, or a number from 1 to {len(names)}.")
    return chosen


def obtain(root: Path, name: str, question: str, check: Check) -> None:
    """Ask for a secret, check it and save it. One that is already set is only checked."""
    home, asking = load(root).now, sys.stdin.isatty()
    if name in home.secrets:
        if not (problem := asyncio.run(check(home))):
            return
        if not asking or os.environ.get(name):
            raise Refusal(f"{name} does not work: {problem}. Correct it and start again.")
        print(f"{name} does not work: {problem}.")
    while asking and (typed := questionary.password(question).unsafe_ask().strip().strip("'\"")):
        problem = asyncio.run(check(replace(home, secrets={**home.secrets, name: typed})))
        if not problem:
            starter.add_secret(root, name, typed)
            return
        print(f"That does not work: {problem.replace(typed, '…')}. Try again, or Enter to skip.")
