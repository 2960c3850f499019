"""Three hundred messages. The stand-in for the API fails the test for any invalid request."""

import json
import re

import pytest

from tests.agent.steps import is_fresh, later, talk
from tests.support.replies import Reply, call, tool

pytestmark = pytest.mark.slow

EXCEPTION = "invoices for Umbra go by post, never by email"
TOKENS, MEMORY_CHARS = 3000, 1500


def keeper(prompt):
    """Keeps only what the record that it is given holds."""
    facts = re.findall(r"Note: ([^.]+)\.", prompt.latest)
    return Reply(*(tool("remember", text=fact) for fact in facts)) if facts else "done"


def persona(prompt):
    if prompt.latest.endswith("Look around."):
        return call("read_file", path="notes.txt")
    return "Understood. " + "There is little to add. " * 5


def message(n):
    if n == 3:
        return f"Message 3. Note: {EXCEPTION}."
    note = f" Note: service s{n} listens on port {8000 + n}." if n % 5 == 0 else ""
    return (
        f"Message {n}. {'Small talk. ' * 15}{note}{' Look around.' if n % 20 == 1 else ''}".strip()
    )


@pytest.mark.long
def test_an_exception_outlasts_300_messages_many_windows_and_three_restarts(team):
    team.configure(window={"tokens": TOKENS, "memory_chars": MEMORY_CHARS}, digest={"at": "off"})
    ops = team.hire("ops")
    (team.workspace("ops") / "notes.txt").write_text("a line of notes\n" * 50)
    team.model.default = lambda prompt: (keeper if prompt.kind == "memory" else persona)(prompt)
    team.start()
    for n in range(1, 301):
        talk(team, ops, message(n))
        if n in (70, 150, 230):
            team.restart()
        if n % 60 == 0:
            later(team, hours=25)

    last = talk(team, ops, "Send Umbra this month's invoice")

    assert EXCEPTION in last.latest and EXCEPTION not in last.system
    turns, memory = team.model.asked("ops"), team.read("memory/ops.md")
    assert sum(map(is_fresh, turns)) >= 10
    sizes = [len(json.dumps(prompt.body)) for prompt in team.model.prompts]
    assert max(sizes) < sizes[0] + MEMORY_CHARS + 4 * TOKENS * 1.3
    assert all(memory.count(f"service s{n} ") == 1 for n in range(5, 301, 5))
    assert len(turns) == 301 + 15  # one request for each message, and one more for each call
