"""`/schedules`: list, pause, resume and delete."""

from bot.channels.commands.base import ChatCommand, Invocation
from bot.home.home import Home
from bot.home.text import clip, visible
from bot.schedule import booking
from bot.store.rows import Button
from bot.store.schedules import Schedule

PAGE = 10


async def schedules(invocation: Invocation) -> None:
    """Handle `/schedules` and `/schedules (pause | resume | delete) NUMBER`."""
    word, rest = invocation.split_argument()
    if (verb := word.lower()) not in ("pause", "resume", "delete"):
        await _list(invocation)
    elif not (row := await invocation.tx.schedules.find(invocation.number(rest) or 0)):
        invocation.acknowledge("schedule.unknown")
    elif verb == "resume":
        row = await booking.resume(invocation.tx, invocation.home, row)
        invocation.say_lines([_line(invocation.home, row)])
    elif verb == "delete" and not row.in_file:
        await invocation.tx.schedules.remove(row)
        invocation.say("schedule.deleted", name=row.timed.name)
    else:
        await booking.pause(invocation.tx, invocation.home, row)
        key = "schedule.paused" if verb == "pause" else "schedule.edit_file"
        invocation.say(key, name=row.timed.name, persona=row.persona)


async def _list(invocation: Invocation) -> None:
    home, after = invocation.home, invocation.number() or 0
    rows = [row for row in await invocation.tx.schedules.all() if row.due and row.id > after]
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
    invocation.say_lines(lines or [home.say("schedule.none")], buttons=buttons)


def _line(home: Home, row: Schedule) -> str:
    timed, due = row.timed, f"{home.local(row.due or 0):%a %Y-%m-%d %H:%M}"
    about = {"id": row.id, "persona": row.persona, "name": timed.name, "job": clip(timed.job, 60)}
    key = "schedule.line_paused" if row.paused else "schedule.line"
    line = home.say(key, **about, when=timed.when, due=due)
    if timed.watch:
        line += "\n   " + home.say("schedule.watching", command=clip(timed.watch, 60))
    return visible(line)


COMMANDS = (ChatCommand("schedules", schedules),)
