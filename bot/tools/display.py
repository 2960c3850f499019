"""Text that is added to a result for its reader, and keeping it out of files and commands."""

import re
from collections.abc import Callable

from bot.home.home import Home
from bot.home.secrets import MARK
from bot.tools.base import ToolError

NO_OUTPUT = "(no output)"
MAX_OUTPUT = 2_000_000
"""How much of a call's output is kept whole for a later stage: as much as a file tool writes."""

MASK = re.compile(re.escape(MARK) + r"[\w .-]{1,100}\]")
CUT_NOTE = re.compile(
    r"""^\[(?: Cut\ here:\ the\ file\ has\ \d
        | [\d,]+\ characters\ in\ [\d,]+\ lines\ were\ cut\ here\]
        | [\d,]+\ bytes\ dropped\]
        | \d+\ more\ characters\.\ To\ read\ on )""",
    re.VERBOSE | re.MULTILINE,
)


def with_mask_note(home: Home, text: str) -> str:
    """The text of a saved record, with a closing note if a secret is masked in it."""
    return f"{text}\n\n{home.say('turn.masked_record')}" if MASK.search(text) else text


def refuse_masks(argument: str) -> None:
    """Raise if a tool's argument holds a mask, which would be taken for the secret itself."""
    if mask := MASK.search(argument):
        raise ToolError(
            f"Not run: {mask[0]} stands for a secret that you were not shown, and is not its "
            "value. Work on the text around it, or use a variable that your persona file lists."
        )


def refuse_write_back(before: str, after: str, redact: Callable[[str], str]) -> None:
    """Raise if a file's new text was copied from a masked or shortened view."""
    if _adds_a_mask(before, after, redact):
        raise ToolError(
            f"Not written: {MARK}…] stands for a secret that you were not shown, and writing "
            "it would destroy the real value. Use edit_file on the text around it."
        )
    if len(CUT_NOTE.findall(after)) > len(CUT_NOTE.findall(before)):
        raise ToolError(
            "Not written: this text holds the note that marks where a result was cut, so part of "
            "it is missing. Use edit_file, or have a command write the file."
        )


def _adds_a_mask(before: str, after: str, redact: Callable[[str], str]) -> bool:
    if MARK not in after:
        return False
    if after.count(MARK) > before.count(MARK):
        return True
    # A file may mention a mask as well as hold a secret, so the count alone can stay the same.
    known = set(before.splitlines())
    has_new_line = any(MARK in line and line not in known for line in after.splitlines())
    return has_new_line and redact(before) != before
