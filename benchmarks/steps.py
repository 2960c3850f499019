"""What the program adds to each step of a task: python -m benchmarks.steps"""

import time
from itertools import pairwise

from benchmarks.rig import bench, median_ms, ms, report
from tests.support.replies import Reply, tool

REPEATS = 30
STEPS = {
    "plain": [("no_such_tool", {})],
    "read_file": [("read_file", {"path": "0.txt"})],
    "ls": [("shell", {"command": "ls", "why": "to look"})],
    "ten_reads": [("read_file", {"path": f"{number}.txt"}) for number in range(10)],
}


def time_step(run, number, label, calls):
    """Time from one model request to the next, while a persona repeats the same calls."""
    team, name = run.team, f"p{number}"
    team.workspace(name).mkdir(parents=True, exist_ok=True)
    for file in range(10):
        (team.workspace(name) / f"{file}.txt").write_text("text\n")
    replies = [Reply(*(tool(called, **given) for called, given in calls)) for _ in range(REPEATS)]
    team.model.on(name, "work", *replies, "Finished")
    began, cpu = time.monotonic(), run.cpu()
    run.send(run.chats[number], "work")()
    run.chats[number].expect("Finished")
    times = [prompt.at for prompt in team.model.prompts if prompt.at > began]
    return {
        f"{label}_ms": median_ms([later - earlier for earlier, later in pairwise(times)]),
        f"{label}_cpu_ms": ms((run.cpu() - cpu) / REPEATS),
    }


def measure():
    with bench(len(STEPS) + 1) as run:
        run.team.copy("hooks")
        run.start()
        run.rest()
        run.replies(1, run.chats[-1:])  # the first reply loads more than any other
        figures = {}
        for number, (label, calls) in enumerate(STEPS.items()):
            figures |= time_step(run, number, label, calls)
        return figures


if __name__ == "__main__":
    report(measure)
