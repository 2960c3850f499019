"""From a labelled issue to one result comment, across `kill -9`."""

import json

import pytest

from tests.support.linear import no_answer, serve
from tests.support.pipelines import prompts, role, script, write

pytestmark = pytest.mark.slow

MET = {"criteria": [{"number": 1, "result": "met", "evidence": "The note is in the report."}]}
LIE, DRAFT, FINAL = "Done. All tests pass.", "A note on otters.", "A clean note on otters."


@pytest.fixture
def linear(team):
    yield from serve(team)


def test_a_false_done_is_revised_and_one_result_is_posted_across_two_kills(team, linear):
    writer = role("writer", "request", checks={"claims": True})
    write(team, writer, role("editor", "writer", wait_seconds=600), name="note")
    script(team, writer=[LIE, DRAFT], editor=FINAL)
    team.model.on_job("You are an evaluator", json.dumps(MET))
    ops = team.hire("ops")
    issue = linear.post("Write about otters", "Note")

    team.spawn()
    ops.expect("✓ writer", seconds=60)
    team.wait(lambda: issue["moves"], "the issue to be started", 60)
    team.kill()
    first, second = prompts(team, "writer")
    assert "otters" in first.text and "tests pass" in second.text
    assert not prompts(team, "editor") and not issue["comments"]

    # The second stage's wait needs a clock that can be moved, so a thread runs this part.
    linear.fail("Comment", lambda connection, execute: connection.stall())
    team.advance(601)
    team.start()
    team.wait(lambda: "Comment" in linear.asked, "the result")
    team.stop()

    linear.fail("Comment", no_answer)
    team.spawn()
    team.wait(lambda: issue["comments"], "Linear to store the result", 60)
    team.kill()

    team.start()
    team.wait(lambda: issue["state"]["name"] == "Done", "the issue to be done")
    assert [comment["body"] for comment in issue["comments"]] == [FINAL]
    assert len(prompts(team, "writer")) == 2 and len(prompts(team, "editor")) == 1
    assert DRAFT in prompts(team, "editor")[0].text and issue["moves"][0] == "In Progress"
