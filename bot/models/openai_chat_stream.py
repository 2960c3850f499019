"""The chunks of a chat completion, put together as a reply."""

from dataclasses import dataclass, field

from bot.models import reasoning
from bot.models.base import ModelError, Reply, Request, Stop, Tokens
from bot.models.openai_chat import Dialect, Opening, merged_details, tool_call
from bot.models.openai_errors import raise_if_refusal
from bot.models.openai_shared import estimated_tokens, reported_tokens, tool_use
from bot.store.rows import Json, ToolUse
from bot.store.table import as_json

STOPS: dict[str, Stop] = {"length": "length", "content_filter": "refusal"}


@dataclass
class _Call:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra_content: Json | None = None  # Gemini's thought signature


@dataclass
class ChatStream:
    """Collects one reply. The SDK's own accumulator fails on a tool call without an index."""

    request: Request
    dialect: Dialect
    text: str = ""
    calls: list[_Call] = field(default_factory=list)
    thoughts: dict[str, str] = field(default_factory=dict)  # by the field that they came in
    details: list[Json] = field(default_factory=list)
    extra_content: Json | None = None
    usage: Json = field(default_factory=dict)
    finish: str | None = None

    def add(self, chunk: Json) -> None:
        raise_if_refusal(chunk)
        self.usage = chunk.get("usage") or (chunk.get("x_groq") or {}).get("usage") or self.usage
        for choice in (chunk.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}
            self.text += delta.get("content") or delta.get("refusal") or ""
            self.finish = choice.get("finish_reason") or self.finish
            self._add_reasoning(delta)
            for piece in delta.get("tool_calls") or []:
                self._add_call(piece)

    def _add_reasoning(self, delta: Json) -> None:
        self.details += delta.get("reasoning_details") or []
        for name in ("reasoning_content", "reasoning"):
            if isinstance(delta.get(name), str):
                self.thoughts[name] = self.thoughts.get(name, "") + delta[name]
        match delta.get("extra_content"):
            case {"google": {"thought_signature": signature}}:
                self.extra_content = {"google": {"thought_signature": signature}}

    def _add_call(self, piece: Json) -> None:
        function, index = piece.get("function") or {}, piece.get("index")
        call = next((c for c in reversed(self.calls) if index in (None, c.index)), None)
        # Some servers give no index, and some give every call the same one.
        renamed = call and call.id and piece.get("id") not in (None, "", call.id)
        if not call or (function.get("name") and (index is None or renamed)):
            call = _Call(index)
            self.calls.append(call)
        call.id = piece.get("id") or call.id
        call.name = function.get("name") or call.name
        call.extra_content = piece.get("extra_content") or call.extra_content
        arguments = function.get("arguments") or ""
        call.arguments += arguments if isinstance(arguments, str) else as_json(arguments)

    def preview(self) -> str:
        """The answer so far, or nothing while the text may be reasoning that no tag opened."""
        split = reasoning.split(self.text)
        if split.closed or self._reasoned_apart() or self.dialect.opening is Opening.PLAIN:
            return reasoning.without_partial_tag(split.answer)
        return ""

    def _reasoned_apart(self) -> bool:
        return bool(self.details) or any(self.thoughts.values())

    def reply(self) -> Reply:
        if self.finish in (None, "error"):
            raise ModelError("busy", "the reply was cut off", tokens=self._tokens())
        uses: list[ToolUse] = []
        for call in self.calls:
            uses.append(tool_use(call.id, call.name, call.arguments, uses))
        # Gemini ends a reply that calls tools with "stop".
        stop = STOPS.get(self.finish or "", "tools" if uses else "end")
        answer = self._answer(stop)
        raw = [self._to_replay(answer, uses)]
        return Reply(answer, uses, stop, raw, self._tokens(), self.finish or "")

    def _answer(self, stop: Stop) -> str:
        """Return the text without reasoning, and note in the dialect how this model begins."""
        split, dialect = reasoning.split(self.text), self.dialect
        if split.unopened:
            dialect.opening = Opening.REASONING
        elif dialect.opening is Opening.UNKNOWN and stop == "end" and split.answer:
            dialect.opening = Opening.PLAIN
        still_reasoning = dialect.opening is Opening.REASONING and not split.closed
        return "" if stop == "length" and still_reasoning else split.answer

    def _to_replay(self, answer: str, uses: list[ToolUse]) -> Json:
        """The fields to send back with this reply: its reasoning, in the form that it came in."""
        fields: Json = {}
        if self.details:
            fields["reasoning_details"] = merged_details(self.details)
        # These two send the same reasoning twice, and ask only for the details.
        if not (self.details and self.dialect.provider in ("openrouter", "minimax")):
            fields |= self.thoughts
        if answer != self.text:
            fields["content"] = self.text
        if self.extra_content:
            fields["extra_content"] = self.extra_content
        for call, use in zip(self.calls, uses, strict=True):
            signature = {"extra_content": call.extra_content} if call.extra_content else {}
            fields.setdefault("tool_calls", []).append(tool_call(use) | signature)
        return fields

    def _tokens(self) -> Tokens:
        if self.usage:
            return reported_tokens(self.usage, "prompt_tokens", "completion_tokens")
        written = [self.text, *self.thoughts.values(), *(call.arguments for call in self.calls)]
        return estimated_tokens(self.request, sum(map(len, written)))
