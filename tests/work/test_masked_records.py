"""A saved record in which a secret is masked says so."""

from tests.support.pipelines import begin, ended, record

NOTE = "secrets are masked in this file"
TOKEN = "ghp_" + "a1B2" * 9


def test_a_run_s_folder_says_which_files_are_masked(team):
    team.write("workspaces/ops/notes", f"token {TOKEN}\n")
    begin(team, {"name": "show", "calls": {"shell": "cat notes"}})
    files = record(team, ended(team))
    assert NOTE in files["result.md"] and TOKEN not in files["result.md"]
    assert NOTE not in files["request.md"]
