"""Replies that code reads: asking for a shape, and reading it."""

import json
import re
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from bot.home.encoding import clean_json
from bot.home.output_schema import conform
from bot.store.rows import Json
from bot.store.table import as_json

PLAIN = {"text": "text"}
OPENING = re.compile(r"^[ \t]*\{|\{\s*\"", re.MULTILINE)


class BadReplyError(Exception):
    """A model answered badly. The message tells it what to put right."""


def instruction(shape: Json) -> str:
    if shape == PLAIN:
        return "[Your final reply is the result. Give it whole, with no preamble.]"
    return (
        "[Your final reply is one JSON object and nothing else. In this outline each string names "
        f"a kind of value (a flag is true or false), and a list may be empty:\n{as_json(shape)}]"
    )


def read(shape: Json, reply: str) -> Json:
    """Parse a model's reply to a shape, or raise a BadReplyError that says what is wrong.

    Words or a code fence around the object are allowed.
    """
    value = {"text": reply.strip()} if shape == PLAIN else _object_in(reply)
    try:
        return Json(conform(shape, value))
    except ValueError as error:
        raise BadReplyError(str(error)) from None


def _object_in(reply: str) -> object:
    if not (opening := OPENING.search(reply)):
        raise BadReplyError("the reply holds no JSON object")
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(reply[opening.start() :].lstrip())
        return clean_json(value)
    except (ValueError, RecursionError) as error:
        raise BadReplyError(f"the reply is not valid JSON: {error}") from None


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it must not be blank")
    return text


Text = Annotated[str, AfterValidator(_not_blank)]


class JsonReply(BaseModel):
    """A reply whose shape is set by code. A pipeline's shapes are its owner's, and stay data."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def instruction(cls) -> str:
        """Tell a model to reply in this shape."""
        return instruction(_outline(cls))

    @classmethod
    def read(cls, reply: str) -> Self:
        """Parse a model's reply. A BadReplyError says what is wrong with it."""
        try:
            return cls.model_validate(_object_in(reply))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the reply"
            raise BadReplyError(f"{where}: {first['msg']}") from None


def _outline(annotation: Any, note: str | None = None) -> Any:
    """Write a type as a pipeline's file would, which is shorter than a JSON Schema."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _outline(arguments[0], note)
    if origin is list:
        return [_outline(arguments[0], note)]
    if origin is Literal:
        return " | ".join(arguments)
    if issubclass(annotation, JsonReply):
        fields = annotation.model_fields.items()
        return {name: _outline(field.annotation, field.description) for name, field in fields}
    kind = {str: "text", int: "number", bool: "flag"}[annotation]
    return f"{kind} ({note})" if note else kind
