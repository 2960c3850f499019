"""Budgets and the account of what was spent. A million tokens of `openai/big` cost a dollar."""

import json

import pytest

from tests.support.replies import Reply, tool

LOOK = tool("recall", query="anything")


def costing(dollars, *blocks, cached=0):
    usage = {"input_tokens": 0, "output_tokens": round(dollars * 1e6)}
    return Reply(*blocks, usage=usage | {"cache_read_input_tokens": cached})


@pytest.fixture
def start(team):
    def start(priced=True, **budget):
        team.use("openai", "ollama")
        prices = {"openai/big": {"input": 1, "output": 1, "cache_read": 0}}
        team.configure(budget=budget, prices=prices if priced else {}, window={"tokens": 10**9})
        chat = team.hire("ops")
        team.start()
        return chat

    return start


@pytest.fixture
def paused(team, start):
    """The day's dollar is spent in mid-turn. The turn's last words are `Finished`."""
    ops = start(daily=1)
    team.model.on("ops", "work", costing(1.2, LOOK), "Finished")
    ops.say("work")
    ops.card("Add $1.00")
    return ops


def test_a_budget_warns_once_at_80_percent_and_pauses_at_100(team, start):
    ops = start(daily=1)
    steps = [costing(dollars, LOOK) for dollars in (0.79, 0.02, 0.1, 0.1)]
    team.model.on("ops", "work", *steps)
    ops.say("work")
    assert "budget of $1.00 is spent ($1.01)" in ops.card("Add").text
    team.advance(minutes=2)
    team.tick()
    [warning] = ops.containing("spending is at")
    assert "$0.81" in warning.text and warning.silent
    assert len(team.model.prompts) == 4 and len(ops.containing("is spent")) == 1


@pytest.mark.slow
def test_a_raise_works_after_a_restart_and_is_itself_kept(team, paused):
    team.restart()
    paused.tap("Add")
    paused.expect("Finished")
    team.restart()
    team.model.on("ops", "more", costing(1, LOOK))
    paused.say("more")
    assert "budget of $2.20 is spent" in paused.card("Add").text


@pytest.mark.parametrize("waits", [True, False])
def test_a_new_day_lets_the_work_go_on(team, paused, waits):
    if waits:
        paused.tap("Wait")
        paused.expect("until tomorrow")
        team.advance(hours=1)
        team.tick()
    assert not paused.containing("Finished")
    team.advance(hours=11)
    paused.expect("Finished")
    team.settle()
    [card] = paused.containing("is spent")
    assert not card.buttons


def test_an_owner_who_chose_to_wait_and_then_writes_is_asked_again(team, paused):
    paused.tap("Wait")
    team.settle()
    paused.say("are you there")
    team.settle()
    team.advance(minutes=1)
    paused.tap("Add")
    paused.expect("Finished")


def test_that_question_comes_at_once(team, paused):
    paused.tap("Wait")
    team.settle()
    paused.say("are you there")
    team.settle()
    assert len(paused.containing("is spent")) == 2


def test_a_local_model_is_outside_the_budget(team, paused):
    paused.say("/model ollama/small")
    paused.expect("Finished")
    team.settle()
    assert not paused.containing("is spent")[0].buttons


def test_one_card_serves_all_the_work_that_the_day_s_budget_holds_up(team, start):
    blog, ops = team.hire("blog"), start(daily=1)
    team.model.on("ops", "work", costing(1, LOOK), "Finished")
    team.model.on("blog", "write", "Written")
    ops.say("work")
    ops.card("Add")
    blog.say("write")
    blog.tap("Add")
    assert blog.expect("Written") and ops.expect("Finished") and ops.expect("Raised")


@pytest.mark.parametrize("choice", ["Add $2.00", "Stop"])
def test_a_chain_s_budget_covers_its_delegates(team, start, choice):
    team.hire("bob", shared=True)
    ops = start(chain=2)
    team.model.on("ops", "work", costing(1, tool("delegate", to="bob", task="dig")))
    team.model.on("bob", "dig", costing(1.5, LOOK), "GOLD")
    ops.say("work")
    assert "“work” has spent its budget of $2.00" in ops.card(choice).text
    ops.tap(choice)
    if choice == "Stop":
        team.model.on("ops", "other", "A new chain")
        team.settle()
        ops.say("other")
        assert ops.expect("A new chain") and len(team.model.asked("bob")) == 1
    else:
        team.model.expect("ops", "GOLD")
        team.settle()
        ops.say("/trace 1")
        assert "bob" in ops.expect("$1.50").text


def test_an_unknown_price_is_shown_as_unknown_and_falls_under_the_token_cap(team, start):
    ops = start(priced=False, daily_tokens="1,000,000")
    team.model.on("ops", "work", costing(1, LOOK), "Finished")
    ops.say("work")
    ops.card("Add 1,000,000 tokens")
    ops.say("/cost")
    assert "$" not in ops.expect("Today: unknown").text
    ops.tap("Add")
    ops.expect("Finished")


def test_cost_names_a_write_back_in_the_owners_words(team, start):
    ops = start()
    team.model.on("ops", "work", "Finished")
    ops.say("work")
    ops.expect("Finished")
    ops.say("/new")
    team.settle()
    ops.say("/cost")
    assert "#2 Writing a conversation into memory" in ops.expect("#1 work").text


@pytest.mark.slow
def test_cost_is_shown_by_persona_model_and_task_with_the_cache_hit_rate(team, start):
    ops = start()
    usage = {"input_tokens": 250_000, "cache_read_input_tokens": 750_000, "output_tokens": 250_000}
    team.model.on("ops", "work", Reply("Finished", usage=usage))
    ops.say("/cost")
    ops.expect("0 calls")
    ops.say("work")
    ops.expect("Finished")
    ops.say("/cost")
    shown = ops.expect("cache 75%").text
    for name in ("Today", "ops", "openai/big", "#1 work"):
        assert f"{name}: $0.50 · 1 calls · 1,250,000 tokens · cache 75%" in shown
    assert "5% of today's budget of $10.00" in shown
    assert team.cli("cost").stdout.strip() == shown
    figures = json.loads(team.cli("cost", "--days", 7, "--json").stdout)["models"]["openai/big"]
    assert (figures["dollars"], figures["cache_hit_rate"]) == (0.5, 0.75)
