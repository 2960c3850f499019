"""What a turn changed, told by code and not by the model."""

import asyncio
import contextlib
from dataclasses import replace

from bot.agent import changed_files, checks
from bot.agent.changed_files import ChangedFiles
from bot.agent.recording import history_name
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import Span, clip, visible
from bot.snapshots.runs_later import runs_later
from bot.snapshots.store import store_of
from bot.store.actions import Spend
from bot.store.journal import Tx
from bot.store.rows import Attachment, Button, Call, Chain, Conversation, Post, Turn

LINES = 8
MAX_NAME = 200


async def post(tx: Tx, home: Home, chain: Chain, turn: Turn) -> None:
    """Post a turn's receipt, if it changed anything or made an unsupported claim."""
    calls = [call for call in await tx.calls.of_turn(turn.id) if call.effect]
    if await _is_in_copy(tx, turn):
        return
    conversation = await tx.conversations.get(turn.conversation)
    flags = await _flags(tx, home, conversation, turn)
    if not calls and not flags:
        return
    with contextlib.suppress(OSError):  # the receipt is still owed
        await asyncio.to_thread(store_of(home.root).catch_up, history_name(turn))
    found = await changed_files.of_turn(tx, home, turn)
    commands = [ran(home, call) for call in calls if "path" not in call.effect]
    cost = money(await tx.usage.of_turn(chain.id, turn.id))
    above = [home.say("receipt.title", persona=conversation.persona), *flags]
    below = [*_last_lines(home, commands), home.say("receipt.cost", cost=cost)]
    for place in await tx.chains.places(chain):
        await _post_receipt(tx, home, place, conversation.persona, turn, found, above, below)


async def post_background(tx: Tx, home: Home, call: Call, *, was_stopped: bool = False) -> None:
    """Say how a background command ended and what it changed. One that was stopped may be quiet."""
    turn, chain = await tx.turns.get(call.turn), await tx.chains.get(call.chain)
    if await _is_in_copy(tx, turn):
        return
    steps = await asyncio.to_thread(store_of(home.root).steps, history_name(turn))
    found = changed_files.collect([step for step in steps if step.call == call.id], [])
    if was_stopped and (turn.outcome == "stopped" or not found.changes):
        return
    await _post_receipt(tx, home, chain.place, call.persona, turn, found, [], [ran(home, call)])


async def _post_receipt(
    tx: Tx,
    home: Home,
    place: str,
    persona: str,
    turn: Turn,
    found: ChangedFiles,
    above: list[str],
    below: list[str],
) -> None:
    """Post the lines for the files between two others, with Undo, and with all of a long list."""
    files = _file_lines(home, found)
    shown = [clip(line, MAX_NAME) for line in files[:LINES]]
    attachment = None
    if shown != files:
        shown.append(home.say("receipt.attached", count=len(files)))
        attachment = Attachment(name="changed-files.txt", text=visible("\n".join(files)))
    undo = Button(label=home.say("receipt.undo"), command=_undo_command(turn))
    text = visible("\n".join([*above, *shown, *below]))
    buttons = [undo] if found.changes else []
    await tx.outbox.say(place, persona, text, buttons=buttons, attachment=attachment, tone="quiet")


async def mark_undone(tx: Tx, home: Home, turn: Turn, *, wholly: bool, can_retry: bool) -> None:
    """Edit a turn's receipts to say that it was undone. The button stays only if `can_retry`."""
    command = _undo_command(turn)
    note = Span("bold", home.say("receipt.was_undone" if wholly else "receipt.was_partly_undone"))
    buttons = [Button(label=home.say("receipt.undo_rest"), command=command)] if can_retry else []
    for receipt in await tx.outbox.with_button(command, since=turn.at):
        body = [*receipt.body, Span("plain", "\n\n"), note]
        edit = Post(place=receipt.place, persona=receipt.persona, body=body, buttons=buttons)
        await tx.outbox.add(replace(edit, replaces=receipt.id))


def _undo_command(turn: Turn) -> str:
    return f"/undo {turn.id}"


async def _is_in_copy(tx: Tx, turn: Turn) -> bool:
    """Return whether a turn's changes are on a branch, whose result is their receipt."""
    return bool((await tx.conversations.caller_of(turn.conversation)).setup.directory)


def _file_lines(home: Home, found: ChangedFiles) -> list[str]:
    """Return a line for each changed file. Those with a warning come first."""
    rows = []
    for path in found.listed():
        changes = found.changes[path]
        key = "receipt.file" if changes[-1].after else "receipt.deleted"
        warnings = []
        if changes[-1].after and runs_later(changes[-1].path):
            warnings.append("receipt.runs_later")
        if not all(change.restorable for change in changes):
            warnings.append("receipt.no_undo")
        rows.append((home.say(key, file=found.name(path)), warnings))
    for name in dict.fromkeys(map(changed_files.name_of, found.uncertain)):
        warnings = ["receipt.runs_later"] if runs_later(name) else []
        rows.append((home.say("receipt.maybe_yours", file=name), warnings))
    rows.sort(key=lambda row: not row[1])
    return [" ".join([line, *map(home.say, warnings)]) for line, warnings in rows]


async def _flags(tx: Tx, home: Home, conversation: Conversation, turn: Turn) -> list[str]:
    """Return a line for each claim in a chat's reply that the journal does not support."""
    if conversation.kind != "chat" or turn.outcome != "done":
        return []
    found = await checks.flags(tx, home, conversation, await tx.messages.reply_in(turn))
    return [home.say("check.flag", why=why) for why in found]


def ran(home: Home, call: Call) -> str:
    """Return a receipt's line for a command."""
    status = call.effect.get("exit")
    if call.marker:
        key = "running"
    elif status is None:
        key = "unfinished"
    else:
        key = "ran"
    return home.say(f"receipt.{key}", command=clip(call.summary, 80), status=status)


def money(spend: Spend) -> Phrase | str:
    amount = f"${spend.dollars:.2f}" if spend.dollars >= 0.1 else f"${spend.dollars:.4f}"
    if spend.unpriced and spend.unpriced == spend.calls:
        return Phrase("receipt.unknown")
    return Phrase("receipt.at_least", amount=amount) if spend.unpriced else amount


def _last_lines(home: Home, lines: list[str]) -> list[str]:
    more = [home.say("receipt.more", count=len(lines) - LINES)] if len(lines) > LINES else []
    return more + lines[-LINES:]
