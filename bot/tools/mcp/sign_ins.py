"""Asking the owner to sign in to an MCP server, and finishing that sign-in.

Nothing waits meanwhile. A link is an entry in the sign-in file, so it still works after a restart.
It is finished by its redirect, which arrives at a loopback port or is pasted into a chat.
"""

import asyncio
import contextlib
import hashlib
import importlib
import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from types import ModuleType
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, unquote_to_bytes

from bot.home.i18n import Phrase
from bot.home.loader import Loader
from bot.home.mcp import McpServer
from bot.home.mcp_oauth import CALLBACK_PATH, loopback_port
from bot.home.sign_in_file import SignInFile
from bot.store.faults import FaultPolicy, Repeat
from bot.store.journal import Journal, Tx
from bot.store.rows import OWNER, Button
from bot.tools.base import ToolError
from bot.tools.mcp.errors import SignInWanted

if TYPE_CHECKING:
    from bot.tools.mcp.callback import Callback
    from bot.tools.mcp.oauth import ServerAuth

AWAITED = FaultPolicy("mcp.sign_in.", Repeat.WHEN_CHANGED)
LINKS = "link/"


@dataclass(frozen=True)
class SignInLink:
    """A link that was sent. It is stored under its `state`."""

    server: str
    port: int | None  # of its redirect, if that is to this machine


@dataclass(frozen=True)
class Ending:
    """How a redirect was taken."""

    message: Phrase
    server: str | None = None  # None if the redirect belongs to no open link
    signed_in: bool = False


class SignIns:
    def __init__(self, loader: Loader, journal: Journal, reconnect: Callable[[str], None]) -> None:
        self._loader, self._journal, self._reconnect = loader, journal, reconnect
        self._wanted: dict[str, SignInWanted] = {}
        self._callbacks: dict[int, Callback] = {}
        self._ports_lock = asyncio.Lock()

    @property
    def file(self) -> SignInFile:
        return SignInFile(self._loader.root, self._loader.redact)

    def servers(self) -> dict[str, McpServer]:
        """Return the servers that could be signed in to, with their variables filled in."""
        home = self._loader.now
        filled = {
            name: server.filled(home.secrets)
            for name, server in home.settings.mcp_servers.items()
            if not server.disabled and not server.unset(home.secrets)
        }
        return {name: server for name, server in filled.items() if server.may_use_oauth}

    async def awaited(self, tx: Tx) -> list[str]:
        """Return the servers whose sign-in the owner has been asked for."""
        return sorted((await AWAITED.open(tx)).keys() & self.servers().keys())

    async def ask_once(self, server: McpServer, wanted: SignInWanted) -> None:
        """Send the owner a link, unless they were sent one for this same need."""
        home, name = self._loader.now, wanted.server
        self._wanted[name] = wanted
        need = repr((server.url, server.oauth, wanted.more_scopes))
        detail = hashlib.sha256(need.encode()).hexdigest()
        if not await AWAITED.is_news(self._journal.read, home, name, detail):
            return
        text = await self.invitation(name)
        async with self._journal.write() as tx:
            if await AWAITED.record(tx, home, name, detail):
                await tx.outbox.say(OWNER, home.secretary.name, text, buttons=[self.button(name)])

    async def invitation(self, name: str) -> str:
        """Return a message with a new link. Raises `ToolError` if the server gives none."""
        auth, wanted = await self._auth(name), self._wanted.get(name)
        seconds = (await _load("oauth")).LINK_SECONDS
        async with self._ports_lock:
            redirect = await self._redirect(name)
            url, state = await auth.start(wanted.challenge if wanted else None, redirect)
            link = json.dumps(asdict(SignInLink(name, loopback_port(redirect))))
            await asyncio.to_thread(self.file.compare_and_set, LINKS + state, None, link, seconds)
        return self._loader.now.say(
            "mcp.sign_in", server=name, link=_unmasked(url, self._loader.redact)
        )

    def button(self, name: str) -> Button:
        label = self._loader.now.say("mcp.new_link", server=name)
        return Button(label=label, command=f"/signin {name}")

    async def finish(self, address: str) -> Ending:
        """Finish the sign-in that a redirect belongs to, and reconnect its server."""
        query = dict(parse_qsl(address.partition("?")[2].partition("#")[0]))
        if not (link := self._links().get(query.get("state", ""))):
            return Ending(Phrase("mcp.unknown_redirect"))
        self._loader.redact.learn({"MCP_SIGN_IN_SECRET": query.get("code", "")})
        name = link.server
        has_scheme = address.lower().startswith(("http://", "https://"))  # a browser may hide it
        try:
            await (await self._auth(name)).finish(address if has_scheme else f"http://{address}")
        except ToolError as error:
            why = self._loader.redact(str(error))
            return Ending(Phrase("mcp.sign_in_failed", server=name, error=why), name)
        await self._journal.write_with_retry(lambda tx: AWAITED.clear(tx, name))
        await asyncio.to_thread(self._drop_links, name)
        self._wanted.pop(name, None)
        self._reconnect(name)
        return Ending(Phrase("mcp.signed_in", server=name), name, signed_in=True)

    async def tend(self) -> None:
        """Listen on the ports of the open links, and on no others."""
        if self._ports_lock.locked():  # a link is being made, which must not hold up other ticks
            return
        async with self._ports_lock:
            ports = {link.port for link in self._links().values() if link.port}
            for port in self._callbacks.keys() - ports:
                await self._callbacks.pop(port).close()
            for port in ports:
                with contextlib.suppress(OSError):  # the port is taken, but pasting still works
                    await self._listen(port)

    async def close(self) -> None:
        while self._callbacks:
            await self._callbacks.popitem()[1].close()

    async def _auth(self, name: str) -> "ServerAuth":
        if not (server := self.servers().get(name)):
            raise ToolError("its entry is gone, or no longer uses OAuth")
        auth: ServerAuth = (await _load("oauth")).ServerAuth(name, server, self.file)
        return auth

    async def _redirect(self, name: str) -> str:
        """Return the address for a new link's redirect, and listen there if that is possible."""
        settings = self.servers()[name].oauth
        if not settings or not (fixed := settings.fixed_redirect):
            return f"http://127.0.0.1:{await self._listen(0)}{CALLBACK_PATH}"
        if port := loopback_port(fixed):
            with contextlib.suppress(OSError):
                await self._listen(port)
        return fixed

    async def _listen(self, port: int) -> int:
        """Listen on a port, or with 0 on any, and return its number."""
        port = port or next(iter(self._callbacks), 0)
        if port not in self._callbacks:
            callback = await (await _load("callback")).Callback.listen(port, self._answer_browser)
            port = callback.port
            self._callbacks[port] = callback
        return port

    async def _answer_browser(self, address: str) -> str:
        """Finish a sign-in from this machine's browser, and tell the chat too."""
        ending, home = await self.finish(address), self._loader.now
        text = home.say(ending.message)
        if ending.server:
            buttons = [] if ending.signed_in else [self.button(ending.server)]
            await self._journal.write_with_retry(
                lambda tx: tx.outbox.say(OWNER, home.secretary.name, text, buttons=buttons)
            )
        return text

    def _links(self) -> dict[str, SignInLink]:
        return {state: SignInLink(**json.loads(text)) for state, text in self.file.under(LINKS)}

    def _drop_links(self, name: str) -> None:
        for state, text in self.file.under(LINKS):
            if SignInLink(**json.loads(text)).server == name:
                self.file.compare_and_set(LINKS + state, text, None)


def _unmasked(link: str, redact: Callable[[str], str]) -> str:
    """Return a link that survives the masking of a message.

    A client id is public, but is masked if it comes from `.env`. Percent-encoding keeps it whole.
    """

    def encoded(found: re.Match[str]) -> str:
        if redact(found[0]) == found[0]:
            return found[0]
        return "".join(f"%{byte:02X}" for byte in unquote_to_bytes(found[0]))

    link = re.sub(r"(?<=[?&]client_id=)[^&]+", encoded, link)
    if (masked := redact(link)) != link:
        raise ToolError(
            f"its link holds a value from .env ({masked.partition('?')[0]}); "
            "write the server's address in config.yaml instead"
        )
    return link


async def _load(module: str) -> ModuleType:
    """Import one of this package's slow modules without holding up the event loop."""
    return await asyncio.to_thread(importlib.import_module, f"bot.tools.mcp.{module}")
