"""What the owner's YAML files share: strict models, located faults, and one parser."""

import difflib
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError
from ruamel.yaml import YAML
from ruamel.yaml.error import ReusedAnchorWarning, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent

from bot.home import typo_hints
from bot.home.encoding import clean

MAX_DEPTH = 20
MAX_VALUES = 10_000
VALUE_CHARS = 100
"""A long text counts as several values, or aliases could repeat it without end."""
MAX_LINES = 20_000
NULLS = {"", "~", "null", "Null", "NULL"}

Location = tuple[str | int, ...]
T = TypeVar("T")

# Reusing an anchor is valid YAML, and the warning would print lines that may hold a key.
warnings.filterwarnings("ignore", category=ReusedAnchorWarning)


@dataclass(frozen=True)
class Fault:
    """One thing wrong in a file. The problem includes its remedy."""

    file: str
    line: int
    field: str
    problem: str

    def __str__(self) -> str:
        parts = (f"{self.file}:{self.line}", self.field, self.problem)
        return ": ".join(_shortened(part) for part in parts if part)


def _shortened(text: str) -> str:
    """Cut the middle out of a long text. A problem may quote a huge value before its remedy."""
    return text if len(text) <= 1000 else f"{text[:200]}…{text[-400:]}"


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


def _not_several(value: Any, info: ValidationInfo) -> Any:
    """Refuse an unquoted value that looks like a list without its brackets.

    The validation context holds the document's values of that form.
    """
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str) and item in (info.context or ()):
            raise ValueError(
                "looks like several items; write [a, b] with plain commas, "
                "or put it in quotes if it is one"
            )
    return value


Lines = Annotated[tuple[T, ...], BeforeValidator(_one_or_many)]
"""A list, or its only item written without brackets."""
Many = Annotated[tuple[T, ...], BeforeValidator(_one_or_many), BeforeValidator(_not_several)]
"""The same, of items in which a comma is more likely to be a list without its brackets."""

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
        self._typed = text.split("\n")
        self._listlike: set[str] = set()
        if len(self._typed) > MAX_LINES:
            raise HomeError(Fault(file, 1, "", f"is past the limit of {MAX_LINES:,} lines"))
        try:
            self._events = iter(YAML(typ="safe", pure=True).parse(text))
            nodes = (ScalarEvent, CollectionStartEvent)
            found = [self._node(e, ()) for e in self._events if isinstance(e, nodes)]
        except (YAMLError, ValueError, AssertionError) as error:  # a bad \U or %YAML
            raise HomeError(self._syntax_fault(error)) from None
        filled = [data for data in found if data is not None]
        if len(filled) > 1:
            raise HomeError(self.fault((), "holds several YAML documents; remove the --- line"))
        self.data = filled[0] if filled else {}

    def read(self, model: type[S]) -> S:
        try:
            return model.model_validate(self.data, context=self._listlike)
        except ValidationError as error:
            raise HomeError(*map(self._field_fault, error.errors())) from None

    def fault(self, location: Sequence[str | int], problem: str) -> Fault:
        path = tuple(location)
        nearest: Location = ()
        for part in path:
            if (*nearest, part) in self._lines:
                nearest = (*nearest, part)
            elif part != 0:  # a list's only item may be written without brackets
                break
        return Fault(self.file, self._lines[nearest], ".".join(map(str, path)), problem)

    def relocate(self, source: "Document", old: Location, new: Location) -> None:
        """Report faults under `new` at the lines that `source` has under `old`."""
        moved = {path: line for path, line in source._lines.items() if path[: len(old)] == old}
        self._lines |= {(*new, *path[len(old) :]): line for path, line in moved.items()}
        line = source.fault(old, "").line  # an alias or a merged key has no line of its own
        for depth in range(1, len(new) + 1):  # `fault` finds a line through the keys above it
            self._lines.setdefault(new[:depth], line)

    def _node(self, event: Any, path: Location) -> Any:
        self._lines.setdefault(path, event.start_mark.line + self._first_line)
        before = self._values
        if isinstance(event, AliasEvent):
            if event.anchor not in self._anchors:
                raise HomeError(self.fault(path, "a value that starts with * needs quotes"))
            shared, size = self._anchors[event.anchor]
            self._count(size, path, _depth(shared))
            return shared
        self._count(1 + len(getattr(event, "value", "")) // VALUE_CHARS, path)
        if event.tag and not str(event.tag).startswith("tag:yaml.org"):
            raise HomeError(self.fault(path, "a value that starts with ! needs quotes"))
        if isinstance(event, ScalarEvent):
            value: Any = clean(event.value) if event.style else self._unquoted(event, path)
        elif type(event).__name__ == "MappingStartEvent":
            value = self._mapping(path)
        else:
            value = [self._node(item, (*path, n)) for n, item in enumerate(self._children())]
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _unquoted(self, event: Any, path: Location) -> str | None:
        value = typo_hints.plain(event.value)
        if typo_hints.CURLY.fullmatch(value):
            raise HomeError(self.fault(path, typo_hints.STRAIGHTEN))
        before, after = self._around(event.start_mark)[0], self._around(event.end_mark)[1]
        if not value:  # its marks are those of whatever comes next
            after = self._line(self._lines[path] - self._first_line).partition(":")[2]
        if re.match(r" #[^\s#]", after) and not re.fullmatch(r"[\d.,:$-]+", value):
            problem = "a # would cut this short; put the value in quotes, or a space after the #"
            raise HomeError(self.fault(path, problem))
        own_line = before.strip() == "-"
        if not own_line and typo_hints.LISTED.search(value[:500]):
            self._listlike.add(value)
        return None if value in NULLS else value

    def _around(self, mark: Any) -> tuple[str, str]:
        line = self._line(mark.line)
        return line[max(mark.column - 80, 0) : mark.column], line[mark.column : mark.column + 3]

    def _mapping(self, path: Location) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for event in self._children():
            if not isinstance(event, ScalarEvent):
                raise HomeError(self.fault(path, "a key must be plain text; add quotes"))
            key = clean(event.value)  # JSON writes an emoji as two escapes
            where = (*path, key)
            self._lines[where] = event.start_mark.line + self._first_line
            if not event.style and (problem := typo_hints.in_key(key)):
                raise HomeError(self.fault(where, problem))
            if key in mapping:
                raise HomeError(self.fault(where, "this key appears twice; keep one"))
            mapping[key] = self._node(next(self._events), where)
        return mapping.pop("<<") | mapping if isinstance(mapping.get("<<"), dict) else mapping

    def _children(self) -> Any:
        while not isinstance(event := next(self._events), CollectionEndEvent):
            yield event

    def _count(self, values: int, path: Location, depth: int = 0) -> None:
        self._values += values
        if self._values > MAX_VALUES or len(path) + depth > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values (aliases included) and {MAX_DEPTH} levels"
            raise HomeError(self.fault(path[:1], f"is past the limit of {limits}"))

    def _syntax_fault(self, error: Exception) -> Fault:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        remedy = "indent with spaces, close brackets, and quote text that holds : or starts with @"
        if mark:
            line = mark.line
        else:
            line = "\n".join(self._typed)[: getattr(error, "position", 0)].count("\n")
        # A line without a good colon is only noticed further down.
        end = getattr(getattr(error, "problem_mark", None), "line", line)
        if slip := self._typo_fault(line, end, *range(line - 1, max(line - 4, -1), -1)):
            return slip
        return Fault(
            self.file, self._first_line + line, "", f"not valid YAML ({problem}); {remedy}"
        )

    def _line(self, number: int) -> str:
        return "".join(self._typed[number : number + 1])

    def _field_fault(self, error: ErrorDetails) -> Fault:
        location = error["loc"]
        if error["type"] == "key":
            location = (*location, error["ctx"]["key"])
        plain = {
            "missing": "is missing; add it",
            "model_type": "should hold `key: value` lines, with a space after each colon",
            "dict_type": "should hold `key: value` lines, with a space after each colon",
            "tuple_type": "should be a list, such as [a, b]",
            "bool_parsing": "should be yes or no",
            "int_parsing": "should be a whole number in plain digits, without a unit",
            "float_parsing": "should be a number in plain digits, such as 12.5, without a unit",
            "string_type": "should be text; put it in quotes",
        }
        problem = plain.get(error["type"], error["msg"].removeprefix("Value error, "))
        fault = self.fault([part for part in location if part != "[key]"], problem)
        if error["type"] in ("model_type", "dict_type") and isinstance(error["input"], str):
            line = fault.line - self._first_line
            return self._typo_fault(line, line + 1) or fault
        if error["input"] is None:
            return replace(fault, problem="is blank; give it a value, or remove the line")
        return fault

    def _typo_fault(self, *lines: int) -> Fault | None:
        """Return a fault for the first of these lines that has a known typing mistake."""
        for line in lines:
            if cause := typo_hints.cause(self._line(line)):
                return Fault(self.file, self._first_line + line, "", f"not valid YAML: {cause}")
        return None


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=-1)
