"""`retinue check`."""

import json as jsonlib
import sys
from collections.abc import Iterator

from bot.agent import runs
from bot.app import load
from bot.cli.common import Refusal, existing_home
from bot.home.home import Home
from bot.home.schema import HomeError
from bot.store.rows import Json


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
    for warning in _warnings(home):
        print(f"Warning: {warning}", file=sys.stderr)
    if json:
        print(loader.redact(jsonlib.dumps(_effective(home), indent=2, ensure_ascii=False)))
    else:
        print(f"{home.root} is in order. The team: {', '.join(home.personas)}.")


def _warnings(home: Home) -> Iterator[str]:
    """Names that lead nowhere yet. The rest of the home works without them."""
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
            if timed.pipeline and not runs.named(home, timed.pipeline):
                why = runs.unknown(home, timed.pipeline)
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
    }
