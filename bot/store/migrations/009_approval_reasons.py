"""Store each approval as a reason's code and values, and who judged a call as a `Judge`.

Earlier formats stored the English sentence of each reason. A sentence is converted only to a
reason that was worded exactly so, which means that no approval grows wider. One that fits no
wording is dropped, and the gate then asks about it again.
"""

import json
import re
import sqlite3
from string import Formatter
from typing import Any

Json = dict[str, Any]

# Every reason for asking, as it was worded then. The first that fits is taken, so a wording
# comes before any looser one that would also fit it.
WORDING = {
    "whitelist.secret": "protected path: {path} looks like a secret",
    "whitelist.outside": "protected path: {path} is outside the workspace",
    "whitelist.home": "protected path: {path} is part of Retinue's home",
    "whitelist.git": (
        "protected path: {path} is in a .git folder, where a change can make git run programs"
    ),
    "whitelist.holds_home": (
        "protected path: {path} holds Retinue's home, so this could show private files"
    ),
    "whitelist.too_many": (
        "protected paths cannot be ruled out: the command has over {limit:,} words that could "
        "be paths"
    ),
    "whitelist.slow": "the pattern {kind} in whitelist.yaml ran out of time; simplify it",
    "whitelist.redirect": "not on the whitelist: the redirection {word}",
    "whitelist.write": "not on the whitelist: writing {path}",
    "whitelist.form": "not on the whitelist: this form of {command}",
    "whitelist.variable": "not on the whitelist: setting {word}",
    "whitelist.syntax": "not on the whitelist: shell syntax that cannot be checked, at {word}",
    "whitelist.folder": (
        "not on the whitelist: after this cd the folder is uncertain; join the commands with &&"
    ),
    "whitelist.pattern": (
        "not on the whitelist: the files that {word} matches cannot be checked beforehand"
    ),
    "whitelist.too_much": "not on the whitelist: too much to check in {word}",
    "gate.tool_unlisted": "not on the whitelist: the tool {tool}",
    "whitelist.argument": "not on the whitelist: {command} with {word}",
    "whitelist.program": "not on the whitelist: {command}",
    "gate.hook_failed": "hook {name}: failed with exit status {status}: {error}",
    "gate.hook_slow": "hook {name}: timed out",
    "gate.hook": "hook {name}: {reason}",
    "gate.hook_any": "hook {name}",
    "memory.ask_team": "every persona reads memory/team.md",
    "memory.ask_tidy": "tidying changes several entries at once; the old ones stay searchable",
    "memory.ask_creed": "a creed changes only with your approval",
    "pipeline.asks_grants": "this pipeline carries grants",
    "schedule.asks_task": "a schedule: this task will run while you are away",
    "schedule.asks_remind": "a schedule: you will get this reminder",
    "schedule.asks_command": "a schedule: this exact command will run each time without a card",
    "skills.ask_save": "a new skill, {name}, which every persona will follow",
    "skills.ask_replace": "this replaces the skill {name}, which every persona follows",
    "team.hiring_asks": "a new persona joins only with your approval",
    "web.composed": (
        "neither you nor a search gave this address, so it could carry data out to {host}"
    ),
}
NO_REASON = "no reason given"

# What the card for a scheduled pipeline was bound to. The sentences were in English, but each
# grant within them was in the home's language.
SCHEDULED_PIPELINE = "It runs the pipeline {pipeline}, in the workspace of {persona}."
PIPELINE_GRANTS = "It may do this unasked: {what}."
COMMAND_GRANTS = (
    "run {command} with any arguments",
    "執行 {command}（參數不限）",
    "运行 {command}（参数不限）",
)
EDITS_GRANTS = ("edit files inside the workspace", "編輯工作區內的檔案", "编辑工作区内的文件")
CONFINED = {
    "Such commands can run any code, and are confined to the workspace.": True,
    "⚠ This machine has no sandbox: such commands can run any code, with your full access.": False,
}

JUDGES = (
    "ALTER TABLE calls RENAME COLUMN judge TO judge_text",
    "ALTER TABLE calls ADD COLUMN judge JUDGE TEXT",
    "ALTER TABLE calls ADD COLUMN owner TEXT NOT NULL DEFAULT ''",
    "UPDATE calls SET judge = judge_text "
    "WHERE judge_text IN ('whitelist', 'default', 'grant', 'gate')",
    "UPDATE calls SET judge = 'owner', owner = substr(judge_text, 7) "
    "WHERE judge_text LIKE 'owner%'",
    "UPDATE calls SET judge = 'standing_approval' WHERE judge_text = 'the owner, ahead'",
    "ALTER TABLE calls DROP COLUMN judge_text",
)


def upgrade(db: sqlite3.Connection) -> None:
    for number, shown in _rows(db, "calls", "shown", "shown != '[]'"):
        _update(db, "calls", "shown", number, _reasons(shown))
    for number, approved in _rows(db, "schedules", "approved", "approved IS NOT NULL"):
        _update(db, "schedules", "approved", number, _reasons(approved))
    for number, payload in _rows(db, "cards", "payload", "kind = 'schedule'"):
        _update(db, "cards", "payload", number, payload | {"asks": _reasons(payload["asks"])})
    scripted = "json_type(setup, '$.script') = 'array'"
    for number, setup in _rows(db, "conversations", "setup", scripted):
        for step in setup["script"]:
            step["approved"] = _reasons(step["approved"])
        _update(db, "conversations", "setup", number, setup)
    bookings = "SELECT id, binding FROM calls WHERE tool = 'schedule' AND state != 'done'"
    for number, text in db.execute(bookings).fetchall():
        if binding := _pipeline_binding(text):
            _update(db, "calls", "binding", number, binding)
    for statement in JUDGES:
        db.execute(statement)


def _rows(db: sqlite3.Connection, table: str, column: str, where: str) -> list[tuple[int, Any]]:
    found = db.execute(f"SELECT id, {column} FROM {table} WHERE {where}")
    return [(number, json.loads(value)) for number, value in found]


def _update(db: sqlite3.Connection, table: str, column: str, number: int, value: object) -> None:
    text = json.dumps(value, ensure_ascii=False)
    db.execute(f"UPDATE {table} SET {column} = ? WHERE id = ?", (text, number))


def _reasons(sentences: list[str]) -> list[Json]:
    return [reason for sentence in sentences if (reason := _reason(sentence))]


def _reason(sentence: str) -> Json | None:
    for code, template in WORDING.items():
        values = _values(template, sentence)
        if values is None:
            continue
        if code == "whitelist.too_many":
            values["limit"] = values["limit"].replace(",", "")
        if code == "gate.hook" and values["reason"] == NO_REASON:
            values["reason"] = {"code": "gate.no_reason", "values": {}}
        return {"code": code, "values": values}
    return None


def _pipeline_binding(text: str) -> Json | None:
    """Convert what a card showed of a scheduled pipeline. Unconverted, the card is stale."""
    first, *rest = text.split("\n")
    binding = _values(SCHEDULED_PIPELINE, first)
    if binding is None:
        return None
    grants: list[str | None] = []
    if rest:
        listed = _values(PIPELINE_GRANTS, rest.pop(0))
        if listed is None:
            return None
        for grant in listed["what"].split("; "):
            if grant in EDITS_GRANTS:
                grants.append(None)
            elif command := _granted_command(grant):
                grants.append(command)
            else:
                return None
    return binding | {"grants": grants, "confined": CONFINED.get("\n".join(rest))}


def _granted_command(grant: str) -> str | None:
    for template in COMMAND_GRANTS:
        if values := _values(template, grant):
            return str(values["command"])
    return None


def _values(template: str, sentence: str) -> Json | None:
    """Find the values that turn a template into the sentence, if there are any."""
    pattern = ""
    for literal, name, _, _ in Formatter().parse(template):
        pattern += re.escape(literal)
        if name:
            pattern += f"(?P<{name}>.*?)"
    found = re.fullmatch(pattern, sentence, re.DOTALL)
    return found.groupdict() if found else None
