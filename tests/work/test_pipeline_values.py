"""A stage gets the whole, exact value of an earlier one, or the run stops and says why."""

import pytest

from tests.support.pipelines import begin, ended, prompts, role, script

ROWS = "".join(f"{n:04},customer{n}@example.com\n" for n in range(1000))
GRANTS = {"edits": True, "commands": ["./make"]}
SAVE = {"name": "save", "calls": {"write_file": {"path": "out", "content": "{{made}}"}}}


def shell(name, command, **keys):
    return {"name": name, "calls": {"shell": command}} | keys


def maker(team, body):
    """A stage `made` that runs this script, beside a file `out` that must not be damaged."""
    team.write("workspaces/ops/out", "precious\n")
    team.write("workspaces/ops/make", f"#!/bin/sh\n{body}\n")
    (team.workspace("ops") / "make").chmod(0o755)
    return shell("made", "./make")


@pytest.mark.parametrize("call", [{"shell": "cat in"}, {"read_file": {"path": "in"}}])
@pytest.mark.parametrize("text", [ROWS, "", "\n  a\r\nb  \n\n", "(no output)"], ids=len)
def test_a_value_is_saved_exactly(team, call, text):
    team.write("workspaces/ops/out", "old")
    (team.workspace("ops") / "in").write_bytes(text.encode())
    begin(team, {"name": "made", "calls": call}, SAVE, grants=GRANTS)
    ended(team)
    assert (team.workspace("ops") / "out").read_bytes() == text.encode()


def test_a_warning_is_not_saved_with_the_output(team):
    begin(team, maker(team, "echo careful >&2; echo data"), SAVE, grants=GRANTS)
    ended(team)
    assert team.read("workspaces/ops/out") == "data\n"


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("yes | head -c 2100000", "not whole"),
        (r"printf 'caf\351'", "not UTF-8"),
        ("sort missing | uniq", "only on standard error"),
        ("echo KEY=[secret:KEY]", "holds a secret"),
    ],
)
def test_a_value_that_is_not_exact_stops_the_run(team, body, why):
    ops = begin(team, maker(team, body), SAVE, grants=GRANTS)
    assert why in ops.card("Try again").text
    assert team.read("workspaces/ops/out") == "precious\n"


def test_an_accepted_failure_does_not_empty_a_file(team):
    ops = begin(team, maker(team, "exit 1"), SAVE, grants=GRANTS)
    ops.tap("Accept as it is")
    ops.expect("failed before it had a value")
    assert team.read("workspaces/ops/out") == "precious\n"


@pytest.mark.parametrize("user", [SAVE, shell("clear", "ls build/{{made}}")])
def test_a_skipped_stage_fills_nothing(team, user):
    ops = begin(team, maker(team, "echo x") | {"when": "request has never"}, user, grants=GRANTS)
    assert "was skipped" in ops.card("Try again").text
    assert team.read("workspaces/ops/out") == "precious\n"


def test_a_model_gets_long_output_whole(team):
    team.write("workspaces/ops/in", ROWS)
    script(team, reader="Read")
    begin(team, shell("made", "cat in"), role("reader", "made"))
    ended(team)
    assert ROWS in prompts(team, "reader")[0].latest


def test_an_answer_does_not_join_the_request_in_a_command(team):
    stages = {"name": "notes", "ask": "Any notes?"}, shell("tag", "echo ={{request}}={{notes}}=")
    ops = begin(team, *stages, typed="/run flow v1.2")
    ops.reply(ops.expect("Any notes?"), "none")
    assert ended(team).state.result == "=v1.2=none="


@pytest.mark.parametrize(
    ("command", "request_", "why"),
    [
        ("ls {{request}}", "-R", "starts with a dash"),
        ("ls -- a; ls {{request}}", "-R", "starts with a dash"),
        ("eval echo {{request}}", "a; b", "as shell code"),
        ("bash -c {{request}}", "a; b", "as shell code"),
    ],
)
def test_a_value_is_never_an_option_or_code(team, command, request_, why):
    ops = begin(team, shell("do", command), typed=f"/run flow {request_}")
    assert why in ops.card("Try again").text


def test_a_value_may_start_with_a_dash_after_two_dashes(team):
    team.write("workspaces/ops/-n", "dashed")
    begin(team, shell("do", "cat -- {{request}}"), typed="/run flow -n").tap("Approve")
    assert ended(team).state.result == "dashed"


@pytest.mark.parametrize("text", ["- `pwd` *a* \\* # b", "# a\n```\n**b**\n```"])
def test_a_commands_output_is_shown_as_it_is(team, text):
    team.write("workspaces/ops/in", text)
    ops = begin(team, shell("show", "cat in"))
    assert ops.expect(text).text == text
