"""`/model` and `/cost`."""

from dataclasses import replace

from bot.agent import budget
from bot.channels import spending
from bot.channels.commands.base import Ask, Command
from bot.home.providers import ALIASES, checked_chat_model
from bot.store.rows import FOREVER, Button

DEFAULT = "default"


async def model(ask: Ask) -> None:
    """The choice holds for this chat. The next turn opens a window on the new model."""
    home, name = ask.home, ask.event.persona
    chat = await ask.tx.conversations.chat(name, ask.event.place)
    if ask.argument:
        try:
            chosen = _chosen(ask.argument)
        except ValueError:
            ask.say("model.usage")
            return
        chat = await ask.tx.conversations.change(chat, setup=replace(chat.setup, model=chosen))
        turn = await ask.tx.turns.open_in(chat.id)
        # The quota or budget that it waits for may no longer apply.
        if turn and 0 < turn.not_before < FOREVER:
            await ask.tx.turns.change(turn, not_before=ask.tx.now())
            ask.tx.signal("wake", chat.id)
    current = home.model_of(home.personas[name], chat.setup.model)
    labels = {alias: f"{alias}: {home.settings.resolve(alias)}" for alias in ALIASES}
    labels[DEFAULT] = home.say("model.default")
    buttons = [Button(label=label, command=f"/model {word}") for word, label in labels.items()]
    text = home.say("model.current", persona=name, model=current)
    ask.lines([text], buttons=[] if ask.argument else buttons)


def _chosen(typed: str) -> str:
    """A phone capitalises the first word, but a model's id keeps its case."""
    first, slash, rest = typed.strip().partition("/")
    name = first.lower() + slash + rest
    return "" if name == DEFAULT else checked_chat_model(name)


async def cost(ask: Ask) -> None:
    report = await spending.report(ask.tx, ask.home, min(ask.number() or 1, 3660))
    ask.lines(spending.lines(ask.home, report, await budget.daily(ask.tx, ask.home)))


COMMANDS = (Command("model", model), Command("cost", cost, slow=True))
