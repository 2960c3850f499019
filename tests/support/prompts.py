"""A request to the Messages API: what it says, and what the real API would hold against it."""

import hashlib
import json
import re
import time
from itertools import groupby

from tests.support.schemas import schema_flaws

OPENINGS = {"turn": r"You are ([^\s,]+),", "memory": r"You keep the memory file of ([\w.-]*\w)"}


class Prompt:
    """`kind` is turn, memory or job. A job has no `persona`."""

    def __init__(self, body, headers=None):
        self.body, self.headers, self.at = body, headers, time.monotonic()
        self.system = _text(body.get("system", ""))
        self.tools = [tool["name"] for tool in body.get("tools", [])]
        # The API reads neighbouring messages of one role as one.
        self.turns = [
            (role, [block for message in same for block in _blocks(message["content"])])
            for role, same in groupby(body["messages"], lambda message: message["role"])
        ]
        self.kind, self.persona = "job", None
        for kind, opening in OPENINGS.items():
            if found := re.match(opening, self.system):
                self.kind, self.persona = kind, found[1]

    def __repr__(self):
        return f"<{self.kind} of {self.persona}: {self.latest[-300:]!r}>"

    @property
    def text(self):
        """The system prompt and every message, with tool results but not calls."""
        return "\n".join([self.system, *(_text(blocks) for _, blocks in self.turns)])

    @property
    def heard(self):
        """All that the model did not write itself, after the system prompt."""
        return "\n".join(_text(blocks) for role, blocks in self.turns if role != "assistant")

    @property
    def latest(self):
        return _text(self.turns[-1][1]) if self.turns else ""

    @property
    def results(self):
        """The text of each tool result, by the id of its call."""
        blocks = (block for _, blocks in self.turns for block in blocks)
        return {b["tool_use_id"]: _text([b]) for b in blocks if b["type"] == "tool_result"}

    def signatures(self):
        """What thinking must be signed with in each turn, and last in the reply to come."""
        prefix = [_blocks(self.body.get("system", "")), self.body.get("tools", [])]
        digest = hashlib.sha256(_canonical(prefix))
        for turn in self.turns:
            yield digest.hexdigest()
            digest.update(_canonical(turn))
        yield digest.hexdigest()

    def flaws(self):
        body = self.body
        if not self.turns or self.turns[-1][0] == "assistant":
            yield "messages: the last one must be the user's"
        if "max_tokens" not in body or body.keys() & {"temperature", "top_p", "top_k"}:
            yield "max_tokens is required, and sampling parameters are not accepted"
        if body.get("tool_choice", {}).get("type") in ("any", "tool"):
            yield "tool_choice: this model cannot be forced to use a tool"
        if len(re.findall(r'"cache_control": \{', json.dumps(body))) > 4:
            yield "cache_control: more than four breakpoints"
        if len({n for n in self.tools if re.fullmatch(r"(?a)[\w-]{1,64}", n)}) < len(self.tools):
            yield f"tools: names must be valid and unique, unlike {self.tools}"
        for tool in body.get("tools", []):
            if "input_schema" in tool:  # the provider's own tools have none
                yield from schema_flaws("anthropic", tool["input_schema"])
        if not all(message["content"] for message in body["messages"]):
            yield "messages: content must not be empty"
        calls = []
        for (role, blocks), signature in zip(self.turns, self.signatures(), strict=False):
            yield from _block_flaws(blocks, signature)
            answers = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            if sorted(answers) != sorted(calls):
                yield f"{role} message: tool_use ids {calls} met tool_result ids {answers}"
            if any(block["type"] != "tool_result" for block in blocks[: len(answers)]):
                yield "tool_result blocks must come first in their message"
            calls = [block["id"] for block in blocks if block["type"] == "tool_use"]


def _block_flaws(blocks, signature):
    for block in blocks:
        if block["type"] == "text" and not block["text"].strip():
            yield "text content blocks must contain non-whitespace text"
        if block.get("is_error") and not block.get("content"):
            yield "tool_result: content cannot be empty if is_error is true"
        if block["type"] == "thinking" and block.get("signature") != signature:
            yield "a thinking block is bound to a different conversation"


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content):
    pieces = (
        _text(block.get("content", "")) if block["type"] == "tool_result" else block.get("text")
        for block in _blocks(content)
    )
    return "\n".join(filter(None, pieces))


def _canonical(value):
    """Cache marks move between requests, and are no part of what thinking is bound to."""

    def unmarked(fields):
        return {k: v for k, v in fields.items() if k != "cache_control" and v is not None}

    return json.dumps(json.loads(json.dumps(value), object_hook=unmarked), sort_keys=True).encode()
