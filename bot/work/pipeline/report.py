"""What a run shows of itself: one message that is edited in place, and a dated folder."""

import json
import logging
from dataclasses import asdict, replace
from pathlib import Path

from bot.agent.receipts import money
from bot.agent.runtime import Runtime
from bot.home.files import write_atomically
from bot.home.output_schema import written
from bot.home.text import Span, clip, visible
from bot.store.actions import Spend
from bot.store.kinds import Firing, StageState
from bot.store.rows import Button, Conversation, Post
from bot.team.notices import isolate_errors
from bot.tools.display import with_mask_note
from bot.work.pipeline.run import Run

log = logging.getLogger(__name__)
OPEN = "run:"
"""Marks the runs that have not been concluded. `/stop` ends a run without its supervisor."""
MARKS = {"passed": "✓", "accepted": "✓", "skipped": "–", "stopped": "✕", None: "▶"}


def folder(run: Run) -> Path:
    day = run.home.local(run.row.at)
    return run.home.root / "runs" / f"{day:%Y-%m-%d}-{run.name}-{run.row.id}"


async def begin(run: Run) -> None:
    await run.tx.key_values.set(f"{OPEN}{run.row.id}", True)
    _write_file(run, "request.md", run.state.text)
    for name in run.steps:
        _write_file(run, f"00-{name}/output.md", written(run.state_of(name).output))


async def show(run: Run) -> None:
    home, row, lines = run.home, run.row, await _lines(run)
    if lines == run.state.shown:
        return
    stop = Button(label=home.say("pipeline.stop"), command=f"/stop run {row.id}")
    post = Post(
        place=run.chain.place,
        persona=run.chain.persona,
        body=[Span("bold", lines[0]), Span("plain", visible("\n".join(["", *lines[1:]])))],
        buttons=[stop] if row.ended is None else [],
        tone="quiet",
        work=[row.id],
    )
    first = await run.tx.outbox.find(run.state.post) if run.state.post else None
    if first:
        await run.tx.outbox.add(replace(post, place=first.place, replaces=first.id))
    else:
        first = await run.tx.outbox.add(post)
    await run.save(replace(run.state, shown=lines, post=first.id))


async def _lines(run: Run) -> list[str]:
    home, row = run.home, run.row
    asking = await run.stages_asking()
    tried = [step.brief for step in await run.history()]
    lines = [home.say("pipeline.title", name=run.name, id=row.id), clip(row.brief, 100), ""]
    recipient = run.state.recipient
    if isinstance(recipient, Firing) and recipient.late:
        lines.insert(2, home.say("schedule.late", due=recipient.late))
    for name in run.listed_stages:
        step = run.steps.get(name)
        mark = "?" if name in asking else MARKS.get(step.outcome, "·") if step else "·"
        tries, title = tried.count(name), run.plan.title_of(name)
        lines.append(f"{mark} {title} ×{tries}" if tries > 1 else f"{mark} {title}")
    if row.ended is not None:
        about = {"cost": money(run.state.spend or Spend()), "folder": f"runs/{folder(run).name}"}
        lines += [
            "",
            home.say("pipeline.done" if row.outcome == "done" else "pipeline.ended", **about),
        ]
    return lines


async def keep_step(run: Run, step: Conversation) -> None:
    number = [earlier.id for earlier in await run.history()].index(step.id) + 1
    where, state = f"{number:02}-{step.brief}", step.state_as(StageState)
    if prompt := "\n\n".join(filter(None, [step.setup.system, state.text])):
        _write_file(run, f"{where}/prompt.md", prompt)
    if state.output is not None:
        _write_file(run, f"{where}/output.md", written(state.output))
    refused = [asdict(reply) for reply in state.refused]
    verdict = {"verdict": step.outcome, "reasons": state.reasons, "refused": refused}
    _write_file(run, f"{where}/verdict.json", json.dumps(verdict, indent=2, ensure_ascii=False))


async def conclude(run: Run) -> None:
    await run.tx.key_values.remove(f"{OPEN}{run.row.id}")
    if run.state.plan is None:
        return
    for grant in await run.tx.grants.of_chain(run.chain.id):
        if grant.id in run.state.grants:  # the chain may outlive the run
            await run.tx.grants.change(grant, revoked=True)
    steps = await run.history()
    spend = await run.tx.usage.made_by(run.chain.id, [step.id for step in steps])
    await run.save(replace(run.state, spend=spend))
    for step in steps:
        if step.outcome == "stopped":
            await keep_step(run, step)
    if result := run.state.result:
        _write_file(run, "result.md", result)
    await show(run)


async def tick(rt: Runtime) -> None:
    for number in map(int, await rt.journal.read.key_values.under(OPEN)):
        if (await rt.journal.read.conversations.get(number)).ended is not None:
            async with isolate_errors(rt, f"run {number}"), rt.journal.write() as tx:
                await conclude(await Run.load(tx, rt.home, number))


def _write_file(run: Run, name: str, text: str) -> None:
    """Write a file in the run's folder.

    The journal has all of this too, so a folder that cannot be written stops nothing.
    """
    text = run.tx.session.redact(text)
    if name.endswith(".md"):
        text = with_mask_note(run.home, text)
    try:
        write_atomically(folder(run) / name, text.encode() + b"\n")
    except OSError as error:
        log.warning("%s of run %d was not written: %s", name, run.row.id, error)
