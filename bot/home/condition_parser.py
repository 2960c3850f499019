"""Parses a condition by recursive descent, applying `condition_types` on the way.

either     = both {"or" both}
both       = negation {"and" negation}
negation   = "not" negation | comparison
comparison = sum [("<" | "<=" | ">" | ">=") sum | ("==" | "!=" | "has" | "lacks") value]
value      = sum | unquoted text
sum        = product {("+" | "-") product}
product    = operand {("*" | "/") operand}
operand    = NUMBER | QUOTED | "true" | "false" | INPUT | "{{" INPUT "}}" | "-" operand
           | "(" either ")" | ("length" | "number") "(" sum ")" | "skipped(" STAGE ")"
"""

import difflib
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from bot.home import conditions
from bot.home.condition_types import (
    EXAMPLE,
    ConditionError,
    Term,
    as_flag,
    as_number,
    equality,
    length,
    membership,
    read_as_number,
    type_of,
)
from bot.home.conditions import (
    ARITHMETIC,
    NUMBER,
    ORDER,
    Apply,
    Condition,
    Constant,
    Divide,
    Expression,
    Input,
    Junction,
    Skipped,
    Type,
)
from bot.home.output_schema import PLACEHOLDER, REF, choices_of

__all__ = ["ConditionError", "ConditionScope", "parse", "parse_stored"]

MAX_OPERANDS, MAX_DEPTH = 100, 20
END_OF_WORD = r"(?![\w.-])"
SIGN = rf">=|<=|!=|==?|>|<|(?:has|lacks){END_OF_WORD}"
QUOTED = r"\"[^\"]*\"|'[^']*'"
CURLY_QUOTES = "“”„‘’＂"
TEXT_BOUNDARY = re.compile(r"[()]|\s(?:and|or)(?![^\s(])", re.IGNORECASE)
OPERATOR_IN_TEXT = re.compile(r"[<>=!]=|&&|\|\||\s(?:[<>=]|has|lacks)\s|\w\.\w+[<>]")
CALCULATION = re.compile(
    rf"[(\s]*(?:(?:length|number)\(|(?:{NUMBER.pattern}|{PLACEHOLDER.pattern})\s+[-+*/]\s)"
    rf"|[\d.()\s]+[+*][-+*/\d.()\s]+$|\(\s*{NUMBER.pattern}\s*\)$"
)
SINGLE_COMPARISON = re.compile(rf"({REF})\s*({SIGN})\s*(.+)", re.DOTALL)
QUOTE_IT = "If it is meant as text, put the whole text in quotes"


@dataclass(frozen=True)
class ConditionScope:
    """What a condition can name."""

    shapes: Mapping[str, Any]  # the output schema of each input
    raw: frozenset[str] = frozenset()  # those whose text no schema describes


def parse(text: str, scope: ConditionScope) -> Condition:
    return _Parser(text, scope).condition()


def parse_stored(text: str, scope: ConditionScope) -> Condition:
    """Parse a condition from the plan that a run stored when it began.

    A run may date from before conditions had types. What cannot be typed is then read as it was:
    one comparison, of a length with a number or of a text with the rest of the line.
    """
    try:
        return parse(text, scope)
    except ConditionError:
        if not (found := SINGLE_COMPARISON.fullmatch(text)):
            raise
    ref, sign, typed = found.groups()
    node: Expression
    if NUMBER.fullmatch(typed) and sign not in ("has", "lacks"):
        size = Apply(_size, (Input(ref),))
        node = Apply(ORDER.get(sign, operator.eq), (size, Constant(Fraction(typed))))
    else:
        wanted = _template(re.sub(r"""(?s)\A(["'])(.*)\1\Z""", r"\2", typed))
        test = conditions.contains if sign in ("has", "lacks") else conditions.same_text
        node = Apply(test, (Input(ref), wanted))
    return Condition(text, _negated_by(sign, node), (ref,))


def _size(value: Any) -> Any:
    return len(value) if isinstance(value, str | list | dict) else value


class _Parser:
    def __init__(self, text: str, scope: ConditionScope) -> None:
        self._text, self._scope = text, scope
        self._at = self._operands = self._depth = 0
        self._refs: list[str] = []

    def condition(self) -> Condition:
        term = self._either()
        if self._rest:
            raise self._unexpected("`and`, `or` or the end")
        return Condition(self._text, as_flag(term), tuple(dict.fromkeys(self._refs)))

    @property
    def _rest(self) -> str:
        return self._text[self._at :].strip()

    def _take(self, pattern: str) -> str:
        """Consume and return what comes next if it matches, or else nothing."""
        found = re.compile(rf"\s*({pattern})", re.IGNORECASE).match(self._text, self._at)
        if not found:
            return ""
        self._at = found.end()
        return found[1]

    def _since(self, start: int) -> str:
        return self._text[start : self._at].strip()

    def _unexpected(self, wanted: str) -> ConditionError:
        place = f"at `{self._rest[:30]}`" if self._rest else "at the end"
        return ConditionError(f"expected {wanted} {place}; {EXAMPLE}")

    def _nested(self, rule: Callable[[], Term]) -> Term:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ConditionError(f"is nested more than {MAX_DEPTH} deep; simplify it")
        term = rule()
        self._depth -= 1
        return term

    def _either(self) -> Term:
        return self._junction("or", self._both)

    def _both(self) -> Term:
        return self._junction("and", self._negation)

    def _junction(self, word: str, rule: Callable[[], Term]) -> Term:
        start = self._at
        terms = [rule()]
        while self._take(word + END_OF_WORD):
            terms.append(rule())
        if len(terms) == 1:
            return terms[0]
        node = Junction(settled_by=word == "or", operands=tuple(map(as_flag, terms)))
        return Term(node, Type.FLAG, self._since(start))

    def _negation(self) -> Term:
        start = self._at
        if not self._take("not" + END_OF_WORD):
            return self._comparison()
        operand = as_flag(self._nested(self._negation))
        return Term(Apply(operator.not_, (operand,)), Type.FLAG, self._since(start))

    def _comparison(self) -> Term:
        start = self._at
        left = self._sum()
        sign = self._take(SIGN).lower()
        node: Expression
        if not sign:
            return left
        if sign.endswith("=") and self._text.startswith(("<", ">", "="), self._at):
            typed = sign + self._text[self._at]
            raise ConditionError(f"`{typed}` is no operator; use ==, !=, <= or >=. {QUOTE_IT}")
        if sign in ORDER:
            node = Apply(ORDER[sign], (as_number(left), as_number(self._sum())))
        elif sign in ("has", "lacks"):
            node = membership(left, self._value(numeric=left.item_type is Type.NUMBER))
        elif left.type in (Type.NUMBER, Type.FLAG):
            node = equality(left, self._sum())
        else:
            node = equality(left, self._value(numeric=True))
        return Term(_negated_by(sign, node), Type.FLAG, self._since(start))

    def _value(self, numeric: bool) -> Term:
        """The right side of a comparison with text, where words need no quotes."""
        end = self._end_of_text()
        words = self._text[self._at : end].strip()
        if not words or self._is_expression(words, numeric):
            return self._sum()
        if words[0] in CURLY_QUOTES:
            raise ConditionError(f"{words} has curly quotes; use straight ones around a text")
        if OPERATOR_IN_TEXT.search(words):
            problem = f"`{words}` holds an operator; join conditions with `and` or `or`"
            raise ConditionError(f"{problem}. {QUOTE_IT}")
        self._at = end
        return self._literal(words)

    def _end_of_text(self) -> int:
        """Unquoted text runs to `and`, `or`, or a closing bracket that it did not open."""
        depth = 0
        for found in TEXT_BOUNDARY.finditer(self._text, self._at):
            if found[0] == "(":
                depth += 1
            elif found[0] == ")" and depth:
                depth -= 1
            else:
                return found.start()
        return len(self._text)

    def _is_expression(self, words: str, numeric: bool) -> bool:
        field = re.match(r"[(\s]*([\w-]+)\.[\w-]", words)
        if words[0] in "\"'" or PLACEHOLDER.fullmatch(words):
            return True
        if field and field[1] in self._scope.shapes:
            return True
        return numeric and bool(NUMBER.fullmatch(words) or CALCULATION.match(words))

    def _sum(self) -> Term:
        return self._arithmetic(r"[-+]", self._product)

    def _product(self) -> Term:
        return self._arithmetic(r"[*/]", self._operand)

    def _arithmetic(self, signs: str, rule: Callable[[], Term]) -> Term:
        start = self._at
        left = rule()
        while sign := self._take(signs):
            right = rule()
            node: Expression
            if sign == "/":
                if right.node == Constant(Fraction(0)):
                    raise ConditionError("divides by zero; correct the divisor")
                node = Divide(as_number(left), as_number(right), right.source)
            else:
                node = Apply(ARITHMETIC[sign], (as_number(left), as_number(right)))
            left = Term(node, Type.NUMBER, self._since(start))
        return left

    def _operand(self) -> Term:
        self._operands += 1
        if self._operands > MAX_OPERANDS:
            raise ConditionError(f"has more than {MAX_OPERANDS} values; split it")
        start = self._at
        if self._take(r"\("):
            return self._closed(self._nested(self._either))
        if self._take(r"skipped\("):
            return self._closed(self._skipped())
        if function := self._take(r"(?:length|number)\("):
            argument = self._closed(self._nested(self._sum))
            convert = length if function.lower() == "length(" else read_as_number
            return Term(convert(argument), Type.NUMBER, self._since(start))
        if quoted := self._take(QUOTED):
            return self._literal(quoted[1:-1])
        if placeholder := self._take(PLACEHOLDER.pattern):
            return self._input(placeholder.strip("{}").strip())
        if number := self._take(NUMBER.pattern + r"(?![\w.]|-[^\W\d])"):
            return Term(Constant(Fraction(number)), Type.NUMBER, number)
        if self._take("-"):
            negated = Apply(operator.neg, (as_number(self._nested(self._operand)),))
            return Term(negated, Type.NUMBER, self._since(start))
        if flag := self._take("(?:true|false)" + END_OF_WORD):
            return Term(Constant(flag.lower() == "true"), Type.FLAG, flag)
        if ref := self._take(REF):
            return self._input(ref)
        raise self._unexpected("a value")

    def _closed(self, term: Term) -> Term:
        if not self._take(r"\)"):
            raise self._unexpected("`)`")
        return term

    def _skipped(self) -> Term:
        stage = self._take(r"[\w-]+")
        self._input(stage)
        return Term(Skipped(stage), Type.FLAG, f"skipped({stage})")

    def _literal(self, text: str) -> Term:
        inputs = [self._input(ref) for ref in PLACEHOLDER.findall(text)]
        if PLACEHOLDER.fullmatch(text):
            return inputs[0]
        return Term(_template(text), Type.TEXT, text)

    def _input(self, ref: str) -> Term:
        shape: Any = self._scope.shapes
        listed = False
        for name in ref.split("."):
            known = shape if isinstance(shape, Mapping) else {}
            if name not in known:
                raise ConditionError(f"unknown input {ref}; {_remedy(name, known)}")
            shape = known[name]
            while isinstance(shape, list):
                shape, listed = shape[0], True
        if not listed and isinstance(shape, Mapping) and list(shape) == ["text"]:
            return replace(self._input(f"{ref}.text"), source=ref)
        self._refs.append(ref)
        kind = type_of(shape)
        if kind is Type.TEXT and ref.partition(".")[0] in self._scope.raw:
            kind = Type.RAW
        choices = choices_of(shape) if isinstance(shape, str) else ()
        if listed:
            return Term(Input(ref), Type.LIST, ref, item_type=kind, choices=choices)
        return Term(Input(ref), kind, ref, choices=choices)


def _remedy(name: str, known: Iterable[str]) -> str:
    names = sorted(known)
    if name.partition("-")[0] in names:
        return "to subtract, put spaces around the -"
    if near := difflib.get_close_matches(name, names, n=1):
        return f"did you mean {near[0]}?"
    if not names:
        return f"remove .{name}"
    return f"use one of {', '.join(names)}, and {EXAMPLE}. {QUOTE_IT}"


def _template(text: str) -> Expression:
    pieces = PLACEHOLDER.split(text)  # text and inputs by turns
    if len(pieces) == 1:
        return Constant(text)
    parts = [Input(piece) if n % 2 else Constant(piece) for n, piece in enumerate(pieces)]
    return Apply(conditions.joined, tuple(parts))


def _negated_by(sign: str, node: Expression) -> Expression:
    return Apply(operator.not_, (node,)) if sign in ("!=", "lacks") else node
