"""What models and providers send: calls in text, reasoning, streams, refusals and schemas."""

import contextlib
import json
import math
import random
from typing import Any

from jsonschema import Draft202012Validator

from benchmarks.fuzz.harness import any_json, mutated_json, noise, pieces, sentence, withstands
from bot.agent.text_calls import has_call, preview, without_calls
from bot.models import claude_replies, openai_errors, schemas
from bot.models.base import Request
from bot.models.openai_chat import Dialect
from bot.models.openai_chat_stream import ChatStream
from bot.models.output_limit import room_named
from bot.models.reasoning import TAGS, split
from bot.models.waits import named_wait
from bot.tools.mcp.arguments import check_arguments
from tests.support.schemas import schema_flaws

TOOLS = ["shell", "read_file"]
CALLS = [
    '<tool_call>\n{"name": "shell", "arguments": ARGS}\n</tool_call>',
    "<function=shell>ARGS</function>",
    '<invoke name="shell"><parameter name="command">ls</parameter></invoke>',
    '[TOOL_CALLS] [{"name": "shell", "arguments": ARGS}]',
    "<|channel|>commentary to=functions.shell <|constrain|>json<|message|>ARGS",
    '<|python_tag|>{"name": "shell", "parameters": ARGS}',
    '{"tool_calls": [{"function": {"name": "shell", "arguments": ARGS}}]}',
    '{"shell": ARGS}',
    '```json\n{"tool": "shell", "input": ARGS}\n```',
    "shell(ARGS)",
    "Action: shell\nAction Input: ARGS",
]


def text_calls(rng: random.Random) -> None:
    arguments = json.dumps({"command": noise(rng)})
    call = rng.choice(CALLS).replace("ARGS", arguments)
    text = rng.choice(["", "Let me look.\n", "I will check.\n\n"]) + call
    assert has_call(text, TOOLS), text
    honest = f"{sentence(rng)}\n```\n{json.dumps(any_json(rng, ['name', 'path', 'args']))}\n```"
    assert not has_call(honest, TOOLS), honest

    def read(reply: str) -> None:
        assert reply.startswith(preview(reply))
        without_calls(reply, TOOLS)

    withstands(rng, read, rng.choice([text, honest]), extra=["```", "~~~", '{"function":', "<"])


def reasoning(rng: random.Random) -> None:
    """However a stream is cut, the reply is whole and no preview shows the reasoning."""
    opening, closing = rng.choice([*TAGS.items()])
    opening = rng.choice([opening, opening.upper(), ""])
    answer = sentence(rng) + rng.choice(["", " Use `<think>` tags.", "\n```\n</think>\n```"])
    gap = rng.choice(["", "\n", "\n\n"])
    text = f"{opening}{gap}PRIVATE {sentence(rng)}.{gap}{closing}{gap}{answer}"
    calls = [{"command": noise(rng)} for _ in range(rng.randrange(3))]
    deltas: list[dict[str, Any]] = [{"content": piece} for piece in pieces(rng, text)]
    numbered = rng.choice([lambda n: n, lambda n: 0, lambda n: None])  # as servers differ
    for number, arguments in enumerate(calls):
        first = {"index": numbered(number), "id": f"c{number}", "function": {"name": "shell"}}
        deltas.append({"tool_calls": [first]})
        for piece in pieces(rng, json.dumps(arguments)):
            more = {"index": numbered(number), "function": {"arguments": piece}}
            deltas.append({"tool_calls": [more]})
    stream = ChatStream(Request("local/m", "", [], []), Dialect.of("local"))
    for delta in deltas:
        stream.add({"choices": [{"delta": delta}]})
        assert "PRIV" not in stream.preview(), stream.text
    stream.add({"choices": [{"finish_reason": "stop"}]})
    reply = stream.reply()
    assert (reply.text, [use["input"] for use in reply.uses]) == (answer, calls), text
    withstands(rng, split, text, extra=[*TAGS, *TAGS.values(), "```"])


REFUSALS = [
    "Rate limit reached. Limit 6000, Used 5000, Requested 2000. Please try again in 1m2.5s.",
    "Request too large for m on tokens per min (TPM): Limit 8000, Requested 17,000.",
    "This model's maximum context length is 8192 tokens. You requested 17000 tokens.",
    "max_tokens: 16000 > 8192, which is the maximum number of output tokens",
    "You will regain access on 2027-01-01 at 00:00 UTC. To monitor your usage: https://a.example",
    "You can only afford 900. Function calling is not enabled. It does not support images.",
    "<html><title>502 Bad Gateway</title></html>",
]
ERROR_KEYS = [
    *("error", "message", "code", "metadata", "raw", "headers", "retry_after", "base_resp"),
    *("status_code", "choices", "retry-after", "Wed, 21 Oct 2026 07:28:00 GMT", "9999-12-31"),
]


def refusals(rng: random.Random) -> None:
    minutes, seconds = rng.randrange(90), rng.randrange(1, 6000) / 100
    wait = rng.choice(["{}m{}s", "{} minutes and {} seconds", "{} min, {} sec"])
    said = f"{sentence(rng)}. Please retry in {wait.format(minutes, seconds)}."
    inner = {"error": {"message": said, "code": 429}}
    body = rng.choice([said, inner, [inner], {"error": {"metadata": {"raw": json.dumps(inner)}}}])
    assert math.isclose(named_wait({}, inner), minutes * 60 + seconds), said
    assert openai_errors.refusal(body, 429).kind == "busy", body
    status = rng.choice([None, 400, 402, 413, 429, 500])

    def classify(body: Any, retry_after: str = "") -> None:
        error = openai_errors.refusal(body, status, {"Retry-After": retry_after})
        assert 0 <= named_wait({"Retry-After": retry_after}, body) < math.inf
        room = room_named(error, 16_000)
        assert room is None or room.tokens < 16_000
        if isinstance(body, str):
            room_named(claude_replies.refusal(status or 500, body), 16_000)

    classify(mutated_json(rng, body, ERROR_KEYS))
    withstands(rng, classify, rng.choice([said, *REFUSALS]))
    withstands(rng, lambda value: classify("", value), rng.choice(["1m2s", *ERROR_KEYS[-2:]]))


NAMES = ["a", "b", "$top", "top", "page-size", "page_size", "名", "", "n" * 70, "properties"]
KEYWORDS = [
    *("type", "properties", "items", "required", "enum", "const", "anyOf", "oneOf", "allOf"),
    *("$ref", "#", "#/properties/a", "description", "pattern", "additionalProperties", "object"),
    *("prefixItems", "minLength", "default", "multipleOf"),
]
LEAVES = [
    ({"type": "string", "pattern": "^x", "maxLength": 5000}, "xy"),
    ({"type": "integer", "minimum": 1}, 3),
    ({"type": ["number", "null"]}, 2.5),
    ({"type": "boolean", "description": "A flag"}, False),
    ({"enum": ["a", 1, ""]}, 1),
    ({"const": "x"}, "x"),
    ({}, "anything"),
]
DIALECTS = {"anthropic": schemas.CLAUDE, "gemini": schemas.GEMINI, "llama.cpp": schemas.PLAIN}


def _schema(rng: random.Random, depth: int, definitions: dict[str, Any]) -> tuple[Any, Any]:
    """Return a JSON Schema, and a value that it allows."""
    kind = rng.choice(["leaf", "leaf", "object", "array", "anyOf", "allOf", "$ref"])
    if depth == 0 or kind == "leaf":
        schema, value = rng.choice(LEAVES)
        return dict(schema), value
    if kind == "object":
        return _object(rng, depth - 1, definitions)
    schema, value = _schema(rng, depth - 1, definitions)
    if kind == "array":
        return {"type": "array", "items": schema}, [value]
    if kind == "$ref":
        definitions[name := f"d{len(definitions)}"] = schema
        return {"$ref": f"#/$defs/{name}"}, value
    other = _schema(rng, depth - 1, definitions)[0] if kind == "anyOf" else {"description": "x"}
    return {kind: rng.sample([schema, other], 2)}, value


def _object(rng: random.Random, depth: int, definitions: dict[str, Any]) -> tuple[Any, Any]:
    fields = {name: _schema(rng, depth, definitions) for name in rng.sample(NAMES, 3)}
    schema = {"type": "object", "properties": {k: v[0] for k, v in fields.items()}}
    schema |= {"required": [*fields][:2], "additionalProperties": rng.random() < 0.5}
    return schema, {k: v[1] for k, v in fields.items()}


def tool_schemas(rng: random.Random) -> None:
    """An adapted schema is valid, suits its provider, and allows what the original does."""
    definitions: dict[str, Any] = {}
    original, value = _object(rng, 2, definitions)
    original["$defs"] = definitions
    provider, dialect = rng.choice([*DIALECTS.items()])
    adapted = schemas.AdaptedSchema(original, dialect)
    sent = adapted.to_model(value)
    assert Draft202012Validator(adapted.schema).is_valid(sent), (provider, original, value)
    check_arguments(original, value)
    assert adapted.from_model(sent) == value, (original, value)
    with contextlib.suppress(schemas.UnusableSchemaError):
        adapted = schemas.AdaptedSchema(mutated_json(rng, original, KEYWORDS), dialect)
    adapted.from_model(mutated_json(rng, sent, NAMES))
    assert not (flaws := [*schema_flaws(provider, adapted.schema)]), (flaws, adapted.schema)
    Draft202012Validator.check_schema(adapted.schema)


TARGETS = [text_calls, reasoning, refusals, tool_schemas]
