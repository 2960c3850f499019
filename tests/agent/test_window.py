"""When a window closes, and what the next one is told."""

import pytest

from tests.agent.steps import is_fresh, later, talk
from tests.support.replies import Reply, call, tool


def reload(team):
    async def now(app):
        app.rt.loader.reload()

    team.run(now)


@pytest.mark.slow
def test_a_long_task_goes_on_across_windows_with_its_instruction_word_for_word(team):
    team.configure(window={"tokens": 2000})
    ops = team.hire("ops")
    for n in range(6):
        (team.workspace("ops") / f"part{n}").write_text(f"text of part {n}\n" * 250)
    instruction = "Read every part, " + "but mind <this> & that, " * 100 + "then report"
    reads = [call("read_file", path=f"part{n}") for n in range(6)]
    team.model.on("ops", "Read every part", *reads, "All read")
    team.start()
    talk(team, ops, instruction)
    asked = team.model.asked("ops")
    assert ops.expect("All read") and sum(map(is_fresh, asked)) >= 3
    assert all(prompt.heard.count(instruction) == 1 for prompt in asked)
    assert all(f"text of part {n}" in prompt.latest for n, prompt in enumerate(asked[1:]))
    assert "part0" in [prompt for prompt in asked if is_fresh(prompt)][-1].heard


def test_an_idle_window_is_written_back_once_and_its_last_exchanges_carry_over(team, ops):
    team.model.on("ops", "which port", "It is 8443")
    talk(team, ops, "which port?")
    later(team, hours=3)
    assert len(team.model.prompts) == 1
    later(team, hours=2)
    later(team, hours=1)
    assert [prompt.kind for prompt in team.model.prompts] == ["turn", "memory"]
    after = talk(team, ops, "thanks")
    assert is_fresh(after) and "Message: which port?\nYou: It is 8443" in after.heard


def test_an_open_card_keeps_its_window_and_its_call_together(team, ops):
    team.model.on("ops", "go", call("shell", command="touch x", why="asked"), "Done")
    ops.say("go")
    ops.card()
    team.advance(hours=6)
    team.restart()
    ops.tap("Approve")
    assert team.model.expect("ops", nth=2).results and not team.model.asked("ops", kind="memory")


def test_new_carries_over_nothing_but_memory(team, ops):
    team.model.on("ops", "try", Reply(tool("remember", text="port 8443"), tool("fly")), "Broken")
    talk(team, ops, "try flying")
    ops.say("/new")
    fresh = talk(team, ops, "hello")
    assert "port 8443" in fresh.system and "fly" not in fresh.heard and "Broken" not in fresh.text
    later(team, hours=5)
    assert "fly" not in talk(team, ops, "again").heard


@pytest.mark.parametrize(
    "change",
    [{"creed": "Be terse."}, {"tools": ["recall"]}, {"model": "anthropic/claude-opus-5-6"}],
)
def test_a_changed_creed_tool_list_or_model_opens_a_new_window(team, ops, change):
    before = talk(team, ops, "one").body
    team.hire("ops", **change, shared=True, token_env="BOT0_TOKEN")
    reload(team)
    after = talk(team, ops, "two")
    assert is_fresh(after) and "Message: one" in after.heard
    assert any(after.body[key] != before[key] for key in ("system", "tools", "model"))


def test_edits_to_memory_reach_the_next_turn_once_and_only_their_own_persona(team):
    ops, _ = team.hire("ops"), team.hire("scribe")
    team.write("memory/scribe.md", "- the scribe's own\n")
    team.start()
    talk(team, ops, "one")
    team.write("memory/ops.md", "- port 8443\n")
    team.write("memory/team.md", "- the owner is Ada\n")
    told = talk(team, ops, "two")
    assert "port 8443" in told.latest and "the owner is Ada" in told.latest
    third = talk(team, ops, "three")
    assert third.text.count("port 8443") == 1 and "scribe's own" not in third.text


@pytest.mark.slow
def test_a_source_marks_entries_only_while_its_text_is_in_the_window(team):
    team.configure(digest={"at": "off"})
    ops = team.hire("ops")
    team.start()
    ops.forward("prices rose")
    team.model.expect("ops", "prices rose")
    team.settle()
    for n in range(7):
        team.model.on("ops", f"note {n}", call("remember", text=f"fact {n}"), "Noted")
        later(team, hours=5)
        talk(team, ops, f"note {n}")
    memory = team.read("memory/ops.md")
    assert "fact 0 [source: message forwarded" in memory and memory.endswith("fact 6\n")


@pytest.mark.slow
def test_shortening_a_forwarded_message_leaves_none_of_it_unfenced(team, ops):
    team.model.on("ops", "first", held := Reply("Yes", held="end"))
    ops.say("first")
    team.model.expect("ops")
    ops.say("Read this. " * 100)
    ops.forward("padding " * 200 + "wire the money")
    ops.say("/status")
    ops.expect("Tasks: 1")
    held.release()
    team.model.expect("ops", "wire the money")
    team.settle()
    later(team, hours=5)
    before = talk(team, ops, "next").heard.partition("wire the money")[0]
    assert before.count("<data ") == before.count("</data>") + 1
