"""Format 6 stored approvals as English sentences. They become reasons on upgrade."""

import json
import sqlite3
from contextlib import closing

import pytest

from bot.gate.verdict import as_reason
from bot.home.i18n import Phrase
from bot.store import migrate
from bot.store.rows import Judge

TOUCH = "not on the whitelist: touch"
TOUCH_REASON = {"code": "whitelist.program", "values": {"command": "touch"}}


@pytest.fixture
def upgraded(tmp_path, monkeypatch):
    """Return a function that stores one row in format 6, upgrades, and reads the row back."""

    def upgrade(table, **values):
        path = tmp_path / "state.db"
        everything = migrate.MIGRATIONS
        monkeypatch.setattr(migrate, "MIGRATIONS", everything[:6])
        migrate.migrate(path)
        with closing(sqlite3.connect(path)) as db, db:
            required = 'SELECT name FROM pragma_table_info(?) WHERE "notnull"'
            row = {name: "{}" for (name,) in db.execute(required, [table])} | values
            stored = [json.dumps(v) if isinstance(v, list | dict) else v for v in row.values()]
            blanks = ", ".join("?" * len(row))
            db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({blanks})", stored)
        last = [file.stem[4:] for file in everything].index("approval_reasons")
        monkeypatch.setattr(migrate, "MIGRATIONS", everything[: last + 1])
        migrate.migrate(path)
        with closing(sqlite3.connect(path)) as db:
            db.row_factory = sqlite3.Row
            return db.execute(f"SELECT * FROM {table}").fetchone()

    return upgrade


def test_each_sentence_becomes_the_reason_that_the_gate_gives(upgraded):
    reasons = {
        "not on the whitelist: git push": Phrase("whitelist.program", command="git push"),
        "not on the whitelist: ls with -Z": Phrase("whitelist.argument", command="ls", word="-Z"),
        "not on the whitelist: writing a with b": Phrase("whitelist.write", path="a with b"),
        "not on the whitelist: the tool x": Phrase("gate.tool_unlisted", tool="x"),
        "protected path: /資料/{a} is outside the workspace": Phrase(
            "whitelist.outside", path="/資料/{a}"
        ),
        "protected paths cannot be ruled out: the command has over 2,000 words that could be "
        "paths": Phrase("whitelist.too_many", limit=2000),
        "hook freeze: wait: two\nlines": Phrase(
            "gate.hook", name="freeze", reason="wait: two\nlines"
        ),
        "hook freeze: no reason given": Phrase(
            "gate.hook", name="freeze", reason=Phrase("gate.no_reason")
        ),
        "hook freeze: failed with exit status 1: oops": Phrase(
            "gate.hook_failed", name="freeze", status=1, error="oops"
        ),
        "hook freeze: timed out": Phrase("gate.hook_slow", name="freeze"),
        "hook freeze": Phrase("gate.hook_any", name="freeze"),
        "a creed changes only with your approval": Phrase("memory.ask_creed"),
    }
    call = upgraded("calls", shown=list(reasons))
    assert json.loads(call["shown"]) == [as_reason(phrase) for phrase in reasons.values()]


@pytest.mark.parametrize(
    ("stored", "expected"),
    [([TOUCH], [TOUCH_REASON]), (["unheard of", TOUCH], [TOUCH_REASON]), (["unheard of"], [])],
)
def test_a_standing_approval_keeps_only_what_can_be_converted(upgraded, stored, expected):
    assert json.loads(upgraded("schedules", approved=stored)["approved"]) == expected


def test_an_unapproved_schedule_stays_unapproved(upgraded):
    assert upgraded("schedules", approved=None)["approved"] is None


def test_a_scheduled_run_that_has_not_begun_keeps_its_approval(upgraded):
    step = {"tool": "shell", "input": {"command": "touch a"}}
    row = upgraded("conversations", setup={"script": [step | {"approved": [TOUCH]}]})
    assert json.loads(row["setup"]) == {"script": [step | {"approved": [TOUCH_REASON]}]}


@pytest.mark.parametrize(
    ("lines", "grants", "confined"),
    [
        ("", [], None),
        (
            "\nIt may do this unasked: edit files inside the workspace; run pytest with any "
            "arguments.\nSuch commands can run any code, and are confined to the workspace.",
            [None, "pytest"],
            True,
        ),
        (
            "\nIt may do this unasked: 編輯工作區內的檔案; 執行 make test（參數不限）."
            "\nSuch commands can run any code, and are confined to the workspace.",
            [None, "make test"],
            True,
        ),
        (
            "\nIt may do this unasked: 编辑工作区内的文件; 运行 pytest（参数不限）.\n⚠ This "
            "machine has no sandbox: such commands can run any code, with your full access.",
            [None, "pytest"],
            False,
        ),
    ],
)
def test_a_waiting_card_for_a_scheduled_pipeline_keeps_its_terms(upgraded, lines, grants, confined):
    text = f"It runs the pipeline news, in the workspace of ops.{lines}"
    call = upgraded("calls", tool="schedule", state="asked", shown=[], binding=text)
    terms = {"pipeline": "news", "persona": "ops", "grants": grants, "confined": confined}
    assert call["binding"] == json.dumps(terms, ensure_ascii=False)


@pytest.mark.parametrize(
    ("stored", "judge", "owner"),
    [
        ("", None, ""),
        ("whitelist", Judge.WHITELIST, ""),
        ("default", Judge.DEFAULT, ""),
        ("grant", Judge.GRANT, ""),
        ("gate", Judge.GATE, ""),
        ("owner 1001", Judge.OWNER, "1001"),
        ("the owner, ahead", Judge.STANDING_APPROVAL, ""),
    ],
)
def test_who_judged_a_call_is_kept(upgraded, stored, judge, owner):
    call = upgraded("calls", shown=[], judge=stored)
    assert (call["judge"], call["owner"]) == (judge, owner)
