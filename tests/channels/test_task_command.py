import pytest

from tests.support.replies import Reply


@pytest.fixture
def chat(team, ops):
    """A chat whose task 1 is being worked on."""
    team.model.on("ops", "Paint", Reply("Soon", held="start"))
    ops.say("/task #ops Paint the door")
    ops.expect("Task 1 is on the board")
    return ops


def titles(team):
    rows = team.run(lambda app: app.rt.journal.read.tasks.board(0))
    return [task.title for task in rows]


def comments(team):
    rows = team.run(lambda app: app.rt.journal.read.comments.of(1))
    return [comment.text for comment in rows if comment.kind == "owner"]


def test_a_number_and_words_are_asked_about_and_only_the_first_answer_counts(team, chat):
    chat.say("/task 1 more bug to fix")
    card = chat.card("New task")
    assert titles(team) == ["Paint the door"]
    chat.tap("New task", on=card)
    chat.expect("Task 2 is on the board")
    assert titles(team) == ["Paint the door", "1 more bug to fix"]
    assert comments(team) == []


def test_the_same_words_can_be_a_comment(team, chat):
    chat.say("/task 1 in green")
    chat.tap("Comment on task 1")
    chat.expect("Added to task 1")
    assert comments(team) == ["in green"]
    assert titles(team) == ["Paint the door"]


@pytest.mark.parametrize("typed", ["3 bugs to fix", "#123 fails on Safari", "1:30 call the bank"])
def test_words_that_name_no_task_are_posted_whole(team, chat, typed):
    chat.say(f"/task {typed}")
    chat.expect("Task 2 is on the board")
    assert titles(team)[1] == typed


def test_a_colon_makes_a_comment_at_once_and_never_a_task(team, chat):
    chat.say("/task 1: in green")
    chat.expect("Added to task 1")
    chat.say("/task 7: in blue")
    chat.expect("7")
    assert comments(team) == ["in green"]
    assert titles(team) == ["Paint the door"]
