"""The reports that a persona's schedules have sent, kept so that its chat can discuss them."""

from collections.abc import Sequence
from dataclasses import replace

from bot.agent.runtime import TurnContext
from bot.home.home import Home
from bot.home.text import as_data
from bot.store.journal import Tx
from bot.store.kinds import ChatState, SentReport
from bot.store.rows import Window

KEPT = 8
KEPT_PER_TITLE = 2
"""So that an hourly report does not push out a daily one."""
MAX_CHARS = 12_000
RECENT_SECONDS = 24 * 3600
"""For this long, each new window is shown a report again."""


async def note(
    tx: Tx, persona: str, place: str, title: str, text: str, sources: Sequence[str] = ()
) -> None:
    """Record a report in the chat of the place that it went to, without waking that chat."""
    chat = await tx.conversations.chat(persona, place)
    state = chat.state_as(ChatState)
    text = _shortened(tx.session.redact(text), MAX_CHARS)
    report = SentReport(at=tx.now(), title=title, text=text, sources=list(sources))
    reports = [*state.reports, report]
    outdated = [each for each in reports if each.title == title][:-KEPT_PER_TITLE]
    reports = [each for each in reports if not any(each is old for old in outdated)]
    await tx.conversations.set_state(chat, replace(state, reports=reports[-KEPT:]))


async def take(tx: Tx, ctx: TurnContext, window: Window) -> tuple[list[str], list[str]]:
    """Return the reports that this window has yet to see, and their outside origins."""
    if not isinstance(ctx.conversation.state, ChatState):
        return [], []
    chat = await tx.conversations.get(ctx.conversation.id)
    state = chat.state_as(ChatState)
    kept = [x for x in state.reports if x.shown_in is None or tx.now() - x.at < RECENT_SECONDS]
    unseen = [report for report in kept if report.shown_in != window.id]
    if not unseen:
        return [], []
    shown = [replace(report, shown_in=window.id) for report in kept]
    await tx.conversations.set_state(chat, replace(state, reports=shown))

    room = min(ctx.home.settings.window.tokens, MAX_CHARS)  # in characters, so a quarter at most
    notes: list[str] = []
    sources: list[str] = []
    for report in reversed(unseen):
        if room <= 0:
            break
        notes.insert(0, _for_model(ctx.home, report, room))
        sources += report.sources
        room -= len(report.text)
    return notes, sources


def _for_model(home: Home, report: SentReport, limit: int) -> str:
    origin = ", ".join(report.sources) or "your report"
    heading = f'[On {home.local(report.at):%A %Y-%m-%d %H:%M} you sent "{report.title}":]'
    return f"{heading}\n{as_data(origin, _shortened(report.text, limit))}"


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}\n[The rest is left out.]"
