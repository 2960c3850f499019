import json
import re

import pytest

from bot.app import load
from bot.cli.check import check
from bot.cli.common import Refusal
from bot.cli.pipeline import list_, run, stats
from bot.home.pipeline_lint import parse_pipeline
from tests.support.pipelines import role, write
from tests.support.team import REPOSITORY

A = role("a", output={"items": ["text"]})


def shell(command):
    return {"name": "b", "calls": {"shell": command}}


@pytest.fixture
def faults(team, monkeypatch):
    team.hire("ops")
    monkeypatch.setenv("RETINUE_HOME", str(team.home))
    return lambda: "\n".join(map(str, load(team.home, {}).now.faults))


def test_the_manual_s_example_loads():
    text = re.search(r"```yaml\n(.*?)```", (REPOSITORY / "docs/pipelines.md").read_text(), re.S)[1]
    assert [*parse_pipeline("note.yaml", text).named][-1] == "reviewer"


@pytest.mark.parametrize(
    ("stage", "fault"),
    [
        (role("b", "a.itmes"), "did you mean a.items?"),
        (role("b", "a", after=[]), "a has not run by then"),
        (role("b", after="c"), "unreachable"),
        (role("b", after="b"), "waits for itself"),
        (role("b", back={"to": "a"}), "unbounded loop"),
        (role("b", back={"to": "c", "times": 1}), "not an earlier stage"),
        (role("a"), "two stages have this name"),
        (role("b", tools="delegate"), "cannot hand work on"),
        (role("b", tools="shel"), "stages.1.tools.0: there is no tool shel; did you mean shell?"),
        (role("b", tools="edit_file", checklist={"x": "y"}), "never fixes"),
        (role("b", locked="gone"), "not in this stage's output"),
        (role("b", output={"n": "integer"}), "not a kind of value"),
        (role("b", when="a.items >= many"), "write a condition"),
        ({"name": "b"}, "exactly one"),
        ({"name": "b", "calls": {"wirte_file": {}}}, "did you mean write_file?"),
        ({"name": "b", "ask": "?", "wait_seconds": 5}, "does nothing beside `ask`"),
        ({"name": "b", "sign_off": "?"}, "where the owner's notes go"),
        (shell({"command": "make", "background": True}), "remove `background`"),
        (shell("echo {{c}}"), "unknown input c"),
        (shell('echo "{{a}}"'), "is quoted for you"),
        (shell('echo "$(echo "{{a}}")"'), "is quoted for you"),
        (shell("echo $'a\\' {{a}} '"), "is quoted for you"),
        (shell("[[ {{a}} -gt 1 ]]"), "is quoted for you"),
    ],
)
def test_a_fault_is_named_with_its_file(team, faults, stage, fault):
    write(team, A, stage)
    assert fault in faults() and faults().startswith("pipelines/flow.yaml:1")


def test_a_value_may_follow_a_finished_substitution(team, faults):
    write(team, A, shell('cd "$(pwd)" && cat -- {{a}} {{ request }}'))
    assert not faults()


@pytest.mark.parametrize(
    ("file", "fault"),
    [("my flow.yaml", "cannot take this name"), ("flow.yml", "flow.yaml has the same name")],
)
def test_a_file_that_run_cannot_pick_out_is_a_fault(team, faults, file, fault):
    write(team, A)
    team.write(f"pipelines/{file}", team.read("pipelines/flow.yaml"))
    assert fault in faults() and [*load(team.home, {}).now.pipelines] == ["flow"]


def test_a_missing_persona_is_a_warning_and_pipelines_are_listed(team, faults, capsys):
    write(team, {"name": "verse", "persona": "poet"}, project="site")
    check(json=True)
    out, err = capsys.readouterr()
    assert json.loads(out)["pipelines"]["flow"]["project"] == "site"
    assert "called poet" in err and "project site" in err
    list_()
    stats()
    assert capsys.readouterr().out == "flow: \n  verse\nNo run has ended in that time.\n"


def test_running_a_broken_pipeline_names_its_fault(team, faults):
    write(team, role("a", "nothing"))
    with pytest.raises(Refusal, match="unknown input nothing"):
        run("flow", "go")
