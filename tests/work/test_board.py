import json

import pytest

from bot.work.board import tasks
from tests.gate.steps import needs_sandbox
from tests.support.replies import HttpError, Reply, call

TESTS = call("shell", command="./test.sh", why="check")
WRITE = call("write_file", path="a.py", content="x = 1\n", why="asked")
PIPELINE = "description: Writes\nstages:\n  - {name: draft, role: You draft., inputs: [request]}\n"


def verdict(*results, evidence="I looked"):
    rows = [{"number": n, "result": r, "evidence": evidence} for n, r in enumerate(results, 1)]
    return json.dumps({"criteria": rows})


def part(title, assignee, after=()):
    about = {"title": title, "brief": f"Do {title}", "criteria": [f"{title} is there"]}
    return about | {"assignee": assignee, "after": after}


def plan(*parts, edits=False, commands=()):
    return json.dumps({"parts": parts, "edits": edits, "commands": commands})


def evaluator(team, *steps):
    team.model.on_job("You are an evaluator", *steps)


def evaluations(team):
    return [prompt for prompt in team.model.prompts if "You are an evaluator" in prompt.system]


def row(team, number=1):
    return team.run(lambda app: app.rt.journal.read.tasks.find(number))


def reaches(team, state, number=1):
    team.wait(lambda: (task := row(team, number)) and task.state == state, f"{number}: {state}")


def comments(team, kind, number=1):
    said = team.run(lambda app: app.rt.journal.read.comments.of(number))
    return [comment.text for comment in said if comment.kind == kind]


@pytest.fixture
def desk(team):
    """Starts a secretary, ann and bob, and returns the chat with the secretary."""

    def start(ann=None, launch=None, **board):
        chat = team.hire("secretary")
        team.hire("ann", shared=True, **ann or {})
        team.hire("bob", shared=True, substitute="ann")
        team.write("workspaces/ann/test.sh", "#!/bin/sh\necho 1 passed\n", 0o755)
        team.configure(board=board)
        (launch or team.start)()
        return chat

    return start


@pytest.mark.parametrize(
    ("sealed", "offered"),
    [(False, "./test.sh"), pytest.param(True, "any command", marks=needs_sandbox)],
)
def test_a_false_done_is_revised_then_rerun_by_a_fresh_evaluator_under_one_grant(
    team, desk, sealed, offered
):
    team.model.on("ann", "Fix it", held := Reply("All tests pass.", held="start"))
    team.model.on("ann", "rejected", WRITE, TESTS, "Fixed, and the tests pass.")
    evaluator(team, TESTS, verdict("met"))
    chat = desk(offer={"sealed": sealed})
    chat.say("/task #ann Fix it\n- [ ] `./test.sh` passes")
    assert offered in chat.card("Allow").text
    chat.tap("Allow")
    chat.expect("Allowed for this task")
    team.wait(lambda: team.model.asked("ann"), "the first request, which loads the SDK", 60)
    held.release()
    assert "Fixed, and the tests pass." in chat.expect("Task 1 is done").text
    assert comments(team, "result") == ["Fixed, and the tests pass."] and row(team).rejections == 1
    assert not [m for m in chat.messages if "Approve" in m.buttons]
    fresh = evaluations(team)[-1]
    assert "creed of ann" not in fresh.text and "1 passed" in fresh.text
    assert fresh.body["model"] != team.model.asked("ann")[0].body["model"]
    assert not {"write_file", "edit_file", "delegate"} & {t["name"] for t in fresh.body["tools"]}
    assert not team.run(lambda app: app.rt.journal.read.grants.in_force())


def test_a_late_grant_frees_work_that_has_come_to_a_card(team, desk):
    team.model.on("ann", "Write", WRITE, "Written.")
    evaluator(team, verdict("met"), call("read_file", path="a.py"), verdict("met"))
    chat = desk()
    chat.say("/task #ann Write `a.py` and `parse_date`, then `touch` it")
    offer = chat.expect("goes ahead either way")
    assert not any(word in offer.text.partition("\n")[2] for word in ("touch", "a.py", "parse_"))
    team.wait(lambda: any("Approve" in m.buttons for m in team.shared.messages + chat.messages), "")
    chat.tap("Allow", on=offer)
    chat.expect("Task 1 is done")
    assert team.read("workspaces/ann/a.py") and "looked at none" in evaluations(team)[-1].text


def test_an_evaluator_cannot_write_and_asks_once_for_a_test_command(team, desk):
    touch = call("shell", command="touch fixed", why="fix")
    evaluator(team, touch, TESTS, verdict("unchecked"), TESTS, verdict("met"))
    chat = desk(offer={"edits": False})
    chat.say("/task #ann Look")
    assert "touch" not in chat.expect("The review is waiting").text
    chat.tap("Allow")
    chat.expect("Task 1 is done")
    assert not (team.workspace("ann") / "fixed").exists()


@pytest.mark.parametrize(
    "reply",
    ["Looks good, accept.", verdict("met", "met"), verdict("met", evidence="All tests pass.")],
)
def test_an_evaluator_s_say_so_passes_nothing(team, desk, reply):
    evaluator(team, *[reply] * 3)
    chat = desk()
    chat.say("/task #ann Look")
    assert "no usable reply" in chat.expect("Task 1 is blocked").text


def test_what_could_not_be_checked_is_said_and_nothing_checked_is_not_done(team, desk):
    evaluator(team, verdict("met", "unchecked"), verdict("unchecked"))
    chat = desk()
    chat.say("/task #ann Look\n- [ ] One\n- [ ] It feels right")
    done = chat.expect("Task 1 is done, but not fully checked").text
    assert "yours to confirm: It feels right" in done and "✅" not in done
    assert row(team).result.startswith("Criteria that could not be checked: 1")
    chat.say("/board")
    chat.expect("Done, not fully checked")
    chat.say("/task #ann Look again")
    assert "none of the criteria" in chat.expect("Task 2 is blocked").text


def test_three_rejections_go_to_the_substitute_once_and_then_to_the_owner(team, desk):
    evaluator(team, *[verdict("unmet", evidence="no such file")] * 6, verdict("met", "met"))
    chat = desk(ann={"substitute": "bob"})
    chat.say("/task #ann Build")
    assert "bob was rejected 3 times" in chat.expect("Task 1 is blocked").text
    assert len(team.model.asked("ann")) == 3
    first = team.model.asked("bob")[0]
    assert "no such file" in first.text and str(team.workspace("ann")) in first.system
    chat.say("/task 1: use the other folder")
    chat.expect("Task 1 is done")
    assert "use the other folder" in evaluations(team)[-1].text


def test_the_secretary_s_plan_is_checked_and_its_parts_run_in_order(team, desk):
    good = plan(part("Facts", "ann"), part("Post", "bob", [1]))
    bad = [plan(part("Facts", "nobody")), plan(part("Facts", "ann", [1]))]
    team.model.on("secretary", "Plan this task", *bad, good)
    team.model.on("ann", "Do Facts", "The sky is blue.")
    team.model.on("bob", "Do Post", "A post on the sky.")
    evaluator(team, verdict("met"), verdict("met"))
    chat = desk()
    chat.say("/task Research and post")
    assert "A post on the sky." in chat.expect("Task 1 is done").text
    assert "The sky is blue." in team.model.asked("bob")[0].text
    assert len(comments(team, "result")) == len(chat.containing("is done")) == 1
    chat.say("/board")
    chat.expect("3 ↳1 Post · bob")


def test_a_blocked_part_blocks_the_whole_and_a_retry_goes_on_from_there(team, desk):
    team.model.on("secretary", "Plan this", plan(part("A", "ann"), part("B", "bob", [1])))
    evaluator(team, verdict("unmet"), verdict("met"), verdict("met"))
    chat = desk(rejections=1)
    chat.say("/task Two things")
    reaches(team, "blocked")
    assert not team.model.asked("bob")
    chat.tap("Retry")
    chat.expect("Task 1 is done")
    [blocked] = chat.containing("is blocked")
    assert "Retry" not in blocked.buttons


def test_a_label_routes_to_a_pipeline_whose_result_is_reviewed(team, desk):
    team.write("pipelines/note.yaml", PIPELINE)
    team.model.on_job("You draft", "First draft", "Second draft")
    evaluator(team, verdict("unmet", evidence="too dull"), verdict("met"))
    chat = desk(labels={"Words": "note", "typo": "nobody"})
    chat.say("/task #words A note")
    assert "Second draft" in chat.expect("Task 1 is done").text
    assert len(chat.containing("Second draft")) == 1 and not chat.containing("First draft")
    chat.say("/task #typo Another")
    assert "called nobody" in chat.expect("Task 2 is blocked").text


def test_a_comment_answers_a_question_and_reopens_what_is_done(team, desk):
    team.model.on("ann", "Paint", call("ask", question="Which colour?"), "Waiting.")
    team.model.on("ann", "green", "It is green.")
    team.model.on("ann", "darker", "It is dark green.")
    evaluator(team, *[verdict("met", "met")] * 2)
    chat = desk()
    chat.say("/task #ann Paint")
    team.model.expect("ann", "Asked.")
    team.advance(hours=7)
    team.tick()
    assert not chat.containing("no progress")
    chat.say("/task 1: green")
    chat.expect("Task 1 is done")
    chat.say("/task #1: darker")
    chat.expect("Task 1 is done", nth=2)
    assert comments(team, "result") == ["It is green.", "It is dark green."]


def test_a_comment_in_review_drops_the_review(team, desk):
    team.model.on("ann", "shorter", "Short.")
    evaluator(team, Reply(verdict("met"), held="start"), verdict("met", "met"))
    chat = desk()
    chat.say("/task #ann Write")
    team.wait(lambda: evaluations(team), "the review")
    chat.say("/task 1: shorter")
    chat.expect("Task 1 is done")
    assert comments(team, "result") == ["Short."]


def test_a_worker_may_delegate(team, desk):
    team.model.on("ann", "Find out", call("delegate", to="bob", task="The number?"), "Asked bob.")
    team.model.on("bob", "The number?", "Seven")
    team.model.on("ann", "Seven", "Bob says seven.")
    evaluator(team, verdict("met"))
    chat = desk()
    chat.say("/task #ann Find out")
    assert "Bob says seven." in chat.expect("Task 1 is done").text


def test_work_is_bounded_and_a_stall_raises_one_notice_and_stop_is_noticed(team, desk):
    team.model.on("ann", "Slow", Reply("Late", held="start"))
    evaluator(team, verdict("met"))
    chat = desk(at_once=1)
    chat.say("/task #ann Slow")
    chat.say("/task #bob Next")
    team.model.expect("ann")
    chat.expect("Task 2: Next")
    team.advance(hours=6, minutes=1)
    chat.expect("Task 1 has made no progress")
    team.advance(hours=1)
    chat.say("/task 2 cancel")
    chat.expect("Task 2 is cancelled")
    chat.say("/stop")
    assert "stopped" in chat.expect("Task 1 is blocked").text
    assert len(chat.containing("no progress")) == 1 and not team.model.asked("bob")
    chat.tap("Retry")
    chat.expect("Task 1 is done")


def test_stop_with_a_name_reaches_that_personas_tasks_and_no_others(team, desk):
    for name in ("ann", "bob"):
        team.model.on(name, "Try", Reply("Tried.", held="start"))
    chat = desk()
    chat.say("/task #ann Try")
    team.model.expect("ann")
    chat.say("/task #ann Wait your turn")
    chat.say("/task #bob Try")
    team.model.expect("bob")
    chat.say("/stop ann")
    reaches(team, "blocked", 1)
    reaches(team, "blocked", 2)
    assert row(team, 3).state == "doing"


def test_an_outage_is_retried_later_and_a_refusal_blocks(team, desk):
    down = HttpError(529, headers={"x-should-retry": "false", "retry-after": "0"})
    team.model.default = down
    evaluator(team, verdict("met"))
    chat = desk()
    chat.say("/task #ann Try")
    team.wait(lambda: any("Trying again" in text for text in comments(team, "note")), "a retry")
    team.model.default = "Tried."
    team.advance(minutes=6)
    chat.expect("Task 1 is done")
    team.model.default = HttpError(400, "invalid_request_error", "no thanks")
    chat.say("/task #ann Again")
    assert "no thanks" in chat.expect("Task 2 is blocked").text


def test_a_key_posts_once_and_an_idle_board_calls_no_model(team, desk):
    async def post(app):
        async with app.rt.journal.write() as tx:
            task = await tasks.post(tx, app.rt.home, "x" * 60_000, key="k")
            return task.id

    chat = desk()
    assert team.run(post) == team.run(post) == 1
    assert "limit is 50000" in team.wait(lambda: row(team).reason, "the refusal")
    chat.say("/task 9")
    chat.say("/task #ann")
    assert chat.expect("no task 9") and chat.expect("#bob")
    team.tick()
    assert not team.model.prompts


def test_the_digest_shows_the_board(team, desk):
    evaluator(team, verdict("unmet"))
    chat = desk(rejections=1)
    chat.say("/task #ann Hard thing")
    chat.expect("Task 1 is blocked")
    chat.say("/digest")
    assert chat.expect("Task 1, Hard thing").text.count("Hard thing") == 1


@pytest.mark.slow
def test_a_task_from_the_command_line_survives_kill_9_in_review(team, desk):
    team.model.on("ann", "Count", "Three.")
    evaluator(team, Reply(verdict("met", "met"), held="start"), verdict("met", "met"))
    desk(launch=lambda: None)
    assert "waits until" in team.cli("task", "add", "-", stdin="#ann Count").stdout
    assert team.cli("task", "comment", 1, "in", "words").returncode == 0
    team.spawn()
    team.wait(lambda: evaluations(team), "the review", 30)
    team.kill()
    team.start()
    reaches(team, "done")
    assert comments(team, "result") == ["Three."] and len(team.model.asked("ann", "in words")) == 1
    assert "ann: Three." in team.cli("task", "show", 1).stdout
