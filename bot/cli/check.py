"""`retinue check`."""

import hashlib
import json as jsonlib
import sys
from collections.abc import Iterator

from bot.app import load
from bot.cli.common import Refusal, existing_home
from bot.home.home import Home
from bot.home.persona import fold
from bot.home.schema import HomeError
from bot.home.typo_hints import ignored_files
from bot.memory.document import MemoryDocument
from bot.memory.history import bounded_file
from bot.store.rows import Json
from bot.team import pipelines


def check(*, json: bool = False) -> None:
    """Validate the home, offline.

    Parameters
    ----------
    json
        Print the effective settings, without secrets.
    """
    loader = load(existing_home())
    if (home := loader.now).faults:
        raise Refusal(loader.redact(str(HomeError(*home.faults))))
    for warning in (*_unread(home), *_warnings(home)):
        print(f"Warning: {warning}", file=sys.stderr)
    if json:
        print(loader.redact(jsonlib.dumps(_effective(home), indent=2, ensure_ascii=False)))
    else:
        print(f"{home.root} is in order. The team: {', '.join(home.personas)}.")


def _unread(home: Home) -> Iterator[str]:
    """Yield a warning for each file that is ignored or cannot be read in full."""
    yield from (f"{file} {remedy}." for file, remedy in ignored_files(home.root))
    for name in ("env", "env.txt", ".env.txt"):
        if (home.root / name).is_file():
            yield f"{name} is not read; secrets belong in .env."
    for file, memory in _memories(home):
        if memory.garbled:
            yield f"{file} is not all UTF-8, so some of it cannot be read; save it as UTF-8."


def _warnings(home: Home) -> Iterator[str]:
    """Yield a warning for each name that refers to nothing. The rest of the home still works."""
    if "secretary" in home.settings.model_fields_set and not home.find(home.settings.secretary):
        yield f"nobody is called {home.settings.secretary}, so {home.secretary.name} is secretary."
    for name in home.whitelist.personas:
        if fold(name) not in map(fold, home.personas):
            yield f"whitelist.yaml has rules for {name}, and no persona's file has that name."
    for name, server in home.settings.mcp_servers.items():
        if not server.disabled and not any(name in p.profile.mcp for p in home.personas.values()):
            yield f"no persona has the MCP server {name}; add `mcp: [{name}]` to a persona."
    for name, plan in home.pipelines.items():
        if plan.project and not home.find(plan.project):
            yield (
                f"the pipeline {name} is for the project {plan.project}, and nobody is called "
                "that. It will work in the workspace of whoever is asked."
            )
        for stage in plan.stages:
            if stage.persona and not home.find(stage.persona):
                yield (
                    f"the pipeline {name} will stop at {stage.name}, since nobody is called "
                    f"{stage.persona}. Hire them, or give the stage a role."
                )
    for persona in home.personas.values():
        for timed in persona.profile.schedules:
            if timed.pipeline and not pipelines.named(home, timed.pipeline):
                why = pipelines.unknown(home, timed.pipeline)
                yield f"the schedule {timed.name} of {persona.name} will fail. {why}"


def _effective(home: Home) -> Json:
    personas = {
        name: persona.profile.model_dump(mode="json")
        | {"workspace": str(persona.workspace), "model": home.model_of(persona)}
        | {"creed": persona.creed}
        for name, persona in home.personas.items()
    }
    return home.settings.model_dump(mode="json", by_alias=True) | {
        "secretary": home.secretary.name,
        "personas": personas,
        "skills": {name: skill.description for name, skill in home.skills.items()},
        "pipelines": {
            name: plan.model_dump(mode="json", exclude_defaults=True)
            for name, plan in home.pipelines.items()
        },
        "variables": sorted(home.secrets),
        "whitelist": home.whitelist.model_dump(mode="json", exclude_defaults=True, by_alias=True),
        "digests": {file: _digest(value) for file, value in _unshown(home)},
    }


def _unshown(home: Home) -> Iterator[tuple[str, object]]:
    """What was read but is too long or too private to print.

    Secrets share one digest, so that a weak one cannot be guessed by itself.
    """
    servers = {name: s.model_dump() for name, s in home.settings.mcp_servers.items()}
    yield ".env and mcpServers", [home.secrets, servers]
    yield "checks.yaml", home.wording.model_dump(mode="json")
    for name, skill in home.skills.items():
        yield f"skills/{name}/SKILL.md", skill.body
    for file, memory in _memories(home):
        yield file, [(entry.section, entry.date, entry.text) for entry in memory.entries]


def _memories(home: Home) -> Iterator[tuple[str, MemoryDocument]]:
    for file in (f"memory/{name}.md" for name in (*home.personas, "team")):
        try:
            yield file, MemoryDocument.of(bounded_file(home.root / file).read_bytes())
        except FileNotFoundError:
            continue
        except OSError as error:
            raise Refusal(f"{file} cannot be read: {error.strerror}") from None


def _digest(value: object) -> str:
    return hashlib.sha256(jsonlib.dumps(value, sort_keys=True).encode()).hexdigest()[:8]
