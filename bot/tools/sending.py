"""`send_file`."""

import asyncio
import contextlib
import io
import lzma
import mimetypes
import os
import tarfile
import zipfile
import zlib
from pathlib import Path

from bot.home import credentials
from bot.home.i18n import Phrase
from bot.home.secret_files import looks_secret
from bot.home.terminal import is_credential
from bot.home.tool_traits import Trait
from bot.models import media
from bot.store.journal import Tx
from bot.store.rows import File, Post
from bot.tools import real_paths, scratch
from bot.tools.base import Action, Args, Context, JournalTool, Result, ToolError
from bot.tools.scratch import Target


class SendArgs(Args):
    path: str
    """The file. A relative path starts in the workspace."""


class SendFile(JournalTool[SendArgs]):
    name = "send_file"
    traits = Trait.RECORDS
    description = "Send the owner a file or picture."
    args = SendArgs

    async def plan(self, args: SendArgs, context: Context) -> Action:
        target = scratch.locate(args.path, context)
        path, binding = target.named, os.path.relpath(target.real, context.home.root)
        summary = f"send {context.shown(path)}"
        asks: tuple[Phrase, ...] = ()
        if await asyncio.to_thread(_needs_a_card, target.real, context):
            asks = (Phrase("whitelist.sends_secret", path=context.shown(path)),)
        return Action(summary, f"send_file {path}", reads=target.judged, binding=binding, asks=asks)

    async def apply(self, tx: Tx, args: SendArgs, context: Context) -> Result:
        target = scratch.locate(args.path, context)
        if os.path.relpath(target.real, context.home.root) != context.call.binding:
            raise ToolError(f"Not sent: {target.named} now leads to another file. Send it again.")
        file = await asyncio.to_thread(_copy, target, context)
        chain = await tx.chains.get(context.call.chain)
        for place in await tx.chains.places(chain):
            await tx.outbox.add(Post(place=place, persona=context.persona.name, body=[], file=file))
        return Result(f"Sent {file['name']}.")


def _content(path: Path) -> bytes:
    if not path.is_file():
        raise ToolError(f"Not sent: {path} is not a file. A folder must be archived first.")
    if not (size := path.stat().st_size):
        raise ToolError(f"Not sent: {path} is empty.")
    if size > media.MAX_MEGABYTES * 10**6:
        limit = f"the limit is {media.MAX_MEGABYTES} MB"
        raise ToolError(f"Not sent: it is {size:,} bytes, and {limit}. Compress or split it.")
    return real_paths.read(path)


def _needs_a_card(path: Path, context: Context) -> bool:
    try:
        data = _content(path)
    except (ToolError, OSError):  # reported when it runs, after the gate has judged the path
        return False
    return not _keys_in(data, context) and _holds_secret(data, context)


def _keys_in(data: bytes, context: Context) -> list[str]:
    """The names of the home's own keys that the file holds. No card sends those to a chat."""
    return [
        name
        for name, value in context.home.secrets.items()
        if is_credential(name, value) and len(value) >= 6 and value.encode() in data
    ]


def _holds_secret(data: bytes, context: Context) -> bool:
    text = data.decode(errors="surrogateescape")
    if context.journal.redact(text) != text or credentials.holds(text):
        return True
    return any(looks_secret(Path(name)) for name in _archived_names(data))


def _archived_names(data: bytes) -> list[str]:
    """The files in a zip or tar archive, and none for anything else."""
    with contextlib.suppress(zipfile.BadZipFile, ValueError, NotImplementedError):
        return zipfile.ZipFile(io.BytesIO(data)).namelist()
    with (
        contextlib.suppress(tarfile.TarError, EOFError, OSError, zlib.error, lzma.LZMAError),
        tarfile.open(fileobj=io.BytesIO(data)) as archive,
    ):
        return archive.getnames()
    return []


def _copy(target: Target, context: Context) -> File:
    """Keep the file byte for byte. Masking would damage it, so one with a secret needs a card."""
    path, data = target.named, _content(target.real)
    if keys := _keys_in(data, context):
        raise ToolError(
            f"Not sent: {path} holds the value of {', '.join(keys)}, which never goes to a chat. "
            "Tell the owner where the file is, or send a copy without it."
        )
    if context.call.verdict != "approved" and _holds_secret(data, context):
        raise ToolError(f"Not sent: {path} has changed, and now holds a secret. Send it again.")
    mime, packing = mimetypes.guess_type(path.name)
    mime = mime if mime and not packing else "application/octet-stream"
    return media.keep(context.home.root, path.name, data, mime)
