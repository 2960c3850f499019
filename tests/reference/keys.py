"""The keys of the home's files, as one table for each section."""

import re
from collections.abc import Mapping
from typing import get_origin

from bot.home.checks import Wording
from bot.home.mcp import McpServer
from bot.home.persona import Profile
from bot.home.pipeline import Pipeline
from bot.home.providers import Provider, ProviderSettings
from bot.home.settings import Settings
from bot.home.timetable import ScheduleSpec
from bot.home.whitelist import Whitelist
from tests.reference.fields import default, description, section_of, table

PAGES = {
    Settings: "settings.md",
    Profile: "persona.md",
    ScheduleSpec: "schedule.md",
    Pipeline: "pipeline.md",
    Whitelist: "whitelist.md",
    McpServer: "mcp.md",
    Wording: "checks.md",
}


def sections(root):
    """Return each model on a page, with the dotted path at which it first occurs."""
    paths = {}

    def visit(model, path):
        paths[model] = path
        for name, field in model.model_fields.items():
            inner = section_of(field)
            if inner and inner not in paths and inner not in PAGES:
                is_map = get_origin(field.annotation) in (dict, Mapping)
                key = (field.alias or name) + (".NAME" if is_map else "")
                visit(inner, f"{path}.{key}" if path else key)

    visit(root, "")
    if Provider in paths:
        paths[Provider] = "providers.NAME"
    return paths


def page(root):
    paths = sections(root)
    parts = []
    for model, path in paths.items():
        parts.append(f"## `{path}`\n" if path else "## Keys\n")
        parts.append(_section(model, paths))
        if model is ProviderSettings:
            parts += ["Each provider starts with these values:\n", _presets()]
    return "\n".join(parts)


def _section(model, paths):
    """Return a model's table. A provider with keys of its own lists only those."""
    names, lead = list(model.model_fields), ""
    if model.__base__ is Provider:
        names = [name for name in names if name not in Provider.model_fields]
        lead = f"It also takes the keys of [every provider]({_address(Provider, paths)}).\n\n"
    rows = []
    for name in names:
        field = model.model_fields[name]
        key = f"`{field.alias or name}`"
        if inner := section_of(field):
            key = f"[{key}]({_address(inner, paths)})"
        rows.append([key, default(field), description(model, name)])
    return lead + table(["Key", "Default", "Meaning"], rows)


def _address(model, paths):
    return PAGES.get(model) or "#" + re.sub(r"[^\w-]", "", paths[model].lower())


def _presets():
    columns = ["base_url", "key_env", "strong", "middle", "cheap"]
    rows = []
    for name, field in ProviderSettings.model_fields.items():
        if isinstance(field.default, Provider):
            values = [field.alias or name, *(getattr(field.default, key) for key in columns)]
            rows.append([f"`{value}`" if value else "" for value in values])
    return table(["Provider", *(f"`{key}`" for key in columns)], rows)
