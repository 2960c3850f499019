"""Connections through the MCP SDK. It is slow to load, so this module is imported late."""

import asyncio
import base64
import contextlib
import json
import logging
import os
import threading
from collections.abc import AsyncIterator
from functools import partial
from typing import Any, TextIO
from urllib.parse import unquote

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import ValidationError

from bot.home.files import expand_user
from bot.home.home import STATE
from bot.home.sign_in_file import SignInFile
from bot.store.rows import Json
from bot.store.table import as_json
from bot.tools import environment
from bot.tools.mcp.content import Attached, CallResult, ContentPart, ServerListing, own_folder
from bot.tools.mcp.errors import HttpRefusal, ServerDiagnosis
from bot.tools.mcp.oauth import ServerAuth
from bot.tools.process import MARKER

log = logging.getLogger(__name__)
# The SDK logs a stray line of output cut short, which could hide a secret from the redactor.
logging.getLogger("mcp.client.stdio").addFilter(lambda record: record.funcName != "_parse_line")

MAX_LINKS, LINKS_SECONDS, MAX_LINKED_BYTES = 10, 20, 50_000_000
INLINE_LINKED_CHARS = 4000
"""A longer linked text is saved as a file: the server chose not to put it in the result."""
NOT_STREAMABLE = (400, 404, 405)
"""How a server of the older SSE transport answers the first request of the newer one."""


class McpSession:
    def __init__(self, client: Client, diagnosis: ServerDiagnosis) -> None:
        self._client = client
        self.diagnosis = diagnosis

    async def offer(self) -> ServerListing:
        self.diagnosis.forget_sign_in()
        page = await self._client.list_tools()
        found = list(page.tools)
        while page.next_cursor:
            page = await self._client.list_tools(cursor=page.next_cursor)
            found += page.tools
        tools = [
            {"name": tool.name, "description": tool.description or "", "schema": tool.input_schema}
            for tool in sorted(found, key=lambda tool: tool.name)
            if not _needs_tasks(tool)
        ]
        withheld = tuple(tool.name for tool in found if _needs_tasks(tool))
        return ServerListing(tools, self._client.instructions or "", withheld)

    async def call(self, tool: str, arguments: Json, seconds: float) -> CallResult:
        """Send the call once. `Client.call_tool` may resend; its session does not."""
        self.diagnosis.printed.clear()
        async with asyncio.timeout(seconds):
            result = await self._client.session.call_tool(tool, arguments)
        links = [block for block in result.content if isinstance(block, types.ResourceLink)]
        linked = await self._read_links(links)
        parts: list[ContentPart] = []
        for block in result.content:
            parts += _parts(block, tool)
            if isinstance(block, types.ResourceLink):
                parts += linked.pop(block.uri, [])
        structured = result.structured_content
        if structured is not None and not _repeats(structured, result.content):
            parts.append(as_json(structured))
        return CallResult(parts, result.is_error)

    async def _read_links(self, links: list[types.ResourceLink]) -> dict[str, list[ContentPart]]:
        """The contents of the resources that only this server can supply, by URI."""
        own = [link for link in links if not link.uri.startswith(("http://", "https://"))]
        unread = "[Its content was not read.]"
        contents: dict[str, list[ContentPart]] = {link.uri: [unread] for link in own}
        small = [link for link in own if (link.size or 0) <= MAX_LINKED_BYTES]
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(LINKS_SECONDS):
                for link in small[:MAX_LINKS]:
                    contents[link.uri] = await self._read(link.uri)
        return contents

    async def _read(self, uri: str) -> list[ContentPart]:
        try:
            found = await self._client.session.read_resource(uri)
        except Exception as error:  # the call itself has succeeded
            return [f"[Its content could not be read: {self.diagnosis.explain(error)}]"]
        return [_linked(resource) for resource in found.contents]


def _needs_tasks(tool: types.Tool) -> bool:
    return tool.execution is not None and tool.execution.task_support == "required"


def _parts(block: types.ContentBlock, tool: str) -> list[ContentPart]:
    if isinstance(block, types.TextContent):
        return [block.text]
    if isinstance(block, types.ImageContent | types.AudioContent):
        return [_decoded(tool, block.data, block.mime_type)]
    if isinstance(block, types.ResourceLink):
        about = filter(None, [block.title or block.name, block.mime_type, block.description])
        return [f"[Link to {block.uri}: {'; '.join(about)}]"]
    return [f"[Resource {block.resource.uri}]", _resource(block.resource)]


def _resource(resource: types.TextResourceContents | types.BlobResourceContents) -> ContentPart:
    if isinstance(resource, types.TextResourceContents):
        return resource.text
    return _decoded(unquote(resource.uri), resource.blob, resource.mime_type or "")


def _linked(resource: types.TextResourceContents | types.BlobResourceContents) -> ContentPart:
    part = _resource(resource)
    if isinstance(part, str) and len(part) > INLINE_LINKED_CHARS:
        data = part.encode()
        return Attached(unquote(resource.uri), data, resource.mime_type or "text/plain")
    return part


def _decoded(name: str, data: str, mime: str) -> ContentPart:
    try:
        return Attached(name, base64.b64decode(data), mime)
    except ValueError:
        return f"[The server sent {mime or 'a file'} that is not valid base64.]"


def _repeats(structured: Any, content: list[types.ContentBlock]) -> bool:
    """Whether the text holds the structured data already, as the protocol advises it to."""
    texts = [block.text for block in content if isinstance(block, types.TextContent)]
    values = [*texts, *map(_parsed, texts), list(map(_parsed, texts))]
    # Servers wrap a value that is not an object, under a key of their own choosing.
    wrapped = isinstance(structured, dict) and structured.keys() in ({"result"}, {"content"})
    return structured in values or (wrapped and next(iter(structured.values())) in values)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


@contextlib.asynccontextmanager
async def connect(
    name: str, diagnosis: ServerDiagnosis, marker: str, sign_ins: SignInFile
) -> AsyncIterator[McpSession]:
    """Connect to the diagnosis's server. When this fails, the diagnosis can say why."""
    async with contextlib.AsyncExitStack() as stack:
        if diagnosis.server.command:
            errors = await stack.enter_async_context(_logged(name, diagnosis))
            transport = stdio_client(_launch(name, diagnosis, marker), errors)
            client = await stack.enter_async_context(_client(name, transport, diagnosis))
        else:
            client = await _connect_remote(name, stack, diagnosis, sign_ins)
        yield McpSession(client, diagnosis)


async def _connect_remote(
    name: str, stack: contextlib.AsyncExitStack, diagnosis: ServerDiagnosis, sign_ins: SignInFile
) -> Client:
    """Connect over HTTP. An entry without a `type` tries streamable HTTP, and then SSE."""
    server, first = diagnosis.server, None
    auth = None
    if server.may_use_oauth:
        auth = ServerAuth(name, server, sign_ins).for_requests(diagnosis)
    if server.type != "sse":
        # No timeout, since callers set their own.
        http = _http(diagnosis, "POST", headers=server.headers, auth=auth, timeout=None)
        await stack.enter_async_context(http)
        transport = streamable_http_client(server.url, http_client=http)
        try:
            return await stack.enter_async_context(_client(name, transport, diagnosis))
        except Exception:
            first = diagnosis.refusal
            if server.type or not first or first.status not in NOT_STREAMABLE:
                raise
    factory = partial(_http, diagnosis, "GET", "POST")
    older = sse_client(server.url, server.headers, httpx_client_factory=factory, auth=auth)
    try:
        return await stack.enter_async_context(_client(name, older, diagnosis))
    except Exception:
        if first and (not diagnosis.refusal or diagnosis.refusal.status in NOT_STREAMABLE):
            diagnosis.refusal = first
        raise


def _client(name: str, transport: Any, diagnosis: ServerDiagnosis) -> Client:
    async def note_stray_output(message: object) -> None:
        if isinstance(message, ValidationError):
            for error in message.errors():
                if error["type"] == "json_invalid":
                    _note_output(name, diagnosis, str(error["input"]))

    return Client(
        transport, cache=None, validate_tool_results=False, message_handler=note_stray_output
    )


def _http(diagnosis: ServerDiagnosis, *methods: str, **options: Any) -> httpx2.AsyncClient:
    """An HTTP client that notes whether its latest request with one of `methods` was refused."""

    async def forget(request: httpx2.Request) -> None:
        if request.method in methods:
            diagnosis.refusal = None

    async def note(response: httpx2.Response) -> None:
        if response.request.method in methods and response.status_code >= 300:
            await response.aread()
            headers = response.headers
            diagnosis.refusal = HttpRefusal(
                response.status_code,
                challenge=headers.get("www-authenticate", ""),
                location=headers.get("location", ""),
                retry_after=headers.get("retry-after", ""),
                body="" if "html" in headers.get("content-type", "") else response.text,
            )

    return httpx2.AsyncClient(event_hooks={"request": [forget], "response": [note]}, **options)


def _launch(name: str, diagnosis: ServerDiagnosis, marker: str) -> StdioServerParameters:
    """Return how to start a stdio server.

    It does not start in the home, since many servers load the `.env` of their folder.
    """
    server, root = diagnosis.server, diagnosis.root
    (root / STATE).mkdir(mode=0o700, exist_ok=True)
    (own := own_folder(root, name)).mkdir(parents=True, exist_ok=True)
    command, *args = map(os.path.expanduser, (server.command, *server.args))
    cwd = root / expand_user(server.cwd) if server.cwd else own
    env = environment.network() | server.env | {MARKER: marker}
    return StdioServerParameters(command=command, args=args, env=env, cwd=cwd)


@contextlib.asynccontextmanager
async def _logged(name: str, diagnosis: ServerDiagnosis) -> AsyncIterator[TextIO]:
    """A pipe whose lines go to the diagnosis and to the log."""
    reading, writing = os.pipe()

    def relay() -> None:
        with os.fdopen(reading, encoding="utf-8", errors="replace") as lines:
            while line := lines.readline(100_000):
                _note_output(name, diagnosis, line)

    (thread := threading.Thread(target=relay, daemon=True)).start()
    try:
        with os.fdopen(writing, "w", encoding="utf-8") as pipe:
            yield pipe
    except Exception:
        await asyncio.to_thread(thread.join, 1)  # its last lines usually say what went wrong
        raise


def _note_output(name: str, diagnosis: ServerDiagnosis, line: str) -> None:
    diagnosis.printed.append(line)
    log.info("MCP server %s: %s", name, diagnosis.redact(line.rstrip()))
