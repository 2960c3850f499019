"""Files on their way into a request or a chat."""

import base64
import hashlib
import io
import json
import re
import subprocess
import sys
import unicodedata
import zlib
from functools import lru_cache
from pathlib import Path

from bot.home.files import write_atomically
from bot.home.home import STATE
from bot.home.i18n import Phrase
from bot.home.text import as_data
from bot.models import pdf_reader
from bot.store.rows import File

PDF = "application/pdf"
FOLDER = f"{STATE}/files"
MAX_MEGABYTES = 50
PICTURES = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
MAX_SIDE, MAX_PNG_BYTES = 1568, 1_000_000
"""Within every provider's limits, however many pictures a window holds."""
MAX_PAGES = 1000
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


class Unreadable(Exception):
    def __init__(self, why: Phrase) -> None:
        super().__init__(str(why))
        self.why = why


def safe_name(name: str) -> str:
    """Return a file name that is no path, hidden file or option, and that no shell expands."""
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    kept = (c if c in ".-" or unicodedata.category(c)[0] in "LMN" else "_" for c in last)
    path = Path(re.sub("_+", "_", "".join(kept)).strip(".").lstrip("-.") or "file")
    return path.stem[:48] + path.suffix[:12]


def keep(root: Path, name: str, data: bytes, mime: str = "") -> File:
    """Store a copy of a file where no tool can reach it, so that it stays as it was sent."""
    path = root / FOLDER / hashlib.sha256(data).hexdigest()[:16] / safe_name(name)
    write_atomically(path, data)
    return File(path=str(path), name=path.name, mime=mime)


def picture(data: bytes) -> tuple[bytes, str] | None:
    """Return a picture upright, scaled down and re-encoded, with its type. None for other data."""
    from PIL import Image, UnidentifiedImageError

    from bot.models import scaling

    try:
        with Image.open(io.BytesIO(_without_bad_metadata(data)), formats=PICTURES) as given:
            width, height = given.size
            upright = scaling.scaled(given, MAX_SIDE)
    except scaling.TooLarge:
        raise Unreadable(Phrase("limits.picture", width=width, height=height)) from None
    except UnidentifiedImageError:
        return None
    except Exception as error:  # each decoder has failures of its own
        raise Unreadable(Phrase("media.damaged")) from error
    flat = Image.new("RGB", upright.size, "white")
    flat.paste(upright, mask=upright)
    if given.format != "JPEG":
        flat.save(sharp := io.BytesIO(), "PNG")
        if sharp.tell() <= MAX_PNG_BYTES:
            return sharp.getvalue(), "image/png"
    flat.save(small := io.BytesIO(), "JPEG", quality=85)
    return small.getvalue(), "image/jpeg"


def _without_bad_metadata(data: bytes) -> bytes:
    """Drop a PNG's optional chunks whose checksum is wrong. Viewers skip them; Pillow gives up."""
    if not data.startswith(PNG_SIGNATURE):
        return data
    kept, start = [PNG_SIGNATURE], len(PNG_SIGNATURE)
    while (kind := data[start + 4 : start + 8]).isalpha() and kind != b"IDAT":
        end = start + 12 + int.from_bytes(data[start : start + 4])
        intact = zlib.crc32(data[start + 4 : end - 4]).to_bytes(4) == data[end - 4 : end]
        if intact or kind[:1].isupper():  # a capital marks a chunk that the picture needs
            kept.append(data[start:end])
        start = end
    return b"".join([*kept, data[start:]])


def keep_picture(root: Path, name: str, data: bytes) -> File | None:
    """Store a copy that every provider takes. None if the data is no picture."""
    prepared = picture(data)
    return keep(root, name, *prepared) if prepared else None


@lru_cache(maxsize=16)
def pdf_pages(path: str) -> tuple[tuple[str, ...], bool]:
    """Each page's text, and whether the file is encrypted, which providers refuse."""
    command = [sys.executable, "-P", pdf_reader.__file__, path, str(MAX_PAGES)]
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=pdf_reader.SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Unreadable(Phrase("media.damaged")) from None
    if done.returncode == pdf_reader.LOCKED:
        raise Unreadable(Phrase("media.locked"))
    if done.returncode == pdf_reader.TOO_MANY_PAGES:
        raise Unreadable(Phrase("media.too_long", pages=MAX_PAGES))
    if done.returncode:
        raise Unreadable(Phrase("media.damaged"))
    pages, encrypted = json.loads(done.stdout)
    return tuple(pages), encrypted


def encoded(file: File) -> str | None:
    try:
        return base64.b64encode(Path(file["path"]).read_bytes()).decode()
    except OSError:
        return None


def gone(file: File) -> str:
    return f"[The file {file['name']} is no longer stored.]"


def pdf_text(file: File) -> str:
    """Return a PDF's text, for providers that take no PDF."""
    try:
        text = "\n\n".join(pdf_pages(file["path"])[0]).strip()
    except Unreadable:
        text = ""
    if not text:
        return f"[This model cannot read the PDF {file['name']}: it holds no text.]"
    return as_data(file["name"], text)
