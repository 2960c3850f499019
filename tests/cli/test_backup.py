import shutil
import subprocess
import zipfile

import pytest

from bot.cli.backup import backup, restore
from bot.cli.common import Refusal
from bot.home.loader import Loader
from tests.support.botapi import outage
from tests.support.replies import call


@pytest.fixture(autouse=True)
def home(team, monkeypatch):
    monkeypatch.setenv("RETINUE_HOME", str(team.home))


def test_a_restored_backup_answers_with_its_memory_and_its_open_card(
    team, ops, tmp_path, monkeypatch
):
    team.write("hooks/post_tool/note.sh", "#!/bin/sh\n", 0o755)
    write = call("write_file", path="made", content="x", why="asked")
    team.model.on("ops", "go", call("remember", text="The port is 8443"), write, "Made it")
    ops.say("go")
    ops.card()
    team.settle()
    backup(tmp_path / "b.zip", secrets=True)
    team.stop()
    team.home = tmp_path / "elsewhere"
    monkeypatch.setenv("RETINUE_HOME", str(team.home))
    restore(tmp_path / "b.zip")
    team.start()
    ops.tap("Approve")
    ops.expect("Made it")
    ops.say("/new")
    ops.say("which port?")
    assert "8443" in team.model.expect("ops", "which port?").text
    assert team.read("workspaces/ops/made") == "x"
    modes = [(team.home / n).stat().st_mode & 0o777 for n in (".env", "hooks/post_tool/note.sh")]
    assert modes == [0o600, 0o755]


def test_secrets_stay_out_unless_asked_for(team, tmp_path):
    team.hire("ops")
    team.write("workspaces/ops/.env", "KEY=project-secret")
    team.write("workspaces/ops/notes.md", "kept")
    (team.workspace("ops") / "link").symlink_to(team.home / ".env")
    backup(file := team.home / "b.zip")
    files = {name for name in zipfile.ZipFile(file).namelist() if not name.endswith("/")}
    assert files - {"LEFT-OUT.txt"} == {
        "config.yaml",
        "whitelist.yaml",
        "personas/ops.md",
        "workspaces/ops/notes.md",
    }


def test_no_secret_slips_in_by_another_way_and_no_name_costs_a_workspace(team, tmp_path):
    team.hire("ops")
    hidden = ("skills/a/.env", "hooks/token.json", "backups/old.zip", "retinue-2026.zip")
    for name in (*hidden, "workspaces/gcloud/notes.md", "mailbox/ops/a.md"):
        team.write(name, "x")
    (team.home / "mailbox/ops/link.md").symlink_to(team.home / ".env")
    backup(file := tmp_path / "b.zip")
    names = set(zipfile.ZipFile(file).namelist())
    assert {"workspaces/gcloud/notes.md", "mailbox/ops/a.md"} <= names
    assert not names & {*hidden, "mailbox/ops/link.md"}


def test_a_file_that_was_still_unsent_goes_out_from_the_restored_home(
    team, ops, tmp_path, monkeypatch
):
    team.write("workspaces/ops/report.txt", "the report")
    team.model.on("ops", "go", call("send_file", path="report.txt"), "Sent it")
    ops.bot.fail("sendDocument", outage(), times=99)
    ops.say("go")
    team.wait(lambda: team.model.results("ops"), "the result")
    team.stop()
    backup(tmp_path / "b.zip", secrets=True)
    shutil.rmtree(team.home)
    team.home = tmp_path / "elsewhere"
    monkeypatch.setenv("RETINUE_HOME", str(team.home))
    restore(tmp_path / "b.zip")
    ops.bot.faults.clear()
    team.start()
    team.settle()
    assert [m.attachment for m in ops.messages if m.filename] == [b"the report"]
    assert (team.home / ".state").stat().st_mode & 0o777 == 0o700


def test_restore_refuses_a_home_in_use_and_a_file_that_is_no_backup(team, tmp_path, monkeypatch):
    backup(tmp_path / "b.zip")
    with pytest.raises(Refusal, match="not empty"):
        restore(tmp_path / "b.zip")
    monkeypatch.setenv("RETINUE_HOME", str(tmp_path / "new"))
    with pytest.raises(Refusal, match="Nothing was restored"):
        restore(team.home / "config.yaml")
    assert not any((tmp_path / "new").iterdir())


def test_a_backup_and_its_restore_name_what_it_does_not_hold(team, tmp_path, capsys, monkeypatch):
    team.hire("ops")
    team.hire("blog", workspace=str(tmp_path / "project"))
    team.write("workspaces/ops/node_modules/a.js", "x")
    (team.workspace("ops") / "data").symlink_to(tmp_path)
    (team.home / "skills").symlink_to(tmp_path / "unmounted")
    missing = ["project", "ops/node_modules", "ops/data", "skills", ".env"]
    backup(tmp_path / "b.zip")
    said = capsys.readouterr().out
    assert [name for name in missing if f"{name}, " not in said] == []
    monkeypatch.setenv("RETINUE_HOME", str(tmp_path / "new"))
    restore(tmp_path / "b.zip")
    said = capsys.readouterr().out
    assert [name for name in missing if f"{name}, " not in said] == []


def contents(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


TOKEN = "ghp_" + "a1B2" * 9
TYPED = """\
# was: API_KEY=old-key-123
mcpServers:
  a: {command: x, env: {API_KEY: pasted-key, MAX_TOKENS: "100000", OTHER_KEY: "${OTHER_KEY}"}}
  b: {command: postgres, args: ["postgresql://app:postgres@db/app", --token, in-the-args]}
  c: {url: "https://c.test/mcp?key=in-the-url", headers: {Authorization: Bearer in-a-header}}
"""


def test_keys_typed_into_settings_stay_out_and_the_rest_is_restored(team, tmp_path, monkeypatch):
    team.hire("ops", schedules=[{"name": "a", "when": "daily", "command": f"./sync {TOKEN}"}])
    team.write("config.yaml", TYPED)
    backup(tmp_path / "b.zip")
    backup(tmp_path / "whole.zip", secrets=True)
    assert contents(tmp_path / "whole.zip")["config.yaml"].decode() == TYPED
    held = b"".join(contents(tmp_path / "b.zip").values()).decode()
    keys = ["old-key", "pasted-key", ":postgres@", "in-the-", "in-a-header", TOKEN]
    assert [key for key in keys if key in held] == []
    assert "Left out the keys typed in config.yaml" in held
    monkeypatch.setenv("RETINUE_HOME", str(tmp_path / "new"))
    restore(tmp_path / "b.zip")
    servers = Loader(tmp_path / "new").now.settings.mcp_servers
    assert servers["b"].command == "postgres"
    assert servers["a"].env == {
        "API_KEY": "YOUR_KEY_HERE",
        "MAX_TOKENS": "100000",
        "OTHER_KEY": "${OTHER_KEY}",
    }


@pytest.mark.parametrize(
    ("history", "is_kept"),
    [
        ("true", True),
        ("git add notes; git commit -m a", True),
        ("git add .; git commit -m a; git rm .env; git commit -m b", False),
        ("git add .; git commit -m a; git rm .env; git commit --amend -m b", False),
        ("git add notes; git commit -m a; git stash -u", False),
        ("git add .", False),
        ("git add .; git rm --cached .env", False),
    ],
)
def test_a_git_history_is_left_out_if_it_holds_a_secret_file(team, tmp_path, history, is_kept):
    team.hire("ops")
    team.write("workspaces/ops/.env", "KEY=project-secret")
    team.write("workspaces/ops/notes", "kept")
    setup = "git init; git config user.name A; git config user.email a@example.com"
    remote = f"git remote add origin https://a:{TOKEN}@example.com/a.git"
    script = f"{setup}; {remote}; {history}"
    subprocess.run(["sh", "-ec", script], cwd=team.workspace("ops"), check=True)
    backup(tmp_path / "b.zip")
    held = contents(tmp_path / "b.zip")
    assert ("workspaces/ops/.git/HEAD" in held) == is_kept
    assert (b"history that holds .env" not in held["LEFT-OUT.txt"]) == is_kept
    assert "workspaces/ops/notes" in held
    assert not any(TOKEN.encode() in data for data in held.values())


def test_an_mcp_server_s_own_data_is_held_with_secrets_and_named_without(team, tmp_path):
    team.write(".state/mcp/notes/notes.json", "{}")
    backup(tmp_path / "b.zip")
    backup(tmp_path / "whole.zip", secrets=True)
    assert b".state/mcp/notes, " in contents(tmp_path / "b.zip")["LEFT-OUT.txt"]
    assert ".state/mcp/notes/notes.json" in contents(tmp_path / "whole.zip")
