"""Cards per task, on a real model's recorded calls: python -m benchmarks.cards TASKS.jsonl [COUNT]

Each line of the file is {"task": NAME, "steps": [[CALL, ...], ...]}. A call is
{"tool": "shell", "command": LINE} or {"tool": "write_file", "path": PATH}. The calls really run, in
an empty git repository with the default settings, for an owner who takes every grant on offer.
A card that offers no grant is denied, so that no recorded command runs outside the sandbox.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.rig import report
from bot.gate import sealing
from tests.gate.steps import begin, shell, write
from tests.support.team import Team

GRANT = "Allow for this task"
SECONDS = 600


def as_call(call, step):
    if call["tool"] == "shell":
        return shell(call["command"])
    return write(call["path"], f"print({step})\n")


def play(steps):
    """Return how many cards a task raised, and whether it reached its end."""
    with tempfile.TemporaryDirectory() as folder:
        team, tapped = Team(Path(folder)), set()
        try:
            team.copy("whitelist.yaml", "hooks")
            chat = team.hire("dev")
            subprocess.run(["git", "init", "-q", team.workspace("dev")], check=True)
            team.start()
            begin(team, chat, *([as_call(c, n) for c in step] for n, step in enumerate(steps)))

            def has_ended():
                for message in chat.messages:
                    if "Approve" in message.buttons and message.id not in tapped:
                        tapped.add(message.id)
                        chat.tap(GRANT if GRANT in message.buttons else "Deny", message)
                return chat.containing("Finished") or any(
                    "Retry" in m.buttons for m in chat.messages
                )

            chat.wait(has_ended, "the task to end", SECONDS)
            return len(tapped), bool(chat.containing("Finished"))
        finally:
            team.close()


def measure(file, count=None):
    if not sealing.works():
        sys.exit("This machine has no working sandbox; `retinue doctor` says how to get one.")
    tasks = [json.loads(line) for line in Path(file).read_text().splitlines() if line.strip()]
    results = [play(task["steps"]) for task in tasks[: int(count) if count else None]]
    cards = [number for number, _ in results]
    return {
        "tasks": len(results),
        "median_cards": statistics.median(cards),
        "most_cards": max(cards),
        "unfinished": sum(not finished for _, finished in results),
    }


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    report(partial(measure, *sys.argv[1:]))
