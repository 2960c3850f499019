"""OpenAI's Responses API with `store: false`: what it refuses, and the events that it streams."""

import json

from tests.support.prompts import Prompt
from tests.support.schemas import schema_flaws

FIELDS = {"model", "instructions", "input", "tools", "max_output_tokens", "store", "include"}
INCOMPLETE = {"max_tokens": "max_output_tokens", "refusal": "content_filter"}
INPUT_PARTS = {"input_text": "text", "input_image": "image_url", "input_file": "file_data"}


def prompt_of(body, headers):
    """It reads as a request to Anthropic does, but `body` is what was sent."""
    messages = [message for item in body["input"] if (message := _alike(item))]
    alike = {"system": body["instructions"], "tools": body.get("tools", []), "messages": messages}
    prompt = Prompt(alike, headers)
    prompt.body = body
    return prompt


def _alike(item):
    match item.get("type", "message"):
        case "message":
            return {"role": item["role"], "content": _texts(item["content"])}
        case "function_call":
            return {"role": "assistant", "content": []}
        case "function_call_output":
            result = {"tool_use_id": item["call_id"], "content": _texts(item["output"])}
            return {"role": "user", "content": [{"type": "tool_result", **result}]}


def _texts(content):
    parts = [{"text": content}] if isinstance(content, str) else content
    return [{"type": "text", "text": part["text"]} for part in parts if "text" in part]


def flaws(body):
    if unknown := body.keys() - FIELDS - {"stream"}:
        yield f"Unknown parameters: {unknown}"
    if body.get("store") is not False:
        yield "store must be false, or the conversation is kept on the server"
    if any(tool.get("strict") is not False for tool in body.get("tools", [])):
        yield "strict is on by default, and makes every optional argument required"
    for tool in body.get("tools", []):
        yield from schema_flaws("openai", tool["parameters"])
    items = body["input"]
    calls = [item["call_id"] for item in items if item.get("type") == "function_call"]
    outputs = [item["call_id"] for item in items if item.get("type") == "function_call_output"]
    if sorted(calls) != sorted(outputs):
        yield f"The calls {calls} met the outputs {outputs}"
    for index, item in enumerate(items):
        yield from _item_flaws(item, items[:index], items[index + 1 :])


def _item_flaws(item, before, after):
    kind = item.get("type", "message")
    if kind == "message" and ("role" not in item or "tool_calls" in item):
        yield f"Not an input item: {item}"
    elif kind == "reasoning":
        if item.get("encrypted_content") != f"sealed {item['id']}":
            yield f"Item with id '{item['id']}' not found. Items are not persisted."
        if not after or "id" not in after[0]:
            yield f"Item '{item['id']}' of type 'reasoning' lacks its required following item."
    elif "id" in item:
        thought = f"rs_{item['id'].split('_')[1]}"
        if not any(earlier.get("id") == thought for earlier in before):
            yield f"Item '{item['id']}' was provided without its required 'reasoning' item."
    elif item.get("role") != "assistant":
        content = item.get("content") or item.get("output") or []
        for part in content if isinstance(content, list) else []:
            if INPUT_PARTS.get(part["type"]) not in part:
                yield f"Invalid part: {part}"


def events(reply, serial, usage):
    """The last two end the reply. `serial` yields numbers, and `usage` is as chat gives it."""
    output = _output(reply, serial)
    begun = {"id": "resp_1", "object": "response", "status": "in_progress", "output": []}
    stream = [{"type": "response.created", "response": begun}]
    for index, item in enumerate(output):
        stream += _item_events(item, {"output_index": index}, reply.piece)
    ended = begun | {"status": "completed", "output": output}
    ended["usage"] = {
        "input_tokens": usage["prompt_tokens"],
        "input_tokens_details": usage["prompt_tokens_details"],
        "output_tokens": usage["completion_tokens"],
    }
    if reply.stop not in ("end_turn", "tool_use"):
        reason = INCOMPLETE.get(reply.stop, reply.stop)
        ended |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    return [*stream, {"type": f"response.{ended['status']}", "response": ended}]


def _output(reply, serial):
    number = next(serial)
    thought = {"type": "reasoning", "id": f"rs_{number}", "summary": []}
    output = [thought | {"encrypted_content": f"sealed {thought['id']}"}]
    phase = "commentary" if reply.stop == "tool_use" else "final_answer"
    for index, block in enumerate(reply.blocks):
        if block["type"] == "text":
            part = {"type": "output_text", "text": block["text"], "annotations": []}
            item = {"type": "message", "role": "assistant", "content": [part], "phase": phase}
            output.append(item | {"id": f"msg_{number}_{index}", "status": "completed"})
        elif block["type"] == "tool_use":
            item = {"type": "function_call", "call_id": f"call_{next(serial):04}"}
            item |= {"name": block["name"], "arguments": json.dumps(block["input"])}
            output.append(item | {"id": f"fc_{number}_{index}", "status": "completed"})
    return output


def _item_events(item, at, size):
    """An item is incomplete when it is added, its encrypted reasoning included."""
    streamed = item.keys() & {"content", "arguments", "encrypted_content"}
    blank = {name: item[name][:0] for name in streamed}
    yield {"type": "response.output_item.added", "item": item | blank, **at}
    kind, text = "function_call_arguments", item.get("arguments", "")
    if item["type"] == "message":
        kind, text = "output_text", item["content"][0]["text"]
    for start in range(0, len(text), size):
        yield {"type": f"response.{kind}.delta", "delta": text[start : start + size], **at}
    yield {"type": "response.output_item.done", "item": item, **at}
