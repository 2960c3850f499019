"""Reading `config.yaml` when an MCP server's JSON has been pasted into it from a README.

A JSON object between YAML keys is not YAML, so each one is taken out and parsed by itself.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bot.home.schema import Document, HomeError, Location

KEY = "mcpServers"
LISTS = (KEY, "servers", "mcp_servers", "context_servers", "amp.mcpServers")
"""What other clients call their list of servers."""
WRAPPERS = (*LISTS, "mcp")
UNUSED = ("inputs", "$schema")

_LIST = "|".join(map(re.escape, LISTS))
_OPENER = "|".join(map(re.escape, (*WRAPPERS, *UNUSED)))
START = re.compile(
    rf"""(?mx)
      ^[ \t]* \{{ \s* (?://.*\n\s*)* "(?:{_OPENER})" \s* :  # a whole block
    | ^[ \t]* "(?:{_LIST})" \s* : (?=\s*\{{)                # one without its outer braces
    | ^"mcp" \s* : (?=\s*\{{)
    """
)
TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|(?<!\S)(?://|\#).*|[{}]')
"""A string, a comment or a brace."""
TOML_TABLE = re.compile(r"(?m)^\[mcp_servers\.")


@dataclass(frozen=True)
class Block:
    line: int
    text: str


def split(text: str) -> tuple[str, list[Block]]:
    """The text with blank lines in place of its pasted blocks, and those blocks."""
    if text.lstrip().startswith("{") and not text[_end(text, 0) or 0 :].strip():
        return text, []  # the whole file is JSON, which is YAML
    rest, blocks, position = "", [], 0
    while (found := START.search(text, position)) and (end := _end(text, found.start())):
        pasted = text[found.start() : end]
        blocks.append(Block(text.count("\n", 0, found.start()) + 1, pasted.strip()))
        rest += text[position : found.start()] + "\n" * pasted.count("\n")
        position = end + 1 if text.startswith(",", end) else end
    return rest + text[position:], blocks


def read(file: str, text: str) -> Document:
    """The settings, with every server under `mcpServers`, however and wherever it was pasted."""
    if table := TOML_TABLE.search(text):
        line = text.count("\n", 0, table.start()) + 1
        problem = "this block is TOML; replace it with the README's JSON block that has mcpServers"
        raise HomeError(Document(file, "", line).fault((), problem))
    rest, blocks = split(text)
    document = Document(file, rest)
    if not isinstance(document.data, dict):
        return document
    pasted = [Document(file, _without_comments(block.text), block.line) for block in blocks]
    servers: dict[str, Any] = {}
    for source in (document, *pasted):
        for location, entry in list(_entries(source, source.data, ())):
            if (name := str(location[-1])) in servers:
                raise HomeError(source.fault(location, "this server appears twice; keep one"))
            servers[name] = entry
            document.relocate(source, location, (KEY, name))
    for source in pasted:
        for key in source.data.keys() - {*WRAPPERS, *UNUSED}:
            raise HomeError(source.fault([key], "is not part of the server list; remove it"))
    _replace_lists(document.data, servers)
    return document


def _replace_lists(settings: dict[str, Any], servers: dict[str, Any]) -> None:
    """Replace the other clients' server lists with one `mcpServers`.

    A list that is no mapping is left for the settings to refuse.
    """
    for key in UNUSED:
        settings.pop(key, None)
    for key in WRAPPERS:
        if isinstance(settings.get(key), dict | None):
            settings.pop(key, None)
    if servers:
        settings.setdefault(KEY, servers)


def _entries(
    source: Document, data: dict[str, Any], location: Location
) -> Iterator[tuple[Location, Any]]:
    """Each server's entry and where it is, under any depth of wrapping keys."""
    for key, value in data.items():
        if key in WRAPPERS and isinstance(value, dict) and not _is_entry(value):
            yield from _entries(source, value, (*location, key))
        elif location and key not in UNUSED:
            yield (*location, key), value
        elif key in WRAPPERS and isinstance(value, dict):
            raise HomeError(source.fault([key], "put the server's entry under a name for it"))


def _is_entry(value: dict[str, Any]) -> bool:
    return any(isinstance(value.get(key), str | list) for key in ("command", "url"))


def _end(text: str, start: int) -> int | None:
    """The position after the brace that closes the first one from `start`."""
    depth = 0
    for token in TOKEN.finditer(text, start):
        if token[0] == "{":
            depth += 1
        elif token[0] == "}" and (depth := depth - 1) == 0:
            return token.end()
    return None


def _without_comments(text: str) -> str:
    return TOKEN.sub(lambda token: "" if token[0].startswith("//") else token[0], text)
