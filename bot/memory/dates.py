"""Dates as search terms, so that "in March" or "3月5日" finds the entries written then."""

import re

from bot.memory.document import DATE, PLACE_SEPARATOR
from bot.store.memory import Passage

MONTHS = [
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
]
HAN_MONTHS = ["一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二"]
NUMBERS = {name: n for names in (MONTHS, HAN_MONTHS) for n, name in enumerate(names, 1)}
ENGLISH = re.compile(
    r"(?P<cue>\b(?:in|of|last|this|since|during|early|late) )?"
    r"(?:\b(?P<before>\d\d?)(?:st|nd|rd|th)? (?:of )?)?"
    rf"\b(?P<month>{'|'.join(MONTHS)})\b"
    r"(?: (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?(?P<year>,? \d{4}\b)?",
    re.ASCII,
)
EAST_ASIAN = re.compile(
    r"(?<!\d)(\d\d?|十[一二]?|[一二三四五六七八九]) ?[月월] ?(?:(\d\d?) ?[日号號일])?"
)


def written_on(passage: Passage) -> str:
    """Return an entry's date as YYYY-MM-DD: its own, or else its nearest dated parent's."""
    for text in (passage.text, *reversed(passage.label.split(PLACE_SEPARATOR))):
        if found := DATE.match(text):
            return found[1]
    return ""


def indexed(date: str) -> list[str]:
    """Return the terms under which an entry of this date is found."""
    return _terms(int(date[5:7]), date[8:]) if date else []


def named_in(query: str) -> list[str]:
    """Return the terms for each month and day that a lower-case query names."""
    found = []
    for date in ENGLISH.finditer(query):
        is_verb = date[0] in ("may", "march")  # with no number or preposition beside it
        if not is_verb:
            found += _terms(NUMBERS[date["month"]], date["before"] or date["after"])
    for month, day in EAST_ASIAN.findall(query):
        found += _terms(NUMBERS.get(month) or int(month), day)
    return list(dict.fromkeys(found))


def _terms(month: int, day: str | None) -> list[str]:
    return [f"0month{month}", *([f"0month{month}day{int(day)}"] if day else [])]
