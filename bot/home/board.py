"""`board:` in `config.yaml`."""

from pydantic import Field

from bot.home.field_types import Count
from bot.home.providers import ModelName
from bot.home.schema import Strict
from bot.home.timetable import StandingGrants


class OfferedGrants(StandingGrants):
    sealed: bool = True  # in place of edits and commands, where there is a sandbox
    edits: bool = True


class Board(Strict):
    labels: dict[str, str] = Field(default_factory=dict)  # to a persona or a pipeline
    at_once: Count = 3
    rejections: Count = 3
    stall_hours: Count = 6
    evaluator: ModelName | None = None
    offer: OfferedGrants = OfferedGrants()
