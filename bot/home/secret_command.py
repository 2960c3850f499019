"""Recognising `/secret NAME VALUE` in a text, however it was typed."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from bot.home.secrets import MARK, SECRET_NAME, SECRET_SHAPES

COMMAND = "/secret"
UNUSABLE = f"{COMMAND} ?"
"""Stands for a command whose value did not arrive whole. It is deleted, and gets the usage."""
_WORD = r"[/／\\][ ]?(?:secret[se]\b|secret|secert|secrect|sercet|scret|secet)(?:@\w+)?"
_OPENING = re.compile(
    rf"""(?ix) [\s`\u200b-\u200f\u2060\ufeff]*+ (?:[@＠][^\s/／]{{1,64}}[\s,:，：、`]*+)*+
    {_WORD} (?:[\s=:：,`]++|(?=(?-i:[A-Z]+_))) (?=\S)"""
)
_ASSIGNMENT = re.compile(
    r"(?s)(?P<name>[A-Za-z][A-Za-z0-9_]{0,63})(?P<gap>\s+=\s+|[=:＝：]\s*|\s+)(?P<value>.+)"
)
_MENTIONED = re.compile(
    rf"(?<![\w/])((?i:{_WORD})\s++(?:[A-Z][A-Z0-9_]++|[A-Za-z]++_\w++)[\s=:]++)"
    r"(?!VALUE\b|TOKEN\b|\[secret:)\S.*"
)
_BARE = re.compile(rf"(?i)\s*(?:[@＠]\S+\s+)?{_WORD}\s*")
_NAME_ALONE = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[A-Z]{2,12}")
_VALUE_ALONE = re.compile(r"(?![A-Za-z]{1,11}[.!?]*$)[!-~]{8,}")
"""One long word that is not a plain one, such as "nevermind"."""


@dataclass(frozen=True, repr=False)
class Assignment:
    name: str
    value: str


def argument(text: str) -> str | None:
    """Return what follows the command, if a text begins with it and goes on."""
    opening = _OPENING.match(text)
    return text[opening.end() :].strip() if opening else None


def mask_mentions(text: str) -> str:
    """Mask the value of each such command in the middle of a text, up to the end of its line."""
    return _MENTIONED.sub(rf"\1{MARK}hidden]", text)


def mentions_a_value(text: str) -> bool:
    """Return whether a command in the middle of a text has a value, and not a word like "now"."""
    for found in _MENTIONED.finditer(text):
        word = text[found.end(1) : found.end()].split()[0].rstrip(".,!?")
        if word.isascii() and (len(word) >= 12 or not word.isalpha()):
            return True
    return False


def unfinished(text: str) -> str | None:
    """Return the name of a command without a value: "" if it has none, None for any other text."""
    if _BARE.fullmatch(text):
        return ""
    name = (argument(text) or "").rstrip("=:： ")
    is_name = _NAME_ALONE.fullmatch(name) or _is_words(name)
    return name if is_name and not SECRET_SHAPES.search(name) else None


def continued(name: str, text: str) -> str:
    """Return what the message after an unfinished command stands for.

    After a name, any message may be the value, but "never mind" must not replace a key. After the
    bare command, which a tap on the menu sends, an ordinary sentence is returned as it is.
    """
    typed = text.strip()
    if name:
        if typed.upper().startswith((f"{name.upper()} ", f"{name.upper()}=")):
            return f"{COMMAND} {typed}"
        return f"{COMMAND} {name} {typed}" if _VALUE_ALONE.fullmatch(typed) else UNUSABLE
    first = re.split(r"[\s=:]", typed)[0]
    if "_" in first and unfinished(f"{COMMAND} {first}"):
        return f"{COMMAND} {typed}"
    return UNUSABLE if _VALUE_ALONE.fullmatch(typed) else text


def parse(text: str, known_names: Collection[str]) -> Assignment | None:
    """Return the command's name and value, or None if either is missing.

    The name will be shown, so a word that could be the start of a value is never taken for one.
    """
    found = _ASSIGNMENT.fullmatch(argument(text) or "")
    if not found or not found["value"].strip("=") or SECRET_SHAPES.search(found["name"]):
        return None
    name, value = found["name"], found["value"]
    if name not in known_names:
        if not name.isupper() and not _is_words(name) and name.upper() not in known_names:
            return None
        name = name.upper()
    is_quoted = len(value) > 2 and value[0] == value[-1] and value[0] in "'\""
    if is_quoted and "=" in found["gap"]:  # a line copied from a .env file
        value = value[1:-1]
    return Assignment(name, value)


def _is_words(name: str) -> bool:
    """Return whether a name that is not in capitals reads like `shop_token`."""
    return bool(re.fullmatch(r"[A-Za-z]+(_[a-z]+)+", name) and SECRET_NAME.search(name))
