"""The mirror alone: no model ever answers, and each test ends its tasks itself."""

import pytest

from bot.home.i18n import Phrase
from bot.work.board import tasks
from bot.work.linear import queries
from bot.work.linear.client import Client
from tests.support.linear import ADA, EVE, KEY, lost_answer, no_answer, refusal, serve
from tests.support.replies import Reply


@pytest.fixture
def linear(team):
    team.model.default = Reply("never", held="start")
    yield from serve(team)


@pytest.fixture
def ops(team, linear):
    return team.hire("ops")


pytestmark = pytest.mark.usefixtures("ops")


def read(team, query):
    return team.run(lambda app: query(app.rt.journal.read))


def titles(team):
    return [task.title for task in read(team, lambda tx: tx.tasks.from_origin("linear"))]


def task_of(team, issue):
    return team.wait(lambda: read(team, lambda tx: tx.tasks.keyed(f"linear:{issue['id']}")))


def replies(team, issue):
    number = task_of(team, issue).id
    return [c.text for c in read(team, lambda tx: tx.comments.of(number)) if c.kind == "owner"]


def notices(team):
    return [n.text for n in read(team, lambda tx: tx.notices.since(0)) if n.kind == "linear"]


def troubles(team):
    return read(team, lambda tx: tx.key_values.under("trouble:"))


def on_board(team, issue, action, *arguments):
    task = task_of(team, issue)
    team.run(
        lambda app: app.rt.journal.write_with_retry(
            lambda tx: action(tx, app.rt.home, task, *arguments)
        )
    )


def poll(team, linear, times=2):
    """Begins that many polls, so all but the last are over."""
    for _ in range(times):
        before = linear.asked.count("States")

        def begun(before=before):
            team.advance(2)  # a failure that was under way puts the next try off
            return linear.asked.count("States") > before

        team.advance(minutes=5)
        team.wait(begun, "a poll")


def reaches(team, issue, state):
    return team.wait(lambda: issue["state"]["name"] == state, f"the state {state}")


def claimed(team, linear, title="Fix it"):
    issue = linear.post(title)
    team.start()
    reaches(team, issue, "In Progress")
    return issue


@pytest.mark.slow
def test_only_open_labelled_issues_of_the_team_are_claimed_and_each_only_once(team, linear):
    linear.page_size = 2
    issues = [linear.post(f"Job {n}", "a", "b", "ops", description="Details") for n in range(3)]
    linear.post("Unmarked", marked=False)
    linear.post("Finished", state="Done")
    linear.post("Elsewhere", team={"key": "OPS"})
    team.start()
    reaches(team, issues[0], "In Progress")
    task = task_of(team, issues[0])
    assert (task.body, sorted(task.labels), task.assignee) == ("Details", ["a", "b", "ops"], "ops")
    linear.move(issues[0], "Todo")
    team.restart()
    poll(team, linear)
    assert titles(team) == ["Job 0", "Job 1", "Job 2"]


def test_linear_is_left_alone_between_polls(team, linear):
    team.start()
    team.wait(lambda: "Offered" in linear.asked)
    team.advance(minutes=4)
    team.tick()
    assert linear.asked == ["States", "Offered"]


def test_only_what_listed_users_wrote_and_labelled_is_work(team, linear):
    linear.page_size = 2
    linear.post("An outsider's", creator=EVE)
    linear.post("Nobody's", creator=None)
    linear.post("A bot's", botActor={"type": "zapier"})
    linear.post("A customer's", externalUserCreator={"id": "1"})
    linear.post("Mailed in", integrationSourceType="email")
    linear.post("Asked for", asksRequester=EVE)
    linear.post("Synced", syncedWith=[{"id": "1"}])
    for actor, change in [
        (EVE, {"toTitle": "Changed"}),
        (EVE, {"updatedDescription": True}),
        (None, {"updatedDescription": True}),
        (ADA, {"updatedDescription": True, "descriptionUpdatedBy": [ADA, EVE]}),
        (ADA, {"toTitle": "Changed", "botActor": {"type": "app"}}),
        (EVE, {"toTeamId": "1"}),
        (EVE, {"addedLabelIds": ["label-Retinue"]}),
    ]:
        linear.record(issue := linear.post("Touched"), actor, **change)
        linear.record(issue, ADA, toTitle="Touched")
        linear.record(issue, ADA)
    linear.record(good := linear.post("Good", "deploy"), EVE, addedLabelIds=["label-deploy"])
    linear.record(good, ADA, updatedDescription=True, descriptionUpdatedBy=[ADA])
    team.start()
    assert task_of(team, good).labels == []
    poll(team, linear)
    assert titles(team) == ["Good"] and len(notices(team)) == 14
    assert linear.asked.count("Issue") == 15


def test_a_listed_user_can_label_a_refused_issue_again(team, linear, ops):
    linear.record(issue := linear.post("Mine"), EVE, addedLabelIds=["label-Retinue"])
    team.start()
    ops.expect("ENG-1 was not taken: nobody in linear.users added the label")
    linear.record(issue, ADA, addedLabelIds=["label-Retinue"])
    team.advance(minutes=5)
    assert task_of(team, issue)


def test_replies_are_the_listed_users_comments_once_each_and_in_order(team, linear):
    linear.page_size = 2
    linear.comment(issue := linear.post("Fix it"), "Before")
    team.start()
    on_board(team, issue, tasks.finish, "Our own words")
    reaches(team, issue, "Done")
    linear.comment(issue, "An outsider", EVE)
    linear.comment(issue, "An app", botActor={"type": "app"})
    linear.comment(issue, "From Slack", externalUser={"id": "1"})
    team.restart()
    poll(team, linear)
    assert task_of(team, issue).state == "done"
    for text in ("One", "Two", "Three"):
        linear.comment(issue, text)
    poll(team, linear, 3)
    assert replies(team, issue) == ["Before", "One", "Two", "Three"]
    reaches(team, issue, "In Progress")
    on_board(team, issue, tasks.finish, "Second result")
    reaches(team, issue, "Done")
    assert linear.posted(issue) == ["Our own words", "Second result"]


@pytest.mark.parametrize("fault", [lost_answer, refusal(502), refusal(200, "INTERNAL_ERROR")])
def test_a_result_is_posted_once_whatever_became_of_the_first_try(team, linear, fault):
    issue = claimed(team, linear)
    linear.fail("Comment", fault)
    on_board(team, issue, tasks.finish, "The result")
    team.wait(lambda: "keeps failing on ENG-1" in team.log)
    poll(team, linear)
    reaches(team, issue, "Done")
    assert linear.posted(issue) == ["The result"] and not notices(team)


def test_a_silent_linear_holds_up_neither_ticks_nor_a_restart(team, linear):
    issue = claimed(team, linear)
    linear.fail("Comment", no_answer)
    on_board(team, issue, tasks.finish, "The result")
    team.wait(lambda: linear.posted(issue))
    team.tick()
    team.restart()
    reaches(team, issue, "Done")
    assert linear.posted(issue) == ["The result"]


def test_what_is_posted_is_redacted_inert_and_bounded(team, linear):
    issue = claimed(team, linear)
    on_board(team, issue, tasks.finish, f"{KEY} ![x](http://x.example/a) @eve " + "a" * 60_000)
    [body] = team.wait(lambda: linear.posted(issue))
    assert "[secret:LINEAR_API_KEY]" in body and "![" not in body and "@eve" not in body
    assert "on the board, as task 1" in body and len(body) < 51_000


def test_a_blocked_task_says_why_and_takes_the_configured_state(team, linear):
    team.configure(linear=linear.settings | {"states": {"blocked": "backlog"}})
    issue = claimed(team, linear)
    on_board(team, issue, tasks.block, Phrase("turn.internal", error="no disk"))
    reaches(team, issue, "Backlog")
    poll(team, linear)
    assert len(linear.posted(issue)) == len(linear.posted(issue, "no disk")) == 1


@pytest.mark.slow
def test_an_issue_that_is_cancelled_or_deleted_stops_its_task(team, linear):
    team.configure(board={"at_once": 4})
    issues = cancelled, duplicate, trashed, deleted = [linear.post(f"Job {n}") for n in range(4)]
    team.start()
    reaches(team, deleted, "In Progress")
    linear.move(cancelled, "Canceled")
    linear.comment(cancelled, "Not needed after all")
    linear.move(duplicate, "Duplicate")
    trashed["trashed"] = True
    linear.issues.remove(deleted)
    poll(team, linear, 3)
    assert all(task_of(team, issue).cancelled for issue in issues)
    assert not read(team, lambda tx: tx.turns.open())
    assert all(issue["moves"] == ["In Progress"] and not linear.posted(issue) for issue in issues)
    linear.move(cancelled, "Todo")
    linear.comment(cancelled, "Go on")
    team.advance(minutes=5)
    reaches(team, cancelled, "In Progress")
    assert replies(team, cancelled) == ["Go on"]


def test_an_issue_reopened_in_the_middle_of_a_visit_goes_on(team, linear, monkeypatch):
    issue, fetch = claimed(team, linear), Client.all

    async def reopening(client, query, **values):
        if query == queries.COMMENTS and issue["state"]["name"] == "Canceled":
            linear.move(issue, "Todo")
            linear.comment(issue, "Go on")
        return await fetch(client, query, **values)

    monkeypatch.setattr(Client, "all", reopening)
    linear.move(issue, "Canceled")
    poll(team, linear)
    assert team.wait(lambda: replies(team, issue)) == ["Go on"]


def test_a_result_does_not_undo_a_cancellation_that_no_poll_has_seen(team, linear):
    linear.move(issue := claimed(team, linear), "Canceled")
    on_board(team, issue, tasks.finish, "The result")
    poll(team, linear)
    assert issue["state"]["name"] == "Canceled" and linear.posted(issue) == ["The result"]


def test_cancelling_and_retrying_on_the_board_move_the_issue(team, linear):
    on_board(team, issue := claimed(team, linear), tasks.cancel)
    reaches(team, issue, "Canceled")
    on_board(team, issue, lambda tx, home, task: tasks.retry(tx, task))
    assert reaches(team, issue, "In Progress")


def test_a_poisoned_issue_is_reported_once_and_blocks_no_other(team, linear, ops):
    bad, good = linear.post("Bad", botActor=RuntimeError("Unreadable")), linear.post("Good")
    team.start()
    task_of(team, good)
    poll(team, linear, 5)
    assert titles(team) == ["Good"] and len(notices(team)) == 1
    ops.expect("ENG-1 (Unreadable)")
    bad["labels"] = []
    team.advance(minutes=5)
    team.wait(lambda: not troubles(team))


@pytest.mark.slow
def test_a_lasting_outage_is_told_once_and_shows_in_the_status_until_it_ends(team, linear, ops):
    issue = claimed(team, linear)
    for operation in ("States", "Standing"):
        linear.fail(operation, *[refusal(503)] * 50)
    on_board(team, issue, tasks.finish, "The result")
    team.wait(lambda: "Linear keeps failing (HTTP 503)" in team.log)
    assert not notices(team)
    poll(team, linear, 4)
    ops.expect("Linear keeps failing (HTTP 503)")
    team.restart()
    poll(team, linear, 5)
    ops.say("/status")
    assert ops.expect("HTTP 503", nth=2) and len(notices(team)) == 1
    linear.mend()
    poll(team, linear)
    assert not troubles(team) and linear.posted(issue) == ["The result"]


def test_a_bad_key_is_told_at_once_and_a_new_one_needs_no_restart(team, linear, ops):
    linear.key, issue = "lin_api_another_dummy_key", linear.post("Fix it")
    team.start()
    ops.expect("/secret LINEAR_API_KEY")
    team.add_secret("LINEAR_API_KEY", linear.key)
    task_of(team, issue)
    team.wait(lambda: not troubles(team))


@pytest.mark.parametrize(
    ("setting", "told"),
    [({"team": "Engineering"}, "no team"), ({"states": {"done": "Shipped"}}, "no state Shipped")],
)
def test_a_wrong_setting_is_named_until_linear_is_turned_off(team, linear, ops, setting, told):
    team.configure(linear=linear.settings | setting)
    team.start()
    assert ops.expect(told) and troubles(team)
    team.configure(linear=None)
    team.wait(lambda: not troubles(team))


@pytest.mark.parametrize("sign", ["429", "400", "Requests", "Complexity"])
def test_nothing_is_asked_until_a_rate_limit_ends(team, linear, sign):
    name, reset = "Requests" if sign == "400" else sign, int(1000 * (team.now() + 600))
    spent = {f"X-RateLimit-{name}-Remaining": 0, f"X-RateLimit-{name}-Reset": reset}
    faults = {
        "429": refusal(429, **{"Retry-After": 600}),
        "400": refusal(400, "RATELIMITED", **spent),
    }
    linear.fail("States", faults.get(sign, lambda c, execute: c.send(200, execute(), spent)))
    issue = linear.post("Fix it")
    team.start()
    team.wait(lambda: "rate limit reached" in team.log)
    team.advance(minutes=8)
    team.tick()
    assert linear.asked == ["States"]
    team.advance(minutes=3)
    assert task_of(team, issue) and not notices(team)


@pytest.mark.parametrize(
    "data",
    [[], {"page": None}, {"page": {"nodes": [], "pageInfo": {"hasNextPage": 1, "endCursor": "a"}}}],
)
def test_a_garbled_or_endless_list_fails_one_poll_only(team, linear, data):
    linear.fail("Offered", *[lambda connection, _: connection.send(200, {"data": data})] * 2)
    issue = linear.post("Fix it")
    team.start()
    team.wait(lambda: "Linear keeps failing" in team.log)
    poll(team, linear)
    assert task_of(team, issue)
