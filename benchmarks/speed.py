"""The service's own cost with fifty personas: python -m benchmarks.speed"""

import statistics
import time

from benchmarks.rig import bench, median_ms, ms, report
from tests.support.replies import call

PERSONAS, STARTS, MESSAGES, TAPS = 50, 5, 200, 20


def starts(run):
    """Time several starts, and leave the service running.

    The first is reported apart, since it makes the database and checks every file.
    """
    times, cpu = [], []
    for _ in range(1 + STARTS):
        run.team.stop()
        times.append(run.start())
        cpu.append(run.cpu())
    first, last = zip(*times[1:], strict=True)
    return {
        "start_to_first_poll_s": round(statistics.median(first), 2),
        "start_to_every_poll_s": round(statistics.median(last), 2),
        "start_cpu_s": round(statistics.median(cpu[1:]), 2),
        "first_ever_start_s": round(times[0][0], 2),
    }


def replies(run):
    [first], prompts = run.replies(1), run.team.model.prompts
    run.replies(PERSONAS)  # each opens its window
    before = run.cpu()
    times = run.replies(MESSAGES)
    return {
        "reply_ms": median_ms(times),
        "reply_p95_ms": ms(statistics.quantiles(times, n=20)[-1]),
        "cpu_per_message_ms": ms((run.cpu() - before) / MESSAGES),
        "reply_straight_after_start_ms": ms(first),
        "first_request_bytes": int(prompts[0].headers["Content-Length"]),
        "model_calls_per_message": len(prompts) / (1 + PERSONAS + MESSAGES),
    }


def tap(run, number):
    """Return the seconds from a tap to its command, which include starting the shell."""
    chat, name = run.chats[number], f"p{number}"
    stamp = call("shell", command="echo $EPOCHREALTIME > at", why="asked")
    run.team.model.on(name, "stamp", stamp, "Done")
    chat.say("stamp")
    card = chat.card()
    time.sleep(0.1)
    tapped = time.time()
    chat.tap("Approve", card)
    time.sleep(0.1)
    chat.expect("Done")
    return float((run.team.workspace(name) / "at").read_text()) - tapped


def measure():
    with bench(PERSONAS) as run:
        figures = starts(run) | replies(run)
        figures["tap_to_command_ms"] = median_ms([tap(run, number) for number in range(TAPS)])
        return figures | {"resident_mb": run.megabytes()}


if __name__ == "__main__":
    report(measure)
