"""What a turn changed, told by code and not by the model."""

from bot.agent import checks
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import clip, visible
from bot.store.actions import Spend
from bot.store.journal import Tx
from bot.store.rows import Button, Call, Chain, Conversation, Turn

LINES = 8


async def post(tx: Tx, home: Home, chain: Chain, turn: Turn) -> None:
    calls = [call for call in await tx.calls.of_turn(turn.id) if call.effect]
    conversation = await tx.conversations.get(turn.conversation)
    flags = await _flags(tx, home, conversation, turn)
    if not calls and not flags:
        return
    persona = conversation.persona
    names = {c.effect["path"]: c.summary.partition(" ")[2] for c in calls if "path" in c.effect}
    commands = [ran(home, call) for call in calls if "path" not in call.effect]
    lines = [
        home.say("receipt.title", persona=persona),
        *flags,
        *_some(home, [home.say("receipt.file", file=name) for name in names.values()]),
        *_some(home, commands),
        home.say("receipt.cost", cost=money(await tx.usage.of_turn(chain.id, turn.id))),
    ]
    undo = [Button(label=home.say("receipt.undo"), command=f"/undo {turn.id}")] if names else []
    text = visible("\n".join(lines))
    for place in await tx.chains.places(chain):
        await tx.outbox.say(place, persona, text, buttons=undo, tone="quiet")


async def _flags(tx: Tx, home: Home, conversation: Conversation, turn: Turn) -> list[str]:
    """Return a line for each claim in a chat's reply that the journal does not support."""
    if conversation.kind != "chat" or turn.outcome != "done":
        return []
    found = await checks.flags(tx, home, conversation, await tx.messages.reply_in(turn))
    return [home.say("check.flag", why=why) for why in found]


def ran(home: Home, call: Call) -> str:
    status = call.effect.get("exit")
    key = "running" if call.marker else "unfinished" if status is None else "ran"
    return home.say(f"receipt.{key}", command=clip(call.summary, 80), status=status)


def money(spend: Spend) -> Phrase | str:
    amount = f"${spend.dollars:.2f}" if spend.dollars >= 0.1 else f"${spend.dollars:.4f}"
    if spend.unpriced and spend.unpriced == spend.calls:
        return Phrase("receipt.unknown")
    return Phrase("receipt.at_least", amount=amount) if spend.unpriced else amount


def _some(home: Home, lines: list[str]) -> list[str]:
    more = [home.say("receipt.more", count=len(lines) - LINES)] if len(lines) > LINES else []
    return more + lines[-LINES:]
