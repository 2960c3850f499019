"""What the owner's YAML files share: strict models, located faults, and one parser."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent

MAX_DEPTH = 20
MAX_VALUES = 100_000
NULLS = {"", "~", "null", "Null", "NULL"}

Location = tuple[str | int, ...]
T = TypeVar("T")


@dataclass(frozen=True)
class Fault:
    """One thing wrong in a file. The problem includes its remedy."""

    file: str
    line: int
    field: str
    problem: str

    def __str__(self) -> str:
        parts = (f"{self.file}:{self.line}", self.field, self.problem)
        return ": ".join(part for part in parts if part)


class HomeError(Exception):
    def __init__(self, *faults: Fault) -> None:
        super().__init__("\n".join(map(str, faults)))
        self.faults = faults


class Strict(BaseModel):
    """An immutable section of a file. A key left blank takes its default."""

    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if key not in known and key not in cls.model_fields:
                near = difflib.get_close_matches(str(key).lower(), known, n=1)
                hint = f"did you mean {near[0]}?" if near else f"use one of {', '.join(known)}"
                raise PydanticCustomError("key", "unknown key; {hint}", {"hint": hint, "key": key})
        return {key: value for key, value in data.items() if value is not None}


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str | int | dict) else value


Many = Annotated[tuple[T, ...], BeforeValidator(_one_or_many)]
"""A list, or its only item written without brackets."""

S = TypeVar("S", bound=Strict)


class Document:
    """A YAML text as plain data that remembers its lines.

    Every scalar stays the text that was typed, and the model's field decides what it means. So
    `9:00`, `off`, `007` and `1.10` are never converted by accident.
    """

    def __init__(self, file: str, text: str, first_line: int = 1) -> None:
        self.file = file
        self._first_line = first_line
        self._lines: dict[Location, int] = {(): first_line}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        try:
            self._events = iter(YAML(typ="safe", pure=True).parse(text))
            nodes = (ScalarEvent, CollectionStartEvent)
            found = [self._node(e, ()) for e in self._events if isinstance(e, nodes)]
        except YAMLError as error:
            raise HomeError(self._syntax_fault(error)) from None
        filled = [data for data in found if data is not None]
        if len(filled) > 1:
            raise HomeError(self.fault((), "holds several YAML documents; remove the --- line"))
        self.data = filled[0] if filled else {}

    def read(self, model: type[S]) -> S:
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            raise HomeError(*map(self._field_fault, error.errors())) from None

    def fault(self, location: Sequence[str | int], problem: str) -> Fault:
        path = tuple(location)
        nearest = next(path[:n] for n in range(len(path), -1, -1) if path[:n] in self._lines)
        return Fault(self.file, self._lines[nearest], ".".join(map(str, path)), problem)

    def _node(self, event: Any, path: Location) -> Any:
        self._lines.setdefault(path, event.start_mark.line + self._first_line)
        before = self._values
        if isinstance(event, AliasEvent):
            if event.anchor not in self._anchors:
                raise HomeError(self.fault(path, "a value that starts with * needs quotes"))
            value, size = self._anchors[event.anchor]
            self._count(size, path)
            return value
        self._count(1, path)
        if event.tag and not str(event.tag).startswith("tag:yaml.org"):
            raise HomeError(self.fault(path, "a value that starts with ! needs quotes"))
        if isinstance(event, ScalarEvent):
            value = None if not event.style and event.value in NULLS else event.value
        elif type(event).__name__ == "MappingStartEvent":
            value = self._mapping(path)
        else:
            value = [self._node(item, (*path, n)) for n, item in enumerate(self._children())]
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _mapping(self, path: Location) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for event in self._children():
            if not isinstance(event, ScalarEvent):
                raise HomeError(self.fault(path, "a key must be plain text; add quotes"))
            where = (*path, event.value)
            self._lines[where] = event.start_mark.line + self._first_line
            if event.value in mapping:
                raise HomeError(self.fault(where, "this key appears twice; keep one"))
            mapping[event.value] = self._node(next(self._events), where)
        return mapping.pop("<<") | mapping if isinstance(mapping.get("<<"), dict) else mapping

    def _children(self) -> Any:
        while not isinstance(event := next(self._events), CollectionEndEvent):
            yield event

    def _count(self, values: int, path: Location) -> None:
        self._values += values
        if self._values > MAX_VALUES or len(path) > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values (aliases included) and {MAX_DEPTH} levels"
            raise HomeError(self.fault(path[:1], f"is past the limit of {limits}"))

    def _syntax_fault(self, error: YAMLError) -> Fault:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        remedy = "indent with spaces, close brackets, and quote text that holds : or starts with @"
        line = self._first_line + (mark.line if mark else 0)
        return Fault(self.file, line, "", f"not valid YAML ({problem}); {remedy}")

    def _field_fault(self, error: ErrorDetails) -> Fault:
        location = error["loc"]
        if error["type"] == "key":
            location = (*location, error["ctx"]["key"])
        plain = {
            "missing": "is missing; add it",
            "model_type": "should hold `key: value` lines, with a space after each colon",
            "dict_type": "should hold `key: value` lines, with a space after each colon",
            "tuple_type": "should be a list, such as [a, b]",
            "string_type": "should be text; put it in quotes",
        }
        problem = plain.get(error["type"], error["msg"].removeprefix("Value error, "))
        return self.fault([part for part in location if part != "[key]"], problem)
