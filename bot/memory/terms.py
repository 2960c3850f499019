"""Turning text into what the index holds, and a query into what it is asked."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from bot.home.chinese import simplified

CJK = (
    "\u3005-\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff"
    "\U00020000-\U000323af"
)
# Compiled on first use: ranges this wide would slow down every start.
UNSPACED = f"[{CJK}]"
NEIGHBOURS = f"([{CJK}])(?=  ([{CJK}]))"
PAIR = f"[{CJK}] [{CJK}]"
RUNS = f"([{CJK}]+)|([^\\s{CJK}]+)"
WORD = re.compile(r"[^\W_]+")
MAX_TERMS = 32
MAX_QUERY = 2000
PARTICLE = "[的了是在我你他她吗呢吧么什有和不这那个们一请]"
FILLER = re.compile(
    "an?|about|and|are|a[st]|be|by|can|could|did|do|does|for|from|ha[sd]|have|how|i[nstf]?|me|my|"
    "o[fnr]|our|please|s|should|t|that|the|there|this|to|was|we|were|what|when|where|which|who|"
    "why|will|with|would|your?|(what|that|it|who|there) s|"
    "also|am|any|been|being|both|but|each|ever|he|her|hers|him|his|into|its|just|many|might|"
    "much|other|she|so|some|such|than|their|them|then|these|they|those|very|whom|whose|"
    f"{PARTICLE}( {PARTICLE})*"
)


class _Characters(dict[int, str]):
    """A table for `str.translate` that fills itself as characters turn up."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if re.match(UNSPACED, character):
            # One character at a time, so that a word folds alike in a query and in any sentence.
            character = f" {simplified(character)} "
        elif unicodedata.category(character) in ("So", "Sk", "Cn"):
            character = " "  # FTS5 takes an emoji newer than its tables for part of a word
        elif 0x300 <= code < 0x370:
            character = ""  # FTS5 drops these accents, such as the dot that a folded İ leaves
        self[code] = character
        return self[code]


_CHARACTERS = _Characters()


def indexed(text: str) -> str:
    """Return the text as the index holds it.

    Neighbouring CJK characters are added as pairs too: a word is found faster than a phrase.
    """
    spaced = _spaced(text)
    return " ".join([spaced, *map("".join, re.findall(NEIGHBOURS, spaced))])


def _spaced(text: str) -> str:
    """Make each CJK character a word, in its Simplified form. FTS5 splits at spaces only."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", text).casefold().translate(_CHARACTERS)


def phrases(query: str) -> list[str]:
    """FTS5 phrases of letters and digits only, so that nothing typed is read as syntax."""
    found = _distinct(_pieces(normal(query)))
    return _quoted([piece for piece in found if not FILLER.fullmatch(piece)] or found)


def characters(query: str) -> list[str]:
    """The single characters of a CJK sentence, any of which may be a word."""
    runs = (run for run, _ in re.findall(RUNS, normal(query)) if len(run) > 2)
    found = _distinct(character for run in runs for character in run)
    return _quoted([character for character in found if not FILLER.fullmatch(character)])


def holds_any(text: str, wanted: list[str]) -> bool:
    """Whether a short text has one of these phrases as a word, in exactly that form."""
    return bool(text) and not _words(text).isdisjoint(wanted)


@lru_cache(maxsize=1024)
def _words(text: str) -> frozenset[str]:
    return frozenset(f'"{word}"' for word in WORD.findall(indexed(text).lower()))


def normal(query: str) -> str:
    """Return a query in lower case and ordinary width, cut to the length that is searched."""
    return unicodedata.normalize("NFKC", query[:MAX_QUERY]).lower()


def _pieces(query: str) -> Iterator[str]:
    """Yield each run of a query both whole and in parts, since where words end is not known."""
    for unspaced, spaced in re.findall(RUNS, query):
        yield (unspaced or spaced)[:80]
        yield from (unspaced[n : n + 2] for n in range(len(unspaced) - 1))
        yield from (word for word in WORD.findall(spaced) if len(word) > 2 and word.isalpha())


def _distinct(pieces: Iterator[str]) -> list[str]:
    spelt = (" ".join(WORD.findall(_spaced(piece))) for piece in pieces)
    return list(filter(None, dict.fromkeys(spelt)))


def _quoted(pieces: list[str]) -> list[str]:
    """Quote the pieces as FTS5 phrases. Of a long message, only the two ends are kept."""
    if len(pieces) > MAX_TERMS:
        pieces = pieces[: MAX_TERMS // 2] + pieces[-MAX_TERMS // 2 :]
    joined = (piece.replace(" ", "") if re.fullmatch(PAIR, piece) else piece for piece in pieces)
    return [f'"{piece}"' for piece in joined]
