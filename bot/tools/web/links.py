"""Web addresses: reading one, and finding those that a person typed."""

import re
from collections.abc import Iterator
from functools import cache

import httpx

from bot.tools.base import ToolError

LONGEST = 4000
FENCED = re.compile(r'<data from="[^"]*">.*?</data>', re.DOTALL)
TRAILING = ".,;:!?'*_~"
ENDS = r'\s<>"`|()\[\]，。、；：！？（）「」『』【】《》〈〉“”‘’…'
CJK = "\u2e80-\ud7ff\uf900-\uffef"


@cache
def _link(ends: str) -> re.Pattern[str]:
    """Return the pattern of an address that stops at any of the characters in `ends`.

    Brackets belong to an address only in pairs, so Markdown's and a sentence's are left out.
    """
    full = rf"https?://(?:\[[0-9a-f:.]+\]|(?:(?![{ends}])[\w.-])+)"
    bare = r"(?<![a-z0-9@./-])(?:(?:[a-z0-9-]++\.)+[a-z0-9-]++|localhost)(?!@)"
    tail = rf"(?![,;]https?://)[^{ends}]|\([^{ends}]*\)|\[[^{ends}]*\]"
    return re.compile(rf"(?:{full}|{bare})(?::\d+)?(?:[/?#](?:{tail})*)?", re.IGNORECASE)


ENDINGS = ENDS, ENDS + CJK
"""Chinese may be part of an address, or be the sentence going on without a space."""


def parse(typed: str, base: httpx.URL | None = None) -> httpx.URL:
    """Parse an address, without its fragment, which is never sent. A bare domain is https."""
    typed = typed.strip()
    whole = re.match(r"(?i)[a-z][a-z0-9+.-]*://", typed)
    try:
        url = base.join(typed) if base else httpx.URL(typed if whole else f"https://{typed}")
        named = url.host and re.fullmatch(rb"[\w.:-]+", url.raw_host)
    except (httpx.InvalidURL, ValueError):
        raise ToolError("That is not a valid web address.") from None
    if url.scheme not in ("http", "https") or not named or not 0 <= (url.port or 0) < 2**16:
        raise ToolError("Only a valid http:// or https:// address can be fetched.")
    if url.userinfo or len(typed) > LONGEST:
        raise ToolError(f"An address may hold no user name, and at most {LONGEST} characters.")
    return url.copy_with(fragment=None)


def same(given: str, url: httpx.URL) -> bool:
    """Whether two addresses match. A closing slash may differ, and http may become https."""
    try:
        known = parse(given if "://" in given[:8] else f"http://{given}")
    except ToolError:
        return False
    return url.scheme in (known.scheme, "https") and _essence(known) == _essence(url)


def _essence(url: httpx.URL) -> tuple[bytes, bytes, bytes]:
    return url.netloc, url.raw_path.partition(b"?")[0].removesuffix(b"/"), url.query


def mentions(text: str, url: httpx.URL) -> bool:
    """Whether the writer of a text gave this address.

    Whatever is fenced as data, such as a forward or a quote, is someone else's words.
    """
    lowered = text.lower()
    if url.host not in lowered and url.raw_host.decode() not in lowered:
        return False
    return any(same(link, url) for link in _links(FENCED.sub(" ", text)))


def _links(text: str) -> Iterator[str]:
    """Yield each address in a text, with and without the punctuation after it.

    Punctuation at the end may be the address's or the sentence's, so each reading counts.
    """
    for link in {link for ends in ENDINGS for link in _link(ends).findall(text)}:
        if len(link) <= LONGEST:
            yield from (link[:end] for end in range(len(link.rstrip(TRAILING)), len(link) + 1))
