"""The shipped `code` and `plan` pipelines, on a project whose tests really run."""

import pytest

from tests.support.replies import call
from tests.work.test_shipped import Shipped, write

pytestmark = pytest.mark.slow

COMMAND = "sh run-tests.sh"
RUNNER = 'for t in *_test.sh; do [ ! -e "$t" ] || sh "$t" || exit 1; done; echo 1 passed\n'
TEST = '[ "$(sh double.sh 3)" = 6 ] || { echo "FAILED: 3 doubled is not 6"; exit 1; }\n'
WRONG, RIGHT = (write("double.sh", f"echo $(($1 {sign} 2))\n") for sign in "+*")
DONE = {"summary": "It doubles", "files": ["double.sh"]}


def project(team, name):
    shipped = Shipped(team, name, {"&test make test": f"&test {COMMAND}"})
    (shipped.workspace / "run-tests.sh").write_text(RUNNER)
    return shipped


@pytest.mark.parametrize("name", ["code", "plan"])
def test_a_test_command_that_does_not_work_stops_the_run_before_any_model(team, name):
    shipped = Shipped(team, name)
    shipped.run("double a number", {})
    assert "make test" in shipped.chat.card("Try again").text and not team.model.prompts


DESIGN = {"design": "A script", "todo": ["Double"], "test_file": "double_test.sh", "unknowns": []}
SKELETON = [write("double.sh", "# TODO\n"), write("double_test.sh", TEST), DESIGN]
CODE = {"skeleton": SKELETON, "fill": [RIGHT, DONE], "review": {"findings": []}}
FINDINGS = {"findings": [{"id": n, "where": "double.sh:1", "problem": "No input"} for n in (1, 2)]}


def rulings(*verdicts):
    numbered = enumerate(verdicts, 1)
    return {"rulings": [{"id": n, "verdict": v, "reason": f"Ruled {v}"} for n, v in numbered]}


@pytest.fixture
def code(team):
    return project(team, "code")


def test_failing_tests_go_back_until_they_really_pass_without_a_card(code):
    boast = DONE | {"summary": "All tests pass."}
    code.run("double a number", CODE | {"fill": [WRONG, boast, DONE, RIGHT, DONE]})
    assert "It doubles" in code.result() and not code.cards
    fills, [review] = code.prompts("fill"), code.prompts("review")
    assert "take the claim back" in fills[2].latest
    assert "FAILED: 3 doubled is not 6" in fills[3].text and "1 passed" in review.text
    models = [code.prompts(stage)[0].body["model"] for stage in ("skeleton", "fill", "review")]
    assert [name.split("-")[1] for name in models] == ["opus", "haiku", "sonnet"]
    assert not code.prompts("ruling")


def test_tests_that_keep_failing_go_to_the_owner_unreviewed(code):
    code.run("double a number", CODE | {"fill": [WRONG, *[DONE] * 4]})
    assert "3 doubled is not 6" in code.chat.card("Try again").text and not code.prompts("review")


def test_tests_that_the_implementer_weakened_go_back_to_their_author(code):
    fill = [write("double_test.sh", "true\n"), DONE, RIGHT, DONE]
    code.run("double a number", CODE | {"skeleton": [*SKELETON, *SKELETON[1:]], "fill": fill})
    code.result()
    assert (code.workspace / "double_test.sh").read_text() == TEST
    assert len(code.prompts("review")) == 1


@pytest.mark.parametrize(("verdict", "skeletons"), [("fix-body", 3), ("fix-design", 4)])
def test_every_finding_is_ruled_on_and_only_an_upheld_one_goes_back(code, verdict, skeletons):
    ruling = [rulings("dismissed"), rulings("dismissed", verdict), rulings(*["dismissed"] * 2)]
    again = {"skeleton": [*SKELETON, DESIGN], "fill": [RIGHT, DONE, DONE]}
    code.run("double a number", again | {"review": [FINDINGS] * 2, "ruling": ruling})
    assert "Ruled dismissed" in code.result() and not code.cards
    assert "ruling.rulings.id ==" in code.prompts("ruling")[1].latest
    assert f"Ruled {verdict}" in code.prompts("fill")[-1].text
    assert len(code.prompts("skeleton")) == skeletons


def research(finding):
    found = {"finding": finding, "standing": "reported", "source": "A forum"}
    return {"findings": [found], "unknowns": []}


def assumed(result):
    return {"assumptions": [{"id": 1, "result": result, "evidence": f"The trial says {result}"}]}


def judged(verdict, behavioural=True):
    clauses = [{"id": 1, "verdict": verdict, "evidence": f"Judged {verdict}"}]
    return {"behavioural": behavioural, "clauses": clauses} | assumed("held")


CLAUSE = {"id": 1, "kind": "behaviour", "clause": "Given 3, it prints 6", "check": COMMAND}
DRAFT = {"goal": "Double it", "steps": ["Write a library"], "contract": [CLAUSE], "ruled_out": []}
DRAFT["assumptions"] = [{"id": 1, "assumption": "sh multiplies", "test": "Try it"}]
SEVEN = "soundness sufficiency risks blind_trust step_size earlier_decisions clarity"
REWRITE = DRAFT | {"steps": ["Write one line"], "points": dict.fromkeys(SEVEN.split(), "Fine")}
BUILT = DONE | assumed("held")
PLAN = {
    "researcher": research("sh multiplies"),
    "planner": DRAFT,
    "plan-review": REWRITE,
    "build": [write("double_test.sh", TEST), RIGHT, BUILT],
    "evaluator": judged("pass"),
}
REPLANNED = {"planner": [DRAFT] * 2, "plan-review": [REWRITE] * 2}
REBUILT = {"build": [*PLAN["build"], BUILT]}


@pytest.fixture
def plan(team):
    return project(team, "plan")


def test_the_rewritten_plan_is_built_and_the_evaluator_runs_checks_but_cannot_fix(plan):
    evaluator = [call("shell", command=COMMAND, why="clause 1"), WRONG, judged("pass")]
    plan.run("double a number", PLAN | {"evaluator": evaluator})
    assert "Judged pass" in plan.result() and not plan.cards
    brief = plan.prompts("build")[0].text
    assert "Write one line" in brief and "Write a library" not in brief
    ran, fixed = plan.prompts("evaluator")[-1].results.values()
    assert "1 passed" in ran and "no tool write_file" in fixed


def test_research_past_500_tokens_or_with_a_recommendation_is_refused(plan):
    tries = [research("word " * 420), research("I recommend awk"), PLAN["researcher"]]
    plan.run("double a number", PLAN | {"researcher": tries})
    plan.result()
    _, long, opinion = plan.prompts("researcher")
    assert "tokens and may have 500" in long.latest and "is forbidden" in opinion.latest
    assert "awk" not in plan.prompts("planner")[0].text


def test_a_contract_with_no_behavioural_clause_is_refused_whatever_its_labels_say(plan):
    evaluator = [judged("fail", behavioural=False), judged("pass")]
    inert = {"contract": [CLAUSE | {"kind": "structure"}]}
    tries = {stage: [PLAN[stage] | inert, *later] for stage, later in REPLANNED.items()}
    plan.run("double a number", PLAN | tries | REBUILT | {"evaluator": evaluator})
    plan.result()
    for stage in tries:
        assert "contract.kind has behaviour" in plan.prompts(stage)[1].latest
    assert "Behavioural: no" in plan.prompts("planner")[2].text


def test_a_falsified_assumption_restarts_planning(plan):
    build = [DONE | assumed("falsified"), *PLAN["build"]]
    plan.run("double a number", PLAN | REPLANNED | {"build": build})
    plan.result()
    assert "The trial says falsified" in plan.prompts("planner")[1].text
    assert [len(plan.prompts(s)) for s in ("researcher", "plan-review", "evaluator")] == [1, 2, 1]


def test_no_clause_is_skipped_a_failed_one_is_rebuilt_and_the_owner_confirms_their_own(plan):
    evaluator = [judged("pass") | {"clauses": []}, judged("fail"), judged("owner")]
    plan.run("double a number", PLAN | REBUILT | {"evaluator": evaluator})
    card = plan.chat.card("Sign off")
    assert "Only you can confirm" in card.text and "Judged owner" in card.text
    assert "evaluator.clauses.id ==" in plan.prompts("evaluator")[1].latest
    assert "Judged fail" in plan.prompts("build")[-1].text
    plan.chat.tap("Sign off")
    assert "Verdict: owner" in plan.result()
