"""The shipped pipelines as a set, `article` and `agency`, and what the others' tests share."""

import json

import pytest

from bot.home.pipeline_lint import parse_pipeline
from tests.support.pipelines import ended, record, scores
from tests.support.replies import Reply, call
from tests.support.team import REPOSITORY

REVIEWS = {
    "article": {"reviewer": "writer"},
    "blog": {"facts": "draft", "reader": "draft"},
    "plan": {"plan-review": "planner", "evaluator": "build"},
    "code": {"review": "fill", "ruling": "review"},
    "agency": {"inspector": "copywriter", "choice": "outlines"},
}


class Shipped:
    """A shipped file in a test's home, after the edits that an owner would make."""

    def __init__(self, team, name, edits=None):
        text = (REPOSITORY / "pipelines" / f"{name}.yaml").read_text("utf-8")
        for old, new in (edits or {}).items():
            assert old in text, old
            text = text.replace(old, new)
        team.write(f"pipelines/{name}.yaml", text)
        self.team, self.name, self.plan = team, name, parse_pipeline(name, text)
        self.chat, self.workspace = team.hire("ops"), team.workspace("ops")

    def cue(self, stage):
        """Stages that share a role differ in their prompts."""
        own = self.plan.named[stage]
        twins = [other for other in self.plan.stages if other.role == own.role]
        return own.prompt if len(twins) > 1 else own.role.splitlines()[0]

    def run(self, request, replies):
        """A stage's list is played in order, and a dictionary is sent as JSON."""
        for stage, given in replies.items():
            steps = given if isinstance(given, list) else [given]
            steps = [json.dumps(step) if isinstance(step, dict) else step for step in steps]
            self.team.model.on_job(self.cue(stage), *steps)
        self.team.start()
        self.chat.say(f"/run {self.name} {request}")

    def prompts(self, stage):
        return [prompt for prompt in self.team.model.prompts if self.cue(stage) in prompt.text]

    def result(self):
        run = ended(self.team)
        assert run.outcome == "done"
        self.team.settle()
        return record(self.team, run)["result.md"]

    @property
    def cards(self):
        """The messages that have asked for a decision. The progress message has only Stop."""
        return [m for m in self.chat.messages if {*m.buttons, *m.former_buttons} - {"Stop", "Undo"}]


def write(path, content):
    return call("write_file", path=path, content=content, why="the task")


def held(reply):
    return Reply(json.dumps(reply), held="start")


@pytest.mark.parametrize("name", REVIEWS)
def test_a_shipped_pipeline_needs_no_persona_and_reviews_with_another_model(name):
    plan = parse_pipeline(name, (REPOSITORY / "pipelines" / f"{name}.yaml").read_text("utf-8"))
    assert 0 < len(plan.description) < 60 and not plan.project
    assert not any(stage.persona for stage in plan.stages)
    assert {s.model for s in plan.stages if s.role} <= {"strong", "middle", "cheap"}
    for reviewer, author in REVIEWS[name].items():
        assert plan.named[reviewer].model != plan.named[author].model
        assert not {"write_file", "edit_file"} & {*plan.named[reviewer].tools}


EVIDENCE = {"evidence": [{"fact": "It has 340 berths", "source": "notes"}], "unknowns": ["Its age"]}
READING = [call("read_file", path="notes"), EVIDENCE]
GOOD, WEAK = (scores(supported=n, complete=9, coherent=9) for n in (9, 7))


@pytest.fixture
def article(team):
    article = Shipped(team, "article")
    (article.workspace / "notes").write_text("berths: 340")
    return article


def test_an_article_is_researched_written_and_reviewed_without_a_card(article):
    research = [write("notes", "spoilt"), *READING]
    article.run("the port", {"research": research, "writer": "340 berths.", "reviewer": GOOD})
    assert "340 berths." in article.result() and "Its age" in article.result()
    assert (article.workspace / "notes").read_text() == "berths: 340" and not article.cards
    [writer], [reviewer] = article.prompts("writer"), article.prompts("reviewer")
    assert "It has 340 berths" in writer.text and writer.tools == reviewer.tools == []


def test_an_article_may_use_only_figures_that_were_found(article):
    invented = {"evidence": [{"fact": "It has 900 berths", "source": "notes"}], "unknowns": []}
    replies = {"research": [invented, *READING], "writer": ["75 cranes.", "340 berths."]}
    article.run("the port", replies | {"reviewer": GOOD})
    assert "340 berths." in article.result()
    assert '"900" is in no input' in article.prompts("research")[1].latest
    assert '"75" is in no input' in article.prompts("writer")[1].latest


def test_an_article_gets_one_revision_and_then_goes_to_the_owner(article):
    replies = {"research": READING, "writer": ["First go.", "Second go."], "reviewer": [WEAK] * 2}
    article.run("the port", replies)
    card = article.chat.card("Accept as it is")
    _, revision = article.prompts("writer")
    assert "supported gets 7" in revision.text and "supported gets 7" in card.text
    article.chat.tap("Accept as it is")
    assert "Second go." in article.result()


POINTS = {"selling_points": ["Stays hot for 18 hours"]}
BRIEF = "Sell our flask to hikers. It stays hot for 18 hours."
WAY = dict.fromkeys(("name", "audience", "insight", "message", "risk"), "Dawn")
LOOK = dict.fromkeys(("direction", "image", "style", "avoid"), "A misty ridge")
PIECE = {"rational": "Hot for 18 hours.", "emotional": "Tea at the top.", "minimal": "Still hot."}
PASS, FAIL = (scores(truthful=n, on_brief=9, distinct=9, consistent=9) for n in (10, 5))
AGENCY = {
    "analyst": POINTS | {"client_words": [BRIEF], "advice": ["Try video"], "unknowns": ["A", "B"]},
    "strategist": POINTS | {"directions": [WAY] * 3},
    "outlines": {"ideas": [{"id": n, "direction": "Dawn", "outline": "A climb"} for n in "abc"]},
    "choice": {"first": "a", "second": "c", "why": "They differ"},
    "copywriter": POINTS | {"pieces": [PIECE | {"id": n} for n in "ac"]},
    "visual": POINTS | {"looks": [LOOK] * 3},
    "inspector": PASS,
}


@pytest.fixture
def agency(team):
    return Shipped(team, "agency")


def test_copy_and_visuals_are_made_side_by_side_and_two_unknowns_ask_nothing(team, agency):
    copy, visual = held(AGENCY["copywriter"]), held(AGENCY["visual"])
    agency.run(BRIEF, AGENCY | {"copywriter": copy, "visual": visual})
    team.wait(lambda: agency.prompts("copywriter") and agency.prompts("visual"), "both at once")
    assert not agency.prompts("inspector")
    copy.release()
    visual.release()
    result = agency.result()
    assert all(text in result for text in (*PIECE.values(), "A misty ridge")) and not agency.cards


def test_three_unknowns_ask_the_owner_whose_answer_reaches_the_later_stages(agency):
    analyst = AGENCY["analyst"] | {"unknowns": ["Which channel?", "What price?", "When?"]}
    agency.run(BRIEF, AGENCY | {"analyst": analyst})
    card = agency.chat.card("Go on without")
    assert "What price?" in card.text and not agency.prompts("strategist")
    agency.chat.reply(card, "Posters, in spring")
    agency.result()
    for stage in ("strategist", "copywriter", "visual", "inspector"):
        assert "Posters, in spring" in agency.prompts(stage)[0].text


def test_changed_selling_points_and_work_of_the_wrong_form_are_refused(agency):
    changed = {"selling_points": ["Stays hot for ever"]}
    wrong = {
        "strategist": (changed, "`selling_points` is locked, and must stay"),
        "choice": ({"second": "z"}, "outlines.ideas.id has"),
        "copywriter": ({"pieces": [PIECE | {"id": n} for n in "ab"]}, "copywriter.pieces.id has"),
        "visual": ({"looks": [LOOK]}, "visual.looks == 3"),
    }
    agency.run(BRIEF, AGENCY | {s: [AGENCY[s] | bad, AGENCY[s]] for s, (bad, _) in wrong.items()})
    assert "for ever" not in agency.result()
    for stage, (_, reason) in wrong.items():
        assert reason in agency.prompts(stage)[1].latest


def test_the_agency_revises_twice_and_then_asks_the_owner(agency):
    again = {stage: [AGENCY[stage]] * 3 for stage in ("copywriter", "visual")}
    agency.run(BRIEF, AGENCY | again | {"inspector": [FAIL] * 3})
    assert "truthful gets 5" in agency.chat.card("Accept as it is").text
    for stage in again:
        assert ["truthful gets 5" in p.text for p in agency.prompts(stage)] == [False, True, True]
    assert len(agency.prompts("strategist")) == 1
