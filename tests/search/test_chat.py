import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from bot.search import indexing
from bot.store.scrub import scrub
from bot.store.team_search import MessageIndex
from tests.support import pipelines
from tests.support.replies import call


def ask(team, chat, text):
    """Send a command, and return the one message that answers it."""
    team.settle()
    before = len(chat.messages)
    chat.say(text)
    return team.wait(lambda: chat.messages[before:], f"the answer to {text[:40]!r}")[0]


def press(team, chat, message, label):
    before = len(chat.messages)
    chat.tap(label, on=message)
    return team.wait(lambda: chat.messages[before:], f"the answer to {label!r}")[0]


def talk(team, chat, persona, text, reply):
    team.model.on(persona, text, reply)
    chat.say(text)
    chat.expect(reply[-12:])


def test_one_search_pages_through_all_memories_and_chats_even_after_a_restart(team):
    ops, blog = team.hire("ops"), team.hire("blog")
    entries = "".join(f"- 2026-03-0{day}: walrus fact {day}\n" for day in range(1, 8))
    team.write("memory/ops.md", f"## Zoo\n- unrelated\n{entries}")
    team.write("memory/team.md", "- Never mock a walrus\n")
    team.start()
    talk(team, blog, "blog", "write about tusks", "Nothing to say on those")
    talk(team, blog, "blog", "then a walrus", "A post on the Walrus")
    team.settle()
    requests = len(team.model.prompts)

    first = ask(team, ops, "/search WALRUS")
    assert "10 found" in first.text and "8 in memories, 2 in conversations" in first.text
    assert "1. ops · memory, under Zoo · 2026-03-07\nwalrus fact 7" in first.text
    assert "Page 1 of 2" in first.text and "Previous" not in first.buttons
    team.restart()
    second = press(team, ops, first, "Next")
    assert "8. team · memory · no date" in second.text and "Next" not in second.buttons
    assert re.search(r"9\. blog · reply · 20\d\d-.*\nA post on the Walrus", second.text)
    assert "10. blog · your message" in second.text

    said = press(team, ops, second, "Open 10").text
    assert re.search(r"tusks.*on those.*▶ blog.*then a walrus.*A post", said, re.DOTALL)
    kept = press(team, ops, second, "Open 7").text
    assert re.search(r"unrelated.*▶ ops.*fact 1.*fact 2", kept, re.DOTALL)
    assert len(team.model.prompts) == requests


def test_a_group_finds_only_what_was_said_in_it(team):
    ops = team.hire("ops")
    team.write("memory/ops.md", "- the merger closes in May\n")
    team.start()
    group, other = ops.group(), ops.group(-100_600)
    talk(team, ops, "ops", "the merger is private", "merger noted 🚀 privately")
    for chat, word in ((other, "elsewhere"), (group, "here")):
        team.model.on("ops", f"merger {word}", f"merger heard 🚀 {word}")
        chat.say(f"@ops merger {word}")
        chat.expect("merger heard")
    private = ask(team, ops, "/search merger")
    assert "7 found" in private.text
    shown = ask(team, group, "/search merger")
    assert "2 found" in shown.text and "Only what was said in this group" in shown.text
    assert "1 found" in ask(team, group, "/search 🚀").text
    assert "merger heard" in press(team, group, shown, "Open 2").text

    own = shown.buttons["Open 1"].split()[1]
    for command in private.buttons.values():
        assert "no longer available" in ask(team, group, command).text
    for label in ("Open 1", "Open 4"):  # an entry, and a reply in the other group
        key = private.buttons[label].split()[2]
        assert "is gone" in ask(team, group, f"/found {own} {key}").text
    assert not re.search("May|privately|is private|elsewhere", group.text)


def test_what_is_removed_from_a_memory_is_no_longer_found(team, ops):
    team.write("memory/ops.md", "- the walrus is called Bob\n")
    first = ask(team, ops, "/search walrus")
    team.write("memory/ops.md", "- the otter is called Eve\n")
    assert "0 found" in ask(team, ops, "/search walrus").text
    assert "is gone" in ops.toast(ops.tap("Open 1", on=first))
    (team.home / "memory/ops.md").unlink()
    assert "0 found" in ask(team, ops, "/search otter").text


def test_a_retired_personas_memory_is_found_and_an_unreadable_one_is_named(team):
    ops, _ = team.hire("ops"), team.hire("old")
    team.write("memory/old.md", "- the walrus is called Bob\n")
    team.start()
    assert "1 found" in ask(team, ops, "/search walrus").text
    team.stop()
    (team.home / "personas/old.md").unlink()
    (team.home / "memory/ops.md").mkdir()
    team.start()
    text = ask(team, ops, "/search walrus").text
    assert "1. old · memory" in text and "left out: ops" in text


def test_results_are_plain_text_without_secrets(team):
    ops, markup = team.hire("ops"), "<b>x</b> [a](https://example.com) *y*"
    team.add_secret("SHOP_KEY", "hunter2-hunter2-hunter2")
    long = "word " * 38
    team.write("memory/ops.md", f"- shop {markup} \u202e\n- shop {long}hunter2-hunter2-hunter2\n")
    team.start()
    found = ask(team, ops, "/search shop")
    assert f"{markup} ⟨U+202E⟩" in found.text and "hunt" not in found.text
    assert "[secret:SHOP_KEY]" in press(team, ops, found, "Open 1").text
    assert "up to 500 characters" in ask(team, ops, "/search " + "shop " * 300).text
    assert "Punctuation" in ask(team, ops, '/search "*"').text
    assert "some words" in ask(team, ops, "/search").text


@pytest.mark.slow
def test_a_long_message_is_one_result_and_opens_whole(team, ops):
    text = "alpha " + "filler " * 400 + "omega"
    talk(team, ops, "ops", text, "That was long")
    found = ask(team, ops, "/search omega alpha")
    assert "1 found" in found.text
    ops.tap("Open 1", on=found)
    team.wait(lambda: ops.bot.called("sendDocument"), "the whole message")


def test_only_a_backlog_is_indexed_in_the_background(team, ops, monkeypatch):
    def reached(app):
        return MessageIndex(app.rt.journal.read.session).reached()

    talk(team, ops, "ops", "hello", "Hello to you")
    team.tick()
    assert team.run(reached) == (0, 0)
    monkeypatch.setattr(indexing, "BACKLOG", 2)
    monkeypatch.setattr(indexing, "BATCH", 1)
    team.tick()
    assert all(team.run(reached))
    assert "2 found" in ask(team, ops, "/search hello").text


def test_a_scrubbed_journal_keeps_no_word_of_the_secret_and_is_indexed_again(team, ops):
    talk(team, ops, "ops", "the door code is zanzibar", "I will keep it")
    assert "1 found" in ask(team, ops, "/search door").text
    team.stop()
    copy = team.home / "copy.db"
    with closing(sqlite3.connect(team.home / "state.db")) as db:
        db.execute("VACUUM INTO ?", [str(copy)])
    scrub(copy, lambda text: text.replace("zanzibar", "[secret]"), [])
    assert b"anzibar" not in copy.read_bytes()
    shutil.move(copy, team.home / "state.db")
    team.start()
    assert "0 found" in ask(team, ops, "/search zanzibar").text
    assert "code is [secret]" in ask(team, ops, "/search door").text


def test_what_was_written_only_for_a_model_is_neither_found_nor_shown(team):
    poet = pipelines.role("poet", "request") | {"output": {"body_text": "text"}}
    team.model.on_job(pipelines.cue("poet"), r'{"body_text": "\u96e8\u5929\nZebras graze"}')
    pipelines.write(team, poet, name="poem")
    ops = team.hire("ops")
    team.model.on("ops", "go", call("shell", command="touch x", why="asked"))
    team.start()
    ops.say("/run poem about grass")
    pipelines.ended(team)
    ops.say("go")
    ops.reply(ops.card(), "[Why the giraffe.]")
    for words, shown in (("zebras 雨天", "雨天 Zebras graze"), ("giraffe", "[Why the giraffe.]")):
        assert ask(team, ops, f"/search {words}").text.endswith(f"\n{shown}")
    for words in ("withdraw", "touch", "JSON", "body_text"):
        assert ask(team, ops, f"/search {words}").text.startswith("0 found")
