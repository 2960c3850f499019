"""The results of isolated work, and paused work, in the digest."""

from bot.channels.telegram.sender import keyboard
from bot.store.branches import Branch, BranchStatus
from bot.store.results import CheckVerdict, WorkResult
from bot.store.rows import OWNER, Button
from tests.support.replies import call


def leave_a_result(team, title, verdict):
    async def add(app):
        project = str(team.workspace("ops"))
        branch = Branch(
            project=project, title=title, persona="ops", status=BranchStatus.READY, round=1
        )
        async with app.rt.journal.write() as tx:
            branch = await tx.branches.add(branch)
            worker = await tx.conversations.chat("ops", OWNER)
            await tx.results.add(
                WorkResult(
                    branch=branch.id,
                    directory=f"{project}-{branch.id}",
                    place=OWNER,
                    asked=title,
                    workers=[worker.id],
                    verdict=verdict,
                )
            )

    team.run(add)


def test_results_lead_with_buttons_that_name_them_and_the_questions_follow(team):
    secretary, ops = team.hire("secretary"), team.hire("ops")
    team.model.on("ops", "tidy", call("shell", command="rm old.tar", why="space"))
    team.start()
    ops.say("tidy")
    ops.card()
    leave_a_result(team, "Fix the rounding", CheckVerdict(tests="12 passed"))
    leave_a_result(team, "Add invoices", CheckVerdict(failed=True, tests="exit 1"))
    secretary.say("/board pause")
    secretary.say("/digest")
    digest = secretary.expect("Digest")
    order = ["Result 1", "12 passed", "Result 2", "Failed its checks", "rm old.tar", "is paused"]
    places = [digest.text.index(words) for words in order]
    assert places == sorted(places)
    assert list(digest.buttons.items())[:4] == [
        ("Merge result 1: Fix the rounding", "/branch merge 1 1"),
        ("Push result 1", "/branch push 1 1"),
        ("Discard result 1", "/branch discard 1 1"),
        ("Discard result 2: Add invoices", "/branch discard 2 1"),
    ]
    assert {"Open card 1", "Resume the board"} <= set(digest.buttons)

    secretary.tap("Discard result 2", on=digest)
    secretary.say("/digest")
    later = secretary.expect("Digest", 2)
    assert "Result 1" in later.text
    assert "Result 2" not in later.text
    assert [label for label in digest.buttons if "result 2" in label] == []
    assert "Push result 1" in digest.buttons


def test_a_push_that_was_refused_is_not_listed_as_done(team):
    secretary = team.hire("secretary")
    team.hire("ops")
    team.start()
    leave_a_result(team, "Fix the rounding", CheckVerdict(tests="12 passed"))
    secretary.say("/branch push 1 1")
    secretary.expect("Not pushed")
    team.settle()
    secretary.say("/digest")
    assert "Done" not in secretary.expect("Digest").text


def test_a_wide_button_has_a_row_to_itself():
    buttons = [Button(label=label, command="/x", wide=label.isupper()) for label in "aBcdeF"]
    rows = keyboard(buttons)["inline_keyboard"]
    assert ["".join(key["text"] for key in row) for row in rows] == ["a", "B", "cd", "e", "F"]
