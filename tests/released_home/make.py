"""Regenerate this folder: a home that commit f5cee40 left in the middle of its work.

    git worktree add ../released f5cee40    # then install it into an environment of its own
    ../released/.venv/bin/python tests/released_home/make.py ../released

That commit's service runs between its own stand-ins, on a fixed date. The script writes:

    files/         the home's files, except `.env`, whose dummy keys the test makes again
    state.sql      the journal
    telegram.json  the messages that each bot has sent, with their buttons

`{{HOME}}`, `{{MODEL_URL}}` and `{{TELEGRAM_URL}}` stand for what differs between machines.
"""

import json
import re
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).resolve().parent
PIPELINE = """\
description: Three steps
stages:
  - {name: first, calls: [{shell: echo FIRST-OUTPUT}]}
  - {name: second, calls: [{shell: echo ran >> stage.txt}], inputs: first}
  - {name: third, role: You sum up., inputs: [first, second]}
"""


def mark(name):
    return call("shell", command=f"echo ran >> {name}.txt", why="to leave a mark")


def daily(name):
    return {"name": name, "when": "0 16 * * *", "command": f"echo ran >> {name}.txt"}


def leave_work_in_flight(team):
    team.configure(timezone="UTC", board={"offer": {"edits": False}})
    team.set_clock("2026-12-01 14:00")
    team.write("pipelines/steps.yaml", PIPELINE)
    ann = team.hire("ann", tools=["shell", "write_file", "remember", "recall", "schedule"])
    bob = team.hire("bob", tools=["delegate"])
    team.hire("cat", tools=["shell"])
    dan = team.hire("dan", tools=["shell"])
    eve = team.hire("eve", tools=["shell"])
    fay = team.hire("fay", tools=["shell"], schedules=[daily("confirmed"), daily("unconfirmed")])
    team.configure(secretary="fay")
    team.start()

    fay.tap("Approve", on=fay.expect("echo ran >> confirmed.txt"))
    fay.expect("Approved")
    remember_book_and_write(team, ann)
    owe_a_write_back(team, ann)

    team.model.on("ann", "Leave a mark", mark("chat"))
    ann.say("Leave a mark")
    ann.expect("chat.txt")

    team.model.on("bob", "Ask cat", call("delegate", to="cat", task="Mark it"), "Handed over.")
    team.model.on("cat", "Mark it", mark("handoff"))
    bob.say("Ask cat")
    bob.expect("handoff.txt")

    dan.say("/run steps go")
    dan.expect("echo ran >> stage.txt")

    team.model.on("eve", "Mark the board", mark("board"))
    eve.say("/task #eve Mark the board")
    eve.expect("board.txt")

    touch = call("shell", command="touch first", why="to begin")
    team.model.on("fay", "Touch things", touch, mark("granted"))
    fay.say("Touch things")
    fay.tap("Allow for this task")
    fay.expect("granted.txt")

    team.settle()
    team.stop()


def remember_book_and_write(team, ann):
    facts = [call("remember", text=text) for text in ("The van is blue", "The gate code is kept")]
    team.model.on("ann", "Keep these", *facts, call("recall", query="van"), "Kept.")
    ann.say("Keep these")
    ann.expect("Kept.")

    team.model.on("ann", "Book it", call("schedule", **daily("nightly")), "Booked.")
    ann.say("Book it")
    ann.tap("Approve")
    ann.expect("Booked.")

    team.write("workspaces/ann/notes.txt", "before\n")
    write = call("write_file", path="notes.txt", content="after\n", why="asked")
    team.model.on("ann", "Rewrite the notes", write, "Rewritten.")
    ann.say("Rewrite the notes")
    ann.tap("Approve")
    ann.card("Undo")


def owe_a_write_back(team, ann):
    team.model.on_memory("ann", HttpError(401, "authentication_error", "invalid key"))
    ann.say("/new")
    ann.expect("could not update its memory")


def leave_out_thinking(model):
    """Thinking is signed over the prompt, which holds the home's path, so it cannot be moved."""
    signed = model._message

    def unsigned(prompt, reply):
        message = signed(prompt, reply)
        return message | {"content": message["content"][1:]}

    model._message = unsigned


def dump(path):
    """The database as SQL. The search index is written as its rows, not as its pages."""
    with closing(sqlite3.connect(path)) as db:
        objects = db.execute(
            "SELECT type, name, sql FROM sqlite_master "
            "WHERE name NOT LIKE 'sqlite%' AND name NOT LIKE 'passage_terms_%'"
        ).fetchall()
        lines = ["BEGIN;", *(f"{sql};" for _, _, sql in objects)]
        for table in [name for kind, name, _ in objects if kind == "table"]:
            columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            if table == "passage_terms":
                columns.insert(0, "rowid")
            quoted = ", ".join(f'quote("{column}")' for column in columns)
            rows = [f"({', '.join(row)})" for row in db.execute(f"SELECT {quoted} FROM {table}")]
            if rows:
                lines.append(f"\nINSERT INTO {table} ({', '.join(columns)}) VALUES")
                lines.append(",\n".join(rows) + ";")
        [version] = db.execute("PRAGMA user_version").fetchone()
    return "\n".join([*lines, f"PRAGMA user_version = {version};", "COMMIT;", ""])


def save(team):
    def write(name, text):
        text = text.replace(str(team.home), "{{HOME}}")
        text = re.sub(rf"{re.escape(team.model.url)}\b", "{{MODEL_URL}}", text)
        text = re.sub(rf"{re.escape(team.telegram.url)}\b", "{{TELEGRAM_URL}}", text)
        (HERE / name).parent.mkdir(parents=True, exist_ok=True)
        (HERE / name).write_text(text, encoding="utf-8")

    shutil.rmtree(HERE / "files", ignore_errors=True)
    for path in team.home.rglob("*"):
        name = path.relative_to(team.home)
        # Hidden files are the keys, locks and caches. The test brings today's whitelist.
        left_out = name.parts[0].startswith((".", "state.db", "whitelist.yaml"))
        if path.is_file() and not left_out:
            write(Path("files", name), path.read_text("utf-8"))
    write("state.sql", dump(team.home / "state.db"))
    fields = ("id", "chat", "thread", "text", "buttons")
    sent = {
        bot.name: [{field: getattr(message, field) for field in fields} for message in bot.messages]
        for bot in team.telegram.accounts
    }
    write("telegram.json", json.dumps(sent, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    CHECKOUT = Path(sys.argv[1]).resolve()
    sys.path.insert(0, str(CHECKOUT))
    from tests.support.replies import HttpError, call
    from tests.support.team import Team

    with tempfile.TemporaryDirectory() as folder, closing(Team(Path(folder).resolve())) as team:
        leave_out_thinking(team.model)
        leave_work_in_flight(team)
        save(team)
