"""Tables of a pydantic model's fields, from their types, defaults and descriptions.

A field is described by the docstring under it. Pydantic does not read those, so they stay out of
the schemas that a model is sent.
"""

import ast
import inspect
import json
import re
from datetime import time
from functools import cache
from itertools import pairwise
from typing import Literal, get_args, get_origin

from pydantic import BaseModel


def table(columns, rows):
    lines = [columns, ["---"] * len(columns), *([_cell(text) for text in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _cell(text):
    """Return text on one line, with each `docs/PAGE.md` made a link."""
    text = re.sub(r"docs/([\w/-]+\.md)(#[\w-]+)?", r"[\1](../\1\2)", text)
    return " ".join(text.split()).replace("|", r"\|")


@cache
def docstrings(model):
    """Return the docstring under each field of a model, inherited ones included."""
    if model is BaseModel:
        return {}
    body = ast.parse(inspect.getsource(model)).body[0].body
    own = {
        field.target.id: below.value.value
        for field, below in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }
    return docstrings(model.__base__) | own


def description(model, name):
    """Return what a field means, with its choices and range. Raise ValueError if nothing says."""
    field = model.model_fields[name]
    text = docstrings(model).get(name) or field.description
    if not text:
        raise ValueError(f"{model.__module__}.{model.__name__}.{name} needs a docstring under it")
    sentences = [text if text.endswith(".") else f"{text}."]
    literals = [part for part in _parts(field.annotation) if get_origin(part) is Literal]
    choices = [f"`{choice}`" for literal in literals for choice in get_args(literal)]
    if not all(choice in text for choice in choices):
        sentences.append(f"One of {', '.join(choices)}.")
    return " ".join([*sentences, *_range(field)])


def _range(field):
    """Yield a number's range, unless it only says that the number is not negative."""
    least = next((rule.ge for rule in field.metadata if hasattr(rule, "ge")), None)
    most = next((rule.le for rule in field.metadata if hasattr(rule, "le")), None)
    if least is not None and most is not None and most < 10**6:
        yield f"From {least:,} to {most:,}."
    elif least is not None and least > 1:
        yield f"At least {least:,}."


def _parts(annotation):
    yield annotation
    for argument in get_args(annotation):
        yield from _parts(argument)


def section_of(field):
    """Return the model of a field that holds a section, or a list or map of them."""
    classes = (part for part in _parts(field.annotation) if inspect.isclass(part))
    return next((part for part in classes if issubclass(part, BaseModel)), None)


def typed_default(field):
    """Return a default as an owner would type it, or "" if it is empty or a section."""
    value = field.get_default(call_default_factory=True)
    if isinstance(value, bool | int | float):
        return json.dumps(value)
    if not value or isinstance(value, BaseModel):
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, time):
        return f"{value.hour}:{value:%M}"
    if isinstance(value, tuple) and isinstance(value[0], time):
        return "-".join(f"{end.hour}:{end:%M}" for end in value)
    return json.dumps(value)


def default(field):
    if field.is_required():
        return "required"
    return f"`{typed}`" if (typed := typed_default(field)) else ""
