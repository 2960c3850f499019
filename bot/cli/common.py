"""What the commands share: the home that they work on, and a way to refuse."""

import os
from pathlib import Path

from bot.home.home import Home
from bot.home.persona import Persona
from bot.home.typo_hints import ignored_files


class Refusal(Exception):
    """A command cannot go on. The message is shown as it is, and the exit status is non-zero."""


def choose_home(given: Path | None) -> None:
    if given:
        os.environ["RETINUE_HOME"] = str(given)


def home_path() -> Path:
    return path_in("RETINUE_HOME", "~/.retinue").resolve()


def path_in(variable: str, default: str) -> Path:
    """Return the folder that an environment variable names, with its `~` expanded."""
    typed = os.environ.get(variable) or default
    try:
        return Path(typed).expanduser()
    except RuntimeError:
        user = typed.partition("/")[0]
        raise Refusal(
            f"{typed}: {user} is no user's home. Write ~/folder, with the slash."
        ) from None


def existing_home() -> Path:
    if not ((root := home_path()) / "config.yaml").exists():
        for file, remedy in ignored_files(root, ""):
            raise Refusal(f"{root / file} {remedy}.")
        raise Refusal(f"There is no home at {root}: config.yaml is missing. Run `retinue init`.")
    return root


def persona_named(home: Home, name: str | None) -> Persona:
    if not (persona := home.find(name) if name else home.secretary):
        raise Refusal(f"Nobody is called {name}. The team: {', '.join(home.personas)}.")
    return persona
