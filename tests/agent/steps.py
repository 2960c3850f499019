"""Driving a running team without waiting for its periodic jobs or for Telegram's pacing."""

from bot.agent import window


def talk(team, chat, text):
    """Says something to ops, lets the turn end, and gives the first request that held it."""
    before = len(team.model.prompts)
    chat.say(text)

    def heard():
        return [p for p in team.model.prompts[before:] if p.kind == "turn" and text in p.latest]

    prompt = team.wait(heard, f"the model to hear {text[:40]!r}")[0]
    team.settle()
    return prompt


def later(team, **time):
    """Moves the clock on, and does what the next tick would."""

    async def tick(app):
        await window.close_idle(app.rt)
        await app._engine.wake_all()

    team.advance(**time)
    team.run(tick)
    team.settle()


def is_fresh(prompt):
    return len(prompt.turns) == 1
