"""Keeping the schedules of personas' files in the journal, and asking about their commands."""

from itertools import islice

from bot.agent.runtime import Runtime
from bot.gate import cards
from bot.gate.cards import Answer, body_limits
from bot.gate.gate import explain_line
from bot.gate.verdict import Decision, as_reason
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.persona import Persona
from bot.home.text import Span, clip, units, visible
from bot.home.timetable import ScheduleSpec, runs
from bot.schedule import watches
from bot.schedule.jobs import KIND, next_run
from bot.store.journal import Tx
from bot.store.payloads import SchedulePayload
from bot.store.rows import OWNER, Attachment, Card, Chain
from bot.store.schedules import Schedule
from bot.team.notices import isolate_errors, notify


def next_three(home: Home, when: str, now: float) -> Phrase:
    times = (f"{home.local(run):%a %Y-%m-%d %H:%M}" for run in runs(when, home.zone, now))
    return Phrase("schedule.next", runs="; ".join(islice(times, 3)), zone=home.settings.timezone)


def command_asks(home: Home, persona: Persona, command: str) -> list[Phrase]:
    """Return what the gate would ask at each run, which the schedule's card answers once."""
    verdict = explain_line(home, persona, command)
    return verdict.reasons if verdict.decision is Decision.ASK else []


def asks_about(timed: ScheduleSpec) -> Phrase:
    """Return what approving a schedule means."""
    if timed.watch:
        return Phrase("schedule.asks_watch")
    if timed.command:
        return Phrase("schedule.asks_command")
    return Phrase("schedule.asks_task" if timed.task else "schedule.asks_remind")


async def pause(tx: Tx, home: Home, row: Schedule) -> Schedule:
    await withdraw(tx, home, row)
    return await tx.schedules.change(row, paused=True)


async def resume(tx: Tx, home: Home, row: Schedule) -> Schedule:
    """Resume a schedule. Runs that a repeating job missed while paused are not made up."""
    if not row.paused:
        return row
    due = next_run(home, row.timed.when, tx.now()) if row.timed.repeats else row.due
    if watches.needs_baseline(row.timed, row):
        due = tx.now()
    row = await tx.schedules.change(row, paused=False, due=due)
    await confirm(tx, home, row)
    return row


class FileSchedules:
    """Keeps the journal's schedules in step with the personas' files and the time zone."""

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self._seen: Home | None = None

    async def tick(self) -> None:
        if (home := self._rt.home) is not self._seen:
            await _sync_with_files(self._rt, home)
            self._seen = home


async def _sync_with_files(rt: Runtime, home: Home) -> None:
    written = {(p.name, t.name): t for p in home.personas.values() for t in p.profile.schedules}
    for seen in await rt.journal.read.schedules.all():
        timed = written.pop((seen.persona, seen.spec["name"]), None) if seen.in_file else None
        async with isolate_errors(rt, f"/schedules #{seen.id}"), rt.journal.write() as tx:
            if row := await tx.schedules.find(seen.id):
                await follow(tx, home, row, timed)
    for (name, _), timed in written.items():
        blank = Schedule(persona=name, place=OWNER, in_file=True, spec={}, zone="", due=None)
        async with isolate_errors(rt, f"{name}: {timed.name}"), rt.journal.write() as tx:
            await _revise(tx, home, await tx.schedules.add(blank), timed)


async def follow(tx: Tx, home: Home, row: Schedule, written: ScheduleSpec | None) -> None:
    """Bring a schedule in step with the home. `written` is its entry in its persona's file."""
    if row.in_file and not written:
        await withdraw(tx, home, row)
        await tx.schedules.remove(row)
    elif row.persona not in home.personas:  # no file holds a copy, so the notice does
        await tx.schedules.remove(row)
        about = {"name": row.timed.name, "when": row.timed.when, "job": row.timed.job}
        text = visible(home.say("schedule.orphaned", persona=row.persona, **about))
        await notify(tx, home, KIND, home.secretary.name, text)
    elif written and written != row.timed:
        await _revise(tx, home, row, written)
    elif row.zone != home.settings.timezone:
        due = next_run(home, row.timed.when, tx.now()) if row.timed.repeats else row.due
        await tx.schedules.change(row, zone=home.settings.timezone, due=due)


async def _revise(tx: Tx, home: Home, row: Schedule, timed: ScheduleSpec) -> None:
    await withdraw(tx, home, row)
    zone = home.settings.timezone
    same_times = (row.spec.get("when"), row.zone) == (timed.when, zone)
    due = row.due if same_times else next_run(home, timed.when, tx.now())
    failures = row.failures
    if watches.needs_baseline(timed, row):
        due, failures = tx.now(), 0
    spec = timed.model_dump(mode="json")
    row = await tx.schedules.change(
        row, spec=spec, zone=zone, due=due, approved=None, failures=failures
    )
    await confirm(tx, home, row)


async def withdraw(tx: Tx, home: Home, row: Schedule) -> None:
    for card in await tx.cards.of_chain(row.chain) if row.chain else []:
        if card.kind == KIND and card.choice is None:
            await cards.close(tx, card, "superseded", home.say("schedule.withdrawn"))


async def confirm(tx: Tx, home: Home, row: Schedule) -> None:
    """Ask about a file's command now, not at its first run. The open card holds that run back."""
    timed = row.timed
    if not timed.shell_line or row.approved is not None or row.paused or row.due is None:
        return
    if not (asks := command_asks(home, home.personas[row.persona], timed.shell_line)):
        return
    chain = await tx.chains.add(
        Chain(place=OWNER, persona=row.persona, task=timed.name, origin=KIND)
    )
    await tx.schedules.change(row, chain=chain.id)
    await cards.raise_card(tx, _card(home, row, chain, asks))


def _card(home: Home, row: Schedule, chain: Chain, asks: list[Phrase]) -> Card:
    timed, command = row.timed, visible(row.timed.shell_line)
    long = units(command) > body_limits(home).units // 2
    reasons = (Phrase("card.reason", reason=ask) for ask in (asks_about(timed), *asks))
    notes = [*reasons, next_three(home, timed.when, chain.at)]
    if long:
        notes.append(Phrase("card.attached", count=1))
    return Card(
        persona=row.persona,
        chain=chain.id,
        summary=clip(f"schedule {timed.name}: {command}", 200),
        body=[
            Span("bold", home.say("schedule.in_file", persona=row.persona, name=timed.name)),
            Span("plain", "\n\n"),
            Span("pre", clip(command, 500) if long else command),
            Span("plain", "\n" + visible("\n".join(clip(home.say(n), 300) for n in notes))),
        ],
        choices={choice: home.say(f"card.{choice}") for choice in ("approve", "deny")},
        attachment=Attachment(name="request.txt", text=command) if long else None,
        payload=SchedulePayload(schedule=row.id, asks=[as_reason(ask) for ask in asks]),
    )


async def decide(tx: Tx, card: Card, answer: Answer) -> Phrase | None:
    if answer.choice not in card.choices:
        return None
    asked = card.payload_as(SchedulePayload)
    if row := await tx.schedules.find(asked.schedule):
        approved = asked.asks if answer.choice == "approve" else None
        await tx.schedules.change(row, approved=approved, paused=approved is None)
    return Phrase(f"card.did_{answer.choice}")
