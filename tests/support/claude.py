"""The Anthropic API, answering from scripts."""

import itertools
import json
import re
import threading
import time
from collections import deque

from tests.support.loopback import Loopback
from tests.support.prompts import Prompt
from tests.support.replies import HttpError, Reply

API_KEY = "sk-ant-dummy-key-for-tests-0000"
STREAM_HEADERS = {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"}
UPDATES_BETA = "thinking-display-updates-2026-08-18"
WRITES_UPDATES = re.compile(r"claude-((opus|sonnet)-5-[5-9]|fable-5)")
LONGEST_REMARK = 120
"""Longer words before a call come as a thinking block, on the models that write updates."""
REASONING = "Private reasoning."
NO_WORKSPACE = (
    "anthropic-workspace-id is required when authenticating with an identity-linked API key"
)


class Claude(Loopback):
    """A step is a string, a `Reply`, an `HttpError`, or a function from `Prompt` to one of those.

    Each request uses up one step, a retry included. `default` is the step when no script has one.
    """

    def __init__(self, wait):
        super().__init__()
        self.default = "ok"
        self.prompts = []
        self.keys = {API_KEY}
        self.workspace = None  # if set, the key spans workspaces, and requests must name this one
        self._wait, self._scripts = wait, []
        self._serial, self._lock = itertools.count(1), threading.Lock()

    def on(self, persona, cue, *steps):
        """Plays the steps once the persona has heard the cue. The cue heard last goes first."""
        self._scripts.append((("turn", persona), cue, deque(steps)))

    def on_memory(self, persona, *steps):
        self._scripts.append((("memory", persona), "", deque(steps)))

    def on_job(self, cue, *steps):
        """For one-shot jobs, whose cue may be in the system prompt."""
        self._scripts.append((("job", None), cue, deque(steps)))

    def asked(self, persona, text="", kind="turn"):
        return [
            p for p in self.prompts if (p.kind, p.persona) == (kind, persona) and text in p.text
        ]

    def expect(self, persona, text="", kind="turn", nth=1):
        """Waits for the nth such request."""
        __tracebackhide__ = True
        what = f"{kind} request {nth} of {persona} with {text!r}"
        return self._wait(lambda: self.asked(persona, text, kind)[nth - 1 :], what)[0]

    def results(self, persona):
        """Every tool result that the persona has been shown, once each and in order."""
        return list({k: v for p in self.asked(persona) for k, v in p.results.items()}.values())

    def respond(self, connection):
        path, headers = connection.path.partition("?")[0], connection.headers
        key = headers.get("x-api-key") or headers.get("Authorization", "").removeprefix("Bearer ")
        workspace = headers.get("anthropic-workspace-id")
        if key not in self.keys:
            _fail(connection, HttpError(401, "authentication_error", "invalid API key"))
        elif self.workspace and not workspace:
            _fail(connection, HttpError(400, "invalid_request_error", NO_WORKSPACE))
        elif self.workspace and workspace != self.workspace:
            _fail(
                connection, HttpError(404, "not_found_error", f"Workspace {workspace} not found.")
            )
        elif path == "/v1/messages":
            self._converse(connection, Prompt(json.loads(connection.body), headers))
        elif path == "/v1/models":
            connection.send(200, {"data": [_model("claude-sonnet-5-6")], "has_more": False})
        elif path.startswith("/v1/models/claude-"):
            connection.send(200, _model(path.removeprefix("/v1/models/")))
        else:
            _fail(connection, HttpError(404, "not_found_error", f"no {path}"))

    def _converse(self, connection, prompt):
        if flaw := next(prompt.flaws(), None) or _thinking_flaw(prompt):
            self.complaints.append(f"The API refused {prompt}: {flaw}")
            step = HttpError(400, "invalid_request_error", flaw)
        else:
            step = self._next_step(prompt)
        self.prompts.append(prompt)
        step = step(prompt) if callable(step) else step
        if isinstance(step, HttpError):
            _fail(connection, step)
            return
        reply = Reply(step) if isinstance(step, str) else step
        if reply.held == "start":
            connection.stall(reply.released.is_set)
        message = self._message(prompt, reply)
        if prompt.body.get("stream"):
            _stream(connection, message, reply)
        else:
            connection.send(200, message)

    def _next_step(self, prompt):
        heard = prompt.heard if prompt.persona else prompt.text
        with self._lock:
            cued = [
                (heard.rfind(cue), steps)
                for whose, cue, steps in self._scripts
                if steps and whose == (prompt.kind, prompt.persona) and cue in heard
            ]
            return max(cued, key=lambda pair: pair[0])[1].popleft() if cued else self.default

    def _message(self, prompt, reply):
        *_, signature = prompt.signatures()
        display = prompt.body.get("thinking", {}).get("display")
        reasoning = REASONING if display == "summarized" else ""
        content = [{"type": "thinking", "thinking": reasoning, "signature": signature}]
        for block, following in itertools.zip_longest(reply.blocks, reply.blocks[1:]):
            if _is_update(prompt.body["model"], block, following):
                shown = block["text"] if display in ("updates", "summarized") else ""
                content.append({"type": "thinking", "thinking": shown, "signature": signature})
                continue
            named = {"id": f"toolu_{next(self._serial):04}"} if block["type"] == "tool_use" else {}
            content.append(named | block)
        usage = {"input_tokens": len(json.dumps(prompt.body)) // 4, "output_tokens": 10}
        return {
            "type": "message",
            "id": f"msg_{next(self._serial):04}",
            "role": "assistant",
            "model": prompt.body["model"],
            "content": content if reply.blocks else [],
            "usage": usage | reply.usage,
            "stop_reason": reply.stop,
            **reply.ending,
        }


def _is_update(model, block, following):
    before_call = following is not None and following["type"] == "tool_use"
    long = block["type"] == "text" and len(block["text"]) > LONGEST_REMARK
    return before_call and long and WRITES_UPDATES.match(model)


def _thinking_flaw(prompt):
    thinking = prompt.body.get("thinking", {})
    if thinking.get("type") == "adaptive" and "-4-5" in prompt.body["model"]:
        return "adaptive thinking is not supported on this model"
    betas = prompt.headers.get("anthropic-beta", "")
    if thinking.get("display") == "updates" and UPDATES_BETA not in betas:
        return "thinking.adaptive.display: Input should be 'summarized' or 'omitted'"
    return None


def _model(name):
    sizes = {"max_input_tokens": 1_000_000, "max_tokens": 64_000}
    return {"type": "model", "id": name, "display_name": name, "created_at": 0, **sizes}


def _fail(connection, error):
    detail = {"type": error.kind, "message": error.message}
    if error.code:
        detail["details"] = {"error_code": error.code}
    connection.send(error.status, {"type": "error", "error": detail}, error.headers)


def _stream(connection, message, reply):
    def emit(kind, **fields):
        connection.chunk(f"event: {kind}\ndata: {json.dumps({'type': kind} | fields)}\n\n".encode())

    connection.begin(200, STREAM_HEADERS)
    emit("message_start", message=message | {"content": [], "stop_reason": None})
    emit("ping")
    for index, block in enumerate(message["content"]):
        halved = reply.cut and block is message["content"][-1]
        opening, deltas = _pieces(block, reply.piece, halved)
        emit("content_block_start", index=index, content_block=opening)
        for delta in deltas:
            emit("content_block_delta", index=index, delta=delta)
            time.sleep(reply.pace)
        if not halved:
            emit("content_block_stop", index=index)
    if reply.held == "end":
        connection.stall(reply.released.is_set)
    if not reply.cut:
        ending = {"stop_reason": reply.stop, **reply.ending}
        emit("message_delta", delta=ending, usage=message["usage"])
        emit("message_stop")
    elif reply.cut == "drop":
        connection.drop()
    elif reply.cut != "end":
        emit("error", error={"type": reply.cut, "message": "The stream failed"})
    connection.chunk(b"")


def _pieces(block, size, halved):
    """A block's empty form, and the deltas that fill it."""
    if block["type"] == "thinking":
        signed = {"type": "signature_delta", "signature": block["signature"]}
        thought = {"type": "thinking_delta", "thinking": block["thinking"]}
        deltas = [thought, signed] if block["thinking"] else [signed]
        return block | {"thinking": "", "signature": ""}, deltas
    if block["type"] == "text":
        empty, kind, key, whole = {"text": ""}, "text_delta", "text", block["text"]
    elif block["type"] == "tool_use":
        empty, kind, key = {"input": {}}, "input_json_delta", "partial_json"
        whole = json.dumps(block["input"])
    else:
        return block, []
    sent = whole[: len(whole) // 2] if halved else whole
    deltas = [{"type": kind, key: sent[at : at + size]} for at in range(0, len(sent), size)]
    return block | empty, deltas
