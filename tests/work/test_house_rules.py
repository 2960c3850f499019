"""`memory/team.md` reaches all work. Fresh eyes get it without any persona's memory."""

import pytest

from tests.support.pipelines import begin, ended, prompts, role
from tests.support.replies import call
from tests.work.test_board import evaluations, evaluator, part, plan, reaches, verdict

RULE, PRIVATE = "No exclamation marks", "The vault is behind the clock"


@pytest.fixture(autouse=True)
def files(team):
    team.write("memory/team.md", f"- {RULE}\n")
    team.write("memory/ops.md", f"- {PRIVATE}\n")


def has_rules_alone(prompt):
    return RULE in prompt.system and PRIVATE not in prompt.text


def test_a_stage_with_a_role(team):
    begin(team, role("writer", "request"))
    ended(team)
    assert has_rules_alone(prompts(team, "writer")[0])


def test_a_stage_on_another_agents_command_line(team):
    providers = {"anthropic": {"base_url": team.model.url}, "command": {"other": "cat"}}
    team.configure(providers=providers)
    ops = begin(team, role("writer", "request", model="command/other"))
    assert RULE in ops.card().text
    ops.tap("Approve")
    given = ended(team).state.result
    assert RULE in given and "about otters" in given and PRIVATE not in given


def test_a_one_shot_agent(team, ops):
    team.model.on("ops", "go", call("consult", task="Proofread this"), "Asked.")
    ops.say("go")
    [job] = team.wait(lambda: [p for p in team.model.prompts if p.kind == "job"], "the agent")
    assert has_rules_alone(job)


def test_a_board_tasks_plan_work_and_review(team):
    secretary = team.hire("secretary")
    team.hire("ops")
    team.model.on("secretary", "Write a leaflet", plan(part("the leaflet", "ops")))
    evaluator(team, verdict("met"))
    team.start()
    secretary.say("/task Write a leaflet")
    reaches(team, "done")
    assert RULE in team.model.expect("secretary").system
    assert RULE in team.model.expect("ops").system
    assert has_rules_alone(evaluations(team)[0])
