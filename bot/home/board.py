"""`board:` in `config.yaml`."""

from pydantic import Field

from bot.home.field_types import Count
from bot.home.providers import ModelName
from bot.home.schema import Strict
from bot.home.timetable import StandingGrants


class OfferedGrants(StandingGrants):
    sealed: bool = True
    """Offers sealed work in place of edits and commands, where there is a sandbox."""
    edits: bool = True
    """Offers edits to the workspace's files."""


class Board(Strict):
    labels: dict[str, str] = Field(default_factory=dict)
    """The persona or pipeline that gets the tasks with each label, as in `{bug: shop}`."""
    at_once: Count = 3
    """The most tasks that run at once. One that is paused or waiting for you does not count."""
    rejections: Count = 3
    """After this many rejected results, a task goes to the persona's `substitute` or is blocked."""
    stall_hours: Count = 6
    """You are told once when a task has made no progress for this long. It is not ended."""
    evaluator: ModelName | None = None
    """The model that reviews results. The default is the first of `middle` and `strong` that did
    not do the work."""
    offer: OfferedGrants = OfferedGrants()
    """The grants that you are offered with each task. With nothing to offer, there is no card."""
