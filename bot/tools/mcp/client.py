"""The only module that imports the MCP SDK, which is slow to load."""

import contextlib
import logging
import os
import threading
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import TextIO

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from bot.home.home import STATE
from bot.home.mcp import McpServer
from bot.store.rows import Json
from bot.store.table import as_json
from bot.tools.process import MARKER

log = logging.getLogger(__name__)


class Session:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def tools(self) -> list[Json]:
        page = await self._client.list_tools()
        found = list(page.tools)
        while page.next_cursor:
            page = await self._client.list_tools(cursor=page.next_cursor)
            found += page.tools
        return [
            {"name": tool.name, "description": tool.description or "", "schema": tool.input_schema}
            for tool in sorted(found, key=lambda tool: tool.name)
        ]

    async def call(self, tool: str, arguments: Json) -> tuple[str, bool]:
        """The text, and whether it failed. `Client.call_tool` may resend; its session does not."""
        result = await self._client.session.call_tool(tool, arguments)
        text = "\n".join(map(_text, result.content))
        if not text and result.structured_content is not None:
            text = as_json(result.structured_content)
        return text, result.is_error


@contextlib.asynccontextmanager
async def connect(name: str, server: McpServer, root: Path, marker: str) -> AsyncIterator[Session]:
    async with contextlib.AsyncExitStack() as stack:
        if server.command:
            errors = stack.enter_context(_logged(name))
            transport = stdio_client(_launch(name, server, root, marker), errors)
        elif server.type == "sse":
            transport = sse_client(server.url, server.headers)
        else:
            http = httpx2.AsyncClient(headers=server.headers, timeout=None)  # callers set limits
            await stack.enter_async_context(http)
            transport = streamable_http_client(server.url, http_client=http)
        async with Client(transport, cache=None, validate_tool_results=False) as client:
            yield Session(client)


def _launch(name: str, server: McpServer, root: Path, marker: str) -> StdioServerParameters:
    """Many servers load the `.env` of the folder that they start in, so that is not the home."""
    (own := root / STATE / "mcp" / name).mkdir(parents=True, exist_ok=True)
    command, *args = map(os.path.expanduser, (server.command, *server.args))
    cwd = root / Path(server.cwd).expanduser() if server.cwd else own
    env = server.env | {MARKER: marker}
    return StdioServerParameters(command=command, args=args, env=env, cwd=cwd)


@contextlib.contextmanager
def _logged(name: str) -> Iterator[TextIO]:
    """A pipe whose lines go to the log, and so through the redactor."""
    reading, writing = os.pipe()

    def relay() -> None:
        with os.fdopen(reading, encoding="utf-8", errors="replace") as lines:
            while line := lines.readline(100_000):
                log.info("MCP server %s: %s", name, line.rstrip())

    threading.Thread(target=relay, daemon=True).start()
    with os.fdopen(writing, "w", encoding="utf-8") as pipe:
        yield pipe


def _text(block: types.ContentBlock) -> str:
    if isinstance(block, types.ResourceLink):
        return f"{block.name}: {block.uri}"
    inner = block.resource if isinstance(block, types.EmbeddedResource) else block
    return getattr(inner, "text", f"[{block.type} content was left out: only text is passed on]")
