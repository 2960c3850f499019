"""`retinue check`."""

import json as jsonlib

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
    if json:
        print(loader.redact(jsonlib.dumps(_effective(home), indent=2, ensure_ascii=False)))
    else:
        print(f"{home.root} is in order. The team: {', '.join(home.personas)}.")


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
        "variables": sorted(home.secrets),
        "whitelist": home.whitelist.model_dump(mode="json", exclude_defaults=True, by_alias=True),
    }
