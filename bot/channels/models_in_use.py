"""Every model that a home's files can send work to."""

from collections import defaultdict

from bot.home.home import Home
from bot.home.persona import Persona
from bot.home.providers import COMMAND
from bot.work.board.review import evaluator_for


def models_in_use(home: Home) -> dict[str, list[Persona]]:
    """Return each model, with the personas that would send their prompt and tools to it.

    Any persona may start a pipeline, so the secretary stands for a model that no persona names.
    """
    settings = home.settings
    users: dict[str, list[Persona]] = defaultdict(list)
    for persona in home.personas.values():
        own = persona.profile.fallback
        fallback = settings.fallback if own is None else own
        for model in {home.model_of(persona), *map(settings.resolve, fallback)}:
            users[model].append(persona)
    others = [settings.model, *settings.fallback]
    others += [evaluator_for(home, persona) for persona in home.personas.values()]
    for pipeline in home.pipelines.values():
        others += [stage.model for stage in pipeline.stages if stage.model]
    for model in map(settings.resolve, others):
        if not model.startswith(f"{COMMAND}/"):
            users.setdefault(model, [home.secretary])
    return dict(sorted(users.items()))
