"""A home that commit f5cee40 left in mid-work opens whole, and all of its work finishes.

`released_home/make.py` wrote the home, and says what was going on in it.
"""

import itertools
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.botapi import Message
from tests.support.replies import call

RELEASED = Path(__file__).parent / "released_home"
PERSONAS = ("ann", "bob", "cat", "dan", "eve", "fay")  # in the order that numbers their bots
MET = json.dumps({"criteria": [{"number": 1, "result": "met", "evidence": "I looked"}]})


@pytest.fixture
def chats(team):
    """Unpack the released home, and return the owner's chats as that release left them."""

    def filled(path):
        text = path.read_text("utf-8").replace("{{HOME}}", str(team.home))
        text = text.replace("{{MODEL_URL}}", team.model.url)
        return text.replace("{{TELEGRAM_URL}}", team.telegram.url)

    chats = {name: team.hire(name) for name in PERSONAS}
    team.configure(timezone="UTC")
    for path in (RELEASED / "files").rglob("*"):
        if path.is_file():
            team.write(path.relative_to(RELEASED / "files"), filled(path))
    with closing(sqlite3.connect(team.home / "state.db")) as db:
        db.executescript(filled(RELEASED / "state.sql"))
    for name, messages in json.loads(filled(RELEASED / "telegram.json")).items():
        bot = chats[name].bot
        bot.messages.extend(Message(**message) for message in messages)
        bot.serial = itertools.count(1000)
        bot.update_ids = itertools.count(1000)
    team.set_clock("2026-12-01 14:10")
    return chats


def approve(chat, text):
    """Tap Approve on the card that the release sent."""
    [card] = [message for message in chat.containing(text) if "Approve" in message.buttons]
    chat.tap("Approve", on=card)


def open_cards(team):
    return team.run(lambda app: app.rt.journal.read.cards.waiting())


def marks(team, name):
    """What the commands wrote to the files of this name. Each run adds a line."""
    return "".join(path.read_text() for path in team.home.rglob(f"{name}.txt"))


def test_all_work_in_flight_finishes_once_and_without_a_new_card(team, chats):
    ann, bob, _, dan, eve, fay = chats.values()
    team.model.on_memory("ann", call("remember", text="The notes were rewritten"), "done")
    team.model.on("ann", "Leave a mark", "The mark is left.")
    team.model.on("cat", "Mark it", "Marked by cat.")
    team.model.on("bob", "Marked by cat.", "Cat has finished.")
    team.model.on_job("You sum up.", "All summed up.")
    team.model.on("eve", "Mark the board", "The board is marked.")
    team.model.on_job("You are an evaluator", call("read_file", path="board.txt"), MET)
    touch = call("shell", command="touch second", why="the grant covers it")
    team.model.on("fay", "Touch things", touch, "All touched.")
    team.start()
    cards_before = {card.id for card in open_cards(team)}
    assert len(cards_before) == 6

    approve(ann, "chat.txt")
    ann.expect("The mark is left.")

    approve(bob, "handoff.txt")
    bob.expect("Cat has finished.")

    approve(dan, "stage.txt")
    dan.expect("All summed up.")
    [last_stage] = [prompt for prompt in team.model.prompts if "You sum up." in prompt.text]
    assert "FIRST-OUTPUT" in last_stage.text

    approve(eve, "board.txt")
    eve.expect("Task 1 is done")

    approve(fay, "granted.txt")
    fay.expect("All touched.")
    assert (team.workspace("fay") / "second").exists()

    team.wait(lambda: "The notes were rewritten" in team.read("memory/ann.md"), "the write-back")
    assert "Rewrite the notes" in team.model.asked("ann", kind="memory")[0].heard

    approve(fay, "unconfirmed.txt")
    team.settle()
    team.set_clock("2026-12-01 16:00")
    for name in ("nightly", "confirmed", "unconfirmed"):
        team.wait(lambda name=name: marks(team, name), f"the scheduled command {name}")

    team.settle(ended=True)
    for name in ("chat", "handoff", "stage", "board", "granted", "nightly", "confirmed"):
        assert marks(team, name) == "ran\n"
    assert not open_cards(team)


def test_a_receipt_still_undoes_its_write(team, chats):
    team.start()
    assert team.read("workspaces/ann/notes.txt") == "after\n"
    chats["ann"].tap("Undo")
    team.wait(lambda: team.read("workspaces/ann/notes.txt") == "before\n", "the old text")


def test_memory_keeps_its_history_and_is_found_by_search(team, chats):
    team.model.on("ann", "Leave a mark", call("recall", query="van"), "Looked it up.")
    team.start()
    approve(chats["ann"], "chat.txt")
    chats["ann"].expect("Looked it up.")
    assert "The van is blue" in team.model.results("ann")[-1]
    history = team.cli("memory", "log", "ann").stdout
    assert "The van is blue" in history
    assert "The gate code is kept" in history


def test_the_owners_search_finds_its_conversations_and_memories(team, chats):
    team.start()
    chats["bob"].say("/search rewrite notes")
    assert "ann · your message · 2026-12-01" in chats["bob"].expect("found for").text
    chats["bob"].say("/search van")
    assert "ann · memory" in chats["bob"].expect("found for", 2).text


def test_it_can_be_backed_up_before_its_first_start(team, chats):
    done = team.cli("backup", team.home.parent / "backup.zip")
    assert done.returncode == 0, done.stderr
