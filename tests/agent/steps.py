"""Driving a running team without waiting for its periodic jobs or for Telegram's pacing."""

from bot.agent import window


def settle(team):
    """Waits until no message, turn or write-back has anything to do now."""

    async def busy(app):
        async with app.rt.journal.write() as tx:
            numbers, now = await tx.conversations.with_work(), tx.now()
            letters = [x for number in numbers for x in await tx.letters.unread(number)]
            return any(row.not_before <= now for row in (*await tx.turns.open(), *letters))

    team.wait(lambda: not team.run(busy), "the work to end")


def talk(team, chat, text):
    """Says something to ops, lets the turn end, and gives the first request that held it."""
    before = len(team.model.prompts)
    chat.say(text)

    def heard():
        return [p for p in team.model.prompts[before:] if p.kind == "turn" and text in p.latest]

    prompt = team.wait(heard, f"the model to hear {text[:40]!r}")[0]
    settle(team)
    return prompt


def later(team, **time):
    """Moves the clock on, and does what the next tick would."""

    async def tick(app):
        await window.close_idle(app.rt)
        await app._engine.wake_all()

    team.advance(**time)
    team.run(tick)
    settle(team)


def is_fresh(prompt):
    return len(prompt.turns) == 1
