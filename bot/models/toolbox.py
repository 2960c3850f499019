"""A request's tools as one provider is offered them, and what to do when it refuses one."""

import hashlib
import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from bot.models.base import ModelError, Reply, Request
from bot.models.schemas import AdaptedSchema, UnusableSchemaError, dialect_of, free_name
from bot.store.rows import Message, ToolSpec, ToolUse

TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
ABOUT_TOOLS = re.compile(
    r"schema|grammar|pattern|\btools\b|\btool \d|function|parameters|invalid argument", re.I
)
"""A refusal that may be about a tool. Gemini often says only that an argument is invalid."""
MOST_TOOLS = 128
"""The limit of the providers that have one."""
HARMLESS = ToolSpec(
    name="echo",
    description="Repeat a text.",
    input_schema={"type": "object", "properties": {"text": {"type": "string"}}},
)
PROBE_TOKENS = 16  # the least that OpenAI allows

Send = Callable[[Request], Awaitable[Reply]]


@dataclass(frozen=True)
class LeftOut:
    """A tool that a model is not offered."""

    tool: str
    reason: str
    key: str  # the same for as long as the model and the tool's definition are


OnLeftOut = Callable[[LeftOut], None]


class Toolbox:
    """Adapts the tools of one request, and translates calls between the two sets of names.

    The result depends only on the tools and the model, so each request of a window gets the same.
    """

    def __init__(self, request: Request, refused: dict[str, str]) -> None:
        self._request = request
        self._schemas: dict[str, AdaptedSchema] = {}  # by the tool's own name
        self._names: dict[str, str] = {}  # the model's name for each tool
        self.offered: list[ToolSpec] = []
        self.left_out: list[LeftOut] = []
        for tool in request.tools:
            if tool["name"] not in self._names:
                self._add(tool, refused)

    def _add(self, tool: ToolSpec, refused: dict[str, str]) -> None:
        name = alias = tool["name"]
        try:
            schema = AdaptedSchema(tool["input_schema"], dialect_of(self._request.model))
        except UnusableSchemaError as error:
            self.left_out.append(LeftOut(name, str(error), _key(self._request.model, tool)))
            return
        if not TOOL_NAME.fullmatch(name):
            taken = {other["name"] for other in self._request.tools} | set(self._names.values())
            alias = free_name(name, taken)
        self._schemas[name], self._names[name] = schema, alias
        spec = ToolSpec(name=alias, description=tool["description"], input_schema=schema.schema)
        if refused and (key := _key(self._request.model, spec)) in refused:
            self.left_out.append(LeftOut(name, refused[key], key))
        else:
            self.offered.append(spec)

    def request(self) -> Request:
        """The request with adapted tools, and with earlier calls as the model wrote them."""
        messages = [
            replace(message, uses=[self._to_model(use) for use in message.uses])
            if message.uses
            else message
            for message in self._request.messages
        ]
        return replace(self._request, tools=self.offered, messages=messages)

    def restored(self, reply: Reply) -> Reply:
        """The reply with its calls under the tools' own names. `raw` stays as the model sent it."""
        return replace(reply, uses=[self._from_model(use) for use in reply.uses])

    def _to_model(self, use: ToolUse) -> ToolUse:
        if use["name"] not in self._names:
            return use
        arguments = self._schemas[use["name"]].to_model(use["input"])
        return ToolUse(id=use["id"], name=self._names[use["name"]], input=arguments)

    def _from_model(self, use: ToolUse) -> ToolUse:
        for name, alias in self._names.items():
            if alias == use["name"]:
                arguments = self._schemas[name].from_model(use["input"])
                return ToolUse(id=use["id"], name=name, input=arguments)
        return use


class ToolFitter:
    """Sends requests with adapted tools, and goes on without any that the provider refuses.

    Refusals are remembered until the next start, when the provider gets another chance.
    """

    def __init__(self) -> None:
        self._refused: dict[str, str] = {}  # the provider's reason, by `LeftOut.key`

    async def ask(
        self, request: Request, send: Send, probe: Send, on_left_out: OnLeftOut | None
    ) -> Reply:
        """Send a request, and send it again without any tool that the provider refuses.

        `probe` sends the small requests that find a refused tool. Their text is not shown.
        """
        toolbox = Toolbox(request, self._refused)
        try:
            try:
                reply = await send(toolbox.request())
            except ModelError as error:
                refused = await _find_refused(toolbox.request(), error, probe)
                if not refused:
                    raise
                self._refused |= refused
                toolbox = Toolbox(request, self._refused)
                reply = await send(toolbox.request())
        finally:
            if on_left_out:
                for left_out in toolbox.left_out:
                    on_left_out(left_out)
        return toolbox.restored(reply)


async def _find_refused(request: Request, error: ModelError, probe: Send) -> dict[str, str]:
    """The reason for each tool that the provider refuses, by key. Empty if no tool is at fault.

    The list is halved until the tool is alone, since many errors do not name it.
    """
    if not request.tools or not _is_refusal(error) or not ABOUT_TOOLS.search(str(error)):
        return {}
    greeting = Message(window=0, turn=0, role="user", text="Say OK.")
    small = replace(request, system="Be brief.", messages=[greeting], max_tokens=PROBE_TOKENS)

    async def objection(tools: list[ToolSpec]) -> ModelError | None:
        try:
            await probe(replace(small, tools=tools))
        except ModelError as answer:
            if not _is_refusal(answer):
                raise
            return answer
        return None

    async def search(tools: list[ToolSpec]) -> dict[str, str]:
        if not (answer := await objection(tools)):
            return {}
        if len(tools) == 1:
            return {_key(request.model, tools[0]): str(answer)}
        middle = len(tools) // 2
        found = await search(tools[:middle]) | await search(tools[middle:])
        # If each half is accepted, the fault is their number.
        return found or {_key(request.model, tool): str(answer) for tool in _surplus(tools)}

    if await objection([HARMLESS]):  # the model takes no tools at all, or the fault is elsewhere
        return {}
    return await search(request.tools)


def _surplus(tools: list[ToolSpec]) -> list[ToolSpec]:
    """The tools past the limit, counting the built-in ones first."""
    return sorted(tools, key=lambda tool: tool["name"].startswith("mcp__"))[MOST_TOOLS:]


def _is_refusal(error: ModelError) -> bool:
    return error.kind in ("rejected", "stale")


def _key(model: str, tool: ToolSpec) -> str:
    return hashlib.sha256(json.dumps([model, tool]).encode()).hexdigest()[:16]
