"""A `save` stage: it writes settings into the pipeline's own file, as an edit behind a card."""

from dataclasses import replace

from bot.home import pipeline_settings
from bot.home.files import read_text
from bot.home.i18n import CannotStartError, Phrase
from bot.home.pipeline import Stage
from bot.home.pipeline_lint import parse_pipeline
from bot.home.schema import HomeError
from bot.store.rows import Scripted
from bot.work.pipeline import filling
from bot.work.pipeline.run import Run


def call(run: Run, stage: Stage) -> Scripted:
    """Return the edit that a stage makes. The gate asks about it, as about any edit of the home."""
    values = {name: filling.text(run, template) for name, template in stage.save.items()}
    file, text = _file(run)
    try:
        old, new = pipeline_settings.edit(text, values)
    except KeyError:
        raise CannotStartError(Phrase("pipeline.file_changed", file=file)) from None
    why = run.home.say("pipeline.why_save", name=run.name)
    given = {"path": str(run.home.root / file), "old": old, "new": new, "why": why}
    return Scripted(tool="edit_file", input=given, approved=[])


async def adopt(run: Run) -> None:
    """Have the run go on under the file as it was saved, since anchors spread its settings."""
    file, text = _file(run)
    plan = parse_pipeline(file, text)
    run.plan = plan.with_tests(run.plan.tests) if plan.tests and run.plan.tests else plan
    stored = run.plan.model_dump(mode="json", exclude_defaults=True)
    await run.save(replace(run.state, plan=stored))


def _file(run: Run) -> tuple[str, str]:
    """Return the name and text of the run's file, unless its stages are no longer the run's."""
    files = [f"pipelines/{run.name}{suffix}" for suffix in (".yaml", ".yml")]
    file = next((file for file in files if (run.home.root / file).exists()), files[0])
    try:
        text = read_text(run.home.root, file)
        is_same = parse_pipeline(file, text).needs == run.plan.needs
    except HomeError:
        is_same = False
    if not is_same:
        raise CannotStartError(Phrase("pipeline.file_changed", file=file))
    return file, text
