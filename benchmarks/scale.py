"""The usual size against ten times as much of everything: python -m benchmarks.scale"""

import contextlib
import time

from benchmarks.rig import bench, median_ms, ms, report
from benchmarks.scale_seed import seed

USUAL = {"personas": 50, "messages": 10_000, "entries": 10_000, "open_cards": 100}
TIMES = 10
ACTIVE, ROUNDS, REPEATS = 50, 4, 5
COMMANDS = ("status", "pending", "digest")


@contextlib.contextmanager
def grown(personas, **stored):
    """Yield a running service of this size, and its start-up figures.

    The second start is the one that is timed, since the first also prunes the journal.
    """
    with bench(personas) as run:
        seed(run, **stored)
        for _ in range(2):
            run.team.stop()
            first, last = run.start()
            run.rest()
        figures = {"start_to_first_poll_s": first, "start_to_every_poll_s": last}
        yield run, figures | {"start_cpu_with_sdk_s": run.cpu()}


def alternately(runs, count, step):
    """Run a step on each size in turn, so that other load on the machine slows both alike."""
    return zip(*([step(run, number) for run in runs] for number in range(count)), strict=True)


def reply(run, number):
    """Time one reply. Return the seconds that it took, and the service's processor seconds."""
    before = run.cpu()
    [took] = run.replies(1, [run.chats[number % ACTIVE]], "what about the preview?")
    return took, run.cpu() - before


def command(name):
    """Return a step that times a command, each in its own chat: /pending goes on sending."""
    first = COMMANDS.index(name) * REPEATS
    return lambda run, number: run.replies(1, [run.chats[first + number]], f"/{name}")[0]


def reload(run, number):
    """Return the seconds from saving a new persona's file to its bot's first call."""
    bot, saved = run.team.hire(f"new{number}").bot, time.monotonic()
    took = run.team.wait(lambda: bot.calls, "the new bot", 60)[0].at - saved
    run.rest()
    return took


def at_once(run):
    times = [took() for took in [run.send(chat, "hi") for chat in run.chats[:ACTIVE]]]
    return {
        "at_once_answered": len(times),
        "at_once_median_ms": median_ms(times),
        "at_once_slowest_ms": ms(max(times)),
    }


def measure():
    large = {name: count * TIMES for name, count in USUAL.items()}
    with grown(**USUAL) as small, grown(**large) as big:
        runs, tables = zip(small, big, strict=True)
        replies = alternately(runs, ACTIVE * (1 + ROUNDS), reply)
        for table, timed in zip(tables, replies, strict=True):
            times, cpu = zip(*timed, strict=True)
            table["first_reply_of_a_persona_ms"] = median_ms(times[:ACTIVE])
            table["reply_ms"] = median_ms(times[ACTIVE:])
            table["cpu_per_message_ms"] = median_ms(cpu[ACTIVE:])
        for run, table in zip(runs, tables, strict=True):
            run.rest()
            table |= at_once(run) | {"resident_mb": run.megabytes()}
        for name, step in ({name: command(name) for name in COMMANDS} | {"reload": reload}).items():
            for table, times in zip(tables, alternately(runs, REPEATS, step), strict=True):
                table[f"{name}_ms"] = median_ms(times)
    return {"usual": USUAL, "large": large} | {
        name: {
            "usual": round(usual, 2),
            "large": round(tables[1][name], 2),
            "ratio": round(tables[1][name] / usual, 2),
        }
        for name, usual in tables[0].items()
    }


if __name__ == "__main__":
    report(measure)
