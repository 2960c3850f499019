"""Stages that run commands: scripted calls, and another agent's command line as the model."""

import pytest

from tests.support.pipelines import begin, ended, prompts, role, script, write

BACK = {"to": "writer", "times": 2}


def calls(*commands, **keys):
    return {"name": "do", "calls": [{"shell": command} for command in commands]} | keys


def test_a_value_reaches_a_command_as_one_word_of_text(team):
    script(team, writer=(text := "it's $(touch planted); `touch planted` {{request}}"))
    begin(team, role("writer"), calls("printf %s {{writer}} > out")).tap("Approve")
    assert ended(team).state.result == team.read("workspaces/ops/out") == text
    assert not (team.workspace("ops") / "planted").exists()


def test_a_failed_command_returns_with_its_output_and_skips_later_calls(team):
    script(team, writer=["missing", "there"])
    team.write("workspaces/ops/there", "Found it")
    begin(team, role("writer"), calls("cat {{writer}}", "cat there", back=BACK))
    assert ended(team).state.result == "Found it"
    assert "No such file" in prompts(team, "writer")[1].latest


def test_a_denial_goes_to_the_owner_who_may_have_it_ask_again(team):
    ops = begin(team, role("writer"), calls("touch out", back=BACK))
    ops.tap("Deny")
    card = ops.card("Try again")
    assert "Accept as it is" not in card.buttons and len(prompts(team, "writer")) == 1
    ops.tap("Try again")
    ops.tap("Approve")
    ended(team)
    assert (team.workspace("ops") / "out").exists()


def test_a_call_cut_short_by_a_crash_goes_to_the_owner_and_is_not_run_again(team):
    team.write("workspaces/ops/deploy.sh", "echo once >> out; sleep 60")
    stages = role("writer"), calls("sh deploy.sh", back=BACK)
    write(team, *stages)
    ops = team.hire("ops")
    team.spawn()
    ops.say("/run flow go")
    ops.tap("Approve")
    team.wait(lambda: team.read("workspaces/ops/out"), "the command")
    team.kill()
    team.start()
    assert "outcome unknown" in ops.card("Try again").text
    assert team.read("workspaces/ops/out") == "once\n" and len(prompts(team, "writer")) == 1


def test_a_pipeline_s_grants_need_no_card_and_apply_in_its_project(team):
    team.hire("site")
    saving = {"name": "save", "calls": {"write_file": {"path": "a.md", "content": "{{writer}}"}}}
    script(team, writer="Text")
    begin(team, role("writer"), saving, project="site", grants={"edits": True})
    ended(team)
    assert team.read("workspaces/site/a.md") == "Text"


def test_another_agent_s_command_is_a_stage_s_model_and_hears_of_invalid_output(team):
    line = """grep -q 'not delivered' && echo '{"n": 1}' || echo oops"""
    providers = {"anthropic": {"base_url": team.model.url}, "command": {"other": line}}
    team.configure(providers=providers)
    ops = begin(team, role("count", "request", model="command/other", output={"n": "number"}))
    ops.tap("Approve")
    ops.tap("Approve")
    assert ended(team).state.result == "N: 1" and not team.model.prompts


def test_another_try_skips_a_file_that_the_first_one_wrote(team):
    written = {"write_file": {"path": "post", "content": "Hello"}}
    ops = begin(team, {"name": "do", "calls": [written, {"shell": "cat post late"}]})
    ops.tap("Approve")
    ops.card("Try again")
    team.write("workspaces/ops/late", " again")
    ops.tap("Try again")
    assert ended(team).state.result == "Hello again"


def test_a_setting_is_an_input(team):
    begin(team, calls("echo {{settings.site}}"), settings={"site": "it's here"})
    assert ended(team).state.result == "it's here"


@pytest.mark.slow
@pytest.mark.parametrize(("button", "sent"), [("Try again", 1), ("Start over", 2)])
def test_a_retry_repeats_a_command_that_succeeded_only_if_asked_to(team, button, sent):
    team.write("workspaces/ops/send", "#!/bin/sh\necho once >> sent\n", 0o755)
    ops = begin(team, calls("./send", "cat one", "cat two"), grants={"commands": ["./send"]})
    assert "Calls that succeeded: 1" in ops.card("Try again").text
    team.write("workspaces/ops/one", "first")
    ops.tap("Try again")
    card = ops.expect("Calls that succeeded: 2")
    team.write("workspaces/ops/two", "second")
    ops.tap(button, card)
    assert ended(team).state.result == "second"
    assert team.read("workspaces/ops/sent") == "once\n" * sent
