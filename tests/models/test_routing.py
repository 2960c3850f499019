"""Which model answers: aliases, `/model`, fallback, and commands in a model's place."""

import subprocess
import sys

import pytest

from bot.home.loader import Loader
from bot.home.providers import ALIASES, KEYLESS
from bot.home.settings import Settings
from bot.models.base import Tokens
from bot.models.cost import cost
from tests.support.replies import HttpError, Reply, call

HOSTED = ["anthropic", "openai", "openrouter", "gemini", "groq", "minimax"]
SONNET = "claude-sonnet-5-6"
SPENT = HttpError(429, "insufficient_quota", "No quota", {"retry-after": "7200"})


def models(team):
    return [prompt.body["model"] for prompt in team.model.asked("ops")]


def talk(team, chat, text):
    team.model.on("ops", text, f"Heard {text}")
    chat.say(text)
    chat.expect(f"Heard {text}")
    return models(team)[-1]


@pytest.fixture
def start(team):
    def start(*providers, profile=None, **settings):
        team.use(*providers)
        team.configure(**settings)
        chat = team.hire("ops", **profile or {})
        team.start()
        return chat

    return start


@pytest.mark.parametrize("provider", [*HOSTED, "claude-code"])
def test_each_preset_has_priced_models_and_reviews_use_another_if_it_can(team, provider):
    team.copy("personas")
    team.configure(model=f"{provider}/middle")
    home = Loader(team.home, environ={}).now
    named = {home.settings.resolve(alias) for alias in ALIASES}
    assert all(name.startswith(f"{provider}/") for name in named)
    assert provider in KEYLESS or all(cost(home.settings, name, Tokens(1000)) for name in named)
    if provider != "gemini":  # its free plan has nothing stronger than `middle`
        assert len(named) == 3
        assert home.model_of(home.find("inspector")) != home.model_of(home.find("scribe"))


def test_an_alias_never_leaves_a_local_home_unless_it_names_another_provider():
    local = Settings.model_validate({"model": "ollama/a", "providers": {"ollama": {"cheap": "b"}}})
    resolved = map(local.resolve, ["strong", "cheap", "anthropic/middle"])
    assert list(resolved) == ["ollama/a", "ollama/b", f"anthropic/{SONNET}"]


def test_model_shows_and_switches_for_this_chat_and_outlasts_a_restart(team, start):
    ops = start("anthropic", "groq")
    ops.say("/model")
    ops.expect(f"uses anthropic/{SONNET}")
    ops.tap("cheap")
    assert ops.expect("uses anthropic/claude-haiku") and "haiku" in talk(team, ops, "one")
    ops.say("/model Groq/Big")
    ops.expect("uses groq/Big")
    team.restart()
    assert talk(team, ops, "two") == "Big" and "Heard one" in team.model.asked("ops")[-1].text
    for nth, wrong in enumerate(["nowhere/x", "groq/", "groq/a b", "command/x"], 1):
        ops.say(f"/model {wrong}")
        ops.expect("Write /model", nth)
    ops.say("/model Default")
    assert talk(team, ops, "three") == SONNET


@pytest.mark.slow
def test_an_outage_moves_to_a_fresh_window_reruns_nothing_and_is_said_once(team, start):
    ops = start("anthropic", "gemini", fallback=["gemini/big"])
    counting = call("shell", command="echo ran >> count; echo $((6 * 7))nd", why="asked")
    team.model.on("ops", "count it", counting, "Counted")
    ops.say("count it")
    ops.card()
    team.model.down[SONNET] = HttpError()
    ops.tap("Approve")
    ops.expect("Counted")
    moved = team.model.asked("ops")[-1]
    assert len(moved.turns) == 1 and "count it" in moved.text and "42nd" in moved.text
    assert team.read("workspaces/ops/count") == "ran\n"
    tries = models(team).count(SONNET)
    assert talk(team, ops, "one") == "big" and models(team).count(SONNET) == tries
    team.advance(minutes=11)
    assert talk(team, ops, "two") == "big" and models(team).count(SONNET) > tries
    team.model.down.clear()
    team.advance(minutes=11)
    assert talk(team, ops, "three") == SONNET and len(ops.containing("stands in")) == 1


@pytest.mark.slow
def test_when_every_model_is_down_retry_asks_them_all_again(team, start):
    ops = start("openai", fallback=["openai/small"])
    team.model.down = {"big": SPENT, "small": HttpError(503)}
    ops.say("hello")
    ops.card("Retry")
    del team.model.down["small"]
    team.model.on("ops", "hello", "Back")
    ops.tap("Retry")
    assert ops.expect("Back") and len(ops.containing("stands in")) == 1


def test_models_that_fail_slowly_do_not_pass_a_turn_round_for_ever(team, start):
    def slowly(_):
        team.advance(hours=2)
        return HttpError(402)

    ops = start("openai", fallback=["openai/small", "openai/third"])
    team.model.default = slowly
    ops.say("hello")
    ops.card("Retry")
    assert models(team) == ["big", "small", "third"]


def test_a_provider_that_hangs_is_left_without_more_tries(team, start, monkeypatch):
    monkeypatch.setattr("bot.models.openai.SILENT_SECONDS", 0.2)
    monkeypatch.setattr("bot.models.providers.LONGEST_STRUGGLE", 0.2)
    ops = start("openai", fallback=["anthropic/middle"])
    team.model.down["big"] = Reply("never", held="start")
    assert talk(team, ops, "hello") == SONNET and models(team).count("big") <= 1


def test_a_persona_can_refuse_the_home_s_fallback(team, start):
    ops = start("ollama", "openai", fallback=["openai/small"], profile={"fallback": []})
    team.model.down["big"] = HttpError(503)
    ops.say("hello")
    ops.card("Retry")
    assert set(models(team)) == {"big"}


@pytest.mark.parametrize("way_out", ["the reset", "/model openai/small"])
def test_a_spent_quota_parks_the_work(team, start, way_out):
    ops = start("openai")
    team.model.on("ops", "hello", SPENT, "At last")
    ops.say("hello")
    ops.expect("This work goes on at")
    ops.say(way_out) if way_out.startswith("/") else team.advance(hours=2)
    assert ops.expect("At last") and len(models(team)) == 2


@pytest.fixture
def consult(team):
    def consult(line, name="other", **profile):
        sections = {"anthropic": {"base_url": team.model.url}, "command": {"other": line}}
        team.configure(providers=sections, limits={"agent_seconds": 1 if "sleep" in line else 60})
        job = call("consult", task="judge $(touch planted)", model=f"command/{name}")
        team.model.on("ops", "review", job)
        chat = team.hire("ops", **profile)
        team.start()
        chat.say("review")
        return chat

    return consult


def test_the_card_and_the_cost_report_say_that_a_command_is_not_counted(team, consult):
    ops = consult("echo fine")
    assert "budget" in ops.card().text
    ops.say("/cost")
    assert "no budget can count it" in ops.expect("is not in these figures").text


def test_a_command_asks_first_and_gets_the_brief_as_text_and_no_key(team, consult):
    ops = consult("cat > brief; env; echo NOISE >&2; echo $((6 * 7))nd")
    assert "without cards" in ops.card().text and not team.read("workspaces/ops/brief")
    team.restart()
    ops.tap("Approve")
    seen = team.model.expect("ops", "42nd").latest
    assert "judge $(touch planted)" in team.read("workspaces/ops/brief")
    assert not (team.workspace("ops") / "planted").exists()
    assert "NOISE" not in seen and "API_KEY" not in seen


@pytest.mark.parametrize(
    ("line", "choice", "heard"),
    [
        ("touch ran", "Deny", "enied"),
        ("echo broke >&2; exit 3", "Approve", "exit status 3"),
        ("sleep 30; touch ran", "Approve", "timed out"),
    ],
)
def test_the_requester_hears_why_a_command_gave_nothing(team, consult, line, choice, heard):
    consult(line).tap(choice)
    assert heard in team.model.expect("ops", nth=3).latest
    assert not (team.workspace("ops") / "ran").exists()


@pytest.mark.parametrize(
    ("case", "heard"),
    [({"name": "gone"}, "no command/gone"), ({"sandbox": "read-only"}, "in a sandbox")],
)
def test_an_unknown_command_or_a_sandboxed_persona_raises_no_card(team, consult, case, heard):
    consult("touch ran", **case)
    team.model.expect("ops", heard)


def test_a_read_only_persona_cannot_start_a_command_through_a_teammate(team, consult):
    inspector = team.hire("inspector", sandbox="read-only")
    team.model.on("inspector", "audit", call("delegate", to="ops", task="look again"))
    team.model.on("ops", "look again", call("consult", task="fix", model="command/other"))
    consult("touch ran")
    inspector.say("audit")
    team.model.expect("ops", "this task is read-only")


USE = """
import asyncio, pathlib, sys
import bot.cli.wizard, bot.cli.cost, bot.app
def loaded():
    print(*sorted({"anthropic", "openai", "claude_agent_sdk", "genai_prices"} & set(sys.modules)))
async def main():
    async with bot.app.open_app(pathlib.Path(sys.argv[1])) as app:
        loaded()
        await app.rt.providers.of(app.rt.home, app.rt.home.settings.model)
        loaded()
asyncio.run(main())
"""


@pytest.mark.slow
@pytest.mark.parametrize(("provider", "sdk"), [("anthropic", "anthropic"), ("ollama", "openai")])
def test_an_sdk_is_imported_only_when_the_home_uses_it(team, provider, sdk):
    team.use(provider)
    team.hire("ops")
    command = [sys.executable, "-c", USE, team.home]
    assert subprocess.check_output(command, env=team.child_environ(), text=True) == f"\n{sdk}\n"


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        (HttpError(400, "invalid_request_error", "WHY: unknown parameter"), "Put right"),
        (HttpError(400, "invalid_request_error", "WHY: prompt is too long"), "send less"),
        (HttpError(400, "invalid_request_error", "WHY: your API usage limits"), "spend limit"),
        (HttpError(404, "not_found_error", "WHY: no such model"), "model's id"),
    ],
)
def test_a_lasting_refusal_starts_the_fallback_with_its_reason_and_remedy(
    team, start, fault, remedy
):
    ops = start("anthropic", "groq", fallback=["groq/big"])
    team.model.down[SONNET] = fault
    assert talk(team, ops, "hello") == "big"
    notice = ops.expect("stands in").text
    assert "WHY" in notice
    assert remedy in notice


def test_a_request_that_the_model_declines_is_not_passed_to_the_fallback(team, start):
    ops = start("anthropic", "groq", fallback=["groq/big"])
    team.model.on("ops", "hello", Reply("No", stop="refusal"))
    ops.say("hello")
    assert "other words" in ops.card("Retry").text
    assert models(team) == [SONNET]


def test_a_long_rate_limit_parks_the_work_but_not_for_ever(team, start):
    ops = start("anthropic")
    team.model.down[SONNET] = HttpError(429, "rate_limit_error", "Please retry in 5 minutes.")
    ops.say("hello")
    for nth in (1, 2, 3):
        ops.expect("This work goes on at", nth)
        assert len(models(team)) == nth
        team.advance(minutes=6)
    assert "retry in 5 minutes" in ops.card("Retry").text
