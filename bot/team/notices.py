"""Interruptions are a budget. What the owner did not ask for is urgent, or waits for the digest."""

from collections.abc import Sequence

from pydantic import Field

from bot.home.home import Home
from bot.store.journal import Tx
from bot.store.rows import OWNER, Button, Notice
from bot.tools.base import Args, Context, JournalTool, Result

URGENT = "urgent"


async def notify(
    tx: Tx,
    home: Home,
    kind: str,
    persona: str,
    text: str,
    *,
    urgent: bool = False,
    buttons: Sequence[Button] = (),
) -> bool:
    """Returns whether it went out now."""
    today = home.local(tx.now()).date().isoformat()
    day, used = await tx.marks.get(URGENT, [today, 0])
    used = used if day == today else 0
    sent = urgent and used < home.settings.notices.urgent_per_day
    await tx.notices.add(
        Notice(kind=kind, persona=persona, text=tx.session.redact(text), sent=sent)
    )
    if sent:
        await tx.marks.set(URGENT, [today, used + 1])
        await tx.outbox.say(OWNER, home.secretary.name, text, tone="urgent", buttons=list(buttons))
    return sent


class NotifyArgs(Args):
    text: str = Field(min_length=1, max_length=1000)
    urgent: bool = Field(False, description="Only if harm grows by waiting until morning")


class Notify(JournalTool[NotifyArgs]):
    name = "notify_owner"
    description = "Tell the owner something beside your result. It waits for the morning digest."
    args = NotifyArgs
    kinds = ("task", "schedule", "board")

    async def apply(self, tx: Tx, args: NotifyArgs, context: Context) -> Result:
        name = context.persona.name
        text = f"{name}: {args.text}"
        if await notify(tx, context.home, "persona", name, text, urgent=args.urgent):
            return Result("Sent now, through the secretary.")
        spent = "Today's urgent notices are used up. " * args.urgent
        return Result(f"{spent}Held for the next digest.")
