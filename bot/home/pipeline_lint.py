"""Finding what would go wrong in a pipeline, before it runs."""

import difflib
import re
import shlex
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from bot.home.condition_parser import ConditionError, parse
from bot.home.output_schema import PLACEHOLDER, lookup, written
from bot.home.persona import fold
from bot.home.pipeline import REQUEST, SETTINGS, WHEN, Pipeline, Stage
from bot.home.schema import Document, Fault, HomeError, Location

Problems = Iterator[tuple[Location, str]]
NAME = re.compile(r"\w[\w.-]{0,59}")
AGENT_KEYS = ("prompt", "model", "tools", "output", "locked", "checklist")
IDLE_KEYS = {
    "ask": ("wait_seconds", "checks", "back"),
    "sign_off": ("wait_seconds", "checks"),
    "checks": ("wait_seconds",),
}
"""What would do nothing on each kind of stage."""
UNSAFE = ("<<", "`", "#", "((", "$'", "$[", "[[")


@lru_cache(maxsize=16)  # a command may load the home many times
def parse_pipeline(file: str, text: str) -> Pipeline:
    document = Document(file, text)
    pipeline = document.read(Pipeline)
    if faults := [document.fault(*problem) for problem in problems(pipeline)]:
        raise HomeError(*faults)
    return pipeline


def misnamed(files: list[Path]) -> dict[Path, Fault]:
    """The files whose names `/run` could not pick out."""
    faults, seen = {}, dict[str, Path]()
    for path in files:
        if not NAME.fullmatch(path.stem):
            problem = "/run cannot take this name; use up to 60 letters, digits, -, _ and ."
        elif (first := seen.setdefault(fold(path.stem), path)) is not path:
            problem = f"{first.name} has the same name; rename or remove one"
        else:
            continue
        faults[path] = Fault(f"pipelines/{path.name}", 1, "", problem)
    return faults


def problems(pipeline: Pipeline) -> Problems:
    """Yield each mistake in a pipeline, with its location in the file."""
    for number, stage in enumerate(pipeline.stages):
        found = [*_form(stage), *_order(pipeline, stage), *_loops(pipeline, stage)]
        if not found:
            found = [*_references(pipeline, stage), *_conditions(pipeline, stage), *_calls(stage)]
        for location, problem in found:
            yield ("stages", number, *location), problem
    for ref in pipeline.result:
        if fault := _unknown(pipeline, ref, set(pipeline.named)):
            yield ("result",), fault


def _form(stage: Stage) -> Problems:
    if len(stage.kinds) != 1 or (stage.role and stage.persona) or (stage.calls and stage.save):
        yield (), "give exactly one of role, persona, calls, save, ask and sign_off, or only checks"
    elif stage.kinds != ["agent"]:
        for key in filter(lambda key: getattr(stage, key), AGENT_KEYS):
            yield (key,), "only a stage with a role or a persona has this; remove it"
        for key in filter(lambda key: getattr(stage, key), IDLE_KEYS.get(stage.kinds[0], ())):
            yield (key,), f"this does nothing beside `{stage.kinds[0]}`; move it to another stage"
    for name in {*stage.locked} - {*stage.shape}:
        yield ("locked",), f"{name} is not in this stage's output{_hint(name, stage.shape)}"
    if stage.optional and (not stage.calls or stage.checks or stage.back):
        yield ("optional",), "only a stage with calls, and no `checks` or `back`, can be optional"
    aimed = (check.of or check.limits or check.folder for check in stage.checks)
    if stage.kinds == ["checks"] and not all(aimed):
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
    for name in {*stage.save} - {*pipeline.settings}:
        yield ("save",), f'{name} is not under `settings`; add it there, with "" as its value'
    folders = PLACEHOLDER.findall(written([check.folder for check in stage.checks]))
    later = {"checks": [*(check.of for check in stage.checks if check.of), *folders]}
    sooner = {
        "inputs": [*stage.inputs],
        "calls": PLACEHOLDER.findall(written([*stage.calls])),
        "save": PLACEHOLDER.findall(written(stage.save)),
    }
    for key, refs in (sooner | later).items():
        for ref in refs:
            known = earlier | {stage.name} if key in later else earlier
            if fault := _unknown(pipeline, ref, known):
                yield (key,), fault


def _conditions(pipeline: Pipeline, stage: Stage) -> Problems:
    """Check that each condition is well typed, and names only what has run when it is tested."""
    earlier = pipeline.before(stage.name)
    texts: dict[Location, str | None] = {("when",): stage.when}
    for number, call in enumerate(stage.calls):
        texts["calls", number, WHEN] = call.get(WHEN)
    for number, back in enumerate(stage.back):
        texts["back", number, "when"] = back.when
    for number, check in enumerate(stage.checks):
        for index, limit in enumerate(check.limits):
            texts["checks", number, "limits", index] = limit
    for location, text in texts.items():
        if text is None:
            continue
        try:
            refs = parse(text, pipeline.scope).refs
        except ConditionError as error:
            yield location, str(error)
            continue
        known = earlier if location[0] in ("when", "calls") else earlier | {stage.name}
        for ref in refs:
            if fault := _unknown(pipeline, ref, known):
                yield location, fault


def _unknown(pipeline: Pipeline, ref: str, stages: set[str]) -> str | None:
    parts = {n: s.shape for n, s in pipeline.named.items() if n in stages}
    parts |= {SETTINGS: pipeline.settings} if pipeline.settings else {}
    shapes = {REQUEST: "text"} | parts
    first = ref.partition(".")[0]
    if lookup(shapes, ref) not in (None, [None]):
        return None
    if first in pipeline.named and first not in shapes:
        return f"unknown input {ref}: {first} has not run by then; list it under `after`"
    fields = [f"{first}.{field}" for field in parts[first]] if first in parts else shapes
    return f"unknown input {ref}{_hint(ref, fields)}"


def _calls(stage: Stage) -> Problems:
    """Check that no call runs in the background, and that no placeholder is inside quotes.

    A value is quoted as it goes into a command, which protects it only outside other quoting.
    """
    for number, call in enumerate(stage.calls):
        if "background" in call.get("shell", {}):
            yield ("calls", number), "a stage waits for its calls; remove `background`"
        command = str(call.get("shell", {}).get("command", ""))
        for found in PLACEHOLDER.finditer(command):
            if not _ends_unquoted(command[: found.start()]):
                remedy = "put it outside quotes, brackets, comments and here-documents"
                yield ("calls", number), f"{found[0]} is quoted for you; {remedy}"


def without_continuations(command: str) -> str:
    """Join each line that ends in a backslash to the next, as the shell does first."""
    return re.sub(r"(\\\\)|\\\n", r"\1", command)


def _ends_unquoted(lead: str) -> bool:
    """Whether what follows this start of a command is outside all quoting."""
    lead = without_continuations(lead)
    try:
        shlex.split(lead)
    except ValueError:
        return False
    # Within "$(…)" and "${…}" quoting starts afresh, which shlex does not know.
    nested = any(f"${a}" in lead and lead.count(a) > lead.count(b) for a, b in ("()", "{}"))
    return not (nested or lead.endswith("$") or any(mark in lead for mark in UNSAFE))


def _hint(typed: str, known: Iterable[str]) -> str:
    names = sorted(known)
    near = difflib.get_close_matches(typed, names, n=1)
    return f"; did you mean {near[0]}?" if near else f"; use one of {', '.join(names)}"
