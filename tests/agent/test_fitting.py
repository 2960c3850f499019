import json

import pytest

from bot.agent.fitting import fit_settings
from bot.home.settings import Settings
from tests.support.local_context import LocalContext
from tests.support.replies import Reply, call

CONTEXT = 8192


def tokens(prompt):
    return len(json.dumps(prompt.body)) // 4


def test_a_large_context_raises_no_limit():
    assert fit_settings(Settings(), 262_144, 3000) == Settings()


def test_a_lower_limit_of_the_owners_is_kept():
    own = Settings.model_validate({"window": {"tokens": 2000}})
    assert fit_settings(own, 32_768, 3000).window.tokens == 2000


@pytest.mark.parametrize("provider", ["ollama", "llama.cpp"])
def test_a_long_turn_never_overflows_a_small_context(team, provider):
    team.use(provider)
    LocalContext(team.model, CONTEXT)
    ops = team.hire("ops")
    (team.workspace("ops") / "log.txt").write_text("a line of the log\n" * 5000)
    reads = [call("read_file", path="log.txt", line=1 + 300 * page) for page in range(8)]
    team.model.on("ops", "read the log", *reads, "All read.")
    team.start()
    ops.say("read the log")
    ops.expect("All read.")
    assert max(map(tokens, team.model.prompts)) < CONTEXT


def test_the_context_is_remembered_while_ollama_has_unloaded_the_model(team):
    team.use("ollama")
    server = LocalContext(team.model, CONTEXT)
    ops = team.hire("ops")
    long_reply = Reply("The end.", usage={"output_tokens": 5000})
    team.model.on("ops", "first", call("recall", query="x"), long_reply)
    team.start()
    ops.say("first")
    ops.expect("The end.")
    server.unload()
    ops.say("second")
    assert "earlier window" in team.model.expect("ops", "second").text


@pytest.mark.slow
def test_a_message_that_ollama_would_cut_silently_is_refused(team):
    team.use("ollama")
    LocalContext(team.model, CONTEXT)
    ops = team.hire("ops")
    team.model.on("ops", "hello", "Hello")
    team.start()
    ops.say("hello")
    ops.expect("Hello")
    ops.say("a long paste " * 3000)
    assert "OLLAMA_CONTEXT_LENGTH" in ops.card("Retry").text
    assert all(tokens(prompt) < CONTEXT for prompt in team.model.prompts)
