"""Replies that code reads: asking for a shape, reading it, and sending a bad one back."""

import json
import re

from bot.agent import script
from bot.home.output_schema import conform
from bot.store.journal import Tx
from bot.store.rows import Conversation, Json
from bot.store.table import as_json

PLAIN = {"text": "text"}
OPENING = re.compile(r"^[ \t]*\{|\{\s*\"", re.MULTILINE)


def instruction(shape: Json) -> str:
    if shape == PLAIN:
        return "[Your final reply is the result. Give it whole, with no preamble.]"
    return (
        "[Your final reply is one JSON object and nothing else. In this outline each string names "
        f"a kind of value (a flag is true or false), and a list may be empty:\n{as_json(shape)}]"
    )


def read(shape: Json, reply: str) -> Json:
    """A ValueError says what is wrong. Words or a code fence around the object are let pass."""
    if shape == PLAIN:
        return Json(conform(shape, {"text": reply.strip()}))
    if not (opening := OPENING.search(reply)):
        raise ValueError("the reply holds no JSON object")
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(reply[opening.start() :].lstrip())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the reply is not valid JSON: {error}") from None
    return Json(conform(shape, value))


async def send_back(tx: Tx, job: Conversation, errors: list[str], tries: int) -> bool:
    """False once it has had its tries. Its first letter must be in its state, as `text`."""
    if (made := job.state.get("tries", 1)) >= tries:
        return False
    listed = "".join(f"\n- {error}" for error in errors)
    text = f"[Your reply was refused by a check. Put this right and give it whole again:{listed}]"
    setup = script.for_command(job, f"{job.state['text']}\n\n{text}").setup
    await tx.conversations.change(job, state=job.state | {"tries": made + 1}, setup=setup)
    await tx.letters.send(job, text)
    return True
