"""The `schedule` tool: booking, moving, listing, pausing and cancelling a persona's schedules."""

import asyncio
import json
from dataclasses import dataclass
from typing import Literal

from pydantic import Field, ValidationError

from bot.gate import grants
from bot.gate.gate import bounds_of, explain_line
from bot.gate.verdict import Decision
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.persona import Persona
from bot.home.text import clip, visible
from bot.home.timetable import ScheduleSpec
from bot.home.tool_traits import Trait
from bot.schedule import booking, lookalikes, watches
from bot.schedule.booking import command_asks, next_three
from bot.schedule.jobs import next_run
from bot.store import threads
from bot.store.journal import Tx
from bot.store.rows import OWNER, Json
from bot.store.schedules import Schedule
from bot.team import pipelines
from bot.tools import sandbox
from bot.tools.base import Action, Args, Context, JournalTool, Result, ToolError

MAX_LISTED = 50


class ScheduleArgs(Args):
    action: Literal["set", "list", "pause", "resume", "cancel"] = "set"
    """What to do. Setting a name that exists replaces that schedule."""
    name: str = ""
    """The schedule's name."""
    when: str = Field("", description="Five cron fields, or YYYY-MM-DD HH:MM, in the owner's zone")
    task: str = Field("", description="A complete brief for yourself; or give remind or command")
    pipeline: str = Field("", description="Runs the task")
    remind: str = ""
    """Text to send the owner, with no model call."""
    command: str = ""
    """A command to run, with no model call."""
    watch: str = Field("", description="A command; task runs only when its output changes")
    also: bool = False
    """Books a reminder although a similar one exists."""
    sealed: bool = Field(False, description="Any command or edit, in a sandbox")
    edits: bool = Field(False, description="Let the task edit the workspace unasked")
    allow: list[str] = Field(default_factory=list, description="Test commands it may run unasked")


@dataclass(frozen=True)
class ScheduleChange:
    """What a call does to the schedules of one name."""

    old: list[Schedule]
    new: ScheduleSpec | None  # None: they are cancelled

    @property
    def only_reminders(self) -> bool:
        specs = [row.timed for row in self.old]
        return all(spec.remind for spec in specs) and (self.new is None or bool(self.new.remind))


class ScheduleTool(JournalTool[ScheduleArgs]):
    name = "schedule"
    traits = Trait.HANDS_OFF | Trait.RECORDS
    description = (
        "Set a reminder, or run a task or command later or regularly. "
        "To move one, give its name and the new time; list shows the names."
    )
    args = ScheduleArgs

    async def plan(self, args: ScheduleArgs, context: Context) -> Action:
        if args.action == "list":
            return Action("list schedules")
        read = context.journal.read
        if args.action in ("pause", "resume"):
            rows = await _named(read, args, context)
            return _pausing(args, rows, needs_card=not await _owner_is_asking(read, context))
        change = await _change(read, args, context)
        needs_card = not (change.only_reminders and await _owner_is_asking(read, context))
        if change.new is None:
            return _cancelling(change.old, needs_card)
        if not change.old and not args.also and not context.call.card:
            await _refuse_lookalike(read, change.new, context)
        return await asyncio.to_thread(_booking, change.new, change.old, needs_card, context)

    async def apply(self, tx: Tx, args: ScheduleArgs, context: Context) -> Result:
        if args.action == "list":
            return Result(_listing(context.home, await _in_reach(tx, context)) or "You have none.")
        if args.action in ("pause", "resume"):
            return await _pause_or_resume(tx, args, context)
        home, change = context.home, await _change(tx, args, context)
        old = _listing(home, change.old)
        if change.new is None:
            for row in change.old:
                await tx.schedules.remove(row)
            await _confirm(tx, context, home.say("schedule.deleted", name=change.old[0].timed.name))
            return Result(f"Cancelled:\n{old}")

        booked = await _store(tx, context, change.new, change.old)
        runs = next_three(home, change.new.when, context.call.at)
        key = "schedule.moved" if change.old else "schedule.booked"
        await _confirm(tx, context, home.say(key, name=change.new.name, runs=runs))
        lines = ["Scheduled.", _listing(home, [booked])]
        if change.old:
            lines += ["It replaced this. To keep both, set this again under another name:", old]
        if others := [row for row in await _in_reach(tx, context) if row.id != booked.id]:
            lines += ["These are still booked. If you meant to move one, cancel it now:"]
            lines += [_listing(home, others)]
        return Result("\n".join(lines))


async def _owner_is_asking(tx: Tx, context: Context) -> bool:
    """Return whether this turn answers the owner, and has read nobody else's words."""
    if context.conversation.kind != "chat":
        return False
    turn = await _calling_turn(tx, context)
    letters = await tx.letters.read_in(turn)
    if not letters or any(letter.kind != "owner" or letter.sources for letter in letters):
        return False
    readers = context.home.tools_with(Trait.READS_WORKSPACE)
    calls = await tx.calls.of_turn(turn)
    seen = [call for call in calls if call.message < context.call.message]
    return not any(call.source or call.tool in readers for call in seen)


async def _calling_turn(tx: Tx, context: Context) -> int:
    """Return the turn in which the model made this call, which may have been deferred since."""
    return (await tx.messages.get(context.call.message)).turn


async def _in_reach(tx: Tx, context: Context) -> list[Schedule]:
    """Return the persona's schedules that report to the same people as this work does.

    A group thus learns nothing of private reminders, and neither does another owner.
    """
    first_owner = tx.session.first_owner()
    chain = await tx.chains.get(context.call.chain)
    audience = threads.audience_of(chain.place, first_owner)
    return [
        row
        for row in await tx.schedules.all()
        if row.persona == context.persona.name
        and row.due is not None
        and threads.audience_of(row.place, first_owner) == audience
    ]


async def _refuse_lookalike(tx: Tx, new: ScheduleSpec, context: Context) -> None:
    """Raise ToolError if a new reminder may be an earlier one that is being moved.

    Reminders that are set in one turn are meant to stand side by side.
    """
    turn = await tx.turns.get(await _calling_turn(tx, context))
    calls = await tx.calls.of_turn(turn.id)
    just_set = {call.input.get("name") for call in calls if call.tool == ScheduleTool.name}
    similar = [
        row
        for row in await _in_reach(tx, context)
        if row.timed.name not in just_set and lookalikes.alike(row.timed, new)
    ]
    if similar:
        raise ToolError(
            f"Nothing changed, since this is booked already:\n{_listing(context.home, similar)}\n"
            "To move it, call again with its name. To keep both, call again with also=true."
        )


async def _named(tx: Tx, args: ScheduleArgs, context: Context) -> list[Schedule]:
    """Return the schedules that a call names. Raise ToolError if there are none."""
    rows, name = await _in_reach(tx, context), args.name.strip().casefold()
    if named := [row for row in rows if row.timed.name.strip().casefold() == name]:
        return named
    raise ToolError(
        f'Nothing changed: you have no schedule named "{args.name}". '
        f"You have:\n{_listing(context.home, rows) or 'none'}"
    )


def _pausing(args: ScheduleArgs, rows: list[Schedule], needs_card: bool) -> Action:
    ask = Phrase("schedule.asks_pause" if args.action == "pause" else "schedule.asks_resume")
    return Action(
        f"{args.action} schedule {rows[0].timed.name}",
        "\n".join(_detail(row.timed) for row in rows),
        asks=(ask,) if needs_card else (),
        binding=_binding(rows),
    )


async def _pause_or_resume(tx: Tx, args: ScheduleArgs, context: Context) -> Result:
    home, pauses = context.home, args.action == "pause"
    act = booking.pause if pauses else booking.resume
    rows = [await act(tx, home, row) for row in await _named(tx, args, context)]
    key = "schedule.paused" if pauses else "schedule.resumed"
    await _confirm(tx, context, home.say(key, name=rows[0].timed.name))
    return Result(f"{'Paused' if pauses else 'Resumed'}:\n{_listing(home, rows)}")


async def _change(tx: Tx, args: ScheduleArgs, context: Context) -> ScheduleChange:
    """Work out what a call changes. Raise ToolError if it cannot be done."""
    rows, name = await _in_reach(tx, context), args.name.strip().casefold()
    old = [row for row in rows if row.timed.name.strip().casefold() == name]
    if any(row.in_file for row in old):
        file = context.home.root / "personas" / f"{context.persona.name}.md"
        raise ToolError(f'Nothing changed: "{args.name}" is defined in {file}. Edit it there.')
    names_a_job = bool(args.task or args.remind or args.command)
    if not old and (args.action == "cancel" or not names_a_job):
        raise ToolError(
            f'Nothing changed: you have no schedule named "{args.name}". A new one needs exactly '
            f"one of task, remind and command. You have:\n{_listing(context.home, rows) or 'none'}"
        )
    if len(old) > 1 and args.action == "set" and not names_a_job:
        raise ToolError(
            "Nothing changed: several schedules have that name. Cancel it, and set each under "
            f"a name of its own:\n{_listing(context.home, old)}"
        )
    if args.action == "cancel":
        return ScheduleChange(old, None)
    kept = old[0].spec if old else {}
    if names_a_job:
        # A watch that is given a new task stays a watch, or that task would run at every check.
        kept = {"when": kept.get("when", ""), "watch": kept.get("watch", "") if args.task else ""}
    return ScheduleChange(old, _spec(args, kept))


def _spec(args: ScheduleArgs, kept: Json) -> ScheduleSpec:
    """Build a schedule from the arguments, with `kept` for what they leave out."""
    given = args.model_dump(
        exclude={"action", "also", "sealed", "edits", "allow"}, exclude_defaults=True
    )
    if args.sealed or args.edits or args.allow:
        given["grants"] = {"sealed": args.sealed, "edits": args.edits, "commands": args.allow}
    try:
        return ScheduleSpec.model_validate(kept | given)
    except ValidationError as error:
        fault = error.errors()[0]
        field = "".join(f"{part}: " for part in fault["loc"][:1])
        raise ToolError(f"Not scheduled: {field}{fault['msg']}") from None


def _booking(spec: ScheduleSpec, old: list[Schedule], needs_card: bool, context: Context) -> Action:
    home, persona = context.home, context.persona
    if next_run(home, spec.when, context.call.at) is None:
        raise ToolError(f"Not scheduled: {spec.when} is not in the future.")
    line = spec.shell_line
    if line and explain_line(home, persona, line).decision is Decision.DENY:
        raise ToolError("Denied: you may not run that command, now or later.")
    grants.refuse_wide(home, spec.grants, bounds_of(context))
    asks = [booking.asks_about(spec), *(command_asks(home, persona, line) if line else [])]
    terms = _pipeline_terms(home, persona, spec.pipeline) if spec.pipeline else ""
    return Action(
        clip(f"schedule {spec.name}: {spec.job}", 200),
        _detail(spec),
        asks=tuple(asks) if needs_card else (),
        binding=terms + _binding(old),
        notes=(
            *(_pipeline_notes(home, persona, spec.pipeline) if spec.pipeline else []),
            *(Phrase("schedule.replaces", when=x.timed.when, job=x.timed.job) for x in old),
            next_three(home, spec.when, context.call.at),
            *grants.described(home, spec.grants),
        ),
    )


def _cancelling(old: list[Schedule], needs_card: bool) -> Action:
    return Action(
        f"cancel schedule {old[0].timed.name}",
        "\n".join(_detail(row.timed) for row in old),
        asks=(Phrase("schedule.asks_cancel"),) if needs_card else (),
        binding=_binding(old),
    )


def _detail(spec: ScheduleSpec) -> str:
    watch = f"watch: {spec.watch}\ntask: " if spec.watch else ""
    return f"{spec.name} ({spec.when})\n{watch}{spec.job}"


def _binding(old: list[Schedule]) -> str:
    """Describe the schedules that a card showed, so that its approval removes no others."""
    return "".join(json.dumps([row.id, row.spec], ensure_ascii=False) for row in old)


def _pipeline_notes(home: Home, persona: Persona, typed: str) -> list[Phrase]:
    """Return the card's lines on a scheduled pipeline's rights and grants."""
    name = pipelines.required(home, typed)
    host = Phrase("pipeline.scheduled", name=name, persona=pipelines.host(home, name, persona.name))
    return [host, *grants.described(home, home.pipelines[name].grants)]


def _pipeline_terms(home: Home, persona: Persona, typed: str) -> str:
    """Return the facts of `_pipeline_notes` without its wording, to bind an approval to."""
    name = pipelines.required(home, typed)
    standing = home.pipelines[name].grants
    terms = {
        "pipeline": name,
        "persona": pipelines.host(home, name, persona.name),
        "grants": grants.listed(standing),
        "confined": sandbox.available() if standing.commands else None,
    }
    if standing.sealed:
        terms["sealed"] = True
    return json.dumps(terms, ensure_ascii=False)


async def _store(tx: Tx, context: Context, spec: ScheduleSpec, old: list[Schedule]) -> Schedule:
    """Add a schedule, or change the old one in place, so that its runs still cannot overlap."""
    home = context.home
    # A single run whose time passed while the card waited comes at once, marked late.
    due = next_run(home, spec.when, tx.now() if spec.repeats else context.call.at)
    if watches.needs_baseline(spec, old[0] if old else None):
        due = tx.now()
    values: Json = {
        "spec": spec.model_dump(mode="json"),
        "zone": home.settings.timezone,
        "due": due,
        "approved": context.call.shown,
    }
    if old:
        for duplicate in old[1:]:
            await tx.schedules.remove(duplicate)
        return await tx.schedules.change(old[0], **values, paused=False, failures=0)
    place = (await tx.chains.get(context.call.chain)).place
    if spec.remind and threads.is_local(place) and home.on_telegram:
        place = OWNER  # a terminal or a browser may be closed by then
    return await tx.schedules.add(Schedule(persona=context.persona.name, place=place, **values))


async def _confirm(tx: Tx, context: Context, text: str) -> None:
    """Tell the owner of a change that no card showed, whatever the model goes on to say."""
    if context.call.verdict == "approved":
        return
    turn = await tx.turns.get(await _calling_turn(tx, context))
    for place in await tx.letters.reply_places(turn):
        await tx.outbox.say(place, context.persona.name, visible(text), tone="quiet")


def _listing(home: Home, rows: list[Schedule]) -> str:
    """List schedules for the model, the soonest first."""
    lines = []
    for row in sorted(rows, key=lambda row: row.due or 0)[:MAX_LISTED]:
        spec = row.timed
        if spec.watch:
            kind = f"watch: {clip(spec.watch, 200)}; task"
        elif spec.remind:
            kind = "remind"
        else:
            kind = "task" if spec.task else "command"
        state = "paused" if row.paused else f"next {home.local(row.due or 0):%a %Y-%m-%d %H:%M}"
        lines.append(f'- "{spec.name}" ({spec.when}; {state}) {kind}: {clip(spec.job, 200)}')
    if len(rows) > MAX_LISTED:
        lines.append(f"({len(rows) - MAX_LISTED} later ones are left out; /schedules shows all.)")
    return "\n".join(lines)
