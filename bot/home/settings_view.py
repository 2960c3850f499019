"""What a persona is shown of `config.yaml` and of its own file, so that it can edit them.

A key can look like anything, so values are hidden by where they stand. The rest of the text stays
as it was typed, which lets `edit_file` match it.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from bot.home import credentials, mcp_paste, starter
from bot.home.credentials import HIDDEN
from bot.home.files import read_text
from bot.home.home import Home
from bot.home.persona import Persona
from bot.home.schema import Document, HomeError
from bot.home.settings import Settings

CONFIG = "config.yaml"
SERVER_KEYS_SHOWN = {"type", "transport", "transportType", "disabled", "enabled", "timeout", "cwd"}
SERVER_URL_KEYS = {"url", "serverUrl", "httpUrl"}
"""Any other value of an MCP server is hidden, but for the name of its program."""
PLAIN_PATHS = {"", "/", "/v1", "/api/v1", "/mcp", "/sse"}
"""Some services put the key in the path, so `config.yaml` shows only these."""

ONLY_A_REFERENCE = re.compile(r"(Bearer )?\$\{(env:)?\w+\}")
PROGRAM = re.compile(r"[\w./~-]+")
ADDRESS = re.compile(r"(?P<scheme>\b\w+://)(?P<user>\S*@)?(?P<host>[\w.:\[\]-]*)(?P<rest>\S*)")
USER_IN_PROSE = re.compile(r"(?<=://)[^\s/]+(?=@)")
QUERY_IN_PROSE = re.compile(r"""(://(?:(?!://)[^\s?])*\?)[^\s"']+""")


class Scalar(NamedTuple):
    """A key or a value in a YAML text, with the keys that lead to it."""

    node: ScalarNode
    keys: tuple[str, ...]
    is_key: bool = False


def views(home: Home, persona: Persona) -> dict[str, str | None]:
    """Return each file's text with its secrets hidden, or None if it cannot be understood."""
    return {file: _view(home.root, file) for file in (CONFIG, persona.document.file)}


def shows_whole(home: Home, persona: Persona, path: Path) -> bool:
    """Return whether a path is one of the persona's two files, with nothing hidden in it."""
    for file in (CONFIG, persona.document.file):
        if (home.root / file).resolve() == path.resolve():
            view = _view(home.root, file)
            return view is not None and HIDDEN not in view
    return False


def _view(root: Path, file: str) -> str | None:
    try:
        text = read_text(root, file)
        return of_config(text) if file == CONFIG else of_persona_file(text)
    except HomeError:
        return None


def of_persona_file(text: str) -> str:
    """Hide the user, password and query of each address, and whatever is shaped like a key."""
    text = credentials.mask(text, credentials.LIKELY)
    return QUERY_IN_PROSE.sub(rf"\1{HIDDEN}", USER_IN_PROSE.sub(HIDDEN, text))


def of_config(text: str) -> str:
    """Hide each place where a key may stand.

    Raise HomeError for invalid settings, in which a misspelt name could move a key anywhere.
    """
    Document(CONFIG, text)  # a paste that the loader has to repair has no reliable positions
    mcp_paste.read(CONFIG, text).read(Settings)
    spans: dict[tuple[int, int], str] = {}
    for document in YAML(typ="safe", pure=True).compose_all(text):
        for scalar in _scalars(document, ()):
            span = scalar.node.start_mark.index, scalar.node.end_mark.index
            typed = text[slice(*span)]
            shown = _shown(scalar)
            if shown != scalar.node.value:  # through an alias, one value has several positions
                spans[span] = _in_place_of(typed, scalar.node.value, shown)
            else:
                spans.setdefault(span, typed)

    pieces, position = [], 0
    for (start, end), shown in sorted(spans.items()):
        pieces += [_without_comments(text[position:start]), shown]
        position = end
    pieces.append(_without_comments(text[position:]))
    return "".join(pieces)


def _scalars(node: Node, keys: tuple[str, ...]) -> Iterator[Scalar]:
    if isinstance(node, MappingNode):
        for key, value in node.value:
            yield Scalar(key, keys, is_key=True)
            yield from _scalars(value, keys if key.value == "<<" else (*keys, key.value))
    elif isinstance(node, SequenceNode):
        for item in node.value:
            yield from _scalars(item, (*keys, "[]"))
    elif isinstance(node, ScalarNode):
        yield Scalar(node, keys)


def _shown(scalar: Scalar) -> str:
    """Return what may be shown of a scalar's value."""
    value: str = scalar.node.value
    if scalar.is_key or not value or ONLY_A_REFERENCE.fullmatch(value):
        return value
    if not scalar.keys or scalar.keys[0] in _other_sections():
        return ADDRESS.sub(_address_shown, value)
    match scalar.keys[2:]:
        case (key,) if key in SERVER_KEYS_SHOWN:
            return value
        case (key,) if key in SERVER_URL_KEYS and (address := ADDRESS.fullmatch(value)):
            return _address_shown(address)
        case ("command",) if PROGRAM.fullmatch(value):
            return value
    return HIDDEN


@cache
def _other_sections() -> set[str]:
    """Return the top-level keys that do not hold MCP servers."""
    return set(Settings.model_fields) - {"mcp_servers"}


def _address_shown(address: re.Match[str]) -> str:
    user = f"{HIDDEN}@" if address["user"] else ""
    rest = address["rest"] if address["rest"] in PLAIN_PATHS else f"/{HIDDEN}"
    host = HIDDEN if address["user"] and "/" in address["user"] else address["host"]
    return address["scheme"] + user + host + rest


def _in_place_of(typed: str, value: str, shown: str) -> str:
    """Return the text that stands for a scalar, with its quotes if it was typed plainly."""
    if typed.strip("\"'") == value:
        return typed.replace(value, shown)
    return shown + ("\n" if typed.endswith("\n") else "")


def _without_comments(between_scalars: str) -> str:
    """Hide the owner's own comments, since an entry that was commented out keeps its key."""

    def shown(comment: re.Match[str]) -> str:
        return comment[0] if comment[0] in starter.CONFIG else f"# {HIDDEN}"

    return re.sub(r"#[^\r\n]*", shown, between_scalars)
