"""`retinue chat`, with and without the service."""

import re

import pytest

from bot.channels.terminal import Terminal
from bot.store.rows import OWNER, Button
from tests.channels.test_buttons import book
from tests.support.replies import call
from tests.work.test_unattended import within

TOUCH = call("shell", command="touch x", why="asked")


class Screen:
    """A terminal inside the running service, which spares a test the start of a process."""

    def __init__(self, team, capsys, persona="ops"):
        self._team, self._capsys = team, capsys
        self._terminal = Terminal(team.service.app.rt, persona, lambda: None)

    def type(self, line):
        self._team.run(lambda _: self._terminal.say(line))
        self._team.run(lambda _: self._terminal.settle())
        return self._capsys.readouterr().out


@pytest.fixture
def screen(team, ops, capsys):
    return Screen(team, capsys)


@pytest.mark.slow
def test_without_the_service_or_telegram_a_card_outlives_the_terminal(team):
    team.write("personas/ops.md", "---\nrole: Runs things\n---\nCreed.\n")
    team.write("personas/scribe.md", "---\nrole: Writes\n---\nCreed.\n")
    team.model.on("ops", "tidy", TOUCH, "Tidied")
    first = team.cli(
        "chat", "ops", stdin="\ufeff/help\r\ntidy\r\n/to scribe\r\n/quit\r\nunread\r\n"
    )
    assert first.returncode == 0 and not first.stderr
    assert "/status" in first.stdout and "[/1 Approve]" in first.stdout
    assert not (team.workspace("ops") / "x").exists()
    second = team.cli("chat", "ops", stdin="/1\nhello again\n")
    assert "ops> Tidied" in second.stdout and (team.workspace("ops") / "x").exists()
    assert team.model.asked("ops", "hello again") and not team.model.asked("scribe")


@pytest.mark.slow
def test_beside_the_service_it_decides_a_card_raised_on_telegram(team, ops):
    team.model.on("ops", "tidy", TOUCH, "Tidied")
    team.model.on("ops", "hello", "Hello, terminal")
    ops.say("tidy")
    card = ops.card()
    team.cli("chat", "ops", stdin="/approve\n")
    assert ops.expect("Approved") is card and ops.expect("Tidied")
    team.settle()
    done = team.cli("chat", "ops", stdin="hello\n/status\n")
    assert "ops> Hello, terminal" in done.stdout and "Cards waiting: 0" in done.stdout
    assert not ops.containing("Hello, terminal")


def test_deny_takes_a_reason(team, screen):
    team.model.on("ops", "tidy", TOUCH)
    screen.type("tidy")
    assert "Denied: not today" in screen.type("/deny not today")
    assert "not today" in team.model.results("ops")[0]
    assert "Already decided" in screen.type("/1")


def test_an_approval_that_came_to_nothing_is_corrected(team, screen):
    team.model.on("ops", "draft", call("write_file", path="a", content="new", why="asked"))
    screen.type("draft")
    team.write("workspaces/ops/a", "the owner's")
    assert "Nothing was done" in screen.type("/approve")


def test_answers_to_no_card_never_reach_the_model(team, screen):
    assert "No card is waiting" in screen.type("/approve")
    assert "No card is waiting" in screen.type("/deny because")
    assert "no command /7" in screen.type("/7")
    assert not team.model.prompts


def test_a_model_cannot_move_the_cursor(team, screen):
    team.model.default = "safe\x1b[2J\rtext"
    shown = screen.type("hello")
    assert "safe" in shown and "\x1b" not in shown and "\r" not in shown


def test_an_old_number_spares_the_schedule_that_took_its_place(team, screen):
    first = book(team, "first")
    delete = re.search(r"\[(/\d+) Delete", screen.type("/schedules"))[1]
    screen.type(delete)
    within(team, lambda rt, tx: tx.session.run("DELETE FROM sqlite_sequence"))  # as a restore does
    assert book(team, "second").id == first.id
    assert "out of date" in screen.type(delete)
    assert within(team, lambda rt, tx: tx.schedules.find(first.id))


def test_a_post_whose_card_was_pruned_holds_up_nothing(team, screen):
    async def leave_post(tx):
        button = Button(label="Approve", command="/card 99.0 approve")
        await tx.outbox.say("terminal:ops", "ops", "an old card", card=99, buttons=[button])

    team.run(lambda app: app.rt.journal.write_with_retry(leave_post))
    shown = screen.type("/help")
    assert "an old card" in shown
    assert "/status" in shown


def test_a_post_for_the_owner_goes_to_telegram_although_a_terminal_is_open(team, ops, screen):
    team.run(
        lambda app: app.rt.journal.write_with_retry(
            lambda tx: tx.outbox.say(OWNER, "ops", "a notice")
        )
    )
    assert "a notice" not in screen.type("/help")
    ops.expect("a notice")
