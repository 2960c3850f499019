"""`/schedules`: list, pause, resume and delete."""

from bot.channels.commands.base import Ask, Command
from bot.home.home import Home
from bot.home.text import clip, visible
from bot.schedule import booking
from bot.schedule.jobs import next_run
from bot.store.rows import Button
from bot.store.schedules import Schedule

PAGE = 10


async def schedules(ask: Ask) -> None:
    word, rest = ask.split()
    if (verb := word.lower()) not in ("pause", "resume", "delete"):
        await _list(ask)
    elif not (row := await ask.tx.schedules.find(ask.number(rest) or 0)):
        ask.mention("schedule.unknown")
    elif verb == "resume":
        await _resume(ask, row)
    elif verb == "delete" and not row.in_file:
        await ask.tx.schedules.remove(row)
        ask.say("schedule.deleted", name=row.timed.name)
    else:
        await booking.withdraw(ask.tx, ask.home, row)
        await ask.tx.schedules.change(row, paused=True)
        key = "schedule.paused" if verb == "pause" else "schedule.edit_file"
        ask.say(key, name=row.timed.name, persona=row.persona)


async def _resume(ask: Ask, row: Schedule) -> None:
    """Resume a schedule. Runs that a repeating job missed while paused are not made up."""
    if row.paused:
        due = next_run(ask.home, row.timed.when, ask.tx.now()) if row.timed.repeats else row.due
        row = await ask.tx.schedules.change(row, paused=False, due=due)
        await booking.confirm(ask.tx, ask.home, row)
    ask.lines([_line(ask.home, row)])


async def _list(ask: Ask) -> None:
    home, after = ask.home, ask.number() or 0
    rows = [row for row in await ask.tx.schedules.all() if row.due and row.id > after]
    buttons = [
        Button(label=home.say(f"schedule.{verb}", id=row.id), command=f"/schedules {verb} {row.id}")
        for row in rows[:PAGE]
        for verb in ("resume" if row.paused else "pause", "delete")
    ]
    if rows[PAGE:]:
        buttons.append(
            Button(label=home.say("card.next"), command=f"/schedules {rows[PAGE - 1].id}")
        )
    lines = [_line(home, row) for row in rows[:PAGE]]
    ask.lines(lines or [home.say("schedule.none")], buttons=buttons)


def _line(home: Home, row: Schedule) -> str:
    timed, due = row.timed, f"{home.local(row.due or 0):%a %Y-%m-%d %H:%M}"
    about = {"id": row.id, "persona": row.persona, "name": timed.name, "job": clip(timed.job, 60)}
    key = "schedule.line_paused" if row.paused else "schedule.line"
    return visible(home.say(key, **about, when=timed.when, due=due))


COMMANDS = (Command("schedules", schedules),)
