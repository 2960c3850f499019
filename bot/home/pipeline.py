"""`pipelines/NAME.yaml`: stages, what each may see, and where a failure goes."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from bot.home.checks import Checks
from bot.home.condition_parser import ConditionScope, parse_stored
from bot.home.conditions import Condition
from bot.home.field_types import Count
from bot.home.output_schema import Shape, in_words
from bot.home.providers import JobModel
from bot.home.schema import Many, Strict
from bot.home.timetable import StandingGrants

REQUEST = "request"
"""The input that every run has: the words that started it."""
SETTINGS = "settings"
WHEN = "when"
"""Beside a call's tool, the key of its condition."""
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
    tools = [key for key in call if key != WHEN] if isinstance(call, dict) else []
    if len(tools) != 1 or not isinstance(call.get(WHEN, ""), str):
        raise ValueError("write each call as `- TOOL: {its arguments}`, or `- shell: COMMAND`")
    if isinstance(call.get("shell"), str):
        return call | {"shell": {"command": call["shell"]}}
    if not isinstance(call[tools[0]], dict):
        raise ValueError(f"write its arguments as `{tools[0]}: {{NAME: VALUE}}`")
    return call


def tool_of(call: dict[str, Any]) -> str:
    """Return the tool that one of a stage's calls uses."""
    return next(key for key in call if key != WHEN)


class Check(Checks):
    of: str = ""
    """The input to check: a field of this stage's output, or an earlier output. The default is this
    stage's whole output."""
    limits: Many[ConditionText] = ()
    """Conditions that must hold, such as `order.amount <= 500`."""
    folder: str = ""
    """A folder that must exist, from the workspace or as a full path. It may hold `{{INPUT}}`."""
    hard: bool = False
    """While this check fails or cannot be decided, not even you can accept the stage as it is or
    skip it."""


class Item(Strict):
    asks: str
    """The question. An item that has only a question can be written as `ITEM: QUESTION`."""
    threshold: Annotated[float, Field(ge=0, le=10)] = 7
    """The stage fails if the item's score is below this."""


class Back(Strict):
    """A return to earlier stages. Without `when`, it is taken if the stage fails."""

    to: Annotated[Many[str], Field(min_length=1)]
    """The stages to start again, with their last output and the reasons. All that follows them runs
    again too."""
    when: ConditionText | None = None
    """The return is taken if this holds. Without it, the return is taken when the stage fails."""
    times: Annotated[int, Field(ge=0, le=MAX_TIMES)] | None = None
    """How often the return may be taken. Only a `sign_off` stage may leave it out."""


class Stage(Strict):
    name: Annotated[str, AfterValidator(_name)]
    """Up to 40 letters, digits, `-` and `_`. The names `request` and `settings` are taken."""
    title: Annotated[str, Field(max_length=60)] = ""
    """What you see the stage called. The default is its name, with spaces for `-` and `_`."""
    after: Many[str] | None = None
    """The stages that must end first. The default is the stage above, and `[]` starts at once.
    Stages that wait for the same one run in parallel."""
    when: ConditionText | None = None
    """If this does not hold, the stage is skipped and has no output."""
    wait_seconds: Annotated[int, Field(ge=0, le=86400)] = 0
    """A pause before an agent or the calls begin."""
    inputs: Many[str] = ()
    """What the stage sees: `request`, `settings.NAME`, `STAGE` or `STAGE.FIELD`. Within a list, a
    field is taken from every item."""
    input_chars: Count = 60_000
    """The most characters of input. Past it you are asked, and nothing is cut."""
    role: str = ""
    """Makes the stage a fresh agent with this instruction and no memory."""
    persona: str = ""
    """Gives the stage to this persona, with its creed and memory, in the run's workspace."""
    prompt: str = ""
    """Instructions for the role or persona, which are put before the inputs."""
    model: JobModel | None = None
    """`strong`, `middle`, `cheap`, `PROVIDER/MODEL` or `command/NAME`. The default is the persona's
    model."""
    tools: Many[str] = ()
    """The tools of the role or persona, out of those that the persona has. Tools that hand work on
    are refused."""
    read_only: bool = False
    """Refuses whatever would change something or need your approval."""
    output: Shape = Field(default_factory=dict)
    """The fields of the reply. Each is `text`, `number`, `flag`, `slug`, choices such as `a | b`,
    more fields, or a list such as `[text]`, and a hint may follow in parentheses. Without it, the
    reply is plain text."""
    locked: Many[str] = ()
    """Output fields that any later stage with a field of the same name must repeat exactly."""
    checklist: dict[
        str, Annotated[Item, BeforeValidator(lambda v: {"asks": v} if isinstance(v, str) else v)]
    ] = Field(default_factory=dict)
    """Makes the stage a review, which scores each item from 0 to 10. It cannot have `write_file` or
    `edit_file`."""
    tries: Annotated[int, Field(ge=1, le=10)] = 3
    """How many replies the model may give. Invalid output, a changed locked field or a failed check
    of its own output goes back to it with the error."""
    calls: Many[Annotated[dict[str, Any], BeforeValidator(_call)]] = ()
    """Makes the stage a list of tool calls, with no model. Write each as `TOOL: {ARGUMENTS}` or
    `shell: COMMAND`. One with a `when` is made only if that holds. The output is the last
    call's."""
    optional: bool = False
    """If one of its `calls` fails, the stage is skipped and you are not asked."""
    save: dict[str, str] = Field(default_factory=dict)
    """Makes the stage write these `settings` into the pipeline's file, once you approve. The run
    goes on with them. A value may hold `{{INPUT}}`."""
    ask: str = ""
    """Makes the stage a question to you, shown with its inputs. Your reply is its output."""
    sign_off: str = ""
    """Makes the stage a request for your approval of its inputs. A reply goes to its `back` stage
    as notes."""
    checks: Many[Check] = ()
    """Checks that code makes on the output. A stage with only `checks` checks earlier output."""
    back: Many[Back] = ()
    """Returns to earlier stages. The first that applies is taken."""

    @property
    def kinds(self) -> list[Kind]:
        """The kinds of stage that its keys imply. A valid stage has exactly one."""
        given: dict[Kind, object] = {
            "agent": self.role or self.persona,
            "calls": self.calls or self.save,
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
    """One line, which is shown to you and to personas."""
    project: str = ""
    """The persona whose workspace and rights the run has. Without it, or if there is none of that
    name, the persona that was asked. A run that a persona starts takes only the workspace."""
    workspace: str = ""
    """The folder that the run works in, in place of the persona's workspace."""
    settings: dict[str, str] = Field(default_factory=dict)
    """Values to edit in one place. Each is the input `settings.NAME`."""
    tests: str = ""
    """The test command that the stages use. In a copy of a project that has its own command, that
    one replaces each `prompt` and `shell` call that is exactly this text."""
    grants: StandingGrants = StandingGrants()
    """What the run may do in its workspace without asking."""
    stages: Annotated[tuple[Stage, ...], Field(min_length=1, max_length=MAX_STAGES)]
    """The steps of the pipeline."""
    result: Many[str] = ()
    """The inputs that make up the result. The default is the last output that is not only a verdict
    or an answer."""

    @cached_property
    def named(self) -> dict[str, Stage]:
        return {stage.name: stage for stage in self.stages}

    @cached_property
    def needs(self) -> dict[str, tuple[str, ...]]:
        """For each stage, the stages that it directly waits for."""
        above = [(), *((stage.name,) for stage in self.stages)]
        return {s.name: above[n] if s.after is None else s.after for n, s in enumerate(self.stages)}

    @cached_property
    def set_up(self) -> set[str]:
        """The stages that save settings, and those that lead up to them."""
        return {name for s in self.stages if s.save for name in (s.name, *self.before(s.name))}

    @cached_property
    def scope(self) -> ConditionScope:
        """The inputs that conditions can name."""
        shapes: dict[str, Any] = {stage.name: stage.shape for stage in self.stages}
        shapes |= {REQUEST: "text", SETTINGS: dict.fromkeys(self.settings, "text")}
        raw = {stage.name for stage in self.stages if stage.calls or stage.ask}
        return ConditionScope(shapes, frozenset({SETTINGS, *raw}))

    def title_of(self, name: str) -> str:
        """Return what the owner sees a stage called."""
        stage = self.named.get(name)
        return stage.title if stage and stage.title else in_words(name)

    def with_tests(self, command: str) -> "Pipeline":
        """Return this plan with another command in each prompt and call that is just `tests`."""
        old, new = {"command": self.tests}, {"shell": {"command": command}}
        stages = []
        for stage in self.stages:
            prompt = command if stage.prompt == self.tests else stage.prompt
            calls = tuple(call | new if call.get("shell") == old else call for call in stage.calls)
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
