"""Recognising credentials that are not in the home's `.env`, by their shape."""

import re

from bot.home.secrets import MARK, SERVICE_TOKENS

HIDDEN = f"{MARK}hidden]"

_TOKEN = rf"(?<![\w-]) (?: {SERVICE_TOKENS} | \d{{6,12}}:AA[\w-]{{30,}} )"
_NOT_A_PLACEHOLDER = r"(?![$<{*%\[])"
_SECRET_WORD = r"(?:passw(?:or)?d|passphrase|secret|token|api[_-]?key|(?:access|secret)[_-]?key)"


def _shapes(*patterns: str) -> tuple[re.Pattern[str], ...]:
    """Compile patterns in which the one group is the credential."""
    return tuple(re.compile(pattern, re.VERBOSE | re.ASCII) for pattern in patterns)


CERTAIN = _shapes(
    f"({_TOKEN})",
    r"-----BEGIN[ A-Z]*PRIVATE\ KEY[ A-Z]*-----\s* ([A-Za-z0-9+/]{40}[A-Za-z0-9+/=\r\n]*(?<!\s))",
    # A plain word, as in postgres://app:postgres@db, is an example or a default.
    rf"://[^\s:/@]*: {_NOT_A_PLACEHOLDER} (?![a-z]+@) ([^\s/@\"']{{4,}}) @",
)
"""Shapes that are credentials wherever they stand, source code included."""

LIKELY = CERTAIN + _shapes(
    rf"://[^\s:/@]*: {_NOT_A_PLACEHOLDER} ([^\s/@]+) @",
    r"https?:// ([\w-]{20,}) @",
    r"(?i:authorization:\ *(?:bearer|basic|token)|bearer)\ + ([\w+/=.~-]{8,})",
    rf"(?<!\[) (?i:{_SECRET_WORD}|_key|[_-]pass|_pwd) [\"']? (?:\ ?=\ ?|:\ ?) [\"']? "
    rf"{_NOT_A_PLACEHOLDER} ([^\s\"'&;,]{{4,}})",
    rf"(?i:{_SECRET_WORD}|pass) \ + {_NOT_A_PLACEHOLDER} (?!-) "
    r"((?=\S{0,200}\d)(?=\S{0,200}[A-Za-z])\S{8,})",
    r"\b(?:mysql|mariadb)\w*\ (?:[^\n]{0,200}?\ )?-p (\S+)",
    rf"\ (?:-u|--user)[ =][^\s:]+: {_NOT_A_PLACEHOLDER} (?![\d]+\b) (\S{{6,}})",
)
"""Also the shapes that are credentials in settings, arguments and logs, but not in source code."""

REPORTS = re.compile(
    r"(?:^|[;&|\n])[^\S\n]*+(?:\w++=\S{0,2000}+[^\S\n]++){0,20}"
    r"(?:ps|pgrep|pstree|top|w|mount|findmnt|dmesg|journalctl|systemctl|service|docker|pip3?)\s"
)
"""The commands that print other programs' arguments, settings and logs."""


def holds(text: str, shapes: tuple[re.Pattern[str], ...] = CERTAIN) -> bool:
    return any(shape.search(text) for shape in shapes)


def mask(text: str, shapes: tuple[re.Pattern[str], ...] = CERTAIN, mask: str = HIDDEN) -> str:
    """Replace each credential with a mask, and keep the text around it and the line numbers."""
    for shape in shapes:
        text = shape.sub(lambda found: _masked(found, mask), text)
    return text


def mask_output(script: str, text: str) -> str:
    """Mask what a command printed, more widely if it reports on other programs."""
    return mask(text, LIKELY if REPORTS.search(f"{script} ") else CERTAIN)


def _masked(found: re.Match[str], mask: str) -> str:
    before = found.string[found.start() : found.start(1)]
    after = found.string[found.end(1) : found.end()]
    return before + re.sub(r"[^\r\n]+", mask, found[1]) + after


def in_git_config(text: str) -> bool:
    """Whether git settings, as a file or as `git config --list` prints them, hold a credential."""
    return holds(text, LIKELY)
