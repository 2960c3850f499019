"""`pipelines/NAME.yaml`: stages, what each may see, and where a failure goes."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from bot.home.checks import Checks
from bot.home.condition_parser import ConditionScope, parse_stored
from bot.home.conditions import Condition
from bot.home.field_types import Count
from bot.home.output_schema import Shape
from bot.home.providers import JobModel
from bot.home.schema import Many, Strict
from bot.home.timetable import StandingGrants

REQUEST = "request"
"""The input that every run has: the words that started it."""
SETTINGS = "settings"
MAX_STAGES, MAX_TIMES = 100, 20

ConditionText = Annotated[str, AfterValidator(str.strip)]
Kind = Literal["agent", "calls", "ask", "sign_off", "checks"]


def _name(name: str) -> str:
    plain = len(name) <= 40 and name.replace("-", "").replace("_", "").isalnum()
    if name in (REQUEST, SETTINGS) or not plain:
        taken = f"{REQUEST} or {SETTINGS}"
        raise ValueError(f"use up to 40 letters, digits, - and _, and not the word {taken}")
    return name


def _call(call: Any) -> Any:
    if not isinstance(call, dict) or len(call) != 1:
        raise ValueError("write each call as `- TOOL: {its arguments}`, or `- shell: COMMAND`")
    return {"shell": {"command": call["shell"]}} if isinstance(call.get("shell"), str) else call


class Check(Checks):
    of: str = ""  # the stage's own output, unless this names a part of it or an earlier one
    limits: Many[ConditionText] = ()
    hard: bool = False  # the owner is not offered to accept work that fails it


class Item(Strict):
    asks: str
    threshold: Annotated[float, Field(ge=0, le=10)] = 7


class Back(Strict):
    """A return to earlier stages. Without `when`, it is taken if the stage fails."""

    to: Annotated[Many[str], Field(min_length=1)]
    when: ConditionText | None = None
    times: Annotated[int, Field(ge=0, le=MAX_TIMES)] | None = None


class Stage(Strict):
    name: Annotated[str, AfterValidator(_name)]
    after: Many[str] | None = None  # None: the stage above
    when: ConditionText | None = None
    wait_seconds: Annotated[int, Field(ge=0, le=86400)] = 0
    inputs: Many[str] = ()
    input_chars: Count = 60_000
    role: str = ""
    persona: str = ""
    prompt: str = ""
    model: JobModel | None = None
    tools: Many[str] = ()
    read_only: bool = False
    output: Shape = Field(default_factory=dict)
    locked: Many[str] = ()
    checklist: dict[
        str, Annotated[Item, BeforeValidator(lambda v: {"asks": v} if isinstance(v, str) else v)]
    ] = Field(default_factory=dict)
    tries: Annotated[int, Field(ge=1, le=10)] = 3
    calls: Many[Annotated[dict[str, dict[str, Any]], BeforeValidator(_call)]] = ()
    ask: str = ""
    sign_off: str = ""
    checks: Many[Check] = ()
    back: Many[Back] = ()

    @property
    def kinds(self) -> list[Kind]:
        """The kinds of stage that its keys imply. A valid stage has exactly one."""
        given: dict[Kind, object] = {
            "agent": self.role or self.persona,
            "calls": self.calls,
            "ask": self.ask,
            "sign_off": self.sign_off,
        }
        found: list[Kind] = [kind for kind, value in given.items() if value]
        return found or (["checks"] if self.checks else [])

    @property
    def shape(self) -> dict[str, Any]:
        """The schema of the stage's output.

        A reviewer's reply is its scores, so it has nowhere to put a fix.
        """
        score = {"reason": "text", "score": "number (0 to 10)"}
        scores = {"scores": dict.fromkeys(self.checklist, score)} if self.checklist else {}
        return self.output | scores or {"text": "text"}

    @property
    def makes(self) -> bool:
        """Whether its output is work, and not only a verdict or an answer."""
        return bool(self.calls or self.output or (self.kinds == ["agent"] and not self.checklist))

    def owns(self, check: Check) -> bool:
        """Whether a failure of this check is for the stage's own model to put right."""
        return self.kinds == ["agent"] and check.of.partition(".")[0] in ("", self.name)


class Pipeline(Strict):
    description: str = ""
    project: str = ""
    settings: dict[str, str] = Field(default_factory=dict)
    tests: str = ""  # the test command that its stages name
    grants: StandingGrants = StandingGrants()
    stages: Annotated[tuple[Stage, ...], Field(min_length=1, max_length=MAX_STAGES)]
    result: Many[str] = ()  # without it, the last output that is work

    @cached_property
    def named(self) -> dict[str, Stage]:
        return {stage.name: stage for stage in self.stages}

    @cached_property
    def needs(self) -> dict[str, tuple[str, ...]]:
        """For each stage, the stages that it directly waits for."""
        above = [(), *((stage.name,) for stage in self.stages)]
        return {s.name: above[n] if s.after is None else s.after for n, s in enumerate(self.stages)}

    @cached_property
    def scope(self) -> ConditionScope:
        """The inputs that conditions can name."""
        shapes: dict[str, Any] = {stage.name: stage.shape for stage in self.stages}
        shapes |= {REQUEST: "text", SETTINGS: dict.fromkeys(self.settings, "text")}
        raw = {stage.name for stage in self.stages if stage.calls or stage.ask}
        return ConditionScope(shapes, frozenset({SETTINGS, *raw}))

    def with_tests(self, command: str) -> "Pipeline":
        """Return this plan with another command in each prompt and call that is just `tests`."""
        old, new = {"shell": {"command": self.tests}}, {"shell": {"command": command}}
        stages = []
        for stage in self.stages:
            prompt = command if stage.prompt == self.tests else stage.prompt
            calls = tuple(new if call == old else call for call in stage.calls)
            stages.append(stage.model_copy(update={"prompt": prompt, "calls": calls}))
        return self.model_copy(update={"tests": command, "stages": tuple(stages)})

    def condition(self, text: str) -> Condition:
        """One of this plan's conditions, ready to evaluate."""
        return parse_stored(text, self.scope)

    def before(self, name: str) -> set[str]:
        """Every stage that must be over before this one begins."""
        found, waiting = set(), [*self.needs[name]]
        while waiting:
            if (earlier := waiting.pop()) not in found:
                found.add(earlier)
                waiting += self.needs.get(earlier, ())
        return found

    def onward(self, *names: str) -> list[str]:
        """These stages and all that follow from them."""
        return [name for name in self.named if {name, *self.before(name)} & {*names}]
