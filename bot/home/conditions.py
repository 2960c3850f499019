"""The typed tree of a pipeline's condition, and how it is evaluated.

`condition_parser` builds the tree and checks its types. What only the values can show to be wrong,
such as a command that printed no number, raises `Undecided` and never counts as true or false.
"""

import operator
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from typing import Any, Protocol

from bot.home.i18n import Phrase
from bot.home.output_schema import lookup, written
from bot.home.text import clip

Values = Mapping[str, Any]
SKIPPED = "skipped stages"
"""The key under which the values list them. No stage can have this name."""
NUMBER = re.compile(r"[-+]?(?:\d{1,100}(?:\.\d{1,100})?|\.\d{1,100})(?:[eE][-+]?\d{1,3})?")
ORDER = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Type(Enum):
    """The type of a part of a condition. Each value is how a message names it."""

    NUMBER = "a number"
    FLAG = "true or false"
    TEXT = "text"
    RAW = "text that may be a number"  # a command's output, the owner's answer or a setting
    LIST = "a list"
    FIELDS = "a group of fields"


class Undecided(Exception):
    """The values make a condition neither true nor false."""

    def __init__(self, why: Phrase) -> None:
        super().__init__(why.key)
        self.why = why


class Expression(Protocol):
    def evaluate(self, values: Values) -> Any: ...


@dataclass(frozen=True)
class Constant:
    value: Fraction | bool | str

    def evaluate(self, values: Values) -> Any:
        return self.value


@dataclass(frozen=True)
class Input:
    ref: str

    def evaluate(self, values: Values) -> Any:
        value = lookup(values, self.ref)
        if value is None:
            raise Undecided(Phrase("pipeline.no_value", name=self.ref))
        return value


@dataclass(frozen=True)
class Skipped:
    stage: str

    def evaluate(self, values: Values) -> bool:
        return self.stage in values[SKIPPED]


@dataclass(frozen=True)
class AsNumber:
    """An exact number, so that 0.1 + 0.2 equals 0.3."""

    operand: Expression
    source: str

    def evaluate(self, values: Values) -> Fraction:
        text = written(self.operand.evaluate(values)).strip()
        if not NUMBER.fullmatch(text):
            raise Undecided(Phrase("pipeline.not_number", name=self.source, value=clip(text, 100)))
        return Fraction(text)


@dataclass(frozen=True)
class Apply:
    function: Callable[..., Any]
    operands: tuple[Expression, ...]

    def evaluate(self, values: Values) -> Any:
        return self.function(*(operand.evaluate(values) for operand in self.operands))


@dataclass(frozen=True)
class Divide:
    dividend: Expression
    divisor: Expression
    source: str

    def evaluate(self, values: Values) -> Any:
        dividend, divisor = self.dividend.evaluate(values), self.divisor.evaluate(values)
        if divisor == 0:
            raise Undecided(Phrase("pipeline.zero_divisor", name=self.source))
        return dividend / divisor


@dataclass(frozen=True)
class Junction:
    """`and` or `or`. One operand can settle it, whatever is wrong with the others."""

    settled_by: bool  # False for `and`, True for `or`
    operands: tuple[Expression, ...]

    def evaluate(self, values: Values) -> bool:
        undecided = []
        for operand in self.operands:
            try:
                settles = operand.evaluate(values) is self.settled_by
                if settles:
                    return self.settled_by
            except Undecided as error:
                undecided.append(error)
        if undecided:
            raise undecided[0]
        return not self.settled_by


@dataclass(frozen=True)
class Condition:
    text: str
    root: Expression
    refs: tuple[str, ...]  # the inputs that it names

    def holds(self, values: Values) -> bool:
        try:
            return bool(self.root.evaluate(values))
        except Undecided as error:
            why = Phrase("pipeline.undecided", condition=self.text, why=error.why)
            raise Undecided(why) from None


def folded(value: Any) -> str:
    """A value as text, without differences of case, spacing, or how accents are encoded."""
    text = unicodedata.normalize("NFC", written(value).casefold())
    return " ".join(text.replace("’", "'").split())


def same_text(left: Any, right: Any) -> bool:
    return folded(left) == folded(right)


def contains(whole: Any, part: Any) -> bool:
    """Whether a list has this item, or a text these words."""
    if isinstance(whole, list):
        return any(same_text(item, part) for item in whole)
    return folded(part) in folded(whole)


def contains_number(numbers: list[float], wanted: Fraction) -> bool:
    return any(Fraction(str(number)) == wanted for number in numbers)


def length(value: Any) -> Fraction:
    """The items of a list or a group, or the characters of a text."""
    return Fraction(len(value))


def joined(*parts: Any) -> str:
    return "".join(map(written, parts))
