"""What a stage's output looks like, and how a pipeline refers to it."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator

REF = r"[\w-]+(?:\.[\w-]+)*"
PLACEHOLDER = re.compile(rf"\{{\{{\s*({REF})\s*\}}\}}")
HINT = re.compile(r"(?<!\s)\s*[(（].*", re.DOTALL)
SLUG = re.compile(r"[a-z0-9][a-z0-9-]{0,79}")
KINDS = {
    "text": "text that is not empty",
    "number": "a number",
    "flag": "true or false",
    "slug": "up to 80 lower-case ASCII letters, digits and hyphens",
}


def _shape(shape: Any) -> Any:
    if isinstance(shape, dict) and shape:
        return {name: _shape(inner) for name, inner in shape.items()}
    if isinstance(shape, list) and len(shape) == 1:
        return [_shape(shape[0])]
    if isinstance(shape, str) and (kind_of(shape) in KINDS or choices_of(shape)):
        return shape
    raise ValueError(
        f"{shape} is not a kind of value; write {', '.join(KINDS)}, choices such as a | b, fields, "
        "or a list of one of these, such as [text]. A hint may follow in (parentheses)"
    )


Shape = Annotated[dict[str, Any], AfterValidator(lambda shape: shape and _shape(shape))]


def kind_of(shape: str) -> str:
    """A field's declaration without its hint."""
    return HINT.sub("", shape)


def choices_of(shape: str) -> tuple[str, ...]:
    """The choices of a field declared as `a | b`, and none for any other."""
    kind = kind_of(shape)
    return tuple(choice.strip() for choice in kind.split("|")) if "|" in kind else ()


def conform(shape: Any, value: Any, path: str = "the reply") -> Any:
    """The value without any field that the shape lacks. A ValueError says what does not fit."""
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            raise ValueError(f"{path} must be an object")
        if missing := [name for name in shape if name not in value]:
            raise ValueError(f"{path} lacks {', '.join(missing)}")
        prefix = "" if path == "the reply" else f"{path}."
        return {name: conform(shape[name], value[name], prefix + name) for name in shape}
    if isinstance(shape, list):
        if not isinstance(value, list):
            raise ValueError(f"{path} must be a list")
        return [conform(shape[0], item, f"{path}[{n}]") for n, item in enumerate(value)]
    if not _fits(kind := kind_of(shape), value):
        raise ValueError(f"{path} must be {KINDS.get(kind, f'one of {kind}')}")
    return value


def _fits(kind: str, value: Any) -> bool:
    if kind == "flag":
        return isinstance(value, bool)
    if kind == "number":
        return type(value) is int or (type(value) is float and math.isfinite(value))
    if not isinstance(value, str) or not value.strip():
        return False
    if kind == "slug":
        return bool(SLUG.fullmatch(value))
    return kind == "text" or value in choices_of(kind)


def lookup(data: Any, ref: str | Sequence[str]) -> Any:
    """What a dotted name leads to, or None. Within a list, it leads into every item."""
    path = ref.split(".") if isinstance(ref, str) else ref
    if not path:
        return data
    if isinstance(data, list):
        found = (lookup(item, path) for item in data)
        return [x for one in found for x in (one if isinstance(one, list) else [one])]
    return lookup(data.get(path[0]), path[1:]) if isinstance(data, Mapping) else None


def in_words(name: str) -> str:
    """Return the name of a stage or a field with spaces between its words."""
    return re.sub(r"[-_]+", " ", name).strip() or name


def written(value: Any) -> str:
    """A value as Markdown, with its fields under the names that a model gave them."""
    if isinstance(value, dict):
        if list(value) == ["text"]:
            return written(value["text"])
        return "\n".join(_field(name, inner) for name, inner in value.items())
    if isinstance(value, list):
        return "\n".join("- " + written(item).replace("\n", "\n  ") for item in value) or "(none)"
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _field(name: str, value: Any) -> str:
    text = written(value)
    apart = "\n" in text or (isinstance(value, list | dict) and value)
    return f"{name}:\n{text}\n" if apart else f"{name}: {text}"


def prose(value: Any) -> str:
    """Only the words in a value, without the names of its fields."""
    parts = list(value.values()) if isinstance(value, dict) else value
    return "\n\n".join(map(prose, parts)) if isinstance(parts, list) else written(value)
