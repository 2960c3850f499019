"""`/web`."""

from bot.channels.commands.base import ChatCommand, Invocation
from bot.channels.telegram import topics
from bot.channels.telegram.account import PREFIX, Address
from bot.channels.telegram.api import NO_PREVIEW, Api
from bot.channels.web import hosting


async def web(invocation: Invocation) -> None:
    """Handle `/web [signout]`: send a link to a private Telegram chat, or sign browsers out."""
    here = invocation.event.place
    if invocation.argument.lower().replace(" ", "") in ("signout", "logout"):
        await invocation.rt.journal.write_with_retry(lambda tx: tx.keys.end_all())
        invocation.say("dashboard.ended")
    elif invocation.argument:
        invocation.say("dashboard.usage")
    elif not here.startswith(PREFIX) or Address.parse(here).chat < 0:
        invocation.say("dashboard.private_only")
    elif not hosting.is_served(invocation.rt):
        invocation.say("dashboard.off")
    else:
        await _send_link(invocation, Address.parse(here))


async def _send_link(invocation: Invocation, place: Address) -> None:
    """Send a sign-in link straight to Telegram.

    The outbox would store it, and a link that is lost can be asked for again.
    """
    home, settings = invocation.home, invocation.home.settings
    text = await hosting.invitation(invocation.rt)
    if not settings.web.url and settings.web.host in hosting.LOOPBACK:
        text += "\n\n" + home.say("dashboard.link_local")
    [token] = [token for token in home.bots if token.startswith(f"{place.bot}:")]
    api, thread = Api(token, settings.telegram.api_url), await topics.known(invocation.tx, place)
    try:
        where = {"chat_id": place.chat, "message_thread_id": thread}
        await api.call(
            "sendMessage",
            **where,
            text=text,
            link_preview_options=NO_PREVIEW,
            disable_notification=home.is_quiet(invocation.tx.now()),
        )
    finally:
        await api.close()


COMMANDS = (ChatCommand("web", web, slow=True),)
