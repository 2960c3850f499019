"""Allow for this task, Always allow, and standing grants."""

import pytest

from bot.gate import sealing
from bot.tools import sandbox
from tests.gate.steps import begin, cards, needs_sandbox, put, results, shell, started, write

GRANT = "Allow for this task"


@pytest.fixture(autouse=True)
def narrower_grants(monkeypatch):
    """These are the cards of a machine that fails the self-test. See also test_sealing.py."""
    monkeypatch.setattr(sealing, "works", lambda: False)


def test_a_grant_covers_what_the_card_states_until_the_task_ends(team, ops):
    begin(team, ops, shell("touch a"), shell("touch -c b c"), shell("mkdir d"))
    assert "run touch with any arguments" in ops.card().text
    ops.tap(GRANT)
    assert "mkdir d" in ops.card().text
    ops.tap("Approve")
    results(team, ops)
    begin(team, ops, shell("touch e"), task="another job")
    assert "touch e" in ops.card().text


def test_no_grant_is_offered_for_a_shell_a_push_a_release_or_a_delete(team, ops):
    lines = ["bash", "sh -c 'touch x'", "python3 -c 1", "git push", "npm publish", "rm x"]
    begin(team, ops, *map(shell, lines))
    for line in lines:
        assert line in ops.card().text and GRANT not in ops.card().buttons
        ops.tap("Deny")


@pytest.mark.slow
def test_the_home_and_git_folders_ask_whatever_was_granted(team):
    ops = started(team, grants={"edits": True, "commands": ["touch"]})
    put(team, ".git/config")
    hooks = put(team, "scripts/x").parent
    (hooks.parent / ".git/hooks").symlink_to(hooks)
    paths = [".git/config", ".git/hooks/pre-push", team.home / "whitelist.yaml", "../../hooks/x"]
    asks = [
        *(write(path, "# new\n") for path in paths),
        *(shell(f"touch {path}") for path in paths),
    ]
    begin(team, ops, write("free"), shell("touch free"), *asks)
    for _ in asks:
        assert list(ops.card().buttons) == ["Approve", "Deny"]
        ops.tap("Deny")
    assert results(team, ops)[:2] == ["Wrote free.", "(no output)"]


def test_grants_lists_and_revokes(team):
    ops = started(team, grants={"commands": ["make test"]})
    begin(team, ops, write("a"), write("b"), shell("mkdir c"), write("d"))
    ops.tap(GRANT)
    waiting = ops.card()
    ops.say("/grants")
    listed = ops.expect("ops may edit files inside the workspace")
    assert "mkdir c" in waiting.text and "may always run make test" in listed.text
    ops.tap("Revoke", listed)
    ops.expect("Grants revoked: 1")
    ops.tap("Approve")
    assert "+++ d" in ops.card().text


@needs_sandbox
def test_a_granted_command_is_confined_to_the_workspace(team, ops):
    put(team, "run.sh", "touch inside ../../outside; cat ../../.env")
    begin(team, ops, shell("sh run.sh"))
    assert "write only in the workspace" in ops.card().text
    ops.tap(GRANT)
    assert "ANTHROPIC" not in results(team, ops)[0]
    assert (team.workspace("ops") / "inside").exists() and not (team.home / "outside").exists()


def test_the_card_says_when_there_is_no_sandbox(team, ops, monkeypatch):
    monkeypatch.setattr(sandbox, "available", lambda: False)
    begin(team, ops, shell("pytest"))
    assert "no sandbox" in ops.card().text


@pytest.mark.slow
def test_always_allow_shows_a_narrow_rule_then_writes_it_and_keeps_the_comments(team, ops):
    before = team.read("whitelist.yaml")
    begin(team, ops, shell("touch a"), shell("touch a"), shell("touch b"))
    ops.tap("Always allow")
    assert "command: touch a" in ops.card("Write this rule").text
    assert team.read("whitelist.yaml") == before
    ops.tap("Write this rule")
    assert "touch b" in ops.card().text and len(cards(ops)) == 2
    comments = [line for line in before.splitlines() if "#" in line]
    assert all(line in team.read("whitelist.yaml") for line in comments)
    team.wait(lambda: not ops.expect("would be added").buttons, "the used button to go")


def test_a_rule_is_no_longer_offered_once_its_card_is_denied(team, ops):
    begin(team, ops, shell("touch a"))
    card = ops.card()
    ops.tap("Always allow")
    offer = ops.card("Write this rule")
    ops.tap("Deny", on=card)
    team.wait(lambda: not offer.buttons, "the button to go")
    assert "command: touch a" in offer.text


def test_a_broken_whitelist_is_left_alone_and_the_card_stays_open(team, ops):
    begin(team, ops, shell("touch a"))
    card = ops.card()
    ops.tap("Always allow")
    team.write("whitelist.yaml", "commands: [")
    ops.tap("Write this rule")
    assert ops.expect("was not written") and card.buttons
    assert team.read("whitelist.yaml") == "commands: ["


@pytest.mark.parametrize("denial", ["commands: [touch]", "tools: [shell]"])
def test_a_denial_in_the_whitelist_beats_a_grant(team, denial):
    team.write("whitelist.yaml", f"personas:\n  ops:\n    deny:\n      {denial}\n")
    ops = started(team, grants={"commands": ["touch"]})
    begin(team, ops, shell("touch a"))
    assert "denied" in results(team, ops)[0] and not cards(ops)
