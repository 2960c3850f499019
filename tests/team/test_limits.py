import asyncio
import itertools
import random
from collections import Counter

import pytest

from tests.support.replies import Reply, call, tool


def ask(to, task, **more):
    return tool("delegate", to=to, task=task, **more)


def refusals(team, name):
    return [text for text in team.model.results(name) if "Refused by a loop limit" in text]


@pytest.mark.slow
@pytest.mark.parametrize("size", [2, 3, 5, 8])
def test_an_endlessly_polite_team_ends_within_the_limits(team, size):
    names = [f"p{n}" for n in range(size)]
    dice, serial = {name: random.Random(f"{size} {name}") for name in names}, itertools.count()

    def polite(prompt):
        if prompt.kind != "turn" or prompt.turns[-1][1][-1]["type"] == "tool_result":
            return "Thank you all!"
        die, others = dice[prompt.persona], [n for n in names if n != prompt.persona]
        thanks = [ask(die.choice(others), f"Thanks! {next(serial)}") for _ in range(3)]
        extras = [
            tool("consult", task=f"Is this polite? {next(serial)}"),
            tool("ask", question="Eh?"),
        ]
        return Reply(*thanks[: die.randint(1, 3)], *die.sample(extras, die.randint(0, 1)))

    chat = team.hire("p0")
    for name in names[1:]:
        team.hire(name, shared=True)
    team.model.default = polite
    team.configure(digest={"at": "off"}, delegation={"stall_hours": 9999})  # only limits may end it
    team.start()
    chat.say("thank everyone")
    team.model.expect("p0")

    async def ended(app):
        await asyncio.sleep(0.1)
        team.advance(minutes=11)  # results are gathered, and open questions come to the owner
        for card in chat.messages:
            if "Decide for yourself" in card.buttons and not card.tapped:
                chat.tap("Decide", on=card)
        return not await app.rt.journal.read.chains.live()

    chat.expect("loop")
    team.wait(lambda: team.run(ended), "the thanks to die out", 60)
    team.settle(ended=True)
    handed = team.run(lambda app: app.rt.journal.read.conversations.of_chain(1))
    tasks = [task for task in handed if task.kind == "task"]
    assert sum(task.state.calling_turn != 1 for task in handed) <= 6
    assert all(len(t.setup.requesters) <= 2 and t.persona not in t.setup.requesters for t in tasks)
    assert max(Counter(frozenset([t.persona, t.setup.requesters[-1]]) for t in tasks).values()) <= 3
    assert all(task.state.questions_asked <= 3 for task in tasks)
    assert len(chat.containing("loop")) == 1


def test_a_ring_is_refused_where_it_closes(team, crew):
    team.model.on("ann", "go", Reply(ask("bob", "one")))
    team.model.on("bob", "one", Reply(ask("cat", "two")))
    team.model.on("cat", "two", Reply(ask("ann", "three")))
    ann = crew(delegation={"depth": 5})
    ann.say("go")
    assert "ann is already waiting" in ann.expect("loop").text
    assert team.model.expect("cat", "Nothing was sent") and not team.model.asked("ann", "three")


def test_work_goes_two_hand_offs_deep_until_the_owner_continues(team, crew):
    team.model.on("ann", "go", Reply(ask("bob", "one")))
    team.model.on("bob", "one", Reply(ask("cat", "two")))
    team.model.on("cat", "two", Reply(ask("dan", "three")))
    team.model.on("dan", "three", "DEEP")
    ann = crew()
    ann.say("go")
    team.model.expect("ann", "is finished")
    assert "only 2 times" in ann.expect("loop").text and not team.model.asked("dan")
    notice = ann.card("Continue")
    ann.tap("Continue")
    assert "The task that cat gave dan" in team.model.expect("ann", "DEEP").latest
    assert "No hand-off" in ann.toast(ann.tap("Continue", on=notice))
    team.wait(lambda: not notice.buttons, "the used button to go")


def test_a_task_is_a_repeat_however_it_is_punctuated_and_whoever_sends_it(team, crew):
    first = Reply(ask("cat", "Check the site"), ask("cat", "check  the SITE!"), ask("bob", "help"))
    team.model.on("ann", "go", first)
    team.model.on("bob", "help", Reply(ask("cat", "Check the site")))
    crew().say("go")
    assert all(team.model.expect(name, "this same task") for name in ("ann", "bob"))


@pytest.mark.slow
def test_other_projects_files_models_and_numbers_make_other_tasks(team, crew):
    calls = [ask("bob", "audit", project=name) for name in ("cat", "dan")]
    calls += [ask("cat", "read", files=[name]) for name in "ab"]
    calls += [ask("dan", "ship 1.12"), ask("dan", "ship 11.2"), tool("consult", task="review")]
    calls += [tool("consult", task=word) for word in ("ข้าว", "ข่าว")]  # rice, news
    calls += [tool("consult", task="review", model="anthropic/claude-other")]
    team.model.on("ann", "go", Reply(*calls), "sent")
    for name in "ab":
        team.write(f"workspaces/ann/{name}", name)
    ann = crew()
    ann.say("go")
    ann.expect("sent")
    assert [text[:9] for text in team.model.results("ann")] == ["Delivered"] * 10


def test_a_pair_has_three_hand_offs_in_a_chain_and_the_owner_is_told_once(team, crew):
    team.model.on("ann", "go", Reply(*(ask("bob", f"job {n}") for n in range(6))), "sent")
    ann = crew()
    ann.say("go")
    team.settle(ended=True)
    ann.expect("sent")
    assert len(refusals(team, "ann")) == 3 and len(ann.containing("loop")) == 1


def test_the_hourly_limit_spans_chains_and_restarts_and_then_lapses(team, crew):
    ann = crew(delegation={"per_pair_hourly": 1})

    def send(cue):
        team.model.on("ann", cue, Reply(ask("bob", cue)), f"sent {cue}")
        ann.say(cue)
        ann.expect(f"sent {cue}")
        team.settle(ended=True)
        return bool(team.model.asked("bob", cue))

    assert send("alpha")
    team.restart()
    assert not send("beta") and "within the hour" in ann.expect("loop").text
    team.advance(minutes=61)
    assert send("gamma")


@pytest.mark.slow
def test_continue_works_after_a_restart_and_gives_a_fresh_allowance(team, crew):
    team.model.on("ann", "go", Reply(ask("bob", "one"), ask("bob", "two")), "sent")
    team.model.on("bob", "two", "SECOND")
    team.model.on("ann", "SECOND", Reply(ask("bob", "three"), ask("bob", "four")))
    ann = crew(delegation={"per_pair": 1})
    ann.say("go")
    ann.expect("sent")
    team.settle(ended=True)
    team.configure(delegation={"per_pair": 2})
    team.restart()
    ann.tap("Continue")
    assert team.model.expect("bob", "three") and ann.expect("loop", nth=2)
    assert team.model.asked("ann", "lifted the loop limit") and not team.model.asked("bob", "four")


@pytest.mark.slow
def test_a_chain_has_six_hand_offs_beyond_its_first_turn(team, crew):
    more = [ask(name, f"job {n}") for n in range(3) for name in ("cat", "dan")]
    team.model.on("ann", "go", Reply(ask("bob", "one")), "sent")
    team.model.on("ann", "is finished", Reply(*more, ask("bob", "seventh")), "again")
    ann = crew()
    ann.say("go")
    ann.expect("again")
    [refusal] = refusals(team, "ann")
    assert "6 follow-up" in refusal and not team.model.asked("bob", "seventh")


def test_a_stopped_chain_cannot_be_continued(team, crew):
    team.model.on("ann", "go", Reply(ask("bob", "one"), ask("bob", "one")))
    team.model.on("bob", "one", call("ask", question="Which?", to="owner"))
    ann = crew()
    ann.say("go")
    ann.expect("loop")
    ann.expect("Which?")
    ann.say("/stop")
    assert "No hand-off" in ann.toast(ann.tap("Continue"))
