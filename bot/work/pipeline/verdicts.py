"""What is wrong with a stage's work, as code sees it."""

import os

from bot.agent.checks import findings
from bot.home.conditions import Condition, Undecided
from bot.home.i18n import Phrase
from bot.home.output_schema import PLACEHOLDER, lookup, prose, written
from bot.home.pipeline import REQUEST, Check, Stage
from bot.home.text import clip
from bot.store.rows import Call, Json
from bot.tools.workspaces import folder_at
from bot.work.pipeline import wording
from bot.work.pipeline.briefs import locked_for
from bot.work.pipeline.run import Run, workspace_of


async def invalid(run: Run, stage: Stage, output: Json) -> list[Phrase]:
    """Return the faults in an output that the stage's own model must put right."""
    values = run.values | {stage.name: output}
    faults = [
        Phrase("pipeline.locked", field=field, value=written(lookup(values, ref)))
        for field, ref in locked_for(run, stage).items()
        if output[field] != lookup(values, ref)
    ]
    faults += [
        Phrase("pipeline.score_range", item=name)
        for name in stage.checklist
        if not 0 <= output["scores"][name]["score"] <= 10
    ]
    try:
        return faults + await _checked(run, stage, [*filter(stage.owns, stage.checks)], values)
    except Undecided as error:
        return [*faults, error.why]


async def objections(run: Run, stage: Stage) -> list[Phrase]:
    """Return what fails the review: low scores, and checks of earlier stages."""
    scores = lookup(run.values, f"{stage.name}.scores") or {}
    low = [
        Phrase("pipeline.low", item=name, needed=item.threshold, **scores[name])
        for name, item in stage.checklist.items()
        if scores[name]["score"] < item.threshold
    ]
    of_others = [check for check in stage.checks if not stage.owns(check)]
    return low + await _checked(run, stage, of_others, run.values)


async def hard_failures(run: Run, stage: Stage) -> list[Phrase]:
    """Return why a stage's hard checks fail. One that cannot be decided has failed."""
    hard = [check for check in stage.checks if check.hard]
    try:
        return await _checked(run, stage, hard, run.values)
    except Undecided as error:
        return [error.why]


async def _checked(run: Run, stage: Stage, checks: list[Check], values: Json) -> list[Phrase]:
    calls = await _evidence(run) if checks else []
    found: list[Phrase] = []
    for check in checks:
        ref = check.of or stage.name
        author = run.plan.named.get(ref.partition(".")[0], stage)
        sources = [run.text(name) for name in (REQUEST, *author.inputs)]
        sources += [author.role, author.prompt]
        found += findings(run.home, check, prose(lookup(values, ref)), calls, sources)
        if check.folder:
            found += _missing_folder(run, check.folder, values)
        limits = map(run.plan.condition, check.limits)
        found += [_broken(run, limit, values) for limit in limits if not limit.holds(values)]
    return found


def _missing_folder(run: Run, template: str, values: Json) -> list[Phrase]:
    typed = PLACEHOLDER.sub(lambda found: written(lookup(values, found[1])).strip(), template)
    if not (host := run.home.personas.get(run.row.persona)):
        return [Phrase("pipeline.no_persona", name=run.row.persona)]
    path = folder_at(workspace_of(run.plan, host, run.row).project, typed)
    exists = os.path.isdir(path)  # noqa: PTH112 (Path raises on a name that is too long)
    return [] if exists else [Phrase("pipeline.no_folder", path=path)]


def _broken(run: Run, limit: Condition, values: Json) -> Phrase:
    found, headings = [], wording.headings(run.plan, limit.refs)
    for ref in limit.refs:
        value = lookup(values, ref)
        name = f"{headings[ref]}: " if len(limit.refs) > 1 else ""
        count = f"[{len(value)}] " if isinstance(value, list) else ""
        found.append(name + count + clip(wording.readable(run.home, value), 200))
    return Phrase("pipeline.limit", limit=limit.text, value="; ".join(found))


async def _evidence(run: Run) -> list[Call]:
    """Return the calls of this run, and of the steps that it took over from an earlier one."""
    steps = {step.id: step.own_chain for step in (*await run.history(), *run.steps.values())}
    calls: list[Call] = []
    for chain in sorted({*steps.values()}):
        calls += await run.tx.calls.made_by(chain, [*steps])
    return calls
