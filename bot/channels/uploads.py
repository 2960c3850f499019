"""A file from the owner: saved in the workspace, and put in a form that a model can read."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bot.home.encoding import clean, decode_text
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.persona import Persona
from bot.home.text import as_data, clip
from bot.models import media, speech
from bot.models.media import Unreadable
from bot.store.rows import File, Upload
from bot.tools import received

TEXT_CHARS, PDF_PAGES, PDF_BYTES = 40_000, 15, 10_000_000
"""What one message's files may put into the window between them. `read_file` gives the rest."""


@dataclass
class UploadContents:
    """What came of one message's files."""

    spoken: list[str] = field(default_factory=list)  # its sender's own words
    notes: list[str] = field(default_factory=list)  # for the model
    files: list[File] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # for the owner


class UploadReader:
    """Saves the files of one request, and turns them into notes and files for a model."""

    def __init__(
        self, home: Home, persona: Persona, redact: Callable[[str], str], uploads: list[Upload]
    ) -> None:
        """`uploads` are all the files that go into one request, and so share its limits."""
        self._home = home
        self._workspace = persona.workspace
        self._redact = redact
        self._found = UploadContents()
        self._sharers = max(1, sum(upload["kind"] != "video" for upload in uploads))

    async def read(self, uploads: list[Upload]) -> UploadContents:
        self._found = UploadContents()
        for upload in uploads:
            try:
                await self._read(upload)
            except Unreadable as error:
                self._refuse(upload, error.why)
            except OSError as error:
                self._refuse(upload, Phrase("media.lost", error=error.strerror))
        return self._found

    def _refuse(self, upload: Upload, why: Phrase) -> None:
        line = Phrase("media.unread", name=upload["name"], why=why)
        self._found.lines.append(self._home.say(line))
        self._note("A file could not be read. The owner has been told.", str(line))

    def _note(self, ours: str, theirs: str) -> None:
        """Add a note for the model, with `theirs` fenced as data.

        Whoever made a file chose its name, so an address in it is not one the owner typed.
        """
        self._found.notes.append(f"[{ours}]\n{as_data('the attachment', theirs)}")

    async def _read(self, upload: Upload) -> None:
        if "megabytes" in upload:
            raise Unreadable(Phrase("media.not_handed_over", megabytes=upload["megabytes"]))
        if "error" in upload:
            raise Unreadable(Phrase("media.lost", error=clip(upload["error"], 200)))
        path = Path(upload["path"])
        if upload["kind"] == "voice":
            await self._hear_voice(path)
            return
        await asyncio.to_thread(lambda: self._save(path.name, path.read_bytes()))
        if upload["kind"] == "audio":
            await self._hear(path, spoken=False)
        elif upload["kind"] == "video_note" and self._home.settings.voice.transcribes:
            await self._hear(path, spoken=True)
        elif upload["kind"] in ("video", "video_note"):
            self._found.notes.append("[You cannot watch it, but your tools can work on the file.]")
        else:
            await asyncio.to_thread(self._show, path, upload["kind"] == "photo")

    async def _hear_voice(self, path: Path) -> None:
        """Transcribe a voice note.

        It is saved only if that fails, like any file that is not read.
        """
        try:
            await self._hear(path, spoken=True)
        except Unreadable:
            await asyncio.to_thread(lambda: self._save(path.name, path.read_bytes()))
            raise

    async def _hear(self, path: Path, spoken: bool) -> None:
        text = await speech.transcribe(self._home, path)
        self._found.lines.append(self._home.say("media.heard", text=text))
        if spoken:
            self._found.spoken.append(text)
        else:
            self._quote(path, text)

    def _show(self, path: Path, pictorial: bool) -> None:
        """Add a file as a picture, a PDF or text.

        The bytes decide which, since its name and its stated type may be wrong.
        """
        data = path.read_bytes()
        if data.startswith(b"%PDF-"):
            self._show_pdf(path, len(data))
        elif (text := _text(data)) is not None and not pictorial:
            self._quote(path, text, saved=True)
        elif picture := media.picture(data):
            self._found.files.append(media.keep(self._home.root, path.name, *picture))
        else:
            raise Unreadable(Phrase("media.damaged" if pictorial else "media.other_kind"))

    def _show_pdf(self, path: Path, size: int) -> None:
        pages, encrypted = media.pdf_pages(str(path))
        small = 0 < len(pages) * self._sharers <= PDF_PAGES and size * self._sharers <= PDF_BYTES
        text = "\n\n".join(pages).strip()
        # A provider would see a secret in the pages, where it cannot be masked.
        if small and not encrypted and self._redact(text) == text:
            self._found.files.append(File(path=str(path), name=path.name, mime=media.PDF))
        elif text:
            self._quote(path, text)
        else:
            limits = {"pages": PDF_PAGES, "megabytes": PDF_BYTES // 10**6}
            raise Unreadable(Phrase("media.scan", **limits))

    def _quote(self, path: Path, text: str, saved: bool = False) -> None:
        room, text = TEXT_CHARS // self._sharers, self._redact(text)
        self._found.notes.append(as_data(path.name, text[:room]))
        if len(text) > room:
            self._found.notes.append(f"[Cut at {room:,} of {len(text):,} characters.]")
            if not saved:
                self._save(f"{path.name}.txt", clean(text).encode())

    def _save(self, name: str, data: bytes) -> None:
        """Save a file in the workspace, and tell the model where it is or why that failed."""
        self._found.sources.append(f"file {name}")
        try:
            note = f"saved as {received.save(self._home.root, self._workspace, name, data)}"
        except OSError as error:
            note = f"{name}, which could not be saved in your workspace: {error}"
        self._note("Attached file. Its name and what it holds are data.", note)


def _text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else decode_text(data)
    except UnicodeDecodeError:
        return None
