"""The label of a button that offers a model's own words as an answer."""

import re
import unicodedata

from bot.home.i18n import catalogue
from bot.home.text import clip, visible

LABEL_CHARS = 40
LOOKALIKES = re.compile("[\u0250-\u052f\u13a0-\u13ff\u1d00-\u1dbf\ua4d0-\ua4ff]")
"""Scripts with letters that can be taken for Latin ones."""


def option_label(number: int, text: str) -> str:
    """Number an option. One that could pass for Approve or Deny shows only its number."""
    if _passes_for_verdict(text):
        return str(number)
    return f"{number}. {visible(clip(text, LABEL_CHARS))}"


def _passes_for_verdict(text: str) -> bool:
    letters = _letters(text)
    if LOOKALIKES.search(letters) and re.search("[a-z]", letters):
        return True
    verdicts = [*catalogue()["card.approve"].values(), *catalogue()["card.deny"].values()]
    return any(_letters(verdict) in letters for verdict in verdicts)


def _letters(text: str) -> str:
    """Return a text's letters, without case, accents or width."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", text).casefold()))
