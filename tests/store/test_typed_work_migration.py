"""The untyped states of format 6 become the typed ones, for every released kind of conversation."""

import asyncio
import json
import sqlite3
from contextlib import closing
from dataclasses import asdict

import pytest

from bot.store import kinds
from bot.store.actions import Spend
from bot.store.journal import open_journal
from bot.store.migrate import MIGRATIONS
from bot.store.rows import OWNER, Ledger, Park, Setup
from tests.support import pipelines

RELEASED_KINDS = {
    *("chat", "writeback", "tidy", "task", "oneshot", "run", "stage"),
    *("board_plan", "board", "board_review", "schedule", "digest", "council"),
}
HANDED = {"turn": 4, "text": "Do it", "files": "abc", "sources": []}
COUNTED = {"counted": True, "calling_turn": 4, "text": "Do it", "files_digest": "abc"}
FIRED = {"schedule": 2, "late": "", "repeats": True}
FIRING = kinds.Firing(schedule=2, name="brief", repeats=True)
RUN = {"pipeline": "flow", "text": "Do it"}
FACTS = {"held": ["a"], "news": [], "due": []}
STAGE = {"text": "Write", "tries": 2, "output": {"text": "x"}, "route": 0, "caught": True}

STATES = [
    ({"asides": ["note"]}, kinds.ChatState(asides=["note"])),
    ({"failures": 2}, kinds.WriteBackState(failures=2)),
    ({}, kinds.TidyState()),
    ({}, kinds.DelegationState()),
    (
        HANDED
        | {"checked": True, "asked": 1, "waiting": "requester", "question": "?", "letter": 9},
        kinds.DelegationState(
            **COUNTED,
            checked=True,
            questions_asked=1,
            question=kinds.Question(text="?", to="requester", letter=9),
        ),
    ),
    (
        HANDED | {"asked": 2, "waiting": None, "question": "answered", "letter": 9},
        kinds.DelegationState(**COUNTED, questions_asked=2),
    ),
    (HANDED, kinds.OneShotState(**COUNTED)),
    (RUN | {"post": 0, "shown": None}, kinds.RunState(**RUN, trusted=True, recipient="owner")),
    (
        RUN | {"silent": True, "sources": [], "result": "ok", "spend": [0.5, 0, 2, 0, 9, 0, 3]},
        kinds.RunState(
            **RUN, trusted=False, recipient="board", result="ok", spend=Spend(0.5, 0, 2, 0, 9, 0, 3)
        ),
    ),
    (RUN | FIRED, kinds.RunState(**RUN, trusted=True, recipient=FIRING)),
    (
        STAGE | {"refused": [{"reply": "r", "why": ["w"]}]},
        kinds.StageState(**STAGE, refused=[kinds.RefusedReply(reply="r", why=["w"])]),
    ),
    ({"task": 1, "text": "t", "tries": 2}, kinds.BoardPlanState(task=1, text="t", tries=2)),
    (
        {"task": 1, "asked": 1, "waiting": "owner", "question": "?"},
        kinds.BoardWorkState(
            task=1, questions_asked=1, question=kinds.Question(text="?", to="owner")
        ),
    ),
    ({"task": 1, "asked": True}, kinds.BoardReviewState(task=1, asked_for_grants=True)),
    (FIRED, kinds.ScheduledState(firing=FIRING)),
    ({"facts": FACTS}, kinds.DigestState(facts=FACTS)),
    ({"said": "All well"}, kinds.CouncilState(said="All well")),
]


def write_released(root, **tables):
    """Write a journal of format 6 with these rows."""
    with closing(sqlite3.connect(root / "state.db")) as db, db:
        for file in MIGRATIONS[:6]:
            db.executescript(file.read_text("utf-8"))
        db.execute("PRAGMA user_version = 6")
        for table, rows in tables.items():
            for row in rows:
                values = [json.dumps(v) if isinstance(v, dict | list) else v for v in row.values()]
                blanks = ", ".join("?" * len(row))
                db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({blanks})", values)


def conversation(kind, state, **columns):
    blank = {"at": 1, "persona": "ops", "place": "", "chain": 1, "brief": "brief", "setup": {}}
    return blank | {"kind": kind, "state": state} | columns


def chain(state):
    blank = {"at": 1, "place": OWNER, "persona": "ops", "origin": "owner", "task": "t"}
    return blank | {"stopped": 0, "state": state}


def read(root, query):
    async def opened():
        async with open_journal(root, lambda text: text, lambda: 1.0) as journal:
            return await query(journal.read)

    return asyncio.run(opened())


def test_every_kind_keeps_its_state_and_no_old_key(tmp_path):
    assert {new.kind for _, new in STATES} == RELEASED_KINDS
    write_released(tmp_path, conversations=[conversation(new.kind, old) for old, new in STATES])

    rows = read(tmp_path, lambda tx: tx.conversations.of_chain(1))

    assert [row.state for row in rows] == [new for _, new in STATES]
    with closing(sqlite3.connect(tmp_path / "state.db")) as db:
        stored = db.execute("SELECT state FROM conversations ORDER BY id").fetchall()
    for (state,), row in zip(stored, rows, strict=True):
        assert json.loads(state).keys() <= asdict(row.state).keys()


def test_only_work_that_had_its_memory_keeps_it(tmp_path):
    setups = [{"path": ["ann"]}, {"system": "Fresh eyes"}, {"system": "Keep it", "memory": True}]
    write_released(tmp_path, conversations=[conversation("task", {}, setup=s) for s in setups])

    rows = read(tmp_path, lambda tx: tx.conversations.of_chain(1))

    assert [row.setup for row in rows] == [
        Setup(requesters=["ann"]),
        Setup(system="Fresh eyes", memory=False),
        Setup(system="Keep it", memory=True),
    ]


def test_a_chain_keeps_its_budget_its_waits_and_its_refused_run(tmp_path):
    setup = {"script": [], "forget": True, "path": ["ann"]}
    refused = conversation("run", RUN | HANDED, id=0, parent=3, setup=setup, ended=None)
    state = {"refused": refused, "budget": {"allowed": 2}, "parks": {"7": [1, 50]}}
    write_released(tmp_path, chains=[chain(state)])

    found = read(tmp_path, lambda tx: tx.chains.get(1)).state

    assert found.budget == Ledger(allowed=2)
    assert found.parks == {7: Park(1, 50)}
    assert found.refused.setup == Setup(requesters=["ann"])
    assert found.refused.state == kinds.RunState(
        **COUNTED, pipeline="flow", trusted=False, recipient="requester"
    )


@pytest.mark.parametrize("turn_began", [False, True])
def test_a_run_that_had_not_begun_runs_once(team, turn_began):
    ops = team.hire("ops")
    pipelines.write(team, pipelines.role("writer", "request"))
    pipelines.script(team, writer="Otters hold hands")
    begun = {"at": 1, "conversation": 1, "chain": 1, "not_before": 0}
    write_released(
        team.home,
        chains=[chain({})],
        conversations=[conversation("run", RUN, setup={"script": [], "forget": True})],
        letters=[begun | {"kind": "owner", "text": "Do it", "sources": [], "files": []}],
        turns=[begun | {"steps": 0}] if turn_began else [],
    )

    team.start()

    assert pipelines.ended(team).state.result == "Otters hold hands"
    assert len(pipelines.prompts(team, "writer")) == 1
    assert not ops.containing("failed")
