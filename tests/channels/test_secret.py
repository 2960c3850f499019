"""`/secret` stores a key in `.env` and nowhere else."""

import random
import stat

import pytest

from bot.home import env_file, secret_command
from bot.home.secrets import parse_env
from bot.store.rows import Event, Extra, Form
from tests.support.botapi import HANG, bad_request

VALUE = "plum-7741-quince"
COMMAND = f"/secret SHOP_TOKEN {VALUE}"


def stored(team):
    return parse_env(".env", team.read(".env"))


def deleted(chat):
    return [call.params["message_id"] for call in chat.bot.called("deleteMessage")]


def assert_kept_private(team, chat):
    team.settle()
    assert_stored_nowhere_else(team, chat)


def assert_stored_nowhere_else(team, chat):
    assert "7741" not in chat.text
    assert "plum" not in team.log
    assert "plum" not in repr([prompt.body for prompt in team.model.prompts])
    for file in team.home.rglob("*"):
        if file.is_file() and file.name != ".env":
            assert b"plum-7741" not in file.read_bytes(), file


def test_a_secret_is_stored_in_force_and_deleted_from_the_chat(team, ops):
    before = stored(team)
    update = ops.say(COMMAND)
    ops.expect("SHOP_TOKEN is saved and in force")
    team.wait(lambda: deleted(ops))
    assert deleted(ops) == [update["message"]["message_id"]]
    assert stored(team) == before | {"SHOP_TOKEN": VALUE}
    assert stat.S_IMODE((team.home / ".env").stat().st_mode) == 0o600
    assert_kept_private(team, ops)


@pytest.mark.parametrize(
    "text",
    [
        f"/secret SHOP_TOKEN={VALUE}",
        f'/secret SHOP_TOKEN="{VALUE}"',
        f"/secret SHOP_TOKEN = {VALUE}",
        f"/Secret shop_token: {VALUE}",
        f"@ops /secret SHOP_TOKEN {VALUE}",
        f"＠側用人，／secret SHOP_TOKEN {VALUE}",
        f" /secret@some_bot\nSHOP_TOKEN\n{VALUE}\n",
        f"/secrets SHOP_TOKEN {VALUE}",
        f"/secretSHOP_TOKEN {VALUE}",
    ],
)
def test_the_usual_slips_are_understood(text):
    assert secret_command.parse(text, ()) == secret_command.Assignment("SHOP_TOKEN", VALUE)


@pytest.mark.parametrize("value", [VALUE, "cGx1bQ==", "JBSWY3DP====", "plum and quince", "12:AAb"])
def test_a_value_is_never_taken_for_a_name(value):
    assert secret_command.parse(f"/secret {value}", ()) is None


@pytest.mark.parametrize(
    "text", ["/secretary hello", "how does /secret work?", "/secret/a.txt", "Use /secret A VALUE"]
)
def test_other_texts_are_left_alone(text):
    assert secret_command.argument(text) is None
    assert secret_command.mask_mentions(text) == text


def test_any_value_reads_back_and_other_lines_stay():
    choose = random.Random(1)
    for _ in range(500):
        value = "".join(choose.choices("ab \"'\\#$={}`\n密n", k=choose.randint(1, 8))) + "z"
        text = env_file.with_variable("# note\nA=old\n\nexport B='b' # why", "A", value)
        assert text.startswith("# note\n\nexport B='b' # why\n")
        assert parse_env(".env", text) == {"A": value, "B": "b"}


def test_a_value_without_a_name_is_deleted_and_stored_nowhere(team, ops):
    ops.say(f"/secret {VALUE}")
    ops.expect("Nothing was saved")
    team.wait(lambda: deleted(ops))
    assert VALUE not in team.read(".env")
    assert_kept_private(team, ops)


def test_a_message_that_stays_is_reported_and_may_be_quoted_or_corrected(team, ops):
    ops.bot.fail("deleteMessage", bad_request("message can't be deleted"))
    team.model.on("ops", "this one", "Seen")
    update = ops.say(f"/secret {VALUE}")
    ops.expect("could not delete")
    ops.say("this one", reply_to_message=update["message"], quote={"text": VALUE, "position": 8})
    ops.expect("Seen")
    ops.edit(update, COMMAND)
    ops.expect("SHOP_TOKEN is saved")
    assert_kept_private(team, ops)


def test_a_deletion_outlasts_a_restart(team, ops):
    ops.bot.fail("deleteMessage", HANG)
    ops.say(COMMAND)
    team.wait(lambda: deleted(ops))
    team.restart()
    team.wait(lambda: len(deleted(ops)) == 2)
    ops.expect("SHOP_TOKEN is saved")


def test_in_a_group_it_is_taken_unaddressed_with_a_warning(team, ops):
    group = ops.group()
    group.say(f"/Secret SHOP_TOKEN={VALUE}")
    group.expect("may have seen")
    team.wait(lambda: deleted(ops))
    assert stored(team)["SHOP_TOKEN"] == VALUE
    assert_kept_private(team, group)


def test_a_forward_or_a_mention_sets_nothing_and_hides_the_value(team, ops):
    team.model.on("ops", "please", "Seen")
    ops.forward(COMMAND)
    ops.say(f"please run {COMMAND}")
    ops.expect("Seen")
    assert "SHOP_TOKEN" not in stored(team)
    assert_kept_private(team, ops)


def test_a_command_in_mid_message_is_deleted_and_the_owner_is_told(team, ops):
    team.model.on("ops", "I sent", "Good")
    ops.say("I sent /secret SHOP_TOKEN already, go on")
    ops.expect("Good")
    update = ops.say(f"please run {COMMAND}")
    ops.expect("must begin a message")
    team.wait(lambda: deleted(ops))
    assert deleted(ops) == [update["message"]["message_id"]]


@pytest.mark.parametrize(
    "pieces",
    [
        ["/secret SHOP_TOKEN", VALUE],
        ["/secret", f"SHOP_TOKEN {VALUE}"],
        ["/secret", "SHOP_TOKEN", VALUE],
    ],
)
def test_a_command_sent_in_pieces_is_stored_and_deleted(team, ops, pieces):
    updates = [ops.say(piece) for piece in pieces]
    ops.expect("SHOP_TOKEN is saved")
    team.wait(lambda: updates[-1]["message"]["message_id"] in deleted(ops))
    assert stored(team)["SHOP_TOKEN"] == VALUE
    assert_kept_private(team, ops)


def test_words_after_a_name_replace_no_key_and_reach_no_model(team, ops):
    team.model.on("ops", "hello", "Hi")
    ops.say("/secret SHOP_TOKEN")
    ops.say("plum and quince")
    ops.say("hello")
    ops.expect("Hi")
    assert ops.containing("no persona saw")
    assert "SHOP_TOKEN" not in stored(team)
    assert_kept_private(team, ops)


@pytest.mark.parametrize("before", [["/secret"], ["/secret SHOP_TOKEN", "/status"]])
def test_the_chat_goes_on_after_an_abandoned_command(team, ops, before):
    team.model.on("ops", "how are you", "Well")
    for text in [*before, "how are you"]:
        ops.say(text)
    assert ops.expect("Well")


def test_the_terminal_takes_the_command_in_pieces_too(team, ops):
    async def receive(app):
        async with app.rt.journal.write() as tx:
            for text in ("/secret SHOP_TOKEN", VALUE):
                event = Event(place="terminal:ops", persona="ops", sender="owner", text=text)
                await tx.inbox.receive(event)

    team.run(receive)
    team.wait(lambda: "SHOP_TOKEN" in stored(team))
    team.wait(lambda: not team.run(lambda app: app.rt.journal.read.inbox.waiting()))
    assert_stored_nowhere_else(team, ops)


def test_a_value_that_telegram_formatted_or_split_is_refused(team, ops):
    ops.say(COMMAND, entities=[{"type": "italic", "offset": 24, "length": 4}])
    ops.say(f"/secret SHOP_TOKEN {'x' * 4000}")
    ops.say(VALUE)
    team.wait(lambda: len(deleted(ops)) == 3)
    assert "SHOP_TOKEN" not in stored(team)
    assert_kept_private(team, ops)


def test_the_token_of_the_bot_in_use_is_not_replaced(team, ops):
    before = stored(team)
    [name] = [name for name, value in before.items() if value == ops.bot.token]
    ops.say(f"/secret {name} 123456:{VALUE}")
    ops.expect("would disconnect")
    assert stored(team) == before


@pytest.mark.parametrize(
    ("place", "extra"),
    [("terminal:ops", Extra(shared=True)), ("web:ops", Extra(form=Form(operation="post_task")))],
)
def test_the_terminal_and_the_dashboard_store_it_too(team, ops, place, extra):
    event = Event(place=place, persona="ops", sender="owner", text=COMMAND, extra=extra)
    team.run(lambda app: app.rt.journal.write_with_retry(lambda tx: tx.inbox.receive(event)))
    team.wait(lambda: team.run(lambda app: app.rt.journal.read.outbox.waiting_for(place)))
    assert stored(team)["SHOP_TOKEN"] == VALUE
    assert_stored_nowhere_else(team, ops)
