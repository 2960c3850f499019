"""A stored message as a person reads it, without what was written only for a model."""

import json
import re

from bot.home.encoding import clean_json
from bot.store.team_search import StoredMessage

FENCE = re.compile(r'^(?:<data from="[^"\n]*">\n|</data>$\n?)', re.MULTILINE)
QUOTED_CHAT = re.compile(
    r'^\[In reply to:\]\n<data from="the chat">\n.*?\n</data>$\n?', re.MULTILINE | re.DOTALL
)
NOTE_IN_TASK = re.compile(r"^\[[A-Z][a-z]* [^][\n]*(?:[.:]\]|:\n\{.*\}\])$\n?", re.MULTILINE)
NOTE_ON_OWNERS_WORDS = re.compile(
    r"^\[(?:The owner(?! forwards)|From the owner|While a request|Take that into)[^][\n]*\]$\n?",
    re.MULTILINE,
)
"""Narrower, since an owner may write in brackets too. A forward stays marked as one."""


def readable(message: StoredMessage) -> str:
    """Return a message without the system's notes and fences. A JSON reply gives its values."""
    if message.speaker == "reply":
        is_chat = bool(message.place)  # there, JSON is what the owner asked for and saw
        return message.text if is_chat else _from_json(message.text) or message.text
    notes = NOTE_IN_TASK if message.speaker == "task" else NOTE_ON_OWNERS_WORDS
    return FENCE.sub("", notes.sub("", QUOTED_CHAT.sub("", message.text))).strip()


def _from_json(reply: str) -> str:
    """Return the values of a stage's or a reviewer's JSON object, a line each, or else ""."""
    text = reply.strip().removeprefix("```json").removesuffix("```").strip()
    if not text.startswith("{"):
        return ""
    try:
        return "\n".join(_values(clean_json(json.loads(text, strict=False))))
    except (ValueError, RecursionError):
        return ""


def _values(value: object) -> list[str]:
    if isinstance(value, dict):
        return _values([*value.values()])
    if isinstance(value, list):
        return [text for item in value for text in _values(item)]
    return [] if value is None else [str(value)]
