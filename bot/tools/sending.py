"""`send_file`."""

import asyncio
import mimetypes
import os
from pathlib import Path

from bot.models import media
from bot.store.journal import Tx
from bot.store.rows import File, Post
from bot.tools.base import Action, Args, Context, JournalTool, Result, ToolError


class SendArgs(Args):
    path: str


class SendFile(JournalTool[SendArgs]):
    name = "send_file"
    description = "Send the owner a file or picture."
    args = SendArgs

    async def plan(self, args: SendArgs, context: Context) -> Action:
        path = context.path(args.path)
        binding = os.path.relpath(path.resolve(), context.home.root)
        summary = f"send {context.shown(path)}"
        return Action(summary, f"send_file {path}", reads=(path,), binding=binding)

    async def apply(self, tx: Tx, args: SendArgs, context: Context) -> Result:
        file, masked = await asyncio.to_thread(_copy, context.path(args.path), context)
        chain = await tx.chains.get(context.call.chain)
        await tx.outbox.add(
            Post(place=chain.place, persona=context.persona.name, body=[], file=file)
        )
        return Result(f"Sent {file['name']}{', with its secrets masked' * masked}.")


def _copy(path: Path, context: Context) -> tuple[File, bool]:
    """The file as it is now, and whether it held secrets."""
    if not path.is_file():
        raise ToolError(f"Not sent: {path} is not a file. A folder must be archived first.")
    if not (size := path.stat().st_size):
        raise ToolError(f"Not sent: {path} is empty.")
    if size > media.MAX_MEGABYTES * 10**6:
        limit = f"the limit is {media.MAX_MEGABYTES} MB"
        raise ToolError(f"Not sent: it is {size:,} bytes, and {limit}. Compress or split it.")
    given = path.read_bytes()
    text = context.journal.redact(given.decode(errors="surrogateescape"))
    data = text.encode(errors="surrogateescape")
    mime, packing = mimetypes.guess_type(path.name)
    mime = mime if mime and not packing else "application/octet-stream"
    return media.keep(context.home.root, path.name, data, mime), data != given
