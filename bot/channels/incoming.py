"""An owner's message as a model reads it, with everyone else's words fenced as data."""

from dataclasses import dataclass, field

from bot.channels.uploads import UploadContents
from bot.home.text import as_data
from bot.store.rows import Event


@dataclass(frozen=True)
class Incoming:
    """One message, with its pieces joined and its files read."""

    event: Event
    contents: UploadContents = field(default_factory=UploadContents)

    @property
    def words(self) -> str:
        """What was written and what was spoken."""
        return "\n".join(filter(None, [self.event.text, *self.contents.spoken]))

    @property
    def own_words(self) -> str:
        """Its words, unless someone else wrote them."""
        return "" if "forwarded" in self.event.extra else self.words

    @property
    def has_attachment(self) -> bool:
        return bool(self.contents.sources) or "description" in self.event.extra

    @property
    def is_empty(self) -> bool:
        return not self.words and not self.has_attachment

    @property
    def summary(self) -> str:
        """What names the work that it begins."""
        return self.words or ", ".join(self.contents.sources) or self._kind

    @property
    def _kind(self) -> str:
        return self.event.extra.get("description", "").partition("\n")[0]

    @property
    def sources(self) -> list[str]:
        """The outside origins of its text."""
        extra, sources = self.event.extra, []
        if "forwarded" in extra:
            sources.append(f"message forwarded from {extra['forwarded']}")
        elif "quoted" in extra:
            sources.append(f"message quoted from {extra['quoted']}")
        return sources + self.contents.sources

    def for_model(self) -> str:
        """Return the message as a model reads it."""
        extra, lines = self.event.extra, []
        if speaker := extra.get("speaker"):
            lines.append(f"[From the owner {speaker}, Telegram user {self.event.sender}:]")
        if extra.get("edited"):
            lines.append("[The owner edited an earlier message. It now reads:]")
        if quote := extra.get("quote"):
            author = extra.get("quoted") or extra.get("quoted_owner") or "the chat"
            lines.append(f"[In reply to:]\n{as_data(author, quote)}")
        if extra.get("unreadable"):
            lines.append("[It came with an attachment that you cannot see.]")
        if self.contents.spoken:
            lines.append("[A voice note, transcribed. Words may have been misheard.]")
        if forwarded := extra.get("forwarded"):
            lines.append(f"[The owner forwards this:]\n{as_data(forwarded, self.words)}")
        else:
            lines.append(self.words)
        if description := extra.get("description"):
            lines.append(f"[Attached:]\n{as_data('the attachment', description)}")
        return "\n".join(filter(None, lines + self.contents.notes))
