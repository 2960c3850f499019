"""Checking the tools that a persona or a pipeline names against the built-in ones."""

import difflib
from collections.abc import Iterator, Mapping

from bot.home.mcp import prefix
from bot.home.persona import Persona
from bot.home.pipeline import Pipeline, tool_of
from bot.home.schema import Location
from bot.home.tool_traits import Trait

Problems = Iterator[tuple[Location, str]]


def persona_problems(tools: Mapping[str, Trait], persona: Persona) -> Problems:
    for number, name in enumerate(persona.profile.tools or ()):
        if name.startswith("mcp__"):
            if not name.startswith(tuple(map(prefix, persona.profile.mcp))):
                yield ("tools", number), "write mcp__SERVER__TOOL, and list SERVER under mcp"
        elif name not in tools:
            yield ("tools", number), _no_such_tool(tools, name)


def pipeline_problems(tools: Mapping[str, Trait], pipeline: Pipeline) -> Problems:
    """Check each stage's tools, except MCP tools, which depend on who runs the pipeline."""
    for number, stage in enumerate(pipeline.stages):
        called = [tool_of(call) for call in stage.calls]
        for key, names in (("tools", stage.tools), ("calls", called)):
            for index, name in enumerate(names):
                location = ("stages", number, key, index)
                if name.startswith("mcp__"):
                    continue
                if name not in tools:
                    yield location, _no_such_tool(tools, name)
                elif Trait.HANDS_OFF in tools[name]:
                    yield location, f"a stage cannot hand work on; remove {name}, and add a stage"
                elif stage.checklist and Trait.EDITS_FILES in tools[name]:
                    yield location, f"a reviewer reports and never fixes; remove {name}"


def _no_such_tool(tools: Mapping[str, Trait], name: str) -> str:
    known = sorted(tools)
    near = difflib.get_close_matches(name, known, n=1)
    hint = f"did you mean {near[0]}?" if near else f"use any of {', '.join(known)}"
    return f"there is no tool {name}; {hint}"
