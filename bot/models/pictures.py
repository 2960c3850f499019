"""Going on without the pictures in tool results when a provider refuses them.

Providers do not say beforehand whether a model can see, so each picture is tried once.
"""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Set
from dataclasses import replace

from bot.models.base import ModelError, Reply, Request
from bot.store.rows import Message, ToolResult

ABOUT_PICTURES = re.compile(r"(?i)\b(image|vision|multi-?modal)")
"""Some providers report a model that cannot see as an outage, or as not found."""
UNSEEN = (
    "[You cannot see {name}: this model's provider refused the picture. Do not guess what it "
    "shows. Use a tool that gives text, or tell the owner that you could not look at it.]"
)


class RefusedPictures:
    """Remembers which pictures each model refused, so that later requests leave them out."""

    def __init__(self) -> None:
        self._paths: dict[str, set[str]] = defaultdict(set)

    async def ask(self, request: Request, send: Callable[[Request], Awaitable[Reply]]) -> Reply:
        """Send the request. If it is refused, put notes in place of pictures and send it again.

        Earlier pictures go before the newest, since some providers only limit their number.
        """
        left_out = set(self._paths[request.model])
        while True:
            try:
                reply = await send(_without(request, left_out))
            except ModelError as error:
                earlier = _paths(request.messages[:-1]) - left_out
                suspects = earlier or _paths(request.messages[-1:]) - left_out
                if not suspects or not _may_be_about_pictures(error):
                    raise
                left_out |= suspects
            else:
                self._paths[request.model] |= left_out
                return reply


def _may_be_about_pictures(error: ModelError) -> bool:
    return error.kind == "rejected" or bool(ABOUT_PICTURES.search(str(error)))


def _paths(messages: list[Message]) -> set[str]:
    results = (result for message in messages for result in message.results)
    return {picture["path"] for result in results for picture in result.get("pictures", [])}


def _without(request: Request, paths: Set[str]) -> Request:
    if not paths:
        return request
    messages = [
        replace(message, results=[_with_notes(result, paths) for result in message.results])
        for message in request.messages
    ]
    return replace(request, messages=messages)


def _with_notes(result: ToolResult, paths: Set[str]) -> ToolResult:
    pictures = result.get("pictures", [])
    notes = [UNSEEN.format(name=each["name"]) for each in pictures if each["path"] in paths]
    if not notes:
        return result
    changed = result.copy()
    changed["text"] = "\n".join([result["text"], *notes])
    changed["pictures"] = [each for each in pictures if each["path"] not in paths]
    return changed
