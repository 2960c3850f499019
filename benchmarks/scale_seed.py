"""A month of a team's life, written straight into its home."""

import asyncio
import random

from bot.gate import cards
from bot.home.text import Span
from bot.store import rows
from bot.store.journal import open_journal
from bot.store.payloads import ActionPayload
from tests.support.chat import OWNER

DAY = 86400
WORDS = [f"{a}{b}" for a in ("de", "re", "pre", "un") for b in ("ploy", "view", "pare", "load")]


def seed(run, messages, entries, open_cards):
    """Write messages, memory entries and open cards, shared evenly among the personas."""
    pick, count = random.Random(1), len(run.chats)
    for number in range(count):
        lines = [f"- 2026-01-{n % 28 + 1:02} {_sentence(pick)}" for n in range(entries // count)]
        run.team.write(f"memory/p{number}.md", "\n".join(["## Decisions", *lines, ""]))
    asyncio.run(_journal(run, pick, messages // count // 2, open_cards // count))


def _sentence(pick):
    return f"{' '.join(pick.choices(WORDS, k=12))} {pick.randrange(10**6)}."


async def _journal(run, pick, exchanges, open_cards):
    async with open_journal(run.team.home) as journal, journal.write() as tx:
        places = [f"telegram:{chat.bot.id}:{OWNER}:" for chat in run.chats]
        for number, place in enumerate(places):
            chat = await tx.conversations.chat(f"p{number}", place)
            for n in range(exchanges):
                at = tx.now() - 30 * DAY * (1 - n / exchanges)
                if n % 10 == 0:
                    window = await _window(tx, chat, at, "idle")
                await _exchange(tx, chat, window, at, _sentence(pick), _sentence(pick))
            for topic in range(open_cards):
                await _card(tx, await tx.conversations.chat(chat.persona, f"{place}{topic + 1}"))
        # Today's digest has gone, and the next covers a day.
        await tx.key_values.set("digest", {"day": "9999", "at": tx.now() - DAY, "rules": []})


async def _window(tx, chat, at, closed):
    blank = {"model": "anthropic/claude-sonnet-5-6", "tools": [], "basis": "", "seen": {}}
    return await tx.windows.add(
        rows.Window(conversation=chat.id, system="x" * 4000, touched=at, closed=closed, **blank)
    )


async def _turn(tx, chat, task, at, **ending):
    chain = await tx.chains.add(
        rows.Chain(at=at, place=chat.place, persona=chat.persona, task=task)
    )
    return await tx.turns.add(
        rows.Turn(at=at, conversation=chat.id, chain=chain.id, steps=1, **ending)
    )


async def _exchange(tx, chat, window, at, asked, answer):
    """Add every row that a message and its reply leave behind."""
    turn = await _turn(tx, chat, asked, at, outcome="done", ended=at)
    where = {"at": at, "place": chat.place, "persona": chat.persona}
    within = {"at": at, "chain": turn.chain, "turn": turn.id}
    await tx.inbox.add(rows.Event(sender=str(OWNER), text=asked, handled=True, **where))
    await tx.letters.add(rows.Letter(conversation=chat.id, kind="owner", text=asked, **within))
    for role, text in (("user", asked), ("assistant", answer)):
        await tx.messages.add(
            rows.Message(at=at, window=window.id, turn=turn.id, role=role, text=text, said=text)
        )
    tokens = {"input": 2000, "output": 20, "cache_read": 0, "cache_write": 0, "cost": 0.004}
    await tx.usage.add(rows.Usage(persona=chat.persona, model=window.model, **tokens, **within))
    await tx.outbox.add(rows.Post(body=[Span("markdown", answer)], state="sent", **where))


async def _card(tx, chat):
    """Add a turn that waits for a command's approval."""
    turn = await _turn(tx, chat, "tidy up", tx.now())
    window = await _window(tx, chat, tx.now(), None)
    use = rows.ToolUse(id="toolu_0", name="shell", input={"command": "rm old", "why": "asked"})
    reply = rows.Message(window=window.id, turn=turn.id, role="assistant", uses=[use])
    whose = {"persona": chat.persona, "chain": turn.chain, "summary": "rm old"}
    shown = {"body": [Span("pre", "rm old")], "choices": {"approve": "Approve", "deny": "Deny"}}
    card = await tx.cards.add(
        rows.Card(
            payload=ActionPayload(workspace="", grants=[], rules=[]),
            conversation=chat.id,
            **whose,
            **shown,
        )
    )
    made = {"use_id": use["id"], "tool": "shell", "input": use["input"], "state": "asked"}
    message = await tx.messages.add(reply)
    await tx.calls.add(rows.Call(turn=turn.id, message=message.id, card=card.id, **made, **whose))
    copy = rows.Post(place=chat.place, persona=chat.persona, body=[], state="sent")
    await tx.outbox.add(cards.render_into(card, copy))
