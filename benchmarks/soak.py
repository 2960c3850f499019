"""10,000 messages to fifty personas, then an idle minute: python -m benchmarks.soak"""

import signal
import time

from benchmarks.rig import bench, report
from tests.support.replies import call

PERSONAS, MESSAGES, SAMPLES = 50, 10_000, 5
WINDOW = 20  # messages to a persona, of which one runs a command and the last is /new
QUIET_SECONDS, IDLE_SECONDS = 2, 75  # three long polls

COUNT_TASKS = """
import asyncio, pathlib, signal

def count(*_):
    pathlib.Path("tasks").write_text(f"{len(asyncio.all_tasks())}\\n")

signal.signal(signal.SIGUSR1, count)
"""


def answer(prompt):
    asked = prompt.kind == "turn" and prompt.latest.endswith("look")
    return call("shell", command="ls", why="asked") if asked else "Hello."


def play(run, number):
    """Send one message to every persona at once, and wait for the replies."""
    text = {WINDOW // 2: "look", WINDOW - 1: "/new"}.get(number % WINDOW, f"hi {number}")
    for took in [run.send(chat, text) for chat in run.chats]:
        took()
    run.team.model.prompts.clear()


def sample(run):
    run.rest()
    time.sleep(QUIET_SECONDS)
    (file := run.team.home.parent / "tasks").write_text("")
    run.process.send_signal(signal.SIGUSR1)
    return {
        "resident_mb": run.megabytes(),
        "tasks": int(run.team.wait(file.read_text, "the count of tasks")),
        "file_handles": run.process.num_fds(),
        "threads": run.process.num_threads(),
    }


def idle(run):
    """Return the idle service's processor use, in per cent of one core."""
    before, began = run.cpu(), time.monotonic()
    time.sleep(IDLE_SECONDS)
    return round(100 * (run.cpu() - before) / (time.monotonic() - began), 2)


def measure():
    with bench(PERSONAS) as run:
        run.team.model.default = answer
        run.inject(COUNT_TASKS)
        run.start()
        run.rest()
        after, rounds = {0: sample(run)}, MESSAGES // PERSONAS
        for number in range(rounds):
            play(run, number)
            if (number + 1) % (rounds // SAMPLES) == 0:
                after[(number + 1) * PERSONAS] = sample(run)
        return {"after_messages": after, "idle_cpu_percent": idle(run), "after_idle": sample(run)}


if __name__ == "__main__":
    report(measure)
