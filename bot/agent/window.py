"""The window: a frozen prompt and messages that are only ever appended."""

from dataclasses import replace

from bot.agent import prompt as prompts
from bot.agent import reports, writeback
from bot.agent.handover import files_to_carry, handover
from bot.agent.runtime import Runtime, TurnContext
from bot.gate import host_cards
from bot.home.home import Home
from bot.home.text import as_data
from bot.store.journal import Tx
from bot.store.rows import (
    Call,
    CallEnding,
    Closing,
    Conversation,
    Letter,
    Message,
    ToolResult,
    Window,
)
from bot.store.table import as_json

CHARS_PER_TOKEN = 4
DEFERRED = (
    "Not run yet: this is request {number}, and it waits {reason}. Do not call it again. Its "
    "outcome will come as a message. If it is no longer wanted, call withdraw."
)
WAITS_FOR_HOSTS = (
    "{result}\n[This ran, and is request {number}: the owner's card for those hosts is open. The "
    "answer will come as a message. If they are no longer wanted, call withdraw.]"
)


async def prepare(rt: Runtime, ctx: TurnContext, letters: list[Letter]) -> Window:
    """Return the window for the next request, with results, letters and news appended."""
    prompt = await prompts.build(rt, ctx)
    related = await _related_memories(rt, ctx, letters)
    async with rt.journal.write() as tx:
        window = await tx.windows.latest(ctx.conversation.id)
        if window and not window.closed:
            if reason := _reason_to_close(ctx, window, prompt, tx.now()):
                window = await close(tx, ctx.home, window, reason)
            else:
                await _append_results(tx, window)
        notes: list[str] = []
        if not window or window.closed:
            carried, sources = await handover(tx, ctx, window) if window else ("", [])
            files = await files_to_carry(tx, ctx, window) if window and carried else []
            window = await _open(tx, ctx, prompt)
            if carried:  # a message of its own, so that its sources are not handed over again
                text = carried if letters else f"{carried}\n\n{_clock(tx, ctx)}"
                blank = Message(window=window.id, turn=ctx.turn.id, role="user", sources=sources)
                await tx.messages.add(replace(blank, text=tx.session.redact(text), files=files))
        elif letters and (notes := prompts.changes(window.seen, prompt.parts)):
            window = await tx.windows.change(window, seen=prompt.parts)
        if letters:
            await _append_letters(tx, ctx, window, letters, notes + related)
    return window


async def close(tx: Tx, home: Home, window: Window, reason: Closing) -> Window:
    """Close a window and queue its write-back. Closing it again only matters for `/new`."""
    if window.closed:
        return await tx.windows.change(window, closed=reason) if reason == "new" else window
    await _append_results(tx, window)
    window = await tx.windows.change(window, closed=reason)
    await writeback.queue(tx, home, window)
    return window


async def close_latest(tx: Tx, home: Home, conversation: int, reason: Closing) -> None:
    if window := await tx.windows.latest(conversation):
        await close(tx, home, window, reason)


async def close_idle(rt: Runtime) -> None:
    since = rt.journal.now() - rt.home.settings.window.idle_minutes * 60
    if await rt.journal.read.windows.idle_since(since):
        async with rt.journal.write() as tx:
            for window in (await tx.windows.idle_since(since))[:20]:
                await close(tx, rt.home, window, "idle")


async def aside(tx: Tx, conversation: int, note: str) -> None:
    """Tell a conversation something at its next turn, without waking it."""
    row = await tx.conversations.caller_of(conversation)
    asides = [*row.state.asides, note][-5:]
    await tx.conversations.set_state(row, replace(row.state, asides=asides))


def _reason_to_close(
    ctx: TurnContext, window: Window, prompt: prompts.Prompt, now: float
) -> Closing | None:
    limits, beginning = ctx.home.settings.window, ctx.turn.steps == 0
    frozen = (len(window.system) + len(as_json(window.tools))) // CHARS_PER_TOKEN
    if window.model != prompt.model or (beginning and window.basis != prompt.basis):
        return "changed"
    if window.tokens - frozen > limits.tokens:
        return "full"
    if beginning and now - window.touched > limits.idle_minutes * 60:
        return "idle"
    return None


async def _open(tx: Tx, ctx: TurnContext, prompt: prompts.Prompt) -> Window:
    return await tx.windows.add(
        Window(
            conversation=ctx.conversation.id,
            model=prompt.model,
            system=prompt.system,
            tools=prompt.tools,
            basis=prompt.basis,
            seen=prompt.parts,
            touched=tx.now(),
        )
    )


async def _append_results(tx: Tx, window: Window) -> None:
    last = await tx.messages.last(window.id)
    if not last or not last.uses:
        return
    calls = await tx.calls.of_reply(last)
    results = [_result(call) if call.turn == last.turn else _deferred(call) for call in calls]
    sources = [call.source for call in calls if call.source]
    await tx.messages.add(
        Message(window=window.id, turn=last.turn, role="user", results=results, sources=sources)
    )


def _deferred(call: Call) -> ToolResult:
    """Answer a call that has moved to a turn of its own; see `deferral.py`."""
    if call.ending is CallEnding.STOPPED:
        return _result(call)
    if host_cards.has_run(call):
        text = WAITS_FOR_HOSTS.format(result=call.result, number=call.id)
        return ToolResult(id=call.use_id, text=text, failed=call.failed)
    reason = "on the owner's card" if call.card else "for its turn"
    text = DEFERRED.format(number=call.id, reason=reason)
    return ToolResult(id=call.use_id, text=text, failed=False)


def _result(call: Call) -> ToolResult:
    text = as_data(call.source, call.result) if call.source else call.result
    result = ToolResult(id=call.use_id, text=text, failed=call.failed)
    if call.pictures:
        result["pictures"] = call.pictures
    return result


async def _append_letters(
    tx: Tx, ctx: TurnContext, window: Window, letters: list[Letter], notes: list[str]
) -> None:
    said = "\n\n".join(letter.text for letter in letters)
    asides = await _take_asides(tx, ctx.conversation)
    sent, sources = await reports.take(tx, ctx, window)
    sources += [source for letter in letters for source in letter.sources]
    await tx.messages.add(
        Message(
            window=window.id,
            turn=ctx.turn.id,
            role="user",
            text=tx.session.redact(
                "\n\n".join(filter(None, [*notes, *sent, *asides, _clock(tx, ctx), said]))
            ),
            said=said,
            files=[file for letter in letters for file in letter.files],
            sources=list(dict.fromkeys(sources)),
        )
    )
    for letter in letters:
        await tx.letters.change(letter, turn=ctx.turn.id)


def _clock(tx: Tx, ctx: TurnContext) -> str:
    return f"[{ctx.home.local(tx.now()):%A %Y-%m-%d %H:%M} {ctx.home.settings.timezone}]"


async def _take_asides(tx: Tx, conversation: Conversation) -> list[str]:
    if not conversation.state.asides:
        return []
    row = await tx.conversations.get(conversation.id)
    await tx.conversations.set_state(row, replace(row.state, asides=[]))
    return [f"[{note}]" for note in row.state.asides]


async def _related_memories(rt: Runtime, ctx: TurnContext, letters: list[Letter]) -> list[str]:
    """Return the memory entries that match new letters and that the prompt leaves out."""
    setup = ctx.conversation.setup
    if not letters or not setup.memory or setup.system:
        return []
    text = "\n".join(letter.text for letter in letters)
    allowance = ctx.home.settings.window.memory_chars
    entries = await rt.memory.matching(ctx.persona.name, text, allowance)
    return ["[From the rest of your memory:\n" + "\n".join(entries) + "]"] if entries else []
