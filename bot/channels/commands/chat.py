"""Commands about the chat in hand."""

from bot.channels.commands.base import ChatCommand, Invocation
from bot.gate import cards
from bot.schedule import digest


async def start(invocation: Invocation) -> None:
    """Greet the owner, with a hint if this is a first chat with the secretary."""
    persona = invocation.home.personas[invocation.event.persona]
    invocation.say(
        "chat.hello", persona=persona.profile.title or persona.name, role=persona.profile.role
    )
    if persona is invocation.home.secretary and not await invocation.tx.chains.latest_at(
        invocation.event.place
    ):
        invocation.say("chat.first")


async def digest_(invocation: Invocation) -> None:
    await digest.present(invocation.tx, invocation.home, invocation.event.place)


async def show(invocation: Invocation) -> None:
    """Handle `/show HANDLE`, with which a digest's button brings up one card, whole."""
    handle = invocation.argument
    card = await invocation.tx.cards.find(cards.number_in(f"/card {handle[:18]}") or 0)
    if not card or cards.handle(card) != handle:
        invocation.acknowledge("card.unknown")
    elif card.choice is not None:
        invocation.acknowledge("card.already", verdict=card.verdict)
    else:
        await cards.show(invocation.tx, card, invocation.event.place)


COMMANDS = (
    ChatCommand("start", start, listed=False),
    ChatCommand("show", show, listed=False),
    ChatCommand("digest", digest_),
)
