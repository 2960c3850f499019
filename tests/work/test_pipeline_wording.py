"""What the owner reads of a run has no field paths."""

import re

import pytest

from bot.home.i18n import Phrase
from bot.home.pipeline_lint import parse_pipeline
from bot.work.pipeline import wording
from tests.support.pipelines import begin, ended, role, script
from tests.support.team import REPOSITORY

SHIPPED = {path.stem: path.read_text("utf-8") for path in REPOSITORY.glob("pipelines/*.yaml")}
FIELD_PATH = re.compile(r"\w[._]\w|\{\{")


@pytest.mark.parametrize("name", SHIPPED)
def test_no_heading_or_condition_of_a_shipped_pipeline_is_a_field_path(name):
    plan = parse_pipeline(name, SHIPPED[name])
    shown = [*wording.headings(plan, plan.result).values()]
    for stage in plan.stages:
        shown += wording.headings(plan, stage.inputs).values()
        conditions = [stage.when, *(back.when for back in stage.back)]
        conditions += [limit for check in stage.checks for limit in check.limits]
        shown += [wording.condition(plan, text) for text in conditions if text]
    assert not [text for text in shown if FIELD_PATH.search(text)]


def test_a_fault_names_fields_in_words_and_leaves_quoted_text_alone():
    plan = parse_pipeline("agency", SHIPPED["agency"])
    limit = 'choice.why has "choice.why >= {{choice.first}}" or analyst.client_words >= 1.5'
    fault = Phrase("pipeline.limit", limit=limit, value="choice.why")
    assert str(wording.for_owner(plan, fault)) == (
        'This must hold: “why (choice)” has "choice.why >= “first (choice)”" '
        "or “client words (brief)” ≥ 1.5. Found: choice.why"
    )
    fault = Phrase("pipeline.invalid", error="ideas[2].call_to_action must be a list")
    assert "“call to action” must be a list" in str(wording.for_owner(plan, fault))
    assert [
        *wording.headings(plan, ["analyst.selling_points", "visual.selling_points"]).values()
    ] == [
        "Selling points (brief)",
        "Selling points (visuals)",
    ]


def test_an_owner_s_pipeline_reads_as_words_in_its_cards_progress_and_result(team):
    shape = {"post_title": "text", "to_do": [{"next_step": "text", "is_urgent": "flag"}]}
    reply = {"post_title": "Otters", "to_do": [{"next_step": "Feed", "is_urgent": True}]}
    script(team, first_draft=[reply | {"open_points": []}] * 2)
    refs = [f"first_draft.{field}" for field in (*shape, "open_points")]
    ops = begin(
        team,
        role("first_draft", "request", output=shape | {"open_points": ["text"]}),
        {"name": "c1", "title": "size check", "checks": {"limits": "first_draft.to_do >= 2"}},
        {"name": "ok", "sign_off": "Good?", "inputs": refs, "back": {"to": "first_draft"}},
        result=refs,
    )
    assert "“to do (first draft)” ≥ 2" in ops.card("Accept as it is").text
    ops.tap("Accept as it is")
    ops.tap("Sign off")
    run = ended(team)
    team.settle()
    assert run.state.result == (
        "## Post title\n\nOtters\n\n## To do\n\n- Next step: Feed\n  Is urgent: yes"
    )
    assert not [m.text for m in ops.messages if FIELD_PATH.search(m.text.partition("Cost")[0])]
    ops.say(f"/rerun {run.id} Size check")
    assert "The stage size check did not pass" in ops.card("Accept as it is").text


def test_the_manual_s_whole_pipelines_load():
    blocks = re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "docs/pipelines.md").read_text(), re.S)
    assert len([parse_pipeline("flow", block) for block in blocks if "stages:" in block]) == 2
