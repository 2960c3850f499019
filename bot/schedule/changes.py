"""Describing, for a model, how a watched command's output has changed."""

from os.path import commonprefix

from bot.home import diffs
from bot.home.text import as_data
from bot.store.schedules import Reading

SHOWN_CHARS = 4000
"""How much of each output, and of their diff, the model is given."""
CONTEXT_CHARS = 500
LEFT_OUT = "[…]"


def describe(before: Reading, after: Reading) -> str:
    """Show both readings as data. Long ones are shown from just before their first difference."""
    is_long = max(len(before.text), len(after.text)) > SHOWN_CHARS
    same = len(commonprefix([before.text, after.text]))  # noqa: RUF071  # texts, not paths
    start = max(0, same - CONTEXT_CHARS) if is_long else 0
    parts = [
        "[This schedule watches a command, whose output or exit status has changed. If the task "
        "waits for something that has not happened, there is nothing to report.]",
        as_data("the watched command", after.command),
        as_data(f"before, exit status {before.status}", _excerpt(before.text, start)),
        as_data(f"after, exit status {after.status}", _excerpt(after.text, start)),
    ]
    if is_long and before.text != after.text:
        lines = diffs.unified(_lines(before.text), _lines(after.text), "before", "after")
        parts.append(as_data("the changed lines", _excerpt("".join(lines), 0)))
    return "\n".join(parts)


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.splitlines()]


def _excerpt(text: str, start: int) -> str:
    end = start + SHOWN_CHARS
    opening = LEFT_OUT if start else ""
    closing = LEFT_OUT if end < len(text) else ""
    return f"{opening}{text[start:end]}{closing}"
