"""Setting one variable in `.env`."""

import io
import re

from dotenv.parser import parse_stream

from bot.home.schema import Fault, HomeError
from bot.home.secrets import parse_env

FILE = ".env"
PLAIN = re.compile(r"[\w@%+=:,./-]+", re.ASCII)


def with_variable(text: str, name: str, value: str) -> str:
    """Return the file's text with one line for a name, and its other lines as they were.

    Raise HomeError unless the result reads back as exactly that.
    """
    others = "".join(
        _blank_lines(binding.original.string) if binding.key == name else binding.original.string
        for binding in parse_stream(io.StringIO(text))
    )
    if others and not others.endswith("\n"):
        others += "\n"
    wanted = parse_env(FILE, others) | {name: value}
    fault = Fault(FILE, 1, name, "this value cannot be stored unchanged")
    for written in _spellings(value):
        changed = f"{others}{name}={written}\n"
        try:
            if parse_env(FILE, changed) == wanted:
                return changed
        except HomeError as error:
            fault = error.faults[0]
    raise HomeError(fault)


def _blank_lines(original: str) -> str:
    """Return the blank lines above a variable, which the parser counts as part of it."""
    return "\n" * original[: len(original) - len(original.lstrip())].count("\n")


def _spellings(value: str) -> list[str]:
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    quoted = '"' + escaped.replace("\n", "\\n").replace("\r", "\\r") + '"'
    if PLAIN.fullmatch(value) or value.endswith("\\"):  # which would escape the closing quote
        return [value, quoted]
    return [quoted]
