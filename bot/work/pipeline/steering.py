"""Giving the owner's words to a run that is under way."""

from collections.abc import Sequence
from dataclasses import replace

from bot.store.rows import File
from bot.work.pipeline.run import Run

SAME_FORM = "[Take that into account. Your final reply must still be whole, in the form asked for.]"


def can_hear(run: Run) -> bool:
    """Return whether a stage with a model is working now, or has yet to begin."""
    for stage in run.plan.stages:
        step = run.steps.get(stage.name)
        if stage.kinds[0] == "agent" and (not step or not (step.ended or step.setup.script)):
            return True
    return False


async def tell(
    run: Run, words: str, sources: Sequence[str] = (), files: Sequence[File] = ()
) -> None:
    """Give words to the stages at work, and keep them for every later stage with a model."""
    tx, words = run.tx, run.tx.session.redact(words)
    state = replace(
        run.state, steering=[*run.state.steering, words], sources=[*run.state.sources, *sources]
    )
    await run.save(state.amended(words))
    await tx.calls.clear_denials(run.chain.id)
    asking = await run.stages_asking()  # those have answered, and a new try reads the state
    for name, step in run.steps.items():
        has_model = run.plan.named[name].kinds[0] == "agent" and not step.setup.script
        if step.ended or name in asking or not has_model:
            continue
        first = [letter for letter in await tx.letters.unread(step.id) if letter.kind == "task"]
        await tx.letters.send(
            step,
            f"{words}\n{SAME_FORM}",
            kind="owner",
            sources=list(sources),
            files=list(files),
            not_before=first[0].not_before if first else 0,  # a stage may be told to wait
        )
