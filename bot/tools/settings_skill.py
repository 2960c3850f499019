"""The built-in skill that teaches a home's settings. Its keys come from the settings' models."""

import types
from collections.abc import Iterator
from datetime import time
from functools import cache
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from bot.home import settings_files, settings_view
from bot.home.checks import Wording
from bot.home.home import Home
from bot.home.persona import Persona, Profile
from bot.home.pipeline import Pipeline
from bot.home.settings import Settings
from bot.home.skills import Skill
from bot.home.text import fenced
from bot.home.whitelist import Whitelist

NAME = "change-settings"
DESCRIPTION = "Models, budgets, schedules, MCP servers, keys, any setting."
MODELS: dict[str, type[BaseModel]] = {
    "config.yaml": Settings,
    "personas/NAME.md, between the --- lines": Profile,
    "whitelist.yaml": Whitelist,
    "pipelines/NAME.yaml": Pipeline,
    "checks.yaml": Wording,
}
TYPE_NAMES = {str: "text", int: "integer", float: "number", bool: "true|false", time: "time"}

GUIDE = """\
The owner is on a phone. Make the change yourself: never send them to a terminal or an editor.

1. config.yaml and your own file are shown below. [secret:…] hides a value; edit around it. \
read_file of any settings file raises a card, so use it only for one that is not shown.
2. Change it with edit_file, not shell. Put edits that belong together in one reply.
3. The edits are validated together. You are told of any fault; otherwise the owner gets one card.
4. An approved change is in force at once, with no restart.

The files are in {root}: {files}

- Keys: never ask for a key's value or write one into a file. Ask the owner to send \
`/secret NAME VALUE` as a message of its own, which you will not see, and to tell you when that is \
done. Then make the edit that needs it. Already set: {secrets}.
- Model: `model` in config.yaml is everyone's, and in a persona's file that persona's. Write \
PROVIDER/MODEL, or strong, middle or cheap. A chat in which the owner used /model keeps that \
choice until they send `/model default`.
- Budget: `budget.daily` and `budget.chain` (one request and all that follows from it) are \
dollars. A budget, `digest.at` and `notices.quiet_hours` (like 22:00-8:00) may be `off`.
- Schedule: change one that is under `schedules` in a persona's file there. `when` is five cron \
fields or one time, such as 2027-01-05 08:00. For any other, use the schedule tool.
- MCP server: add it under `mcpServers` in config.yaml, with a `command` or a `url`, and then add \
its name to `mcp` in the file of each persona that should have it. Write a key as "${{NAME}}".
- The owner can send /doctor to test keys, models and servers, and /help for the other commands.
"""
KEYS = "Each key follows, with its type and default. A dot is a level of nesting, [] a list's item."
NOT_SHOWN = "Not shown, since it cannot be understood as it stands. Use read_file."


def build(home: Home) -> Skill:
    """Return the skill without its text, which `in_full` writes when a persona asks for it."""
    return Skill(NAME, DESCRIPTION, "", home.root)


def in_full(home: Home, persona: Persona) -> str:
    """Return the skill's guide, the files that this persona is shown, and the list of keys."""
    names = (str(path.relative_to(home.root)) for path in settings_files.paths(home.root))
    guide = GUIDE.format(
        root=home.root, files=", ".join(names), secrets=", ".join(sorted(home.secrets)) or "none"
    )
    files = [
        f"## {file}, as it is now\n{NOT_SHOWN if view is None else fenced(view)}"
        for file, view in settings_view.views(home, persona).items()
    ]
    return "\n\n".join([guide, *files, KEYS, reference()])


@cache
def reference() -> str:
    """List every key of every settings file."""
    sections = ("\n".join([f"## {file}", *_keys(model)]) for file, model in MODELS.items())
    return "\n\n".join(sections)


def _keys(
    model: type[BaseModel],
    prefix: str = "",
    preset: object = None,
    listed: dict[type, str] | None = None,
) -> Iterator[str]:
    """Yield a line for each key of a model. `listed` has the sections that were spelt out."""
    listed = {} if listed is None else listed
    for name, field in model.model_fields.items():
        key = prefix + (field.alias or name)
        default = getattr(preset, name) if isinstance(preset, model) else field.default
        suffix, section = _section(field.annotation)
        if section is None:
            yield f"{key}: {_type_name(field.annotation)}{_default_note(field, default)}"
        elif section in listed:
            yield f"{key}{suffix}: like {listed[section]}{_preset_note(default)}"
        else:
            listed[section] = key + suffix
            yield from _keys(section, f"{key}{suffix}.", default, listed)


def _options(annotation: Any) -> list[Any]:
    """Return the types that an annotation allows, leaving out None."""
    if get_origin(annotation) is Annotated:
        return _options(get_args(annotation)[0])
    if get_origin(annotation) in (Union, types.UnionType):
        return [option for member in get_args(annotation) for option in _options(member)]
    return [] if annotation is type(None) else [annotation]


def _section(annotation: Any) -> tuple[str, type[BaseModel] | None]:
    """Return the model that a key holds, if any, and the path from the key to it."""
    for option in _options(annotation):
        if get_origin(option) is dict:
            return ".NAME", _section(get_args(option)[1])[1]
        if get_origin(option) is tuple:
            return "[]", _section(get_args(option)[0])[1]
        if isinstance(option, type) and issubclass(option, BaseModel):
            return "", option
    return "", None


def _type_name(annotation: Any) -> str:
    names: list[str] = []
    for option in _options(annotation):
        origin, arguments = get_origin(option), get_args(option)
        if origin is Literal:
            names += map(str, arguments)
        elif origin is dict:
            names.append(f"map of {_type_name(arguments[1])}")
        elif origin is tuple:
            names.append(f"list of {_type_name(arguments[0])}")
        else:
            names.append(TYPE_NAMES.get(option, "text"))
    return "|".join(names)


def _default_note(field: FieldInfo, default: object) -> str:
    if field.is_required():
        return ", required"
    if field.default_factory or default in (None, "", ()):
        return ""
    return f" = {_written(default)}"


def _preset_note(default: object) -> str:
    values = default.model_dump(exclude_defaults=True) if isinstance(default, BaseModel) else {}
    pairs = ", ".join(f"{key}: {_written(value)}" for key, value in values.items())
    return f" = {{{pairs}}}" if pairs else ""


def _written(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_written, value))}]"
    if isinstance(value, time):
        return f"{value:%H:%M}"
    return str(value).lower() if isinstance(value, bool) else str(value)
