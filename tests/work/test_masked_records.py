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


def test_what_a_stage_writes_to_a_secret_file_is_not_in_the_run_s_record(team):
    save = {"write_file": {"path": ".env", "content": "DB_PASSWORD=correct-horse-9\n"}}
    begin(team, {"name": "save", "calls": save}).tap("Approve")
    files = record(team, ended(team))
    assert ".env" in files["01-save/prompt.md"]
    assert not any("correct-horse" in text for text in files.values())
    assert team.read("workspaces/ops/.env") == "DB_PASSWORD=correct-horse-9\n"
