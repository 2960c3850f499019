"""What must hold after any number of kills. Each check yields (rule, what it found).

The evidence is the owner's screen, the commands' ledgers, the files and the stand-ins. The journal
is read only for what nothing else shows: hidden work, authors, and sends with no record.
"""

import contextlib
import re
import shutil
import sqlite3
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import crash_lessons, crash_project, crash_undo
from benchmarks.crash_model import PERSONAS, TOKEN, entry
from benchmarks.crash_owner import OLD_MEMORY, is_card, ledger

RULES = (
    "message lost",
    "answered twice",
    "action run twice",
    "action unapproved",
    "action lost",
    "dead card",
    "memory torn",
    "memory entry lost or doubled",
    "memory change misattributed",
    "request refused",
    "work left hanging",
    "database damaged",
    "service failed",
    *crash_project.RULES,
    *crash_undo.RULES,
    *crash_lessons.RULES,
)
ASKING = ("command", "delegate", "reminder", "schedule", "pipeline", "board")
IN_FLIGHT = """
    SELECT 'message or tap being read' FROM inbox WHERE NOT handled
    UNION SELECT 'message being sent' FROM outbox WHERE state = 'waiting'
    UNION SELECT 'tool running: ' || tool FROM calls WHERE state = 'started'
    UNION SELECT 'approved, not yet started' FROM calls WHERE state = 'approved'
    UNION SELECT 'turn: ' || kind FROM turns JOIN conversations c ON c.id = conversation
        WHERE turns.ended IS NULL AND not_before = 0
        AND turns.id NOT IN (SELECT turn FROM calls WHERE state = 'asked')
"""
UNFINISHED = """
    SELECT 'chain: ' || task FROM chains WHERE id IN live_chains
    UNION ALL SELECT 'inbox: ' || text FROM inbox WHERE NOT handled
    UNION ALL SELECT 'outbox: ' || body FROM outbox WHERE state != 'sent'
    UNION ALL SELECT 'call: ' || summary FROM calls WHERE state != 'done'
    UNION ALL SELECT 'task: ' || state FROM tasks WHERE state != 'done'
    UNION ALL SELECT 'schedule: ' || spec FROM schedules
    UNION ALL SELECT 'lesson: ' || said FROM lessons
        WHERE kind = 'denied' AND status IN ('noted', 'proposed')
"""


def column(database, query):
    with contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as db:
        return [row[0] for row in db.execute(query)]


def in_flight(home):
    """Return the work that a kill interrupted.

    It reads a copy, so that the service is the first to open what the kill left.
    """
    with tempfile.TemporaryDirectory() as folder:
        for name in ("state.db", "state.db-wal"):
            with contextlib.suppress(FileNotFoundError):
                shutil.copy(home / name, folder)
        with contextlib.suppress(sqlite3.OperationalError):  # it has no tables yet
            return column(Path(folder, "state.db"), IN_FLIGHT)
    return []


class Oracle:
    def __init__(self, team, owner):
        self._team, self._owner = team, owner
        self._database = team.home / "state.db"
        self._remembered = set()

    def after_kill(self):
        yield from self._memory()
        yield from self._owner.lessons.after_kill()
        if self._owner.project:
            yield from self._owner.project.after_kill()

    def _memory(self):
        """Check that each memory entry that was ever written, or said to be, is there once."""
        found = Counter()
        for name in PERSONAS:
            lines = self._team.read(f"memory/{name}.md").splitlines(keepends=True)
            new = {line: re.search(TOKEN, line) for line in lines if re.search(TOKEN, line)}
            whole = all(entry(t[0]) in line and line.endswith("\n") for line, t in new.items())
            if not whole or "".join(line for line in lines if line not in new) != OLD_MEMORY:
                yield "memory torn", f"memory/{name}.md"
            found.update(re.findall(TOKEN, "".join(lines)))
        jobs = self._owner.jobs
        self._remembered |= {*found, *(t for t in self._answers() if jobs[t][0] == "memory")}
        for token in self._remembered:
            if found[token] != 1:
                yield "memory entry lost or doubled", f"{token} is there {found[token]} times"

    def at_end(self):
        yield from self._memory()
        if self._owner.project:
            yield from self._owner.project.at_end()
        yield from self._owner.receipts.at_end(ledger(self._team))
        yield from self._owner.lessons.at_end(column(self._database, "SELECT reason FROM calls"))
        yield from self._replies()
        yield from self._actions()
        yield from self._cards()
        yield from (("work left hanging", row) for row in self.unfinished())
        for summary in column(
            self._database, "SELECT summary FROM revisions WHERE kind = 'edited'"
        ):
            yield "memory change misattributed", f"nobody edited by hand: {summary}"
        if (verdict := column(self._database, "PRAGMA integrity_check")) != ["ok"]:
            yield "database damaged", str(verdict)
        for complaint in self._team.model.complaints + self._team.telegram.complaints:
            yield "request refused", complaint
        for error in re.findall(r"(?m)^Traceback .*\n(?: .*\n)*(.*)", self._team.log):
            yield "service failed", error

    def unfinished(self):
        return column(self._database, UNFINISHED)

    def moving(self):
        return column(self._database, IN_FLIGHT)

    def attempts(self, tool):
        """Return the calls of a tool that have got as far as their effect on a repository."""
        query = f"SELECT attempt FROM branches JOIN calls c ON c.id = attempt WHERE tool = '{tool}'"
        return set(column(self._database, query))

    def repeats(self):
        """Count the messages sent again because the service never learnt that they had arrived."""
        [recorded] = column(self._database, "SELECT count(*) FROM deliveries")
        return len(self._owner.screen()) - recorded

    def _texts(self):
        return {message.text for _, message in self._owner.screen()}

    def _answers(self):
        return Counter(t for text in self._texts() for t in re.findall(f"done ({TOKEN})", text))

    def _shown(self, pattern):
        return any(re.search(pattern, text, re.DOTALL) for text in self._texts())

    def _replies(self):
        answers = self._answers()
        for token, (kind, _) in self._owner.jobs.items():
            if kind == "branch":  # a result that is sent again has the same text
                results = [text for text in self._texts() if text.startswith("Ready to merge")]
                answers[token] = sum(token in text for text in results)
            if not (self._shown(f"is done: .*{token}") if kind == "board" else answers[token]):
                yield "message lost", f"{kind} {token}"
            if answers[token] > 1:
                yield "answered twice", f"{kind} {token}"

    def _actions(self):
        runs, approved = ledger(self._team), self._owner.approved
        for token, (kind, _) in self._owner.jobs.items():
            rang = self._shown(f"⏰ (ring )?{token}")
            if runs[token] > 1:
                yield "action run twice", f"{kind} {token}"
            allowed = approved.get(token, kind == "reminder")  # a plain one may need no card
            if token in self._owner.early or ((runs[token] or rang) and not allowed):
                yield "action unapproved", f"{kind} {token}"
            happened = {"reminder": rang, "schedule": rang and runs[token]}.get(kind, runs[token])
            told = self._shown(f"A restart interrupted .*{token}")
            if kind in ASKING and approved.get(token, True) and not happened and not told:
                yield "action lost", f"{kind} {token}"

    def _cards(self):
        """Check that no card is still open, since the owner has answered all that were shown."""
        for _, message in self._owner.screen():
            if is_card(message):
                yield "dead card", f"its tap did nothing: {message.text}"
        for summary in column(self._database, "SELECT summary FROM cards WHERE choice IS NULL"):
            yield "dead card", f"still waiting: {summary}"
