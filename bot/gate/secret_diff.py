"""What a card shows of a change to a secret-looking file."""

import re
from collections.abc import Mapping
from typing import Any

from bot.home import credentials
from bot.home.terminal import is_credential

HIDDEN = "⟨hidden⟩"
SETTING = re.compile(r"""(\s*(?:export\s+)?["']?([\w.-]{1,60})["']?\s*[=:]\s*)([^=\s].*)""")
HARMLESS = re.compile(r"""["']?(true|false|yes|no|on|off|\d{1,5})["']?,?""", re.IGNORECASE)
PLAIN_VALUE = re.compile(r"""["']?[^\s$`;|&<>()]+["']?,?""")
KEY_LINE = re.compile(r"[A-Za-z0-9+/=]{40,}")


def shown(detail: str, given: Mapping[str, Any]) -> str:
    """Return a diff's changed lines, without the values that the call does not itself spell out.

    A credential is hidden even then, unless it could be code, which the owner has to see.
    """
    if not detail.startswith("--- "):  # the call will fail or change nothing, so there is no diff
        fragments = [str(given[key]) for key in ("old", "new") if key in given]
        lines = [_masked_line(line, fragments) for text in fragments for line in text.splitlines()]
        return "\n".join([f"{given.get('path', '')}: no line would change", *lines])
    old, new, *rows = detail.rstrip("\n").split("\n")
    removed = str(given.get("old", "")).splitlines()
    added = str(given.get("new", given.get("content", ""))).splitlines()
    typed = {"-": removed, "+": added}
    whole = {sign: {line.strip() for line in lines} for sign, lines in typed.items()}
    kept = [old, new]
    for row in rows:
        sign, line = row[:1], row[1:]
        if sign == "@":
            kept.append(row)
        elif sign in typed:
            # Only the first and the last line of an edit can be part of a longer line.
            ends = typed[sign][:1] + typed[sign][-1:]
            kept.append(sign + _masked_line(line, [line] if line.strip() in whole[sign] else ends))
    return "\n".join(kept)


def _masked_line(line: str, typed: list[str]) -> str:
    parts = [part.strip() for part in typed if part.strip() and part.strip() in line]
    if not line.strip() or KEY_LINE.fullmatch(line.strip()):
        return HIDDEN if line.strip() else line
    start, name, value = "", "", line
    if setting := SETTING.fullmatch(line):
        start, name, value = setting.groups()
    if name and PLAIN_VALUE.fullmatch(value) and is_credential(name, value):
        return start + HIDDEN
    if HARMLESS.fullmatch(value) or any(value.strip() in part for part in parts):
        return credentials.mask(line)
    inside = [credentials.mask(part) for part in parts if part not in start]
    return start + " ".join([HIDDEN, *(f"{part} {HIDDEN}" for part in dict.fromkeys(inside))])
