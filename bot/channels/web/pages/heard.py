"""What the owner said on another channel, without the notes that were added for the model."""

import re
from typing import NamedTuple

from bot.home.text import clip

QUOTE_CHARS = 300
FENCED = re.compile(r'^(?:\[[^\n]*[.:]\]\n)?<data from="[^"\n]*">\n(.*?)\n</data>$', re.M | re.S)
NOTE = re.compile(
    r"^\[(?:The owner |From the owner |It came with |A voice note|You cannot watch |Cut at )"
    r".*[.:]\]$",
    re.M,
)


class Heard(NamedTuple):
    words: str
    quotes: list[str]  # the start of each text that was replied to, forwarded or attached


def heard(letter: str) -> Heard:
    """Take apart what `Incoming.for_model` put together."""
    quotes = [clip(text, QUOTE_CHARS) for text in FENCED.findall(letter)]
    return Heard(NOTE.sub("", FENCED.sub("", letter)).strip(), quotes)
