"""Figures that appear in no source, however either is formatted."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, partial

import regex

from bot.agent.checks.reading import BLOCK, Finder
from bot.home.i18n import Phrase

SMALL = 12
"""A whole number up to this is a count that anyone could make."""
SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
SCALES |= {
    "trillion": 1e12,
    "十": 10,
    "百": 100,
    "千": 1e3,
    "萬": 1e4,
    "万": 1e4,
    "億": 1e8,
    "亿": 1e8,
}
DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"兩": 2, "两": 2}
DIGIT, UNIT = f"[{''.join(DIGITS)}]", "[十百千萬万億亿]"
ARABIC = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,6}(?![0-9])|[0-9]{1,30})(?:\.[0-9]{1,30})?"
PIECE = regex.compile(rf"{ARABIC}|{DIGIT}|{UNIT}|[a-z]+")
FIGURE = regex.compile(
    rf"""(?P<before>百分之|[$€£¥])?(?P<number>
          (?:(?:{ARABIC}\ ?|{DIGIT}{{1,2}}|(?=十)){UNIT}{{1,2}}){{1,8}}(?:{ARABIC}|{DIGIT}{{1,2}})?
        | {ARABIC}(?:(?:[kmb]|bn|\ ?(?:thousand|[mb]illion|trillion))(?![a-z]))?
    )(?P<percent>\ ?(?:%|per\ ?cent))?""",
    regex.I | regex.X,
)
NOT_FIGURES = regex.compile(
    r"""https?://[!-~]+ | `[^`\n]*+` | ^[ \t#*]*+\d+(?:\.\d+)*[.)、](?!\d)
        | ^\#+\ [\d.]+\s | \[\^?\d+\]
        | \b(?!NT|US|RMB|HK|EUR)[A-Za-z_]++-?\d[\w.]*+ | \b\d+(?:\.\d+){2,} | \b24/7
        | \b(?=\d++[a-f]++\d)[0-9a-f]{7,}\b""",
    regex.M | regex.X | regex.ASCII,
)
ROUGHLY = regex.compile(
    r"(?i)(about|around|roughly|nearly|almost|over|under|than|approximately|some|[~≈約约近逾過过])\W*$"
)


def unsourced(text: str, sources: list[str]) -> Iterator[Phrase]:
    """Yield a finding for each figure in `text` that is close to none in the sources."""
    known = cache(partial(_known, sources))
    own = NOT_FIGURES.sub(" ", BLOCK.sub("", _normalised(text)))
    for found in FIGURE.finditer(own):
        value, step = _parse_number(found["number"])
        if value <= SMALL and step >= 1 and not (found["before"] or found["percent"]):
            continue
        lead = own[max(found.start() - 20, 0) : found.start()]
        tolerance = _tolerance(value, step, roughly=bool(ROUGHLY.search(lead)))
        scales = (1, 100) if found["percent"] or found["before"] == "百分之" else (1,)
        if not any(_near(known(), value / scale, tolerance / scale) for scale in scales):
            yield Phrase("check.figure", words=found[0])


def _known(sources: list[str]) -> list[float]:
    finder, values = Finder(), set[float]()
    for source in set(sources):
        finder.left()
        values.update(_values(source))
    return sorted(values)


def _normalised(text: str) -> str:
    """Turn full-width digits into plain ones. A full-width comma never groups thousands."""
    return unicodedata.normalize("NFKC", text.replace("，", ", "))


def _values(source: str) -> Iterator[float]:
    """Yield every reading of a source's numbers: `5m` may be minutes, and `100,200` two columns."""
    text = _normalised(source)
    yield from (_parse_number(number)[0] for number in {m["number"] for m in FIGURE.finditer(text)})
    yield from map(float, regex.findall(r"[0-9]{1,30}(?:\.[0-9]{1,30})?", text))


def _parse_number(number: str) -> tuple[float, float]:
    """Return a number's value and the size of its last digit. In 3萬5, the 5 counts thousands."""
    total, pending, step, unit = 0.0, 0.0, 1.0, 0.0
    for piece in PIECE.findall(number.lower()):
        if scale := SCALES.get(piece):
            step = (step if pending else unit or 1) * scale
            if scale > total:
                total = ((total + pending) or 1) * scale
            else:
                total += (pending or 1) * scale
            pending, unit = 0, scale
        else:
            pending = DIGITS[piece] if piece in DIGITS else float(piece.replace(",", ""))
            step, unit = 10.0 ** -len(piece.partition(".")[2]), unit if pending else 0
    if unit and 0 < pending < 10:
        return total + pending * unit / 10, unit / 10
    return total + pending, step


def _tolerance(value: float, step: float, *, roughly: bool) -> float:
    """Return how far a figure may be from its source.

    Zeros at the end may be rounding: freely after "about", and otherwise within 5%.
    """
    digits = str(int(value))
    place = 10.0 ** (len(digits) - len(digits.rstrip("0"))) if step >= 1 and value else step
    if roughly:
        return max(place / 2, value * 0.05)
    return max(step / 2, min(place / 2, value * 0.05) if place >= 100 else 0)


def _near(known: list[float], value: float, tolerance: float) -> bool:
    tolerance *= 1.000001
    at = bisect_left(known, value - tolerance)
    return at < len(known) and known[at] <= value + tolerance
