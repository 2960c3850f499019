"""`/signin`: links for MCP servers that use OAuth, and the pasted address that finishes one."""

from dataclasses import replace

from bot.channels.commands.base import ChatCommand, Invocation
from bot.channels.telegram.account import PREFIX, Address
from bot.home.mcp_oauth import redirect_in
from bot.store.rows import OWNER
from bot.tools.base import ToolError


async def signin(invocation: Invocation) -> None:
    """Handle `/signin [SERVER]`: finish a sign-in, send a link, or else offer the servers."""
    sign_ins = invocation.rt.servers.sign_ins
    names = list(sign_ins.servers())
    named = [name for name in names if name.lower() == invocation.argument.strip().lower()]
    if "withheld" in invocation.event.extra:
        await _finish(invocation)
    elif named:
        await _send_link(invocation, named[0])
    elif names:
        buttons = [sign_ins.button(name) for name in names]
        invocation.say_lines([invocation.home.say("mcp.choose")], buttons=buttons)
    else:
        invocation.say("mcp.no_sign_ins")


async def _send_link(invocation: Invocation, name: str) -> None:
    """Send a new link. Whoever opens it chooses the account, so a group never gets one."""
    sign_ins, here = invocation.rt.servers.sign_ins, invocation.event.place
    try:
        text = await sign_ins.invitation(name)
    except ToolError as error:
        invocation.say("mcp.sign_in_failed", server=name, error=str(error))
        return
    invocation.say_lines([text], buttons=[sign_ins.button(name)])
    if here.startswith(PREFIX) and Address.parse(here).chat < 0:
        invocation.posts.append(replace(invocation.posts.pop(), place=OWNER))
        invocation.say("mcp.link_sent_privately")


async def _finish(invocation: Invocation) -> None:
    home, sign_ins = invocation.home, invocation.rt.servers.sign_ins
    typed_secrets = invocation.rt.journal.typed_secrets
    typed = typed_secrets.read(invocation.event) or ""
    address = redirect_in(typed) or ""
    ending = await sign_ins.finish(address)
    typed_secrets.discard(invocation.event)
    lines = [home.say(ending.message)]
    if any(map(str.isalnum, typed.replace(address, ""))):
        lines.append(home.say("mcp.rest_not_read"))
    retry = [ending.server] if ending.server else await sign_ins.awaited(invocation.tx)
    buttons = [] if ending.signed_in else [sign_ins.button(name) for name in retry]
    invocation.say_lines(lines, buttons=buttons)


COMMANDS = (ChatCommand("signin", signin, slow=True),)
