"""What a new window is told of the one before it. Code writes this, so it cannot fail."""

from bot.agent.runtime import TurnContext
from bot.home.text import as_data, clip
from bot.models.media import PDF
from bot.store.journal import Tx
from bot.store.rows import Call, File, Letter, Message, Window

EXCHANGES = 10
EXCHANGE_CHARS = 1200
STEPS = 40
FILES = 10


async def handover(tx: Tx, ctx: TurnContext, previous: Window) -> tuple[str, list[str]]:
    """Return the text that carries a turn into a new window, and its outside origins."""
    if previous.closed == "new":
        return "", []
    room = min(ctx.home.settings.window.tokens, 24_000)  # characters: a quarter of the window
    recent = await tx.messages.recent(ctx.conversation.id, EXCHANGES)
    calls = await tx.calls.of_turn(ctx.turn.id)
    letters = await tx.letters.to(ctx.conversation.id, ctx.chain.id)
    current = [x for x in letters if x.kind != "result" or x.turn == ctx.turn.id]
    sections = {
        "The last exchanges": _exchanges(recent, current, room // 2),
        "The current instruction, word for word": "\n\n".join(x.text for x in current),
        "Your calls in this turn so far; do not repeat them": _progress(calls, room // 2),
        "What the latest of those returned": _latest_results(
            calls, ctx.home.settings.limits.output_chars
        ),
        "Your requests that still wait; their outcomes will come as messages": _waiting(
            await tx.calls.deferred_by(ctx.conversation.id)
        ),
    }
    filled = [f"[{heading}:]\n{text}" for heading, text in sections.items() if text]
    opening = "[This conversation goes on from an earlier window, which `recall` can search.]"
    sources = [source for message in recent for source in message.sources]
    sources += [source for letter in current for source in letter.sources]
    sources += [call.source for call in calls if call.source]
    carried = "\n\n".join([opening, *filled]) if filled else ""
    return carried, list(dict.fromkeys(sources))


async def files_to_carry(tx: Tx, ctx: TurnContext, previous: Window) -> list[File]:
    """Return the current instruction's files, to carry into a new window.

    A PDF that filled one window is left out, since it would fill the next as well.
    """
    letters = await tx.letters.to(ctx.conversation.id, ctx.chain.id)
    filled = previous.closed == "full" and previous.tokens > ctx.home.settings.window.tokens
    files = [file for letter in letters for file in letter.files]
    return [file for file in files if not (filled and file["mime"] == PDF)][-FILES:]


def _exchanges(recent: list[Message], current: list[Letter], room: int) -> str:
    lines: list[str] = []
    repeated = {letter.text for letter in current}
    for message in reversed(recent):
        if message.said in repeated:
            continue
        said = _cut_middle(message.said, min(EXCHANGE_CHARS, room // 2))
        if said != message.said and "</data>" in message.said:  # the cut may have taken a fence
            said = as_data("an earlier message, shortened", said)
        if (room := room - len(said)) < 0:
            break
        lines.append(f"{'You' if message.role == 'assistant' else 'Message'}: {said}")
    return "\n".join(reversed(lines))


def _cut_middle(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-(limit // 2) :]}"


def _waiting(calls: list[Call]) -> str:
    lines = [f"- {call.id}: {clip(call.summary or call.tool, 200)}" for call in calls[-STEPS:]]
    return as_data("tools", "\n".join(lines)) if lines else ""


def _progress(calls: list[Call], room: int) -> str:
    shown = calls[-STEPS:]
    share = max(40, min(200, room // (2 * len(shown) or 1)))
    lines = [
        f"- {clip(call.summary or call.tool, share)} → "
        f"{'failed: ' if call.failed else ''}{clip(call.result, share)}"
        for call in shown
    ]
    earlier = [f"({len(calls) - STEPS} earlier calls)"] if len(calls) > STEPS else []
    return as_data("tools", "\n".join(earlier + lines)) if calls else ""


def _latest_results(calls: list[Call], limit: int) -> str:
    """Return the results of the last reply's calls, which the model may never have seen."""
    latest = [call for call in calls if call.message == calls[-1].message]
    share = max(200, 2 * limit // (len(latest) or 1))
    texts = [as_data(call.summary or call.tool, _cut_middle(call.result, share)) for call in latest]
    if any(call.pictures for call in latest):
        texts.append("[Their pictures are not shown here. To see one, read its file again.]")
    return "\n".join(texts)
