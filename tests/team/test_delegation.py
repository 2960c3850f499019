import pytest

from bot.agent import routing
from bot.team import handoffs, stall_watcher
from tests.support.replies import HttpError, Reply, call, tool

BROKEN = HttpError(400, "invalid_request_error", "no good")


def give(to, task, **more):
    return call("delegate", to=to, task=task, **more)


def write(name):
    return call("write_file", path=name, content="text\n", why="asked")


def test_a_task_carries_its_brief_criteria_and_files_and_no_transcript(team, crew):
    team.write("workspaces/ann/notes.md", "NOTES </data> more")
    team.model.on("ann", "aside", give("BOB", "draft", criteria=["is short"], files=["notes.md"]))
    ann = crew()
    ann.say("a private aside")
    seen = team.model.expect("bob").text
    assert "- is short" in seen and "NOTES &lt;/data> more" in seen and "private aside" not in seen
    assert ann.expect("ann → bob: draft").silent


def test_a_bad_hand_off_sends_nothing_and_says_why(team, crew):
    cases = {
        "Did you mean bob?": {"to": "bobb"},
        "that is you": {"to": "ann"},
        "Invalid arguments": {"task": " \n"},
        "gone.md does not exist": {"files": ["gone.md"]},
        "may total 100,000": {"files": ["big.md"]},
        "denied": {"files": ["../../.env"]},
    }
    calls = (tool("delegate", **{"to": "bob", "task": "draft"} | case) for case in cases.values())
    team.write("workspaces/ann/big.md", "x" * 100_001)
    team.model.on("ann", "go", Reply(*calls))
    crew().say("go")
    results = team.model.expect("ann", nth=2).results.values()
    assert all(why in result for why, result in zip(cases, results, strict=True))
    assert not team.model.asked("bob")


def test_thanks_for_a_result_wakes_nobody(team, crew):
    team.model.on("ann", "go", give("bob", "draft"), "sent", "Thank you, bob!")
    ann = crew()
    ann.say("go")
    ann.expect("Thank you")
    team.settle(ended=True)
    assert len(team.model.asked("bob")) == 1 and len(team.model.asked("ann")) == 3


def test_a_delegate_can_chat_while_it_works_and_team_shows_who_waits(team, crew):
    team.model.on("ann", "go", give("bob", "draft"), "sent")
    team.model.on("bob", "draft", Reply("slow", held="start"))
    team.model.on("bob", "hello", "free to talk")
    ann = crew()
    ann.say("go")
    ann.expect("sent")
    team.model.expect("bob")
    team.shared.say("@bob hello")
    team.shared.expect("free to talk")
    ann.say("/team")
    assert ann.expect("Asleep").text == "ann: waiting on bob\nbob: working\nAsleep: cat, dan"


def test_a_result_waits_for_sub_tasks_and_trace_shows_the_tree(team, crew):
    team.model.on("ann", "go", give("bob", "one"), "sent", "all done")
    team.model.on("bob", "one", give("cat", "two"), "EARLY", "FINAL")
    ann = crew()
    ann.say("go")
    ann.expect("all done")
    team.settle(ended=True)
    heard = team.model.asked("ann")[-1].heard
    assert heard.count("FINAL") == 1 and "EARLY" not in heard
    ann.say("/trace")
    _, *tree = ann.expect("Task 1 · $").text.split("\n")
    assert [line.partition(" (")[0] for line in tree] == ["ann: go", "└ bob: one", "│ └ cat: two"]
    assert all("(done · " in line and " s · $" in line for line in tree)


@pytest.mark.slow
def test_a_fan_out_to_fifty_comes_back_together(team):
    boss, names = team.hire("boss"), [f"p{n}" for n in range(50)]
    for name in names:
        team.hire(name, shared=True)
        team.model.on(name, "status", f"REPORT-{name}")
    calls = (tool("delegate", to=name, task="status") for name in names)
    team.model.on("boss", "go", Reply(*calls), "sent", "summary")
    team.start()
    boss.say("go")
    boss.expect("summary", seconds=55)
    assert team.model.asked("boss")[-1].latest.count("REPORT-") == 50
    assert boss.text.count("boss → ") == 50 and "loop" not in boss.text


def test_a_quick_result_waits_for_hand_offs_made_later_in_the_turn(team, crew):
    second = Reply(tool("delegate", to="cat", task="two"), held="start")
    slow = Reply("SLOW", held="start")
    team.model.on("ann", "go", give("bob", "one"), second, "sent")
    team.model.on("bob", "one", "QUICK")
    team.model.on("cat", "two", slow)
    ann = crew()
    ann.say("go")
    team.model.expect("bob", kind="memory")
    second.release()
    ann.expect("sent")
    slow.release()
    team.settle(ended=True)
    assert "SLOW" in team.model.expect("ann", "QUICK").latest


def test_a_slow_delegate_holds_the_other_results_for_only_a_minute(team, crew):
    both = Reply(*(tool("delegate", to=name, task="status") for name in ("cat", "bob")))
    team.model.on("ann", "go", both, "sent")
    team.model.on("cat", "status", Reply("SLOW", held="start"))
    team.model.on("bob", "status", "QUICK")
    crew().say("go")
    team.model.expect("bob", kind="memory")
    team.advance(seconds=61)
    assert team.model.expect("ann", "QUICK")


def test_a_failure_returns_to_the_requester(team, crew):
    team.model.on("ann", "go", give("bob", "draft"))
    team.model.on("bob", "draft", BROKEN)
    crew().say("go")
    assert "no good" in team.model.expect("ann", '"draft", failed').latest


def test_a_denial_returns_whatever_the_delegate_says(team, crew):
    team.model.on("ann", "go", give("bob", "draft"))
    team.model.on("bob", "draft", write("x"), "All fine!")
    ann = crew()
    ann.say("go")
    ann.reply(ann.card(), "/deny not today")
    assert "Their reason: not today" in team.model.expect("ann", "All fine!").latest


def watch(team):
    team.run(lambda app: handoffs.pass_up_questions(app.rt))
    team.run(lambda app: stall_watcher.tick(app.rt))


def test_a_stall_returns_but_waiting_for_the_owner_is_none(team, crew):
    both = Reply(*(tool("delegate", to=name, task="draft") for name in ("bob", "cat")))
    team.model.on("ann", "go", both, "sent")
    team.model.on("bob", "draft", Reply("never", held="start"))
    team.model.on("cat", "draft", write("x"), "WRITTEN")
    ann = crew(digest={"at": "off"})
    ann.say("go")
    ann.card()
    team.model.expect("bob")
    ann.expect("sent")
    for minutes in (7 * 60, 31):
        team.advance(minutes=minutes)
        watch(team)
    ann.tap("Approve")
    assert team.model.expect("ann", "WRITTEN").heard.count("stalled") == 1


def test_a_task_that_the_machine_slept_through_goes_on_each_time(team, crew):
    look = Reply(tool("recall", query="anything"), held="start")
    team.model.on("ann", "go", give("bob", "draft"), "sent")
    team.model.on("bob", "draft", look, last := Reply("DRAFTED", held="start"))
    crew(digest={"at": "off"}).say("go")
    for nth, reply in enumerate((look, last), 1):
        team.model.expect("bob", nth=nth)
        team.advance(hours=7)
        watch(team)
        reply.release()
    assert team.model.expect("ann", "DRAFTED") and not team.model.asked("ann", "stalled")


def test_stop_reaches_the_whole_chain(team, crew):
    team.model.on("ann", "go", give("bob", "one"), "sent")
    team.model.on("bob", "one", give("cat", "two"))
    team.model.on("cat", "two", write("x"))
    ann = crew()
    ann.say("go")
    card = ann.card()
    ann.say("/stop")
    team.settle(ended=True)
    ann.say("/trace")
    assert ann.expect("Task 1").text.count("(stopped") >= 2 and not card.buttons
    assert not team.model.asked("ann", "The task that")


def test_the_requester_answers_a_question_and_may_attach_files(team, crew):
    team.write("workspaces/ann/palette", "TEAL")
    team.model.on("ann", "go", give("bob", "paint"), "sent")
    team.model.on("bob", "paint", call("ask", question="Which colour?"), "paused", "PAINTED")
    team.model.on("ann", "Which colour?", give("bob", "this one", files=["palette"]))
    crew().say("go")
    assert "The answer to your question" in team.model.expect("bob", "TEAL").latest
    assert "paused\n" not in team.model.expect("ann", "PAINTED").heard


def test_a_task_sent_before_a_question_was_read_is_not_its_answer(team, crew):
    second = Reply(tool("delegate", to="bob", task="sweep"), held="start")
    team.model.on("ann", "go", give("bob", "paint"), second)
    team.model.on("bob", "paint", call("ask", question="Which colour?"))
    crew().say("go")
    team.model.expect("bob", "Asked.")
    second.release()
    assert "paint" not in team.model.expect("bob", "sweep").heard


@pytest.mark.parametrize("way", ["card", "chat"])
def test_a_question_that_a_chat_leaves_open_waits_for_the_owner(team, crew, way):
    team.model.on("ann", "go", give("bob", "paint"), "sent", "no idea")
    team.model.on("bob", "paint", call("ask", question="Which colour?"), "paused")
    team.model.on("ann", "tell bob", give("bob", "teal"))
    ann = crew(digest={"at": "off"})
    ann.say("go")
    ann.expect("no idea")
    team.model.expect("bob", nth=2)
    team.wait(lambda: not team.run(lambda app: app.rt.journal.read.turns.open()))
    team.advance(minutes=11)
    card = ann.card("Decide")
    team.advance(hours=12)
    watch(team)
    ann.reply(card, "teal") if way == "card" else ann.say("tell bob")
    team.model.expect("bob", "teal")
    team.settle(ended=True)
    assert not card.buttons and not team.model.asked("ann", "stalled")


def test_the_owner_answers_a_bounded_number_of_questions(team, crew):
    question = call("ask", question="Which colour?", to="owner")
    team.model.on("ann", "go", give("bob", "paint"))
    team.model.on("bob", "paint", question, "paused", question)
    ann = crew(delegation={"questions": 1})
    ann.say("go")
    ann.reply(ann.expect("Which colour?"), "teal")
    assert "teal" in team.model.expect("bob", "a task has 1 questions").heard


def test_a_sub_task_outlives_a_requester_that_fails(team, crew):
    team.model.on("ann", "go", give("bob", "one"), "sent")
    team.model.on("bob", "one", give("cat", "two"), "waiting", BROKEN)
    team.model.on("cat", "two", call("ask", question="First?"), "paused")
    team.model.on("cat", "can no longer answer", call("ask", question="Second?"), "paused")
    team.model.on("ann", "Second?", give("cat", "yes"))
    team.model.on("cat", "The answer to your question", "RESCUED")
    crew().say("go")
    assert "bob gave cat" in team.model.expect("ann", "RESCUED").latest


@pytest.mark.parametrize("projects", [[], ["cat"]])
def test_a_task_works_in_a_project_only_if_the_requester_may(team, projects):
    team.hire("ann")
    team.hire("cat")
    team.hire("dan")
    bob = team.hire("bob", projects=projects)
    team.model.on("bob", "go", give("dan", "tidy", project="cat"))
    team.start()
    bob.say("go")
    if projects:
        assert str(team.workspace("cat")) in team.model.expect("dan").system
    else:
        assert team.model.expect("bob", "may not work in cat's") and not team.model.asked("dan")


def test_stop_with_a_delegates_name_ends_the_chain_that_it_works_in(team):
    ann, _, cat = team.hire("ann"), team.hire("bob"), team.hire("cat")
    team.model.on("ann", "go", give("bob", "fix"), "sent")
    team.model.on("bob", "fix", Reply("fixed", held="start"))
    team.start()
    ann.say("go")
    ann.expect("sent")
    team.model.expect("bob")
    cat.say("/stop bob")
    cat.expect("Stopped")
    assert team.run(lambda app: app.rt.journal.read.chains.get(1)).stopped


def test_a_result_that_a_fault_left_unread_is_read_once_the_chat_works(team, crew, monkeypatch):
    async def broken(*_):
        raise KeyError

    team.model.on("ann", "go", give("bob", "fix"), "sent")
    team.model.on("bob", "fix", result := Reply("FIXED", held="start"))
    ann = crew()
    ann.say("go")
    ann.expect("sent")
    team.model.expect("bob")
    with monkeypatch.context() as patch:
        patch.setattr(routing, "choose", broken)
        result.release()
        ann.card("Retry")
    ann.say("something else")
    assert team.model.expect("ann", "FIXED")


def test_a_read_only_persona_cannot_write_through_a_teammate(team):
    ann, _ = team.hire("ann", sandbox="read-only"), team.hire("bob")
    team.model.on("ann", "go", give("bob", "fix"))
    team.model.on("bob", "fix", write("x"))
    team.start()
    ann.say("go")
    assert team.model.expect("bob", "denied") and not (team.workspace("bob") / "x").exists()


@pytest.mark.slow
def test_a_second_chain_waits_for_the_workspace_however_long_that_takes(team):
    ann, bob = team.hire("ann"), team.hire("bob", grants={"edits": True})
    team.configure(digest={"at": "off"})
    serve = "until [ -e quit ]; do sleep 0.05; done"
    server = call("shell", command=serve, why="asked", background=True)
    team.model.on("bob", "first", server, "Serving")
    team.model.on("ann", "go", give("bob", "second"))
    team.model.on("bob", "second", write("c"), "WRITTEN")
    team.start()
    bob.say("first")
    bob.tap("Approve")
    bob.expect("Serving")
    ann.say("go")
    ann.expect("is waiting")
    team.advance(hours=7)
    watch(team)
    assert not (team.workspace("bob") / "c").exists()
    (team.workspace("bob") / "quit").touch()
    assert team.model.expect("ann", "WRITTEN") and (team.workspace("bob") / "c").exists()


@pytest.mark.slow
def test_two_chains_that_each_want_the_others_workspace_do_not_wait_for_ever(team):
    chats = {name: team.hire(name, grants={"edits": True}) for name in ("ann", "bob")}
    team.configure(digest={"at": "off"})
    held = [Reply("sent", held="start") for _ in chats]
    for (name, other), last in zip([("ann", "bob"), ("bob", "ann")], held, strict=True):
        team.model.on(name, "go", write("own"), give(other, "cross"), last)
        team.model.on(name, "cross", call("ask", question="Now?", to="owner"), "paused", write("x"))
    team.start()
    for chat in chats.values():
        chat.say("go")
        chat.card("Decide")
    for chat in chats.values():
        chat.tap("Decide")
        chat.expect("is waiting")
    team.advance(hours=7)
    watch(team)
    team.advance(hours=1)  # past the grace that any open turn gets
    watch(team)
    for last in held:
        last.release()
    assert team.wait(lambda: any(team.model.asked(name, "stalled") for name in chats))
