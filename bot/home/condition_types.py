"""The type rules of conditions: what may be compared with what, and the remedy when it may not."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from bot.home import conditions
from bot.home.conditions import NUMBER, Apply, AsNumber, Constant, Expression, Input, Type, folded
from bot.home.output_schema import choices_of, kind_of

EXAMPLE = "write a condition such as analyst.unknowns >= 3 and page.text has Welcome"
TEXTS = (Type.TEXT, Type.RAW)


class ConditionError(ValueError):
    """A condition cannot be parsed or typed. The message includes the remedy."""


@dataclass(frozen=True)
class Term:
    """A parsed part of a condition."""

    node: Expression
    type: Type
    source: str
    item_type: Type | None = None  # of a list
    choices: tuple[str, ...] = ()  # all that it, or an item of it, can be


def type_of(shape: Any) -> Type:
    if isinstance(shape, Mapping):
        return Type.FIELDS
    choices = choices_of(shape)
    if choices and all(map(NUMBER.fullmatch, choices)):
        return Type.RAW
    return {"number": Type.NUMBER, "flag": Type.FLAG}.get(kind_of(shape), Type.TEXT)


def as_flag(term: Term) -> Expression:
    if term.type is not Type.FLAG:
        problem = f"{term.source} is {term.type.value}, not true or false"
        raise ConditionError(f"{problem}; compare it with something, or {EXAMPLE}")
    return term.node


def as_number(term: Term) -> Expression:
    """A term where a number is needed. A list counts as its items."""
    node = term.node
    if term.type is Type.LIST:
        return length(term)
    if term.type is Type.NUMBER:
        return AsNumber(node, term.source) if isinstance(node, Input) else node
    if term.type is Type.RAW:
        return AsNumber(node, term.source)
    remedy = "use a number, a list or a command's output"
    if isinstance(node, Constant) and term.type is Type.TEXT:
        if NUMBER.fullmatch(term.source):
            return Constant(Fraction(term.source))
    elif term.type is Type.TEXT and not term.choices:
        name = term.source
        remedy = f"write length({name}) for its characters, or number({name}) to read it as one"
    raise ConditionError(f"{term.source} is {term.type.value}, not a number; {remedy}")


def read_as_number(term: Term) -> Expression:
    return AsNumber(term.node, term.source) if term.type is Type.TEXT else as_number(term)


def length(term: Term) -> Expression:
    if term.type not in (*TEXTS, Type.LIST):
        raise ConditionError(f"{term.source} is {term.type.value}; give length() a text or a list")
    return Apply(conditions.length, (term.node,))


def equality(left: Term, right: Term) -> Expression:
    types = {left.type, right.type}
    if Type.NUMBER in types:
        return Apply(operator.eq, (as_number(left), as_number(right)))
    if left.type is Type.FLAG and right.type is Type.TEXT:
        right = _quoted_flag(right)
    if left.type is not right.type and not types <= {*TEXTS}:
        problem = f"{left.source} is {left.type.value}, and {right.source} is {right.type.value}"
        remedy = "look for an item with `has`" if Type.LIST in types else "compare like with like"
        raise ConditionError(f"{problem}; {remedy}")
    _check_choice(left, right)
    _check_choice(right, left)
    return Apply(conditions.same_text, (left.node, right.node))


def _quoted_flag(term: Term) -> Term:
    if isinstance(term.node, Constant) and folded(term.source) in ("true", "false"):
        return replace(term, type=Type.FLAG)
    return term


def membership(whole: Term, part: Term) -> Expression:
    if whole.type in (Type.NUMBER, Type.FLAG):
        raise ConditionError(f"{whole.source} is {whole.type.value}; compare it with ==")
    if part.type is Type.LIST:
        raise ConditionError(f"{part.source} is a list; look for one item at a time")
    if whole.item_type is Type.NUMBER:
        return Apply(conditions.contains_number, (whole.node, as_number(part)))
    if whole.type is Type.LIST:
        _check_choice(whole, part)
    return Apply(conditions.contains, (whole.node, part.node))


def _check_choice(field: Term, value: Term) -> None:
    """Refuse a text that a field with choices can never be, since it is a typo."""
    known = [folded(choice) for choice in field.choices]
    if known and isinstance(value.node, Constant) and folded(value.source) not in known:
        listed = ", ".join(field.choices)
        raise ConditionError(f"{field.source} is never {value.source}; use one of {listed}")
