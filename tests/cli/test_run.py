"""`retinue run` polls before it has read the whole home."""

import pytest

from tests.support.replies import call


@pytest.mark.slow
def test_a_backlog_is_judged_by_the_whole_whitelist(team):
    ops = team.hire("ops")
    team.model.on("ops", "look", call("shell", command="pwd", why="asked"), "Done")
    ops.say("look")
    team.spawn()
    assert ops.expect("Done") and not any(message.buttons for message in ops.messages)


def test_a_whitelist_that_never_loaded_stops_it_and_no_message_is_lost(team):
    ops = team.hire("ops")
    ops.say("hello")
    team.write("whitelist.yaml", "comands: []\n")
    done = team.cli("run")
    assert done.returncode == 1 and "whitelist.yaml:1" in done.stderr
    assert "Traceback" not in done.stderr and not team.model.prompts
    team.copy("whitelist.yaml")
    team.start()
    assert ops.expect("ok")
