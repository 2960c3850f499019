"""What an incoming message holds: its words, and its file."""

from bot.models.media import safe_name
from bot.store.rows import Json, Upload

MEDIA = {
    "photo", "document", "voice", "audio", "video", "video_note", "animation", "sticker",
    "location", "contact", "poll", "dice", "story", "rich_message", "checklist",
}  # fmt: skip


def words(message: Json) -> str:
    """With the formatting that changes their meaning: hidden addresses, and struck-out text."""
    text = str(message.get("text") or message.get("caption") or "")
    marks = []
    for entity in message.get("entities") or message.get("caption_entities") or []:
        start, end = entity["offset"], entity["offset"] + entity["length"]
        if entity["type"] == "text_link":
            marks.append((end, f" ({entity['url']})"))
        elif entity["type"] == "strikethrough":
            marks += [(start, "~~"), (end, "~~")]
    encoded = bytearray(text.encode("utf-16-le", "replace"))
    for at, mark in sorted(marks, reverse=True):
        encoded[2 * at : 2 * at] = mark.encode("utf-16-le", "replace")
    return encoded.decode("utf-16-le", "replace")


def upload(message: Json) -> Upload | None:
    if sizes := message.get("photo"):
        return _upload("photo", max(sizes, key=lambda size: size.get("width", 0)), "photo.jpg")
    if voice := message.get("voice"):
        suffix = {"audio/mpeg": "mp3", "audio/mp4": "m4a"}.get(voice.get("mime_type"), "ogg")
        return _upload("voice", voice, f"voice.{suffix}")
    if audio := message.get("audio"):
        return _upload("audio", audio, "audio.mp3")
    if (file := message.get("document")) and "animation" not in message:
        kind = "audio" if str(file.get("mime_type")).startswith("audio/") else "document"
        return _upload(kind, file, "file")
    return None


def _upload(kind: str, file: Json, unnamed: str) -> Upload:
    name = safe_name(file.get("file_name") or unnamed)
    return Upload(kind=kind, name=name, id=file["file_id"], unique=file["file_unique_id"])


def gist(message: Json) -> str:
    """For a quotation: the words, or else what kind of thing it was."""
    kinds = sorted(MEDIA & message.keys())
    name = message.get("document", {}).get("file_name", "")
    return words(message) or (f"({kinds[0]}) {name}".strip() if kinds else "")
