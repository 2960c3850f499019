"""Translating a server's entry from the way that another MCP client writes it."""

import re
import shlex
from typing import Any

from pydantic_core import PydanticCustomError

from bot.home.mcp_oauth import translated_oauth

IGNORED = {
    *("autoApprove", "alwaysAllow", "trust"),  # only the whitelist lets a call run unasked
    *("description", "name", "source", "gallery", "version"),
}
SPELLINGS = {
    "serverUrl": "url",
    "httpUrl": "url",
    "transport": "type",
    "transportType": "type",
    "environment": "env",
    "auth": "oauth",
}
TYPES = {"local": "stdio", "command": "stdio", "remote": None}
NARROW = "remove it, and list the tools to keep under tools: in the persona, as mcp__SERVER__TOOL"
UNSUPPORTED = {
    **dict.fromkeys(("tools", "includeTools", "excludeTools", "disabledTools"), NARROW),
    "envFile": (
        'remove it, store each variable with /secret, and list it under env as NAME: "${NAME}"'
    ),
}
"""Keys whose meaning would be lost if they were ignored, each with the change to make."""
NO_EFFECT: tuple[object, ...] = (None, [], {}, ["*"], "false")

INPUT = re.compile(r"\$\{input:([^}]+)\}")
BARE_VARIABLE = re.compile(r"(Bearer )?\$([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)")


def translated(entry: dict[str, Any]) -> dict[str, Any]:
    """The entry in our own keys. Raises a located error for what has no equivalent."""
    if isinstance(entry.get("transport"), dict):
        entry = {key: entry[key] for key in entry if key != "transport"} | entry["transport"]
    for key, remedy in UNSUPPORTED.items():
        if key in entry and entry[key] not in NO_EFFECT:
            raise _fault(key, remedy)
    dropped = IGNORED | UNSUPPORTED.keys()
    entry = {
        SPELLINGS.get(key, key): _references(key, value)
        for key, value in entry.items()
        if key not in dropped
    }
    if str(entry.pop("enabled", "")).lower() in ("false", "no", "off"):
        entry["disabled"] = True
    if entry.get("oauth") is not None:
        entry["oauth"] = translated_oauth(entry["oauth"])
        if entry["oauth"] is False:
            entry |= {"oauth": None, "noOauth": True}
    if isinstance(kind := entry.get("type"), str):
        kind = kind.lower()
        entry["type"] = "http" if kind.startswith("streamable") else TYPES.get(kind, kind)
    return entry | _command_line(entry.get("command"), entry.get("args"))


def _command_line(command: Any, args: Any) -> dict[str, Any]:
    """`command` and `args`, where the program came with its arguments or in Windows's form."""
    if not isinstance(args, list | None):
        return {}
    if isinstance(command, list):
        words = [*command, *(args or [])]
    elif isinstance(command, str) and re.match(r"[\w.-]+\s", command):  # a path may hold spaces
        words = [*shlex.split(command), *(args or [])]
    else:
        words = [command, *(args or [])]
    if words[:2] in (["cmd", "/c"], ["cmd.exe", "/c"]):
        words = words[2:]
    return {"command": words[0], "args": words[1:]} if words else {}


def _references(key: str, value: Any) -> Any:
    """The value with each client's way of naming a variable written as `${NAME}`."""
    if isinstance(value, dict):
        return {name: _references(key, item) for name, item in value.items()}
    if isinstance(value, list):
        return [_references(key, item) for item in value]
    if not isinstance(value, str):
        return value
    if "${workspaceFolder}" in value:
        raise _fault(key, "replace ${workspaceFolder} with the full path of the folder")
    if key in ("env", "headers", "oauth") and (bare := BARE_VARIABLE.fullmatch(value)):
        return f"{bare[1] or ''}${{{bare[2]}}}"
    value = INPUT.sub(lambda found: "${" + re.sub(r"\W", "_", found[1]).upper() + "}", value)
    value = re.sub(r"(?<!\$)\{env:(\w+)\}", r"${\1}", value)
    return value.replace("${userHome}", "${HOME}")


def _fault(key: str, remedy: str) -> PydanticCustomError:
    return PydanticCustomError("key", "{hint}", {"hint": remedy, "key": key})
