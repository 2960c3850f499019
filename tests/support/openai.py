"""Chat completions in each provider's dialect, and OpenAI's Responses, from `Claude`'s scripts.

    team.use("gemini")  # before the service starts; `team.model` is then a `Compatible`

A dialect is served under /NAME/v1, and the Anthropic API stays where it was.
"""

import json
import time

from tests.support import responses
from tests.support.claude import STREAM_HEADERS, Claude
from tests.support.prompts import Prompt
from tests.support.replies import HttpError, Reply
from tests.support.schemas import schema_flaws

FINISHES = {"end_turn": "stop", "tool_use": "tool_calls", "max_tokens": "length"}
KEYLESS = ("ollama", "llama.cpp", "compatible")
THOUGHT = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
SEALED = {"type": "reasoning.encrypted", "data": "sealed", "index": 1}
FRAGMENTS = [THOUGHT | {"text": "Hm"}, THOUGHT | {"text": "m."}, THOUGHT | {"signature": "signed"}]
DETAILS = [THOUGHT | {"text": "Hmm.", "signature": "signed"}, SEALED]
REPLAYED = {
    "openrouter": {"reasoning_details": DETAILS},
    "minimax": {"reasoning_details": DETAILS},
    "llama.cpp": {"reasoning_content": "Hmm."},
    "ollama": {"reasoning": "Hmm."},
}
"""The reasoning that must come back with a call. Any other is refused."""
SIGNED = {"google": {"thought_signature": "signed"}}
SKIPPED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
FIELDS = {"model", "messages", "stream", "stream_options", "tools"}
EXTRA_FIELDS = {
    "openai": {"max_completion_tokens"},
    "openrouter": {"max_tokens", "cache_control"},
    "minimax": {"max_tokens", "reasoning_split"},
}


class Raw:
    """A step that gives these chunks as they are, or else one JSON `body` with a status."""

    def __init__(self, *chunks, body=None, status=200):
        self.chunks, self.body, self.status = chunks, body, status


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def gemini_quota(quota_id, limit, seconds=39):
    """Gemini's 429: in a list, with no Retry-After, and with a short wait whichever the quota."""
    message = (
        "You exceeded your current quota, please check your plan and billing details. For more "
        "information on this error, head to: https://ai.google.dev/gemini-api/docs/rate-limits. "
        "To monitor your current usage, head to: https://ai.dev/rate-limit.\n"
        f"* Quota exceeded for metric: generate_content_free_tier_requests, limit: {limit}"
    )
    details = [{"violations": [{"quotaId": quota_id}]}, {"retryDelay": f"{seconds}s"}]
    error = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Raw(body=[{"error": error}], status=429)


class Compatible(Claude):
    """`down` maps a model's id to the step that it gives whatever the scripts say.

    `allowance` is Groq's tokens per minute, by default the free plan's. Without `has_responses`,
    the `openai` dialect is a gateway that has only chat completions.
    """

    def __init__(self, wait):
        super().__init__(wait)
        self.names, self.down = ["big", "small"], {}
        self.allowance, self.has_responses = 8000, True

    def respond(self, connection):
        dialect, _, path = connection.path.removeprefix("/").partition("/v1")
        if not path:
            super().respond(connection)
            return
        key = connection.headers.get("Authorization", "").removeprefix("Bearer ")
        public = dialect in KEYLESS or (dialect, path) == ("openrouter", "/models")
        if key not in self.keys and not public:
            _fail(connection, HttpError(401, "invalid_api_key", "Incorrect API key"))
        elif path == "/chat/completions":
            self._complete(connection, dialect, json.loads(connection.body))
        elif (dialect, path) == ("openai", "/responses") and self.has_responses:
            self._respond(connection, json.loads(connection.body))
        elif path == "/models" and dialect != "minimax":
            connection.send(200, {"data": [{"id": name} for name in self.names]})
        elif path == "/key":
            connection.send(200, {"data": {}})
        else:
            _fail(connection, HttpError(404, "not_found", f"no {path}"))

    def _next_step(self, prompt):
        return self.down.get(prompt.body["model"]) or super()._next_step(prompt)

    def _complete(self, connection, dialect, body):
        if refusal := self._beyond_plan(dialect, body):
            connection.send(refusal.status, refusal.body)
            return
        flaw = next(_flaws(dialect, body), None)
        if dialect == "openai" and self.has_responses and body.get("tools"):
            flaw = "Function tools with reasoning_effort are not supported here; use /v1/responses"
        prompt = _prompt(body, connection.headers)
        self._play(connection, prompt, flaw, lambda reply: self._chunks(dialect, body, reply))

    def _respond(self, connection, body):
        def events(reply):
            return responses.events(reply, self._serial, _usage(body, reply))

        prompt = responses.prompt_of(body, connection.headers)
        self._play(connection, prompt, next(responses.flaws(body), None), events)

    def _beyond_plan(self, dialect, body):
        """What a free plan refuses outright."""
        asked = len(json.dumps(body)) // 4 + body.get("max_tokens", 0)
        if dialect == "groq" and asked > self.allowance:
            why = f"on tokens per minute (TPM): Limit {self.allowance}, Requested {asked}"
            error = {"message": f"Request too large {why}", "code": "rate_limit_exceeded"}
            return Raw(body={"error": error}, status=413)
        if dialect == "gemini" and "-pro" in body["model"]:
            return gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier", limit=0)
        return None

    def _play(self, connection, prompt, flaw, chunks_of):
        if flaw:
            self.complaints.append(f"{connection.path} refused {prompt}: {flaw}")
            step = HttpError(400, "invalid_request_error", flaw)
        else:
            step = self._next_step(prompt)
        self.prompts.append(prompt)
        step = step(prompt) if callable(step) else step
        step = Reply(step) if isinstance(step, str) else step
        if isinstance(step, HttpError):
            _fail(connection, step)
        elif isinstance(step, Reply):
            _stream(connection, chunks_of(step), step)
        elif step.body is None:
            _stream(connection, [*step.chunks], Reply())
        else:
            connection.send(step.status, step.body)

    def _chunks(self, dialect, body, reply):
        """The last two hold the finish reason and the usage."""
        chunks = [delta(role="assistant", content=""), *_reasoning(dialect, body)]
        text = "".join(block.get("text", "") for block in reply.blocks)
        chunks += [delta(content=piece) for piece in _pieces(text, reply.piece)]
        for index, block in enumerate(b for b in reply.blocks if b["type"] == "tool_use"):
            pieces = _call(dialect, index, f"call_{next(self._serial):04}", block, reply.piece)
            chunks += [delta(tool_calls=[piece]) for piece in pieces]
        finish = FINISHES.get(reply.stop, "content_filter")
        finish = "stop" if (dialect, finish) == ("gemini", "tool_calls") else finish
        asked = body.get("stream_options", {}).get("include_usage")
        return [*chunks, delta(finish), {"choices": [], "usage": asked and _usage(body, reply)}]


def _reasoning(dialect, body):
    if dialect == "minimax" and not body.get("reasoning_split"):
        return [delta(content="<think>Hmm.</think>\n")]
    if dialect in ("openrouter", "minimax"):
        pieces = [*FRAGMENTS, SEALED]
        return [delta(reasoning_details=[one], reasoning=one.get("text")) for one in pieces]
    name = {"groq": "reasoning", "ollama": "reasoning", "llama.cpp": "reasoning_content"}
    return [delta(**{name[dialect]: piece}) for piece in ("Hm", "m.") if dialect in name]


def _call(dialect, index, number, block, size):
    arguments = json.dumps(block["input"])
    head = {"id": number, "type": "function", "function": {"name": block["name"], "arguments": ""}}
    if dialect == "gemini":  # whole, without an index, and signed if it is the first
        head["function"]["arguments"] = arguments
        return [head if index else head | {"extra_content": SIGNED}]
    rest = [{"function": {"arguments": piece}} for piece in _pieces(arguments, size)]
    return [piece | {"index": index} for piece in [head, *rest]]


def _pieces(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


def _usage(body, reply):
    usage = {"input_tokens": len(json.dumps(body)) // 4, "output_tokens": 10} | reply.usage
    cached = usage.get("cache_read_input_tokens", 0)
    return {
        "prompt_tokens": usage["input_tokens"] + cached,
        "completion_tokens": usage["output_tokens"],
        "prompt_tokens_details": {"cached_tokens": cached},
    }


def _stream(connection, chunks, reply):
    def emit(*some):
        for chunk in some:
            connection.chunk(f"data: {json.dumps(chunk)}\n\n".encode())
            time.sleep(reply.pace)

    if reply.held == "start":
        connection.stall(reply.released.is_set)
    connection.begin(200, STREAM_HEADERS)
    emit(*chunks[:-2])
    if reply.held == "end":
        connection.stall(reply.released.is_set)
    if not reply.cut:
        emit(*chunks[-2:])
        connection.chunk(b"data: [DONE]\n\n")
    elif reply.cut == "drop":
        connection.drop()
    elif reply.cut != "end":
        emit({"error": {"code": reply.cut, "message": "The stream failed"}})
    connection.chunk(b"")


def _fail(connection, error):
    detail = {"type": error.kind, "code": error.kind, "message": error.message}
    connection.send(error.status, {"error": detail}, error.headers)


def _prompt(body, headers):
    """It reads as a request to Anthropic does, but `body` is what was sent."""
    system, *messages = body["messages"]
    tools = [tool["function"] for tool in body.get("tools", [])]
    alike = {"system": system["content"], "tools": tools, "messages": [*map(_alike, messages)]}
    prompt = Prompt(alike, headers)
    prompt.body = body
    return prompt


def _alike(message):
    if message["role"] != "tool":
        return message | {"content": message["content"] or []}
    result = {"type": "tool_result", "tool_use_id": message["tool_call_id"]}
    return {"role": "user", "content": [result | {"content": message["content"]}]}


def _flaws(dialect, body):
    if unknown := body.keys() - FIELDS - EXTRA_FIELDS.get(dialect, {"max_tokens"}):
        yield f"unrecognised arguments: {unknown}"
    if body.get("tools") == [] or body["messages"][-1]["role"] not in ("user", "tool"):
        yield "tools must not be empty, and the last message must be the user's or a tool's"
    for tool in body.get("tools", []):
        yield from schema_flaws(dialect, tool["function"]["parameters"])
    waiting, last = [], None
    for message in body["messages"]:
        role = message["role"]
        if role == "tool" and message["tool_call_id"] in waiting:
            waiting.remove(message["tool_call_id"])
        elif role == "tool" or waiting:
            yield f"the calls {waiting} met {message}"
        if role == last != "tool" and dialect in KEYLESS:
            yield "the template needs roles to alternate"
        if role == "assistant":
            waiting = [call["id"] for call in message.get("tool_calls", [])]
            yield from _reply_flaws(dialect, message)
        last = role
    if waiting:
        yield f"the calls {waiting} have no results"


def _reply_flaws(dialect, message):
    calls, reasoning = message.get("tool_calls", []), REPLAYED.get(dialect, {})
    extras = {name: message[name] for name in message.keys() - {"role", "content", "tool_calls"}}
    # `compatible` stands for any server, and so takes any field.
    if dialect != "compatible" and (calls or extras) and extras != reasoning:
        yield f"reasoning must go back whole, and only in its provider's form: {extras}"
    if len({call["id"] for call in calls if call["id"]}) < len(calls):
        yield "each call needs an id of its own"
    if not all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in calls):
        yield "arguments must be a JSON object"
    allowed = (SIGNED, SKIPPED) if dialect == "gemini" else (None,)
    if calls and calls[0].get("extra_content") not in allowed:
        yield "a thought_signature is needed by Gemini, and by nobody else"
