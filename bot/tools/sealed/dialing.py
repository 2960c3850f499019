"""Connecting to an allowed host at a checked address, directly or through the owner's proxy."""

import asyncio
import base64
from dataclasses import dataclass

import httpx
from socksio import SOCKSError, socks5

from bot.home.web_settings import Address, Web
from bot.tools.base import ToolError
from bot.tools.sealed.hosts import Host
from bot.tools.web import http

CONNECT_SECONDS = 15
HTTPS_PORT = 443


class DialError(Exception):
    """An allowed host was not reached. The text is for the model."""


@dataclass(frozen=True)
class Link:
    """A connection to a host, or to an HTTP proxy that takes plain requests for it."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    origin: str = ""  # what such a proxy needs before a request's path
    login: str = ""  # and its Proxy-Authorization


async def dial(host: Host, web: Web, *, tunnel: bool) -> Link:
    """Look a host up once, and connect to the first permitted address that answers."""
    url = httpx.URL(f"{'https' if tunnel else 'http'}://{host}")
    problem = ""
    for address in await _addresses(host, url, web):
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                return await _connect(host, address, http.proxy_for(url, address), tunnel)
        except (OSError, EOFError, asyncio.LimitOverrunError, SOCKSError) as error:
            problem = str(error) or type(error).__name__
    raise DialError(f"{host} is allowed, but could not be reached: {problem}")


async def _addresses(host: Host, url: httpx.URL, web: Web) -> list[Address | None]:
    """Return the addresses to try. None leaves the name to the owner's proxy."""
    if host.address:
        return [host.address]  # the owner allowed this very address
    try:
        addresses = await http.checked_addresses(url, web)
    except ToolError as error:
        raise DialError(str(error)) from None
    if addresses is None:
        raise DialError(
            f"{host} was refused: its name leads to a private address. If that is intended, the "
            "owner can list it under web.private in config.yaml."
        )
    return [*addresses] or [None]


async def _connect(host: Host, address: Address | None, proxy: str | None, tunnel: bool) -> Link:
    target = Host(str(address), host.port) if address else host
    if not proxy:
        return Link(*await asyncio.open_connection(target.name, target.port))
    if tunnel and host.port == HTTPS_PORT:
        target = host  # proxies route and filter HTTPS by name
    url = httpx.URL(proxy)
    tls = await asyncio.to_thread(http.tls) if url.scheme == "https" else None
    reader, writer = await asyncio.open_connection(url.host, http.port_of(url), ssl=tls)
    link = Link(reader, writer)
    try:
        if url.scheme.startswith("socks"):
            await _socks_tunnel(link, url, target)
        elif tunnel:
            await _http_tunnel(link, url, target)
        else:
            return Link(reader, writer, f"http://{target}", _login(url))
    except BaseException:
        writer.close()
        raise
    return link


def _login(proxy: httpx.URL) -> str:
    if not proxy.username:
        return ""
    return "Basic " + base64.b64encode(f"{proxy.username}:{proxy.password}".encode()).decode()


async def _http_tunnel(link: Link, proxy: httpx.URL, target: Host) -> None:
    lines = [f"CONNECT {target} HTTP/1.1", f"Host: {target}"]
    if login := _login(proxy):
        lines.append(f"Proxy-Authorization: {login}")
    link.writer.write("\r\n".join([*lines, "", ""]).encode())
    status = (await link.reader.readuntil(b"\r\n\r\n"))[9:12].decode(errors="replace")
    if not status.startswith("2"):
        raise ConnectionError(f"the owner's proxy answered {status}")


async def _socks_tunnel(link: Link, proxy: httpx.URL, target: Host) -> None:
    socks = socks5.SOCKS5Connection()
    methods = socks5.SOCKS5AuthMethod
    method = methods.USERNAME_PASSWORD if proxy.username else methods.NO_AUTH_REQUIRED

    socks.send(socks5.SOCKS5AuthMethodsRequest([method]))
    link.writer.write(socks.data_to_send())
    if socks.receive_data(await link.reader.readexactly(2)) != socks5.SOCKS5AuthReply(method):
        raise ConnectionError("the owner's proxy wants another way of logging in")
    if proxy.username:
        login = proxy.username.encode(), proxy.password.encode()
        socks.send(socks5.SOCKS5UsernamePasswordRequest(*login))
        link.writer.write(socks.data_to_send())
        reply = socks.receive_data(await link.reader.readexactly(2))
        if reply != socks5.SOCKS5UsernamePasswordReply(success=True):
            raise ConnectionError("the owner's proxy refused its password")

    connect = socks5.SOCKS5Command.CONNECT
    socks.send(socks5.SOCKS5CommandRequest.from_address(connect, (target.name, target.port)))
    link.writer.write(socks.data_to_send())
    _, status, _, kind = await link.reader.readexactly(4)
    if status:
        raise ConnectionError(f"the owner's proxy answered with SOCKS error {status}")
    # Read exactly the rest of the reply, its address and port, since the host's bytes follow.
    length = {1: 4, 4: 16}.get(kind) or (await link.reader.readexactly(1))[0]
    await link.reader.readexactly(length + 2)
