"""Finding a pipeline by its name, and the persona that hosts its runs."""

from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.persona import fold
from bot.tools.base import ToolError


def named(home: Home, typed: str) -> str:
    """Return the name of the pipeline that was typed, in any case, or an empty string."""
    return next((name for name in home.pipelines if fold(name) == fold(typed)), "")


def required(home: Home, typed: str) -> str:
    """Return the name of the pipeline that was typed, or raise ToolError."""
    if not (name := named(home, typed)):
        raise ToolError(str(unknown(home, typed)))
    return name


def unknown(home: Home, typed: str) -> Phrase:
    return Phrase("pipeline.unknown", name=typed, known=", ".join(home.pipelines) or "–")


def host(home: Home, pipeline: str, asked: str) -> str:
    """Return whose workspace and rights a run has: its file's project, or else `asked`."""
    plan = home.pipelines.get(pipeline)
    project = home.find(plan.project) if plan else None
    return project.name if project else asked
