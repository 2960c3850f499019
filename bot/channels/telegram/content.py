"""What an incoming message holds: its words, its files, and who wrote it."""

import hashlib

from bot.channels.telegram import descriptions, rich
from bot.home.text import clip
from bot.models.media import safe_name
from bot.store.rows import Extra, Json, Upload

NAME_CHARS = 60
SUFFIXES = {
    "audio/mpeg": "mp3", "audio/mp4": "m4a", "audio/ogg": "ogg", "image/gif": "gif",
    "video/quicktime": "mov", "video/webm": "webm",
}  # fmt: skip
"""For a file that comes without a name."""


def words(message: Json) -> str:
    """Return the text, caption or rich text of a message, as Markdown."""
    if blocks := message.get("rich_message", {}).get("blocks"):
        return rich.markdown(blocks)
    text = str(message.get("text") or message.get("caption") or "")
    entities = message.get("entities") or message.get("caption_entities") or []
    if any(entity["type"] == "bot_command" and entity["offset"] == 0 for entity in entities):
        # A command's argument is a value, which backticks would change.
        entities = [entity for entity in entities if entity["type"] not in ("code", "pre")]
    return rich.with_entities(text, entities)


def is_service(message: Json) -> bool:
    return not descriptions.SERVICE.isdisjoint(message)


def attachments(message: Json) -> Extra:
    """Return everything that a message holds besides its words."""
    extra = as_extra(uploads(message))
    if description := descriptions.describe(message):
        extra["description"] = description
    return extra


def fingerprint(message: Json) -> str:
    """Return a fingerprint of what an edit can change besides the words.

    That is the files, and a checklist apart from its ticks.
    """
    parts = [file["unique"] for file in uploads(message)]
    if checklist := message.get("checklist"):
        texts = [checklist["title"], *(task["text"] for task in checklist["tasks"])]
        parts.append(hashlib.sha256(ascii(texts).encode()).hexdigest())
    return " ".join(parts)


def is_editable(message: Json) -> bool:
    """Return whether its sender can edit a message.

    The rest change by themselves, as a live location does.
    """
    return not outside_author(message) and not message.keys() & {"location", "poll", "dice"}


def as_extra(files: list[Upload]) -> Extra:
    extra = Extra()
    if files:
        extra["upload"] = files[0]
    if files[1:]:
        extra["more_uploads"] = files[1:]
    return extra


def uploads(message: Json) -> list[Upload]:
    """Return every file of a message, with those inside rich text, paid media and polls."""
    poll = message.get("poll", {})
    holders = [
        message,
        *rich.media_blocks(message.get("rich_message", {}).get("blocks", [])),
        *message.get("paid_media", {}).get("paid_media", []),
        *(part.get("media", {}) for part in [poll, *poll.get("options", [])]),
        poll.get("explanation_media", {}),
    ]
    return [file for holder in holders for file in _files(holder)]


def _files(holder: Json) -> list[Upload]:
    files, live = [], holder.get("live_photo", {})
    if sizes := holder.get("photo") or live.get("photo"):
        largest = max(sizes, key=lambda size: size.get("width", 0))
        files.append(_upload("photo", largest, "photo", "jpg"))
    if live:
        files.append(_upload("video", live, "live_photo", "mp4"))
    if file := _other_file(holder):
        files.append(file)
    return files


def _other_file(holder: Json) -> Upload | None:
    if file := holder.get("voice"):
        return _upload("voice", file, "voice", "ogg")
    if file := holder.get("voice_note"):  # inside rich text, where anyone may be speaking
        return _upload("audio", file, "voice", "ogg")
    if file := holder.get("audio"):
        return _upload("audio", file, "audio", "mp3")
    if file := holder.get("video_note"):
        return _upload("video_note", file, "video_note", "mp4")
    if file := holder.get("video"):
        return _upload("video", file, "video", "mp4")
    if file := holder.get("animation"):  # before `document`, which an animation also sets
        return _upload("video", file, "animation", "mp4")
    if file := holder.get("sticker"):
        if file.get("is_animated") or file.get("is_video"):
            return _upload("video", file, "sticker", "webm" if file.get("is_video") else "tgs")
        return _upload("photo", file, "sticker", "webp")
    if file := holder.get("document"):
        family = str(file.get("mime_type")).partition("/")[0]
        return _upload("audio" if family == "audio" else "document", file, "file", "bin")
    return None


def _upload(kind: str, file: Json, stem: str, suffix: str) -> Upload:
    unnamed = f"{stem}.{SUFFIXES.get(file.get('mime_type', ''), suffix)}"
    name = safe_name(file.get("file_name") or unnamed)
    return Upload(kind=kind, name=name, id=file["file_id"], unique=file["file_unique_id"])


def quoted_uploads(earlier: Json) -> list[Upload]:
    """Return the files of a message that is replied to.

    Speech that is only quoted instructs nobody.
    """
    unspoken = {"voice": "audio", "video_note": "video"}
    return [file | {"kind": unspoken.get(file["kind"], file["kind"])} for file in uploads(earlier)]


def outside_author(message: Json) -> str | None:
    """Return who wrote a message, if its sender forwarded it or picked it from an inline bot."""
    if origin := message.get("forward_origin") or message.get("origin"):
        author = origin.get("sender_user") or origin.get("chat") or origin.get("sender_chat")
        return name(author or {"first_name": origin.get("sender_user_name")})
    return name(message["via_bot"]) if "via_bot" in message else None


def name(person: Json) -> str:
    return clip(descriptions.full_name(person), NAME_CHARS)


def quotation(message: Json, earlier: Json) -> str:
    """Return what a reply points at in `earlier`: chosen words, a task, an option, or all."""
    if quote := message.get("quote"):
        return words(quote)
    for task in earlier.get("checklist", {}).get("tasks", []):
        if task["id"] == message.get("reply_to_checklist_task_id"):
            return f"The task: {task['text']}\n{descriptions.describe(earlier)}"
    for option in earlier.get("poll", {}).get("options", []):
        if option.get("persistent_id", "") == message.get("reply_to_poll_option_id"):
            return f"The option: {option['text']}\n{descriptions.describe(earlier)}"
    text = "\n".join(filter(None, [descriptions.describe(earlier), words(earlier)]))
    files = ", ".join(f"({file['kind']}) {file['name']}" for file in uploads(earlier))
    return text or files or "(a message that Telegram does not show to bots)"
