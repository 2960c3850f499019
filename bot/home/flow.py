"""Finding what would go wrong in a pipeline, before it runs."""

import difflib
import shlex
from collections.abc import Iterable, Iterator

from bot.home.pipeline import REQUEST, Pipeline, Stage
from bot.home.schema import Document, HomeError, Location
from bot.home.shapes import PLACEHOLDER, lookup, refs_in, written

Problems = Iterator[tuple[Location, str]]
HANDING_ON = ("delegate", "consult", "run_pipeline", "post_task", "schedule", "hire")
WRITING = ("write_file", "edit_file")
AGENT_KEYS = ("prompt", "model", "tools", "output", "locked", "checklist")


def parse_pipeline(file: str, text: str) -> Pipeline:
    document = Document(file, text)
    pipeline = document.read(Pipeline)
    if faults := [document.fault(*problem) for problem in problems(pipeline)]:
        raise HomeError(*faults)
    return pipeline


def problems(pipeline: Pipeline) -> Problems:
    for number, stage in enumerate(pipeline.stages):
        found = [*_form(stage), *_order(pipeline, stage), *_loops(pipeline, stage)]
        for location, problem in found or [*_references(pipeline, stage), *_calls(stage)]:
            yield ("stages", number, *location), problem
    for ref in pipeline.result:
        if fault := _unknown(pipeline, ref, set(pipeline.named)):
            yield ("result",), fault


def _form(stage: Stage) -> Problems:
    if len(stage.kinds) != 1 or (stage.role and stage.persona):
        yield (), "give exactly one of role, persona, calls, ask and sign_off, or only checks"
    elif stage.kinds != ["agent"]:
        for key in filter(lambda key: getattr(stage, key), AGENT_KEYS):
            yield (key,), "only a stage with a role or a persona has this; remove it"
    for tool in {*stage.tools, *(name for call in stage.calls for name in call)} & {*HANDING_ON}:
        yield ("tools",), f"a stage cannot hand work on; remove {tool}, and add a stage"
    if stage.checklist and {*stage.tools} & {*WRITING}:
        yield ("tools",), "a reviewer reports and never fixes; remove the tools that write"
    for name in {*stage.locked} - {*stage.shape}:
        yield ("locked",), f"{name} is not in this stage's output{_hint(name, stage.shape)}"
    if stage.kinds == ["checks"] and not all(check.of or check.limits for check in stage.checks):
        yield ("checks",), "say what to check, with `of: STAGE`"


def _order(pipeline: Pipeline, stage: Stage) -> Problems:
    if pipeline.named[stage.name] is not stage:
        yield ("name",), "two stages have this name; rename one"
    for name in {*pipeline.needs[stage.name]} - {*pipeline.named}:
        yield ("after",), f"unreachable: there is no stage {name}{_hint(name, pipeline.named)}"
    if stage.name in pipeline.before(stage.name):
        yield ("after",), "unreachable: it waits for itself. To go back to a stage, use `back`"


def _loops(pipeline: Pipeline, stage: Stage) -> Problems:
    earlier = {stage.name, *pipeline.before(stage.name)}
    for number, back in enumerate(stage.back):
        for name in {*back.to} - earlier:
            yield ("back", number, "to"), f"{name} is not an earlier stage{_hint(name, earlier)}"
        if back.times is None and not stage.sign_off:  # each of those returns needs the owner
            yield ("back", number), "an unbounded loop; add `times`, such as times: 2"
    if stage.sign_off and not stage.back:
        yield ("sign_off",), "say where the owner's notes go, with `back: {to: STAGE}`"


def _references(pipeline: Pipeline, stage: Stage) -> Problems:
    earlier = pipeline.before(stage.name)
    conditions = [limit for check in stage.checks for limit in check.limits]
    later = {
        "checks": [c.of for c in stage.checks if c.of]
        + [r for c in conditions for r in refs_in(c)],
        "back": [ref for back in stage.back for ref in refs_in(back.when or "")],
    }
    sooner = {
        "inputs": [*stage.inputs],
        "when": refs_in(stage.when or ""),
        "calls": PLACEHOLDER.findall(written([*stage.calls])),
    }
    for key, refs in (sooner | later).items():
        for ref in refs:
            if fault := _unknown(
                pipeline, ref, earlier | {stage.name} if key in later else earlier
            ):
                yield (key,), fault


def _unknown(pipeline: Pipeline, ref: str, stages: set[str]) -> str | None:
    shapes = {REQUEST: "text"} | {n: s.shape for n, s in pipeline.named.items() if n in stages}
    first = ref.partition(".")[0]
    if lookup(shapes, ref) not in (None, [None]):
        return None
    if first in pipeline.named and first not in shapes:
        return f"unknown input {ref}: {first} has not run by then; list it under `after`"
    fields = [f"{first}.{field}" for field in shapes[first]] if first in stages else shapes
    return f"unknown input {ref}{_hint(ref, fields)}"


def _calls(stage: Stage) -> Problems:
    """A value is quoted as it goes into a command, which protects it only outside other quoting."""
    for number, call in enumerate(stage.calls):
        command = str(call.get("shell", {}).get("command", ""))
        for found in PLACEHOLDER.finditer(command):
            if not _bare(command[: found.start()]):
                remedy = "put it outside quotes, comments and here-documents"
                yield ("calls", number), f"{found[0]} is quoted for you; {remedy}"


def _bare(lead: str) -> bool:
    try:
        shlex.split(lead)
    except ValueError:
        return False
    return not any(mark in lead for mark in ("<<", "`", "#", "((")) and not lead.endswith("$")


def _hint(typed: str, known: Iterable[str]) -> str:
    names = sorted(known)
    near = difflib.get_close_matches(typed, names, n=1)
    return f"; did you mean {near[0]}?" if near else f"; use one of {', '.join(names)}"
