"""Masks and notes on a result are not written back as if they were data."""

import pytest

from bot.tools import display, process
from bot.tools.base import ToolError


def redact(text):
    return text.replace("hunter22", "[secret:KEY]")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("KEY=hunter22\n", "KEY=[secret:KEY]\n"),
        ("# shown as [secret:KEY]\nKEY=hunter22\n", "KEY=[secret:KEY]\n"),
        ("row\n" * 99, process.capped("row\n" * 99, 40, redact)),
        ("a\nb\n", "a\n\n[Cut here: the file has 2 lines; go on with line=2]"),
    ],
)
def test_a_masked_or_shortened_view_is_not_written_back(before, after):
    with pytest.raises(ToolError, match="Not written"):
        display.refuse_write_back(before, after, redact)


def test_a_mask_is_refused_in_a_command():
    with pytest.raises(ToolError, match=r"\[secret:KEY\] stands for"):
        display.refuse_masks("echo KEY=[secret:KEY] > .env")
