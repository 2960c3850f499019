"""An HTTP proxy on a unix socket: a sandbox's only way to the network.

A connection carries one plain request or one CONNECT tunnel, so every request is judged.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from http import HTTPStatus
from pathlib import Path
from typing import Any

import h11
import httpx

from bot.tools.sealed.dialing import DialError, Link
from bot.tools.sealed.hosts import Host

CHUNK = 1 << 16
HEAD_SECONDS = 30
MAX_CONNECTIONS = 128
"""For each sandbox. Each takes two of the service's file descriptors."""
PER_HOP = (b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization", b"upgrade")


class NotAllowedError(Exception):
    """The owner has not allowed a host."""


Opener = Callable[[Host, bool], Awaitable[Link]]
"""Connects to a host, for a tunnel or not. It raises `NotAllowedError` or `DialError`."""


@contextlib.asynccontextmanager
async def serve(path: Path, opener: Opener) -> AsyncIterator[None]:
    """Serve the proxy at `path`. Leaving the block cuts every connection."""
    connections: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(connections) >= MAX_CONNECTIONS:
            writer.close()
            return
        task = asyncio.create_task(_handle(Link(reader, writer), opener))
        connections.add(task)
        task.add_done_callback(connections.discard)
        task.add_done_callback(lambda _: writer.close())

    server = await asyncio.start_unix_server(accept, path, backlog=MAX_CONNECTIONS)
    try:
        yield
    finally:
        server.close()
        await _cancel(*connections)


async def _cancel(*tasks: asyncio.Task[None]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def _handle(client: Link, opener: Opener) -> None:
    with contextlib.suppress(OSError, h11.ProtocolError):  # one end has gone, or talks nonsense
        incoming = h11.Connection(h11.SERVER)
        try:
            async with asyncio.timeout(HEAD_SECONDS):
                request = await _next_event(incoming, client)
            if not isinstance(request, h11.Request):
                return
            host, is_tunnel = _host_of(request), request.method == b"CONNECT"
        except (ValueError, h11.ProtocolError) as error:
            _refuse(client, HTTPStatus.BAD_REQUEST, f"Not a request for a proxy: {error}")
            return
        try:
            remote = await opener(host, is_tunnel)
        except NotAllowedError:
            _refuse(client, HTTPStatus.FORBIDDEN, f"The owner has not allowed {host}.")
            return
        except DialError as error:
            _refuse(client, HTTPStatus.BAD_GATEWAY, str(error))
            return
        with contextlib.closing(remote.writer):
            if is_tunnel:
                client.writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                remote.writer.write(incoming.trailing_data[0])
                await _exchange(_copy(client, remote), _copy(remote, client))
            else:
                await _forward(request, incoming, client, remote)


def _host_of(request: h11.Request) -> Host:
    target = request.target.decode("ascii")
    if request.method == b"CONNECT":
        return Host.parse(target)
    if not target.lower().startswith("http://"):
        raise ValueError("send an http:// URL, or CONNECT for anything else")
    return Host.of_url(target)


def _refuse(client: Link, status: HTTPStatus, why: str) -> None:
    body = f"Retinue's sandbox: {why}\n".encode()
    client.writer.write(
        f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: text/plain; charset=utf-8\r\n"
        f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode()
        + body
    )


async def _exchange(
    sending: Coroutine[Any, Any, None], receiving: Coroutine[Any, Any, None]
) -> None:
    """Run both directions, until the host has said everything."""
    task = asyncio.create_task(sending)
    try:
        await receiving
    finally:
        await _cancel(task)


async def _copy(source: Link, target: Link) -> None:
    while data := await source.reader.read(CHUNK):
        target.writer.write(data)
        await target.writer.drain()
    if target.writer.can_write_eof():
        target.writer.write_eof()


async def _forward(
    request: h11.Request, incoming: h11.Connection, client: Link, remote: Link
) -> None:
    """Pass on one plain request and its response. Whatever the client sends after it is dropped."""
    url = httpx.URL(request.target.decode("ascii"))
    headers = [(b"Host", url.netloc), *_end_to_end(request, b"host")]
    if remote.login:
        headers.append((b"Proxy-Authorization", remote.login.encode()))
    target = remote.origin.encode() + url.raw_path
    outgoing = h11.Connection(h11.CLIENT)
    await _send(
        outgoing, remote, h11.Request(method=request.method, target=target, headers=headers)
    )
    await _exchange(
        _pass_message(incoming, client, outgoing, remote),
        _pass_message(outgoing, remote, incoming, client),
    )


def _end_to_end(message: h11.Request | h11.Response, *dropped: bytes) -> list[tuple[bytes, bytes]]:
    """Return a message's headers for the next hop, which closes after it."""
    unwanted: tuple[bytes, ...] = (*PER_HOP, *dropped)
    if any(name == b"transfer-encoding" for name, _ in message.headers):
        unwanted += (b"content-length",)  # or the two ends could disagree on where it stops
    kept = [pair for pair in message.headers.raw_items() if pair[0].lower() not in unwanted]
    return [*kept, (b"Connection", b"close")]


async def _pass_message(
    reading: h11.Connection, source: Link, writing: h11.Connection, target: Link
) -> None:
    while True:
        event = await _next_event(reading, source)
        if isinstance(event, h11.Response):
            status, headers = event.status_code, _end_to_end(event)
            event = h11.Response(status_code=status, reason=event.reason, headers=headers)
        await _send(writing, target, event)
        if isinstance(event, h11.EndOfMessage | h11.ConnectionClosed):
            return


async def _next_event(connection: h11.Connection, source: Link) -> h11.Event:
    while not isinstance(event := connection.next_event(), h11.Event):
        if event is h11.PAUSED:
            return h11.ConnectionClosed()
        connection.receive_data(await source.reader.read(CHUNK))
    return event


async def _send(connection: h11.Connection, target: Link, event: h11.Event) -> None:
    target.writer.write(connection.send(event) or b"")
    await target.writer.drain()
