"""`/secret NAME VALUE`. The inbox holds only the command's name; see `store/typed_secrets.py`."""

import asyncio

from bot.channels.commands.base import ChatCommand, Invocation
from bot.channels.telegram.account import PREFIX, Address
from bot.home import drafts, env_file, secret_command
from bot.home.files import read_text, write_atomically
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.loader import Loader
from bot.home.schema import HomeError
from bot.home.secret_command import Assignment


async def secret(invocation: Invocation) -> None:
    """Handle `/secret NAME VALUE`, which stores a key in `.env`.

    It is not a slow command, so that the owner's next message finds the key in force.
    """
    rt, event = invocation.rt, invocation.event
    text = rt.journal.typed_secrets.read(event)
    names = {*rt.home.secrets, *rt.home.settings.variables}
    place = Address.parse(event.place) if event.place.startswith(PREFIX) else None
    if text is None and "withheld" in event.extra:
        invocation.say("secret.interrupted")
    elif assignment := secret_command.parse(text or "", names):
        invocation.say(await asyncio.to_thread(_store, rt.loader, assignment, place))
        invocation.tx.signal("home")
    elif secret_command.unfinished(text or ""):
        invocation.say("secret.send_value")
    else:
        invocation.say("secret.usage")
    if text and not secret_command.unfinished(text) and place and place.chat < 0:
        invocation.say("secret.in_group")
    rt.journal.typed_secrets.discard(event)


def _store(loader: Loader, assignment: Assignment, place: Address | None) -> Phrase:
    """Write a variable and reload the home, unless that would break it. Return the answer."""
    name, value, path = assignment.name, assignment.value, loader.root / env_file.FILE
    loader.redact.learn({name: value})
    try:
        text = env_file.with_variable(read_text(loader.root, env_file.FILE), name, value)
        changed = drafts.check(loader, {path.resolve(): text})
    except HomeError as error:
        return Phrase("secret.refused", name=name, problem=str(error))
    if place and _disconnects(loader.now, changed, place.bot):
        return Phrase("secret.own_bot", name=name)
    try:
        write_atomically(path, text.encode(), 0o600)
    except OSError as error:
        return Phrase("secret.refused", name=name, problem=error.strerror)
    in_force = loader.reload().secrets.get(name) == value
    return Phrase("secret.saved" if in_force else "secret.overridden", name=name)


def _disconnects(before: Home, after: Home, bot: str) -> bool:
    """Return whether a change replaces this bot's token, which is known to work."""
    return any(token.startswith(f"{bot}:") and token not in after.bots for token in before.bots)


COMMANDS = (ChatCommand("secret", secret),)
