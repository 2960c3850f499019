"""The night benchmark's five tasks on toolz, and the model that does them.

The model works from each request alone, so a restart cannot put it out of step.
"""

import json
from dataclasses import dataclass, field

from tests.support.replies import Reply, tool

ITERTOOLS, UTILS = "toolz/itertoolz.py", "toolz/utils.py"
SLICE = "    try:\n        return seq[-n:]\n"
ZERO = "    if n == 0:\n        return ()\n"
NEGATIVE = "    if n < 0:\n        raise ValueError('n must not be negative')\n"
QUESTION = "Other projects may still import toolz.compatibility. Remove it now, or in 1.0?"


@dataclass
class Task:
    title: str
    steps: list  # tool calls
    more: dict = field(default_factory=dict)  # words that send it back: the calls that follow


def tasks(project):
    """Return the tasks by name, in the order in which they are posted."""

    def write(path, content):
        return tool("write_file", path=path, content=content, why="The task")

    def edit(path, *changes):
        """Write the whole file, which is safe to repeat after a crash."""
        text = (project / path).read_text()
        for old, new in changes:
            assert text.count(old) == 1, old
            text = text.replace(old, new)
        return write(path, text)

    def tested(name, imported, assertion):
        path = f"toolz/tests/test_{name}.py"
        head = f"from toolz import {imported}\nfrom toolz.utils import raises\n\n\n"
        run = tool("shell", command=f".venv/bin/python -m pytest -q {path}", why="To check it")
        return [write(path, f"{head}def test_{name}():\n    assert {assertion}\n"), run]

    def raises(parameter):
        signature = ("def raises(err, lamda):", f"def raises(err, lamda, {parameter}):")
        return edit(UTILS, signature, ("lamda()", "lamda(*args)"))

    unmark = f"sed -i -E '/^(<{{7}} |={{7}}$|>{{7}} )/d' {ITERTOOLS}"
    keep_both = tool("shell", command=unmark, why="Both checks belong")
    return {
        "question": Task(
            "Retire the compatibility module",
            [tool("ask", question=QUESTION, options=["Now", "In 1.0"])],
        ),
        "zero": Task(
            "Make tail(0, seq) empty",
            [
                edit(ITERTOOLS, (SLICE, ZERO + SLICE)),
                *tested("tail_zero", "tail", "tail(0, [1, 2]) == ()"),
            ],
        ),
        "negative": Task(
            "Refuse a negative count in tail",
            [
                edit(ITERTOOLS, (SLICE, NEGATIVE + SLICE)),
                *tested("tail_negative", "tail", "raises(ValueError, lambda: tail(-1, [1]))"),
            ],
            {"These files clash": [keep_both]},
        ),
        "failing": Task(
            "Let raises pass arguments on",
            [raises("args"), *tested("raises_args", "first", "raises(TypeError, first, [1])")[:1]],
            {
                "failed its check": [
                    raises("*args"),
                    *tested("raises_args", "first", "raises(TypeError, first, 1)"),
                ]
            },
        ),
        "plain": Task(
            "Cover get_in with an empty path",
            tested("empty_path", "get_in", "get_in([], {'a': 1}) == {'a': 1}"),
        ),
    }


class Model:
    def __init__(self, tasks):
        self._tasks = tasks

    def __call__(self, prompt):
        if "You are an evaluator" in prompt.system:
            row = {"number": 1, "result": "met", "evidence": "The diff does it, with a test."}
            return json.dumps({"criteria": [row]})
        if prompt.kind == "memory":
            return "Nothing to keep."
        if "time for the morning digest" in prompt.heard:
            return "Good morning."
        task = min(
            (task for task in self._tasks.values() if task.title in prompt.heard),
            key=lambda task: prompt.heard.index(task.title),
        )
        steps, since = task.steps, 0
        for words, more in task.more.items():
            for at, (role, blocks) in enumerate(prompt.turns):
                if role == "user" and words in json.dumps(blocks):
                    steps, since = more, at + 1
        done = sum(_is_known_result(b) for _, blocks in prompt.turns[since:] for b in blocks)
        return Reply(steps[done]) if done < len(steps) else "The change is made."


def _is_known_result(block):
    return block["type"] == "tool_result" and "unknown" not in json.dumps(block["content"])
