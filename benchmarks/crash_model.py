"""The crash campaign's model. It works from each request alone, as a real one does.

Every job has a token such as J0042. So if the service loses or doubles a message, a call or a
result, the model's calls and answers for that token are lost or doubled too.
"""

import itertools
import json
import re
from collections import Counter

from tests.support import lessons
from tests.support.pipelines import cue
from tests.support.replies import HttpError, Reply, tool

TOKEN = r"J\d{4}"
PERSONAS = ("ops", "dev", "web", "lab")
BUILDER = "forge"
"""The persona whose tasks each get a copy of a git project."""
LEDGER = "__pycache__/ledger.txt"
"""Snapshots leave this folder out, so Undo cannot erase the record of a command."""
FAULT_RATE = 0.1
CUTS = ("drop", "end", "overloaded_error")
CALLS_AT_ONCE = 3
REASON, LESSON = "see correction", "Always heed correction"
HELD_BACK = "Not run, because an earlier call"


def entry(token):
    return f"The fact {token} is kept whole."


def command(token):
    return f"echo {token} > {token}.txt; echo {token} >> {LEDGER}; sleep 0.1; echo over"


class Model:
    """Answers each request from its text alone, and fails at random while `stormy`.

    `soon` returns a time for a schedule. `outages` is how many requests to refuse in each chat.
    """

    def __init__(self, rng, soon):
        self._rng, self._soon, self._serial = rng, soon, itertools.count(1)
        self.stormy, self.outages, self.faults = True, Counter(), Counter()

    def __call__(self, prompt):
        chat = prompt.kind == "turn" and not re.search("you this task|on the board", prompt.heard)
        blocks = self._chat(prompt) if chat else self._job(prompt)
        roll = self._rng.random() if self.stormy else 1
        outage = chat and self.stormy and self.outages[prompt.persona] > 0
        if outage:
            self.outages[prompt.persona] -= 1
        if outage or roll < FAULT_RATE / 2:
            self.faults["model overloaded"] += 1
            return HttpError()
        cut = self._rng.choice(CUTS) if roll < FAULT_RATE else None
        self.faults["model stream cut"] += bool(cut)
        return Reply(*blocks, cut=cut, piece=40, pace=0.004)

    def _chat(self, prompt):
        orders = list(dict.fromkeys(re.findall(rf"please (\w+) ({TOKEN})", prompt.heard)))
        called, said = _outcomes(prompt), _own(prompt, "text")
        uncalled = [(kind, t) for kind, t in orders if kind != "chat" and t not in called]
        if uncalled:
            return [self._call(prompt.persona, *order) for order in uncalled[:CALLS_AT_ONCE]]
        settled = [(kind, t) for kind, t in orders if kind == "chat" or called[t] is not None]
        ready = [t for kind, t in settled if kind != "delegate" or f"worked {t}" in prompt.heard]
        ready += _questions(prompt)
        done = [f"done {token}" for token in ready if f"done {token}" not in said]
        return [self._numbered(", ".join(done) or "Waiting")]

    def _call(self, persona, kind, token):
        if kind == "memory":
            return tool("remember", text=entry(token))
        if kind == "delegate":
            other = self._rng.choice([name for name in PERSONAS if name != persona])
            return tool("delegate", to=other, task=f"work on {token}")
        if kind == "command":
            return tool("shell", command=command(token), why="asked")
        job = {"remind": f"ring {token}"} if kind == "reminder" else {"command": command(token)}
        return tool("schedule", name=token, when=self._soon(), **job)

    def _job(self, prompt):
        if prompt.kind == "memory":
            return ["Nothing to keep."]
        if prompt.system.startswith(lessons.CUE):
            return [_lesson(prompt)]
        if "You are an evaluator" in prompt.system:
            row = {"number": 1, "result": "met", "evidence": "It is in the report."}
            return [json.dumps({"criteria": [row]})]
        if prompt.persona == BUILDER:
            return _build(prompt)
        token = re.search(rf"work on ({TOKEN})", prompt.heard)[1]
        if cue("closer") in prompt.text:
            return [self._numbered(f"done {token}")]
        if token in (outcomes := _outcomes(prompt)):
            if outcomes[token] is not None:
                return [f"worked {token}"]
            answers = [f"done {question}" for question in _questions(prompt)]
            return [self._numbered(", ".join(answers) or "Waiting")]
        return [tool("shell", command=command(token), why="asked")]

    def _numbered(self, text):
        """Number a reply, to tell a message sent twice from an answer given twice."""
        return f"{text} (reply {next(self._serial)})"


def _lesson(prompt):
    """Draw a house rule from a denial's reason, and none from an Undo."""
    reason = re.search(rf"Their words:\n{REASON} (\d+)", prompt.heard)
    lesson = f"{LESSON} {reason[1]}." if reason else ""
    return json.dumps({"lesson": lesson, "file": "memory/team.md"})


def _build(prompt):
    """Write the task's file, again if a restart left the outcome unknown, and then report."""
    token = re.search(rf"build ({TOKEN})", prompt.heard)[1]
    results = list(prompt.results.values())
    if results and "unknown" not in results[-1]:
        return [f"Wrote {token}.txt."]
    return [tool("write_file", path=f"{token}.txt", content=f"{token}\n", why="asked")]


def _questions(prompt):
    """List the tokens of the owner's replies to cards that have had no answer."""
    unfenced = re.sub(r"(?s)<data .*?</data>", "", prompt.heard)  # not those put to other work
    asked = dict.fromkeys(re.findall(rf"why\? ({TOKEN})", unfenced))
    return [token for token in asked if f"done {token}" not in _own(prompt, "text")]


def _outcomes(prompt):
    """Map each token that has had its call to the result, or to None while the call waits.

    A call that was held back behind a failed one is left out, so that it is made again.
    """
    outcomes, results = {}, prompt.results
    uses = (b for _, blocks in prompt.turns for b in blocks if b["type"] == "tool_use")
    for use in uses:
        result = results[use["id"]]
        if waiting := re.match(r"Not run yet: this is request (\d+)", result):
            later = re.search(rf"(?s)\[Request {waiting[1]}\b.*?</data>", prompt.heard)
            result = later[0] if later else None
        if result is None or HELD_BACK not in result:
            outcomes[re.search(TOKEN, json.dumps(use["input"]))[0]] = result
    return outcomes


def _own(prompt, kind):
    mine = (block for role, blocks in prompt.turns if role == "assistant" for block in blocks)
    return json.dumps([block for block in mine if block["type"] == kind])
