"""The steps of a model's script. A bare string is a finished answer."""

import threading
from dataclasses import dataclass, field


@dataclass
class HttpError:
    status: int = 529
    kind: str = "overloaded_error"
    message: str = "Overloaded"
    headers: dict = field(default_factory=dict)
    code: str = ""  # Anthropic's `details.error_code`


class Reply:
    """Blocks are strings, `tool(...)` calls or raw content blocks. Thinking is put before them.

    `cut` ends the stream halfway through the last block: "end" closes it properly, "drop" breaks
    the connection, and an error type such as "overloaded_error" is sent as an event.
    `held` keeps back everything ("start"), or the stop reason ("end"), until `release()`.
    `pace` is the seconds between pieces of `piece` characters.
    """

    def __init__(self, *blocks, stop=None, cut=None, held=None, pace=0, piece=200, **extra):
        self.blocks = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
        uses_tools = any(block["type"] == "tool_use" for block in self.blocks)
        self.stop = stop or ("tool_use" if uses_tools else "end_turn")
        self.cut, self.held, self.pace, self.piece = cut, held, pace, piece
        self.usage = extra.pop("usage", {})
        self.ending = extra  # further fields beside the stop reason, such as stop_details
        self.released = threading.Event()

    def release(self):
        self.released.set()


def tool(name, /, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def call(name, /, **arguments):
    return Reply(tool(name, **arguments))
