"""`retinue memory`."""

import pytest

from bot.cli.common import Refusal
from bot.cli.memory import memory
from tests.agent.steps import talk


@pytest.fixture
def run(team, monkeypatch, capsys):
    team.hire("ops")
    monkeypatch.setenv("RETINUE_HOME", str(team.home))

    def run(*words):
        memory([*map(str, words)], result_action="return_value", exit_on_error=False)
        return capsys.readouterr().out

    return run


def test_an_earlier_version_is_listed_shown_and_restored(team, run):
    team.write("memory/ops.md", "- port 80\n")
    run("log", "ops")
    team.write("memory/ops.md", "- port 8443\n")
    log = run("log", "OPS", "--diff", "--limit", 1)
    assert log.startswith("#2 ") and "edited by hand" in log and "    +- port 8443" in log
    assert run("show", "ops", "--revision", 1) == "- port 80\n"
    assert "you restored #1" in run("restore", "ops", 1) and run("show", "ops") == "- port 80\n"
    assert "already" in run("restore", "ops", 1)
    run("undo", "ops", 3)
    assert team.read("memory/ops.md") == "- port 8443\n"


def test_an_import_is_searchable_and_names_the_lines_that_it_left_out(team, run):
    file = team.write(
        "../CLAUDE.md", "\ufeff# Build\r\n- run tests --fast\r\n- token: abcd1234efgh"
    )
    said = run("import", "ops", file)
    assert "1 added" in said and "CLAUDE.md:3 was left out" in said
    assert "0 added, 1 there already" in run("import", "ops", file)
    assert run("reindex") == "Rebuilt the index of ops, team.\n"
    assert "run tests --fast" in run("search", "ops", "testing", "--fast")
    assert run("search", "team", "testing") == "Nothing matches.\n"


def test_secrets_and_terminal_codes_are_not_printed(team, run):
    team.add_secret("DEPLOY_KEY", "plum-and-pear")
    team.write("memory/ops.md", "- key plum-and-pear \x1b[2J\n")
    shown = run("log", "ops", "--diff") + run("show", "ops") + run("search", "ops", "key")
    shown += run("show", "ops", "--revision", 1)
    assert shown.count("key") == 5 and "plum" not in shown and "\x1b" not in shown


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (["show", "../config"], "Use one of: ops, team"),
        (["restore", "ops", 10**30], "has no change"),
        (["import", "ops", "missing.md"], "missing.md: No such file"),
        (["search", "ops"], "some words"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(run, words, why):
    with pytest.raises(Refusal, match=why):
        run(*words)


@pytest.mark.slow
def test_an_import_reaches_a_running_service(team, run):
    chat = team.hire("ops")
    team.start()
    talk(team, chat, "hello")
    run("import", "ops", team.write("../AGENTS.md", "- port 8443\n"))
    assert "port 8443" in talk(team, chat, "again").latest
    assert "the owner: hello" in run("search", "ops", "hello")
