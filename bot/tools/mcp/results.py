"""Turning a server's answer into a tool result: text is shown, files are saved, pictures both."""

import contextlib
import mimetypes
import re
from collections.abc import Iterator
from pathlib import Path

from bot.models import media
from bot.store.rows import File
from bot.tools import received
from bot.tools.base import Context
from bot.tools.mcp.content import Attached, ContentPart
from bot.tools.process import capped

MAX_PICTURES, MAX_LINKED_FILES = 10, 20
MARKDOWN_LINK = re.compile(r"\]\(([^()\n]{1,300})\)")
CLOCK_SLACK_SECONDS = 2
"""Some file systems round the time at which a file was written."""


def written_files(parts: list[ContentPart], folder: Path, since: float) -> Iterator[Attached]:
    """Files that the text links to, and that the call wrote in the server's own folder.

    Playwright's server answers in this way, and no tool can reach that folder. Older files are
    left alone, because the text may come from a web page and the folder may hold credentials.
    """
    links = (link for p in parts if isinstance(p, str) for link in MARKDOWN_LINK.findall(p))
    found: set[Path] = set()
    for link in dict.fromkeys(links):
        with contextlib.suppress(OSError, ValueError, RuntimeError):  # most links name no file
            path = (folder / link).resolve()
            if path in found or not path.is_relative_to(folder.resolve()) or not path.is_file():
                continue
            stat = path.stat()
            recent = stat.st_mtime >= since - CLOCK_SLACK_SECONDS
            if recent and stat.st_size <= media.MAX_MEGABYTES * 10**6:
                found.add(path)
                yield Attached(path.name, path.read_bytes())
        if len(found) == MAX_LINKED_FILES:
            return


def present(parts: list[ContentPart], tool: str, context: Context) -> tuple[str, tuple[File, ...]]:
    """The result's text and its pictures. Text past the limit is cut, and saved whole."""
    lines: list[str] = []
    pictures: list[File] = []
    seen: set[bytes] = set()
    for part in parts:
        if isinstance(part, str):
            lines.append(part)
        elif part.data not in seen:
            seen.add(part.data)
            lines.append(_attach(part, pictures, context))
    whole = context.journal.redact("\n".join(lines))
    text = capped(whole, context.home.settings.limits.output_chars, context.journal.redact)
    if text != whole:
        name = media.safe_name(f"{tool}.txt")
        saved = _save(name, whole.encode(), context, temporary=True)
        text += f"\n[The whole result {saved}.]"
    return text, tuple(pictures)


def _attach(file: Attached, pictures: list[File], context: Context) -> str:
    """Save a file, add it to `pictures` if it is one, and describe it."""
    name = media.safe_name(file.name)
    if not Path(name).suffix:
        name += mimetypes.guess_extension(file.mime) or ""
    try:
        text = file.data.decode()
    except UnicodeDecodeError:
        saved = _save(name, file.data, context)
    else:
        saved = _save(name, context.journal.redact(text).encode(), context)
        return f"[A text file of {len(text):,} characters {saved}.]"
    try:
        picture = media.keep_picture(context.home.root, name, file.data)
    except (media.Unreadable, OSError):
        return f"[A picture that cannot be shown {saved}.]"
    if not picture:
        return f"[A file ({file.mime or 'unknown type'}, {len(file.data):,} bytes) {saved}.]"
    if len(pictures) == MAX_PICTURES:
        return f"[A picture {saved}. To see it, read that file.]"
    pictures.append(picture)
    return f"[A picture {saved}.]"


def _save(name: str, data: bytes, context: Context, temporary: bool = False) -> str:
    """Save a file in the workspace, and return the words that say how that went."""
    save = received.save_temporary if temporary else received.save
    try:
        return f"was saved as {save(context.home.root, context.directory, name, data)}"
    except OSError as error:
        return f"could not be saved in your workspace: {error}"
