"""An entry or a message as the owner is shown it, and the key by which it is found again."""

import re
import zlib
from dataclasses import dataclass

from bot.agent.runtime import Runtime
from bot.home.text import clip, visible
from bot.memory.document import BULLET, DATE, PLACE_SEPARATOR
from bot.search.indexing import shown_text
from bot.store.team_search import StoredEntry, StoredMessage

KEY = re.compile(r"(?P<kind>[elr])(?P<number>[0-9]{1,17})(?:-[0-9a-f]{8})?")
"""An entry's passage, a letter or a reply, and its id."""


@dataclass(frozen=True)
class Hit:
    key: str
    persona: str  # or the team
    origin: str  # in the owner's words: which part of the memory, or who spoke
    date: str
    text: str  # without secrets

    @property
    def is_reply(self) -> bool:
        return self.key.startswith("r")


def entry_key(entry: StoredEntry) -> str:
    """A passage's id is used again once it is dropped, so the key also has a checksum."""
    return f"e{entry.id}-{zlib.crc32(f'{entry.name} {entry.text}'.encode()):08x}"


def message_key(message: StoredMessage) -> str:
    return f"{'r' if message.speaker == 'reply' else 'l'}{message.number}"


def of_entry(rt: Runtime, entry: StoredEntry) -> Hit:
    home, text, heading = rt.home, rt.journal.redact(entry.text), rt.journal.redact(entry.heading)
    dates = (DATE.match(each) for each in (text, *reversed(heading.split(PLACE_SEPARATOR))))
    date = next((found[1] for found in dates if found), home.say("search.undated"))
    if prefix := DATE.match(text) or BULLET.match(text):
        text = text[prefix.end() :] or text
    origin = home.say("search.in_memory")
    if heading:
        origin = home.say("search.under_heading", heading=visible(clip(heading, 60)))
    return Hit(entry_key(entry), entry.name, origin, date, text)


def of_message(rt: Runtime, message: StoredMessage) -> Hit:
    origin = rt.home.say(f"search.said_by_{message.speaker}")
    date = f"{rt.home.local(message.at):%Y-%m-%d %H:%M}"
    return Hit(message_key(message), message.persona, origin, date, shown_text(rt.journal, message))
