"""The file tools. A write is planned as the file's whole new text, and shown as a diff."""

import asyncio
import contextlib
import hashlib
import os
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import Field

from bot.home import credentials, diffs
from bot.home.encoding import BOM
from bot.home.i18n import Phrase
from bot.home.tool_traits import Trait
from bot.models import media
from bot.store.rows import CallEnding, Effect, Output
from bot.tools import display, real_paths, scratch, unread_lines
from bot.tools.base import Action, Args, Context, Result, Tool, ToolError
from bot.tools.scratch import Target

MAX_EDITED_BYTES = 2_000_000
MAX_READ_BYTES = 50_000_000
STALE = (
    "Nothing ran: a file changed after the card was made, so the approval does not cover this. "
    "Read it again, and make a new call if one is still needed."
)


class NotText(ToolError):
    """The file's bytes are not UTF-8."""


def text_of(path: Path, limit: int = MAX_EDITED_BYTES) -> str | None:
    """A file's text with its line ends and byte order mark, or None if there is no file.

    The path must have its links followed already.
    """
    if not path.exists():
        return None
    if not path.is_file():
        raise ToolError(f"{path} is not a regular file. List a folder with `ls`.")
    if path.stat().st_size > limit:
        raise ToolError(f"{path} is past this tool's limit of {limit:,} bytes. Use shell.")
    try:
        return real_paths.read(path).decode()
    except UnicodeDecodeError:
        raise NotText(f"{path} is not UTF-8 text. Use shell to inspect or convert it.") from None


def digest(text: str | None) -> str:
    return "absent" if text is None else hashlib.sha256(text.encode()).hexdigest()


def diff(name: str, before: str | None, after: str) -> str:
    lines = diffs.unified(
        _lines(before or ""), _lines(after), "/dev/null" if before is None else name, name
    )
    ended = (
        row if row.endswith("\n") else f"{row}\n\\ No newline at end of file\n" for row in lines
    )
    return "".join(ended).replace("\r\n", "\n") or f"--- /dev/null\n+++ {name}\n"


def _lines(text: str) -> list[str]:
    """Split at line feeds only: `splitlines` would also split at form feeds and the like."""
    *whole, last = text.split("\n")
    lines = [f"{line}\n" for line in whole]
    if last:
        lines.append(last)
    return lines


class ReadArgs(Args):
    path: str
    """The file. A relative path starts in the workspace."""
    line: int = Field(1, ge=1, description="First line to show")


class ReadFile(Tool[ReadArgs]):
    name = "read_file"
    traits = Trait.READS_WORKSPACE | Trait.LOOKS_UP
    description = "Read a text file, or look at a picture. Paths are relative to your workspace."
    args = ReadArgs
    free = repeatable = True

    async def plan(self, args: ReadArgs, context: Context) -> Action:
        target = scratch.locate(args.path, context)
        return Action(
            f"read {context.shown(target.named)}",
            f"read_file {target.named}",
            reads=target.judged,
            binding=_identity(target, context),
        )

    async def run(self, args: ReadArgs, context: Context) -> Result:
        target = scratch.locate(args.path, context)
        if _identity(target, context) != context.call.binding:
            raise ToolError(STALE, ending=CallEnding.STALE)
        try:
            return await asyncio.to_thread(_read, target, args, context)
        except NotText:
            if shown := await asyncio.to_thread(_picture, target, context):
                return shown
            raise


def _picture(target: Target, context: Context) -> Result | None:
    """A result that shows the file to the model, or None if it is no picture."""
    path = target.named
    try:
        picture = media.keep_picture(context.home.root, path.name, real_paths.read(target.real))
    except media.Unreadable:
        raise ToolError(f"{path} is a damaged or oversized picture, and cannot be shown.") from None
    if not picture:
        return None
    said = f"{context.shown(path)} is a picture."
    return Result(said, pictures=(picture,), output=Output(text=said, flaw="not_text"))


def _identity(target: Target, context: Context, *texts: str | None) -> str:
    """Return what an approval is bound to: the file's path, and a hash of each text.

    The path is relative to the home, so that a card still holds after a restore elsewhere.
    """
    path = target.named.resolve() if target.is_scratch else target.real
    return " ".join([os.path.relpath(path, context.home.root), *map(digest, texts)])


def _read(target: Target, args: ReadArgs, context: Context) -> Result:
    path = target.named
    text = text_of(target.real, MAX_READ_BYTES)
    if text is None:
        raise ToolError(f"{path} does not exist.")
    text = context.journal.redact(text).removeprefix(BOM)
    if context.call.verdict != "approved":
        text = credentials.mask(text)
    rest = "".join(_lines(text)[args.line - 1 :]) if args.line > 1 else text
    return Result(_page(text, args, context), output=Output(text=rest))


def _page(text: str, args: ReadArgs, context: Context) -> str:
    lines = _lines(text.replace("\r\n", "\n"))
    room, page = context.home.settings.limits.output_chars, ""
    for number, line in enumerate(islice(lines, args.line - 1, None), args.line):
        if len(page) + len(line) > room:
            following = number if page else number + 1  # a line past the limit is shown cut
            rest = f"the file has {len(lines):,} lines; go on with line={following}"
            return f"{page or line[:room]}\n[Cut here: {rest}]"
        page += line
    return page if page.strip() else f"(no text here; the file has {len(lines):,} lines)"


class WriteArgs(Args):
    path: str
    """The file. A relative path starts in the workspace."""
    content: str
    """The file's whole new text."""
    why: str
    """One line for the card."""


class EditArgs(Args):
    path: str
    """The file. A relative path starts in the workspace."""
    old: str = Field(min_length=1)
    """Text that occurs once in the file."""
    new: str
    """The text to put in its place."""
    why: str
    """One line for the card."""


W = TypeVar("W", WriteArgs, EditArgs)


def _draft_tag(context: Context) -> str:
    """Name a call's draft in a way that is the same after a restart."""
    return f"{context.call.id} {context.call.at}"


class FileChangeTool(Tool[W], Generic[W]):
    free = True  # the rules for its path do the asking

    def rewrite(self, args: W, before: str | None) -> str:
        raise NotImplementedError

    async def plan(self, args: W, context: Context) -> Action:
        context.require_workspace()
        target = self._target(args, context)
        verb = self.name.removesuffix("_file")
        path, summary = target.real, f"{verb} {target.shown(context)}"
        if target.is_scratch:
            before, _ = self._texts(args, path, context)
            return Action(summary, why=args.why, binding=_identity(target, context, before))
        links = (target.named,) if target.named != path else ()
        temporary = isinstance(args, WriteArgs) and scratch.is_temporary(args.path, context)
        action = partial(Action, summary, why=args.why, links=links, temporary=temporary)
        if not context.readable(path) and (blind := self._blind(args, path, context)):
            display.refuse_masks(blind)  # that it copied a mask says nothing about the file
            return action(blind, writes={path: ""}, binding=_identity(target, context), futile=True)
        before, after = self._texts(args, path, context)
        binding = _identity(target, context, before)
        if after == before:
            summary = f"leave {context.shown(path)} as it is"
            return Action(summary, binding=binding)
        detail = await asyncio.to_thread(diff, context.shown(path), before, after)
        asks: tuple[Phrase, ...] = ()
        replaces = before and isinstance(args, WriteArgs)
        if replaces and (count := await unread_lines.dropped(context, path, before or "", after)):
            asks = (Phrase("gate.drops_unread", count=count),)
        return action(detail, writes={path: after}, binding=binding, asks=asks)

    async def run(self, args: W, context: Context) -> Result:
        target = self._target(args, context)
        path, shown = target.real, target.shown(context)
        before, after = self._texts(args, path, context)
        if after == before:
            said = f"Nothing changed: {shown} already holds this text."
            return Result(said, output=Output(text=said, flaw="no_value"))
        if _identity(target, context, before) != context.call.binding:
            raise ToolError(STALE, ending=CallEnding.STALE)
        await asyncio.to_thread(real_paths.write, path, after.encode(), _draft_tag(context))
        effect = Effect(path=str(path), before=before, after=digest(after))
        said = f"Wrote {shown}."
        if target.is_scratch:
            effect, said = Effect(), f"Wrote {shown}, which lasts until the task ends."
        return Result(said, effect=effect, output=Output(text=said, flaw="no_value"))

    async def clean_up(self, context: Context) -> None:
        target = self._target(self.parse(context.call.input), context)
        await asyncio.to_thread(real_paths.remove_draft, target.real, _draft_tag(context))

    def _target(self, args: W, context: Context) -> Target:
        return scratch.locate(args.path, context, creating=isinstance(args, WriteArgs))

    def _blind(self, args: W, path: Path, context: Context) -> str | None:
        """The call as given, if it is bound to fail or to change nothing.

        Saying so before the gate has spoken would reveal what an off-limits file holds.
        """
        with contextlib.suppress(ToolError):
            before, after = self._texts(args, path, context)
            if after != before:
                return None
        return f"{self.name} {args.model_dump_json(exclude={'why'})}"

    def _texts(self, args: W, path: Path, context: Context) -> tuple[str | None, str]:
        before = context.drafts[path] if path in context.drafts else text_of(path)
        after = self.rewrite(args, before)
        display.refuse_write_back(before or "", after, context.journal.redact)
        if len(after.encode()) > MAX_EDITED_BYTES:
            raise ToolError(f"Not written: the limit is {MAX_EDITED_BYTES:,} bytes.")
        return before, after


class WriteFile(FileChangeTool[WriteArgs]):
    name = "write_file"
    traits = Trait.EDITS_FILES | Trait.TAKES_WHY | Trait.RECORDS
    description = "Create or replace a text file. The owner sees the diff."
    args = WriteArgs

    def rewrite(self, args: WriteArgs, before: str | None) -> str:
        """Return the new text with the file's line ends and byte order mark.

        Models are not shown that mark, so they cannot be meaning to remove it.
        """
        text = _with_line_ends_of(before or "", args.content)
        return BOM + text.removeprefix(BOM) if before and before.startswith(BOM) else text


class EditFile(FileChangeTool[EditArgs]):
    name = "edit_file"
    traits = Trait.EDITS_FILES | Trait.TAKES_WHY | Trait.RECORDS
    description = "Replace the one occurrence of `old` in a file. The owner sees the diff."
    args = EditArgs

    def rewrite(self, args: EditArgs, before: str | None) -> str:
        if before is None:
            raise ToolError(f"{args.path} does not exist. Create it with write_file.")
        text, old = before.replace("\r\n", "\n"), args.old.replace("\r\n", "\n")
        count = text.count(old)
        if not count:
            display.refuse_masks(args.old)
        if count != 1:
            advice = "Include more of the lines around it" if count else "Read the file again"
            raise ToolError(f"Not changed: `old` occurs {count} times in the file. {advice}.")
        at = text.index(old)
        start, end = _offset(before, text, at), _offset(before, text, at + len(old))
        found = before[start:end]
        return (
            before[:start]
            + _with_line_ends_of(found if "\n" in found else before, args.new)
            + before[end:]
        )


def _offset(original: str, text: str, at: int) -> int:
    """Where a place in `text`, whose lines all end in a line feed alone, is in the original."""
    column = at - (text.rfind("\n", 0, at) + 1)
    rest = original.split("\n", text.count("\n", 0, at))[-1]
    return len(original) - len(rest) + column


def _with_line_ends_of(existing: str, text: str) -> str:
    """Give a text the line ends that the file uses, since models are shown line feeds only."""
    windows = 0 < existing.count("\r\n") == existing.count("\n")
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if windows else text
