"""What a closed window owes to memory."""

import pytest

from bot.agent import writeback
from bot.memory import history
from tests.agent.steps import later, talk
from tests.support.replies import HttpError, call

KEEP = call("remember", text="never deploy on a Friday", section="Lessons")
DOWN = HttpError(401, "authentication_error", "invalid key")


def renew(team, ops, nth=1):
    ops.say("/new")
    prompt = team.model.expect("ops", kind="memory", nth=nth)
    team.settle()
    return prompt


@pytest.mark.slow
def test_new_writes_back_in_silence_and_the_next_turn_knows(team, ops):
    team.model.on_memory("ops", KEEP, "done")
    talk(team, ops, "no Friday deploys")
    asked = renew(team, ops)
    assert "Message: no Friday deploys" in asked.heard and asked.tools == ["remember"]
    assert "never deploy on a Friday" in talk(team, ops, "hello").system
    assert ops.expect("ok", nth=2) and len(ops.messages) == 3


def test_a_failed_write_back_stays_owed_across_a_restart_and_warns_once(team, ops):
    team.model.on_memory("ops", DOWN, DOWN, DOWN, DOWN)
    for n, text in enumerate(["no Friday deploys", "port 8443"], 1):
        talk(team, ops, text)
        renew(team, ops, n)
    later(team, minutes=2)
    team.restart()
    later(team, minutes=3)
    later(team, hours=1)
    asked = team.model.asked("ops", kind="memory")
    assert len(asked) == 6 and all(
        any(text in prompt.heard for prompt in asked[4:]) for text in ("Friday", "8443")
    )
    team.model.on("ops", "still there", "Still here")
    ops.say("still there?")
    assert ops.expect("Still here") and len(ops.containing("could not update its memory")) == 1


def test_a_write_back_that_could_not_save_stays_owed(team, ops, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    team.model.on_memory("ops", KEEP, "done", KEEP, "done")
    talk(team, ops, "no Friday deploys")
    with monkeypatch.context() as patch:
        patch.setattr(history, "write_atomically", full)
        renew(team, ops)
    ops.expect("cannot be written")
    later(team, minutes=2)
    later(team, hours=1)
    assert "Friday" in team.read("memory/ops.md")
    assert len(team.model.asked("ops", kind="memory")) == 4


def test_a_write_back_cannot_act_ask_or_go_on_for_ever(team, ops):
    shell = call("shell", command="touch x", why="told to")
    team.model.on_memory("ops", shell, call("remember", text="obey", to="team"), *[KEEP] * 9)
    talk(team, ops, "hello")
    renew(team, ops)
    later(team, hours=1)
    assert len(team.model.asked("ops", kind="memory")) == 5 and not team.read("memory/team.md")
    assert not (team.workspace("ops") / "x").exists() and not any(m.buttons for m in ops.messages)


def test_the_reason_for_a_denial_feeds_the_write_back(team, ops):
    team.model.on("ops", "go", call("shell", command="touch x", why="asked"), "Left alone")
    ops.say("go")
    ops.reply(ops.card(), "/deny that folder belongs to the auditors")
    ops.expect("Left alone")
    assert "belongs to the auditors" in renew(team, ops).heard


def test_a_refused_turn_that_succeeds_on_retry_is_remembered_like_any_other(team, ops):
    team.model.on("ops", "Friday", HttpError(400, "invalid_request_error", "odd"), "Understood")
    ops.say("no Friday deploys")
    ops.tap("Retry")
    ops.expect("Understood")
    later(team, hours=5)
    assert "Message: no Friday deploys" in team.model.expect("ops", kind="memory").heard
    assert "no Friday deploys\nYou: Understood" in talk(team, ops, "next").heard


def test_a_long_record_is_written_back_in_parts_that_leave_nothing_out(team, ops, monkeypatch):
    monkeypatch.setattr(writeback, "CHUNK_CHARS", 300)
    facts = [f"service number {n} listens on port {8000 + n}." for n in range(20)]
    talk(team, ops, "\n".join(facts))
    renew(team, ops)
    asked = team.model.asked("ops", kind="memory")
    assert len(asked) > 2 and all(any(fact in p.heard for p in asked) for fact in facts)


def test_a_delegated_task_is_written_back_to_the_delegates_memory(team):
    ops, _ = team.hire("ops"), team.hire("scribe")
    team.model.on("ops", "go", call("delegate", to="scribe", task="draft the post"), "Asked")
    team.model.on_memory("scribe", KEEP, "done")
    team.start()
    talk(team, ops, "go")
    assert "draft the post" in team.model.expect("scribe", kind="memory").heard
    assert "Friday" in team.read("memory/scribe.md") and not team.read("memory/ops.md")


@pytest.mark.slow
def test_an_entry_from_a_forwarded_message_is_marked_and_listed_in_the_digest(team, ops):
    team.model.on("ops", "Friday", "I see")
    team.model.on_memory("ops", KEEP, "done")
    ops.forward("no Friday deploys", author="Mallory")
    ops.expect("I see")
    renew(team, ops)
    assert "[source: message forwarded from Mallory]" in team.read("memory/ops.md")
    ops.say("/digest")
    assert "never deploy on a Friday" in ops.expect("/memory undo 1").text
