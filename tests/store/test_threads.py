"""Which places share a chat, and what becomes of chats that were kept apart before."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from bot.store import migrate
from bot.store.journal import open_journal
from bot.store.threads import thread_of

PHONE, TERMINAL, WEB = "telegram:7:1001:", "terminal:ops", "web:ops"
GROUP, SECOND_OWNER, NAMED_TOPIC = "telegram:7:-5:", "telegram:7:3003:", "telegram:7:1001:42"


@pytest.mark.parametrize("place", [TERMINAL, WEB, "owner", "telegram:8:1001:", f"{PHONE}@ops"])
def test_the_first_owners_private_places_share_a_thread(place):
    assert thread_of(place, 1001) == thread_of(PHONE, 1001)


def test_groups_named_topics_and_other_owners_stay_apart():
    places = [PHONE, GROUP, f"{GROUP}@ops", f"{GROUP}3", SECOND_OWNER, NAMED_TOPIC, "irc:room"]
    assert len({thread_of(place, 1001) for place in places}) == len(places)


def released_journal(root, monkeypatch, chats, working=()):
    """Write format 6, with a chat for each place and model, each used later than the last."""
    with monkeypatch.context() as patch:
        patch.setattr(migrate, "MIGRATIONS", migrate.MIGRATIONS[:6])
        migrate.migrate(root / "state.db")
    with closing(sqlite3.connect(root / "state.db")) as db, db:
        for number, (place, model) in enumerate(chats.items(), 1):
            db.execute(
                "INSERT INTO conversations (at, persona, kind, place, brief, setup, state) "
                "VALUES (0, 'ops', 'chat', ?, '', json_object('model', ?), '{}')",
                (place, model),
            )
            db.execute(
                "INSERT INTO windows (at, conversation, model, system, tools, basis, seen, "
                "touched, tokens) VALUES (0, ?1, '', '', '[]', '', '{}', ?1, 0)",
                (number,),
            )
        for number in working:
            db.execute(
                "INSERT INTO turns (at, conversation, chain, steps, not_before) "
                "VALUES (0, ?1, ?1, 1, 0)",
                (number,),
            )


def chats_at(root, first_owner, *places):
    async def look():
        opened = open_journal(root, first_owner=lambda: first_owner)
        async with opened as journal, journal.write() as tx:
            return [await tx.conversations.chat("ops", place) for place in places]

    return asyncio.run(look())


def test_the_chat_used_last_goes_on_and_keeps_a_chosen_model(tmp_path, monkeypatch):
    places = {PHONE: "strong", TERMINAL: "", GROUP: "", SECOND_OWNER: "", NAMED_TOPIC: ""}
    released_journal(tmp_path, monkeypatch, places)
    chats = chats_at(tmp_path, 1001, WEB, *places)
    assert [chat.id for chat in chats] == [2, 2, 2, 3, 4, 5]
    assert [chat.setup.model for chat in chats] == ["strong", "strong", "strong", "", "", ""]


def test_a_chat_in_mid_turn_goes_on_before_one_used_later(tmp_path, monkeypatch):
    released_journal(tmp_path, monkeypatch, {PHONE: "", TERMINAL: ""}, working=[1])
    assert [chat.id for chat in chats_at(tmp_path, 1001, TERMINAL, PHONE)] == [1, 1]


def test_a_chat_from_before_telegram_was_set_up_goes_on_there(tmp_path):
    [before] = chats_at(tmp_path, None, TERMINAL)
    [after] = chats_at(tmp_path, 1001, PHONE)
    assert after.id == before.id


def test_a_new_first_owner_does_not_inherit_the_chat(tmp_path):
    [before] = chats_at(tmp_path, 1001, TERMINAL)
    terminal, phone = chats_at(tmp_path, 3003, TERMINAL, PHONE)
    assert terminal.id != before.id
    assert phone.id == before.id
