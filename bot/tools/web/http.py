"""One GET, capped in size, to an address that has been checked."""

import asyncio
import contextlib
import os
import socket
import ssl
import zlib
from collections.abc import Mapping
from functools import cache
from ipaddress import IPv4Address, ip_address, ip_network
from typing import NamedTuple

import httpx
import socksio

from bot.home import proxies
from bot.home.web_settings import Address, Web
from bot.tools.base import ToolError

HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Retinue)", "Accept-Encoding": "gzip"}
CONNECT_SECONDS = 5
GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
UNICAST, NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
SPECIAL = [
    ip_network(network)
    for network in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2002::/16", "3fff::/20")
]
"""Not the public web, though some versions of `ipaddress` call them global."""


class Download(NamedTuple):
    response: httpx.Response
    body: bytes
    cut: bool


def is_public(address: Address) -> bool:
    if address.version == 6 and (address.ipv4_mapped or address in NAT64):
        return is_public(IPv4Address(address.packed[-4:]))
    special = address.is_multicast or any(address in network for network in SPECIAL)
    return address.is_global and not special and (address.version == 4 or address in UNICAST)


def host_of(url: httpx.URL) -> str:
    """Return the host in ASCII, so that a look-alike letter shows."""
    return url.raw_host.decode("ascii")


def port_of(url: httpx.URL) -> int:
    return url.port or (443 if url.scheme == "https" else 80)


def permitted(url: httpx.URL, addresses: list[Address], web: Web) -> list[Address]:
    host, port = host_of(url), port_of(url)
    return [a for a in addresses if is_public(a) or web.lists(host, a, port)]


def literal(url: httpx.URL) -> list[Address]:
    try:
        return [ip_address(host_of(url))]
    except ValueError:
        return []


async def resolve(host: str) -> list[Address]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))


def proxy_for(url: httpx.URL, address: Address | None = None) -> str | None:
    """The proxy to use, unless the host's name or its address is loopback or in NO_PROXY."""
    settings = proxies.read(os.environ)
    if address and not settings.route(url.scheme, str(address), port_of(url)):
        return None
    return settings.route(url.scheme, host_of(url), port_of(url))


async def addresses_of(url: httpx.URL, trusted: bool = True) -> list[Address]:
    """Look up a host's addresses, or raise ToolError.

    A `trusted` name, one that the owner chose, has none if only the proxy can look it up.
    """
    try:
        return literal(url) or await resolve(host_of(url))
    except (OSError, UnicodeError) as error:
        problem = f"The name {host_of(url)} could not be looked up: {error}"
        if not proxy_for(url):
            raise ToolError(problem) from None
        if trusted:
            return []
        raise ToolError(
            f"{problem}. It is not left to the proxy, where it could lead to a private address, "
            "unless the owner lists it under web.private in config.yaml."
        ) from None


async def checked_addresses(url: httpx.URL, web: Web) -> list[Address] | None:
    """The addresses to give to `get`, or None if the host has only private ones."""
    listed = web.lists(host_of(url), IPv4Address(0), port_of(url))
    found = await addresses_of(url, trusted=listed)
    if not found:
        return []
    return permitted(url, found, web) or None


@cache
def tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def get(
    url: httpx.URL, addresses: list[Address], limit: int, headers: Mapping[str, str] = {}
) -> Download:
    """Send a GET to the first address that connects.

    It follows no redirect, and the caller sets the deadline.
    """
    try:
        for address in addresses[:-1]:
            with contextlib.suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await _get(url, address, limit, headers, CONNECT_SECONDS)
        return await _get(url, addresses[-1] if addresses else None, limit, headers, None)
    except (httpx.HTTPError, httpx.InvalidURL, socksio.SOCKSError, zlib.error) as error:
        why = f"{type(error).__name__}: {error}"
        raise ToolError(f"{host_of(url)} could not be read ({why}).") from None


async def _get(
    url: httpx.URL,
    address: Address | None,
    limit: int,
    headers: Mapping[str, str],
    wait: float | None,
) -> Download:
    """Connect to the address that was checked, since a second look-up could lead to another.

    A proxy gets the name of an HTTPS site instead. Proxies route by name, and a private server to
    which a second look-up led would have no certificate for it.
    """
    proxy = proxy_for(url, address)
    by_name = address is None or (proxy is not None and url.scheme == "https")
    extensions: dict[str, object] = {"timeout": {"connect": wait}}
    if not proxy:  # or it would also be the name asked of an https:// proxy
        extensions["sni_hostname"] = host_of(url).rstrip(".")
    request = httpx.Request(
        "GET",
        url if by_name else url.copy_with(host=str(address)),
        headers={**HEADERS, "Host": url.netloc.decode(), **headers},
        extensions=extensions,
    )
    verify = await asyncio.to_thread(tls)
    async with httpx.AsyncHTTPTransport(verify=verify, proxy=proxy) as transport:
        response = await transport.handle_async_request(request)
        async with contextlib.aclosing(response):
            body = await _body(response, limit + 1) if response.is_success else b""
    return Download(response, body[:limit], len(body) > limit)


async def _body(response: httpx.Response, limit: int) -> bytes:
    """Read and inflate a response's body, up to about `limit` bytes.

    httpx's own decoding would inflate a whole chunk, however large that makes it.
    """
    coding = response.headers.get("Content-Encoding", "").lower()
    inflater = None if coding in ("", "identity") else zlib.decompressobj(GZIP_OR_ZLIB)
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += inflater.decompress(chunk, limit - len(body)) if inflater else chunk
        if len(body) >= limit or (inflater and inflater.eof):
            break
    return bytes(body)
