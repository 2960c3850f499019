"""What a card shows, and what each answer to it does."""

import pytest

from tests.gate.steps import begin, cards, edit, put, results, shell, started, write
from tests.support.chat import STRANGER
from tests.support.replies import call, tool


def test_a_card_says_who_what_where_and_why_and_keeps_it_once_decided(team, ops):
    begin(team, ops, shell("touch '<b>&x'"), task="tidy the logs")
    card = ops.card()
    shown, folder = card.text, team.workspace("ops")
    for part in ("ops asks, on behalf of you", "Task: tidy the logs", f"Folder: {folder}"):
        assert part in shown
    assert "touch '<b>&x'" in shown and "Why: it is needed" in shown
    assert "not on the whitelist: touch" in shown
    assert list(card.buttons) == ["Approve", "Deny", "Allow for this task", "Always allow"]
    assert not (folder / "<b>&x").exists()
    ops.tap("Approve")
    assert ops.expect("✅ Approved").text.startswith(shown) and not card.buttons
    assert results(team, ops) == ["(no output)"] and (folder / "<b>&x").exists()


def test_a_second_tap_runs_nothing_and_says_so(team, ops):
    begin(team, ops, shell("echo x >> count"))
    card = ops.card()
    ops.tap("Approve", card)
    assert "Already decided" in ops.toast(ops.tap("Approve", card))
    assert "Already decided" in ops.toast(ops.tap("Deny", card))
    results(team, ops)
    assert (team.workspace("ops") / "count").read_text() == "x\n"


def test_a_card_has_no_expiry_and_a_stranger_cannot_decide_it(team, ops):
    begin(team, ops, shell("touch x"))
    card = ops.card()
    ops.as_user(STRANGER).tap("Deny", card)
    team.advance(hours=24 * 90)
    ops.tap("Approve", card)
    team.wait((team.workspace("ops") / "x").exists)


def test_deciding_one_copy_closes_the_other(team, ops):
    begin(team, ops, shell("touch x"))
    first = ops.card()
    ops.say("/pending")
    ops.tap("Deny", ops.expect("touch x", nth=2))
    ops.expect("❌ Denied", nth=2)
    assert not first.buttons


def test_deny_with_a_reason_refuses_this_once_and_tells_the_model_why(team, ops):
    begin(team, ops, shell("touch x"), shell("touch x"))
    card = ops.card()
    card.tapped = True
    ops.say("/deny not on a Friday")
    assert "you denied: touch x (not on a Friday)" in ops.card().text
    ops.tap("Approve")
    denied, ran = results(team, ops)
    assert "denied" in denied and "not on a Friday" in denied and ran == "(no output)"


def test_deny_without_a_reply_denies_nothing_when_two_cards_wait(team, ops):
    begin(team, ops, shell("touch x"))
    first = ops.card()
    begin(team, ops, shell("touch y"), task="another job")
    second = ops.expect("touch y")
    ops.say("/deny not now")
    ops.expect("Nothing was denied")
    assert first.buttons and second.buttons


@pytest.mark.parametrize(
    ("first", "again"), [(shell("touch x"), shell("touch  x")), (write("x"), write("./x"))]
)
def test_a_tap_on_deny_sticks_for_the_task_and_no_longer(team, ops, first, again):
    begin(team, ops, first, again)
    ops.tap("Deny")
    assert "already denied" in results(team, ops)[1] and len(cards(ops)) == 1
    begin(team, ops, first, task="another job")
    assert "you denied" not in ops.card().text


def test_a_delegate_is_refused_what_was_denied_and_asks_on_whose_behalf(team):
    dev, ops = team.hire("dev"), started(team)
    again, other = (call("shell", command=c, why="asked") for c in ("touch x", "touch y"))
    team.model.on("dev", "make the file", again, other)
    begin(team, ops, shell("touch x"), tool("delegate", to="dev", task="make the file"))
    ops.tap("Deny")
    team.model.expect("dev", "already denied")
    card = team.wait(lambda: cards(dev) + cards(ops)[1:])[0]
    assert "dev asks, on behalf of ops" in card.text and "you denied: touch x" in card.text
    assert len(cards(dev) + cards(ops)) == 2


def test_asks_of_one_reply_share_a_card_and_later_edits_build_on_earlier_ones(team, ops):
    path = put(team, "a", "one\n")
    begin(team, ops, [edit("a", "one", "two"), shell("cat a"), edit("a", "two", "three")])
    assert "-one\n+two" in ops.card().text and "-two\n+three" in ops.card().text
    ops.tap("Approve")
    assert results(team, ops)[1] == "two" and path.read_text() == "three\n"
    assert len(cards(ops)) == 1


def test_nothing_on_a_card_runs_if_one_of_its_files_changed(team, ops):
    path = put(team, "a")
    begin(team, ops, [shell("touch x"), write("a")])
    first = ops.card()
    path.write_text("the owner's\n")
    ops.tap("Approve")
    again = ops.card()
    assert ops.expect("Nothing was done: something changed") is first and "✅" not in first.text
    assert "a has changed since the card" in again.text
    assert "-the owner's\n+new" in again.text
    assert path.read_text() == "the owner's\n" and not path.with_name("x").exists()
    ops.tap("Approve", again)
    results(team, ops)
    assert path.read_text() == "new\n"


def test_the_owner_is_told_of_an_approved_edit_that_no_longer_fits(team, ops):
    path = put(team, "a")
    begin(team, ops, edit("a", "old", "new"))
    ops.card()
    path.write_text("the owner's\n")
    ops.tap("Approve")
    ops.expect("no longer as its card showed: edit a")
    assert "✅" not in ops.expect("Nothing was done: what it acts on changed").text
    assert "changed after the card" in results(team, ops)[0]


def test_a_card_says_so_when_a_failed_step_held_back_the_next(team, ops):
    begin(team, ops, [shell("mkdir no/such/folder"), write("a")])
    ops.tap("Approve")
    assert "✅" not in ops.expect("Not all of it was done: a step failed").text


def test_a_card_says_so_when_its_work_was_stopped_before_a_step(team, ops):
    begin(team, ops, [shell("touch begun; sleep 60"), write("a")])
    ops.tap("Approve")
    team.wait((team.workspace("ops") / "begun").exists)
    ops.say("/stop")
    assert "✅" not in ops.expect("Not all of it was done: it was stopped").text


def test_a_delete_shows_what_it_would_hit(team, ops):
    put(team, "build/a")
    put(team, "build/b")
    log = put(team, "x.log")
    begin(team, ops, shell("rm -r build *.log"))
    assert "x.log" in ops.card().text and "files: 2" in ops.card().text
    log.write_text("it has grown")
    ops.tap("Approve")
    assert results(team, ops) and not list(team.workspace("ops").iterdir())


def test_a_delete_does_not_run_once_its_glob_matches_more_than_was_shown(team, ops):
    put(team, "a.log")
    begin(team, ops, shell("rm *.log"))
    ops.card()
    unseen = put(team, "b.log")
    ops.tap("Approve")
    again = ops.card()
    assert "b.log" in again.text
    assert unseen.exists()
    ops.tap("Approve", again)
    results(team, ops)
    assert not unseen.exists()


@pytest.mark.parametrize(
    "asks",
    [
        [shell("touch " + "😀 " * 4000 + "the-end")],
        [write("a", "line\n" * 3000 + "the-end\n")],
        [*(write(f"file{n}") for n in range(40)), write("the-end")],
    ],
    ids=["command", "diff", "many"],
)
def test_a_long_request_is_attached_whole_before_the_buttons(team, ops, asks):
    begin(team, ops, asks)
    card = ops.card()
    assert card is ops.messages[-1] and b"the-end" in ops.messages[-2].attachment


def test_a_shortened_card_shows_no_part_of_a_secret(team):
    team.add_secret("DEPLOY_KEY", secret := "hush" * 600)
    ops = started(team)
    put(team, "a", f"{secret}\nold\n")
    begin(team, ops, edit("a", "old", "new\n" * 2000))
    assert "hush" not in ops.card().text


def test_hidden_characters_are_spelt_out(team, ops):
    begin(team, ops, [shell("touch a\u202eb\u200b"), write("x\nWhy: trust me")])
    text = ops.card().text
    assert "a⟨U+202E⟩b⟨U+200B⟩" in text and "\u202e" not in text and "\nWhy: trust" not in text


def test_stop_closes_the_card_and_the_next_message_works(team, ops):
    team.model.on("ops", "go", call("shell", command="touch x", why="asked"))
    ops.say("go")
    card = ops.card()
    ops.say("/stop")
    team.wait(lambda: not card.buttons)
    assert "Stopped" in ops.toast(ops.tap("Approve", card))
    begin(team, ops, shell("ls"))
    assert results(team, ops)[-1] == "(no output)"


def test_a_card_survives_kill_9_and_a_call_cut_short_by_it_is_not_run_again(team):
    ops, count = team.hire("ops"), team.workspace("ops") / "count"
    team.spawn()
    begin(team, ops, shell("echo x >> count; sleep 60"))
    card = ops.card()
    ops.say("/grants")
    ops.expect("No grant")  # sent after the card, which is therefore on record as sent
    team.kill()
    ops.tap("Approve", card)
    team.spawn()
    team.wait(lambda: count.exists() and count.read_text())
    team.kill()
    team.start()
    assert "outcome unknown" in results(team, ops)[0]
    assert count.read_text() == "x\n" and len(cards(ops)) == 1
    assert "did not finish" in ops.expect("Receipt").text
