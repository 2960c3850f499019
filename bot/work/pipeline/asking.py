"""The cards on which a run waits for its owner."""

from dataclasses import replace

from bot.gate import cards
from bot.home.i18n import Phrase
from bot.home.pipeline import Stage
from bot.home.text import Span, clip, units, visible
from bot.store.payloads import StagePayload
from bot.store.rows import Attachment, Card
from bot.work.pipeline import verdicts, wording
from bot.work.pipeline.run import Run

INLINE = 1500


async def ask(run: Run, stage: Stage) -> None:
    """Raise a stage's question or sign-off, with its inputs to look at."""
    choices, hint = (["go_on"], "reply") if stage.ask else (["approve"], "reply_notes")
    await _raise(run, stage, stage.ask or stage.sign_off, run.shown(stage.inputs), hint, choices)


async def whether_to_run(run: Run, stage: Stage, why: Phrase) -> None:
    """Ask whether to run a stage whose `when` is neither true nor false.

    Skipping is not offered if it would bypass a hard check.
    """
    guards = any(check.hard for check in stage.checks)
    choices = ["run_stage"] if guards else ["run_stage", "skip_stage"]
    question = run.home.say("pipeline.whether", stage=run.plan.title_of(stage.name))
    await _raise(run, stage, question, _said(run, why), "choose", choices)


async def escalate(run: Run, stage: Stage, reasons: list[Phrase]) -> None:
    """Ask the owner what to do about a stage that has failed and has no return left."""
    choices = ["retry"]
    if run.state_of(stage.name).caught:
        if hard := await verdicts.hard_failures(run, stage):
            named = [*map(str, reasons)]
            reasons = [*reasons, *(why for why in hard if str(why) not in named)]
            reasons.append(Phrase("pipeline.hard"))
        else:
            choices.append("accept")
    await run.record(stage, replace(run.state_of(stage.name), reasons=run.worded(reasons)))
    route = run.state_of(stage.name).route
    targets = () if route is None else stage.back[route].to
    listed = "\n".join(f"• {_said(run, reason)}" for reason in reasons)
    if done := run.resume_at(stage):
        listed = f"{run.home.say('pipeline.resumes', count=done)}\n\n{listed}"
        choices.insert(1, "start_over")
    work = run.shown(tuple(name for name in targets if name != stage.name))
    question = run.home.say("pipeline.failed", stage=run.plan.title_of(stage.name))
    await _raise(run, stage, question, listed, "reply_notes", choices, work)


def _said(run: Run, fault: Phrase) -> str:
    return run.home.say(wording.for_owner(run.plan, fault))


async def _raise(
    run: Run,
    stage: Stage,
    question: str,
    detail: str,
    hint: str,
    choices: list[str],
    work: str = "",
) -> None:
    home, title = run.home, run.home.say("pipeline.title", name=run.name, id=run.row.id)
    fits = units(shown := visible(detail)) <= INLINE
    attached_detail = detail if not fits or stage.sign_off else ""
    attached = "\n\n".join(filter(None, [attached_detail, work]))
    lines = [visible(clip(question, 300)), shown if fits else clip(shown, INLINE // 2)]
    if attached:
        lines.append(home.say("pipeline.attached") if fits else home.say("card.attached", count=1))
    await cards.raise_card(
        run.tx,
        Card(
            persona=run.row.persona,
            chain=run.chain.id,
            conversation=run.row.id,
            summary=clip(f"{title}: {question}", 200),
            body=[
                Span("bold", title),
                Span(
                    "plain", "\n\n".join(["", *filter(None, lines), home.say(f"pipeline.{hint}")])
                ),
            ],
            choices={choice: home.say(f"pipeline.{choice}") for choice in (*choices, "stop")},
            attachment=Attachment(name=f"{stage.name}.md", text=attached) if attached else None,
            payload=StagePayload(stage=stage.name, step=run.steps[stage.name].id),
        ),
    )
