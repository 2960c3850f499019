"""`/model` and `/cost`."""

from dataclasses import replace

from bot.agent import budget
from bot.channels import spending
from bot.channels.commands.base import ChatCommand, Invocation
from bot.home.providers import ALIASES, checked_chat_model
from bot.store.rows import FOREVER, Button

DEFAULT = "default"


async def model(invocation: Invocation) -> None:
    """Handle `/model [MODEL | default]`. The next turn opens a window on the new model."""
    home, name = invocation.home, invocation.event.persona
    chat = await invocation.tx.conversations.chat(name, invocation.event.place)
    if invocation.argument:
        try:
            chosen = _chosen(invocation.argument)
        except ValueError:
            invocation.say("model.usage")
            return
        chat = await invocation.tx.conversations.change(
            chat, setup=replace(chat.setup, model=chosen)
        )
        turn = await invocation.tx.turns.open_in(chat.id)
        # The quota or budget that it waits for may no longer apply.
        if turn and 0 < turn.not_before < FOREVER:
            await invocation.tx.turns.change(turn, not_before=invocation.tx.now())
            invocation.tx.signal("wake", chat.id)
    current = home.model_of(home.personas[name], chat.setup.model)
    labels = {alias: f"{alias}: {home.settings.resolve(alias)}" for alias in ALIASES}
    labels[DEFAULT] = home.say("model.default")
    buttons = [Button(label=label, command=f"/model {word}") for word, label in labels.items()]
    text = home.say("model.current", persona=name, model=current)
    invocation.say_lines([text], buttons=[] if invocation.argument else buttons)


def _chosen(typed: str) -> str:
    """Return the typed model's name, or "" for the default.

    A phone capitalises the first word, but a model's id keeps its case.
    """
    first, slash, rest = typed.strip().partition("/")
    name = first.lower() + slash + rest
    return "" if name == DEFAULT else checked_chat_model(name)


async def cost(invocation: Invocation) -> None:
    """Handle `/cost [DAYS]`."""
    report = await spending.report(
        invocation.tx, invocation.home, min(invocation.number() or 1, 3660)
    )
    invocation.say_lines(
        spending.lines(invocation.home, report, await budget.daily(invocation.tx, invocation.home))
    )


COMMANDS = (ChatCommand("model", model), ChatCommand("cost", cost, slow=True))
