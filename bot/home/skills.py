"""`skills/NAME/SKILL.md`, in the Agent Skills format as people really publish it.

Much published front matter is not valid YAML, such as a description with a colon in it. Only
`name` and `description` are needed, so each is read by itself and no other key can spoil them.
"""

import contextlib
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from bot.home.schema import Document, Fault, HomeError
from bot.home.typo_hints import UNFENCE

OPENING = re.compile(r"(?:[\s\ufeff]|<!--.*?-->)*+-{3,}[^\S\n]*\n", re.DOTALL)
"""The first line of dashes. A licence comment may come before it."""
CLOSING = re.compile(r"^(-{3,}|\.\.\.)[^\S\n]*$", re.MULTILINE)
NEXT_ENTRY = re.compile(r"""^(?:["']?[\w.-]+["']?[ \t]*:(?!\S)|#)""", re.MULTILINE)
BLOCK_MARK = re.compile(r"\A[|>][-+\d]*[ \t]*(#.*)?$", re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str  # its folder's
    description: str
    body: str
    folder: Path
    declared_name: str = ""  # what its front matter calls it, and so what other skills call it


def parse_skill(root: Path, file: str, text: str) -> Skill:
    """Parse a SKILL.md. The skill takes the name of its folder.

    Keys other than `name` and `description` are ignored, so `allowed-tools` grants nothing.
    """
    head, body = _split(file, text)
    description = _value(head, "description")
    if not description and text.lstrip().startswith("```"):
        raise HomeError(Fault(file, 1, "", UNFENCE))
    if not description:
        problem = "is missing; say between two --- lines what the skill does and when to use it"
        raise HomeError(Fault(file, 1, "description", problem))
    folder = (root / file).parent
    return Skill(folder.name, description, body.strip(), folder, _value(head, "name"))


def _split(file: str, text: str) -> tuple[str, str]:
    """The front matter, which is empty if there is none, and the body."""
    opening = OPENING.match(text)
    if not opening:
        return "", text
    closing = CLOSING.search(text, opening.end())
    if not closing:
        raise HomeError(Fault(file, 1, "", "the settings have no end; close them with a --- line"))
    return textwrap.dedent(text[opening.end() : closing.start()]), text[closing.end() :]


def _value(head: str, key: str) -> str:
    """A top-level key's text on one line, or nothing. Unquoted text is taken as it was typed."""
    entry = re.search(rf"""^["']?{key}["']?[ \t]*[:：]""", head, re.MULTILINE | re.IGNORECASE)
    if not entry:
        return _from_yaml(head, key)  # the head may be one {flow: mapping}
    following = NEXT_ENTRY.search(head, entry.end())
    typed = head[entry.end() : following.start() if following else None].strip()
    if typed.startswith(("'", '"')) and (quoted := _from_yaml(f"{key}: {typed}", key)):
        return quoted
    if len(typed) > 1 and typed[0] == typed[-1] and typed[0] in "'\"":
        typed = typed[1:-1]  # with quotes inside it that were not escaped
    return " ".join(BLOCK_MARK.sub("", typed).split())


def _from_yaml(text: str, key: str) -> str:
    with contextlib.suppress(HomeError):
        data = Document("", text).data
        if isinstance(data, dict) and isinstance(data.get(key), str):
            return " ".join(data[key].split())
    return ""
