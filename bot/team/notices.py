"""Notices: messages that the owner did not ask for. Most wait for the digest."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from pydantic import Field

from bot.agent.policies import REPORT_DAILY
from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.home.text import clip, visible
from bot.home.tool_traits import Trait
from bot.store.journal import Tx
from bot.store.migrate import StoreError
from bot.store.rows import OWNER, Button, Notice, Tone
from bot.tools.base import Args, Context, JournalTool, Result

log = logging.getLogger(__name__)


async def notify(
    tx: Tx,
    home: Home,
    kind: str,
    persona: str,
    text: str,
    *,
    urgent: bool = False,
    emergency: bool = False,
    buttons: Sequence[Button] = (),
    task: int | None = None,
) -> bool:
    """Store a notice, and return whether it was also sent now.

    An urgent one is sent while today's allowance lasts. The rest wait for the digest.
    An emergency is the same, but makes a sound in quiet hours too. Emergencies have an allowance
    of their own, which a night of blocked tasks cannot use up.
    """
    tone: Tone = "emergency" if emergency else "urgent"  # also the key of its allowance
    today = home.local(tx.now()).date().isoformat()
    day, used = await tx.key_values.get(tone, [today, 0])
    used = used if day == today else 0
    sent = (urgent or emergency) and used < home.settings.notices.urgent_per_day
    await tx.notices.add(
        Notice(kind=kind, persona=persona, text=tx.session.redact(text), sent=sent)
    )
    if sent:
        await tx.key_values.set(tone, [today, used + 1])
        await tx.outbox.say(
            OWNER, home.secretary.name, text, tone=tone, buttons=list(buttons), task=task
        )
    return sent


@asynccontextmanager
async def isolate_errors(rt: Runtime, what: str) -> AsyncIterator[None]:
    """Isolate one row of a periodic job, so that its fault holds up no other row.

    The owner is told once a day while the fault lasts.
    """
    try:
        yield
    except StoreError:
        raise
    except Exception as error:
        home = rt.home
        if await REPORT_DAILY.is_news(rt.journal.read, home, what):
            log.exception("%s cannot go on", what)
            text = visible(home.say("team.fault", what=what, error=clip(repr(error), 300)))
            async with rt.journal.write() as tx:
                if await REPORT_DAILY.record(tx, home, what):
                    await notify(tx, home, "fault", home.secretary.name, text, urgent=True)


class NotifyArgs(Args):
    text: str = Field(min_length=1, max_length=1000)
    """The notice."""
    urgent: bool = Field(False, description="Only if harm grows by waiting until morning")


class Notify(JournalTool[NotifyArgs]):
    name = "notify_owner"
    traits = Trait.RECORDS
    description = "Tell the owner something beside your result. It waits for the morning digest."
    args = NotifyArgs
    kinds = ("task", "schedule", "board")

    async def apply(self, tx: Tx, args: NotifyArgs, context: Context) -> Result:
        name = context.persona.name
        text = f"{name}: {args.text}"
        if await notify(tx, context.home, "persona", name, text, emergency=args.urgent):
            return Result("Sent now, through the secretary.")
        spent = "Today's urgent notices are used up. " if args.urgent else ""
        return Result(f"{spent}Held for the next digest.")
