"""No secret leaves unasked: not by a command, a card, a file that is sent, or a backup."""

import subprocess
import zipfile
from pathlib import Path

import pytest

from bot.cli.backup import backup, restore
from bot.gate import secret_diff
from bot.gate.gate import explain_line
from bot.gate.verdict import Decision
from bot.home import credentials
from bot.home.loader import Loader
from bot.tools.files import diff
from tests.support.replies import call

TOKEN = "ghp_" + "Dummy0" * 6
PASSWORD = "Dummy-Pass-77"


def git(folder, *words):
    identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    return subprocess.check_output(["git", *identity, *words], cwd=folder, text=True).strip()


def project(team, name):
    """A repository in which the file `name` was committed, stashed and renamed."""
    team.hire("ops")
    team.write(f"workspaces/ops/{name}", f"A=1\nB=2\nC=3\nKEY={PASSWORD}\n")
    folder = team.workspace("ops")
    git(folder, "init", "-q")
    git(folder, "add", "-f", name)
    git(folder, "commit", "-qm", "Begin")
    blob = git(folder, "rev-parse", f"HEAD:{name}")
    (folder / name).write_text("KEY=other\n")
    git(folder, "stash", "-q")
    git(folder, "mv", name, "example")
    git(folder, "commit", "-qm", "Rename")
    return folder, blob


def asking(team, lines):
    home = Loader(team.home).now
    verdicts = {line: explain_line(home, home.personas["ops"], line) for line in lines}
    return [line for line, verdict in verdicts.items() if verdict.decision is not Decision.ALLOW]


def revealing(blob):
    return [
        "git remote -v",
        "git remote get-url origin | base64",
        "git config -l",
        "git config --get-regexp remote",
        "git config remote.origin.url",
        "cat .git/config",
        "grep -r url .git",
        "git stash show -p",
        "git stash show -U1 stash@{0}",
        "git log -p --follow example",
        "git log -L1,4:example",
        f"git show {blob[:8]}",
        f"git cat-file -p {blob}",
    ]


def test_git_asks_before_it_prints_a_secret(team):
    folder, blob = project(team, ".env")
    git(folder, "remote", "add", "origin", f"https://ann:{PASSWORD}@example.com/shop.git")
    assert asking(team, revealing(blob)) == revealing(blob)
    everyday = ["git diff", "git log -p", "git remote", "git config user.name", "git stash show"]
    assert asking(team, everyday) == []


def test_the_same_commands_are_free_in_a_project_without_secrets(team):
    folder, blob = project(team, "notes")
    git(folder, "remote", "add", "origin", "https://ann@example.com/shop.git")
    assert asking(team, revealing(blob)) == []


def test_free_reads_give_the_model_no_credential(team, ops):
    team.write("workspaces/ops/.git/config", f"[http]\nextraheader = Bearer {PASSWORD}\n")
    team.write("workspaces/ops/settings.py", f"TOKEN = '{TOKEN}'\n")
    search = call("shell", command="grep -r . .", why="to look")
    team.model.on("ops", "go", search, call("read_file", path="settings.py"), "Seen")
    ops.say("go")
    ops.expect("Seen")
    results = str(team.model.results("ops"))
    assert "TOKEN = '[secret:hidden]'" in results
    assert TOKEN not in results
    assert PASSWORD not in results


@pytest.mark.parametrize(
    "line",
    [
        "app --password={}",
        "app --api-key {}",
        "DB_PASS={} app",
        "mysql -u root -p{}",
        "curl -u ann:{} host",
        "Authorization: Bearer {}",
        "redis://:{}@host",
    ],
)
def test_credentials_in_other_programs_arguments_are_masked(line):
    masked = credentials.mask_output("ps aux | head", line.format(PASSWORD))
    assert masked == line.format(credentials.HIDDEN)


def test_source_code_about_passwords_is_not_masked():
    code = "password = form.password\nurl = 'postgres://app:postgres@db'\n"
    assert credentials.mask_output("cat app.py", code) == code


@pytest.mark.parametrize(
    ("after", "given"),
    [
        (f"DB={PASSWORD}\nMODE=live\n", {"old": "dev", "new": "live"}),
        (f"OLD_DB={PASSWORD}\nMODE=live\n", {"old": "DB=", "new": "MODE=live\nOLD_DB="}),
        ("MODE=live\n", {"content": "MODE=live\n"}),
        (f"API_KEY={PASSWORD}\nMODE=live\n", {"content": f"API_KEY={PASSWORD}\nMODE=live\n"}),
    ],
)
def test_a_card_shows_what_changes_in_a_secret_file_and_no_secret(after, given):
    shown = secret_diff.shown(diff(".env", f"DB={PASSWORD}\nMODE=dev\n", after), given)
    assert "+MODE=live" in shown
    assert PASSWORD not in shown


def test_a_file_with_a_secret_is_sent_whole_after_a_card(team, ops):
    team.write("workspaces/ops/deploy.sh", text := f"login {TOKEN}\n")
    team.model.on("ops", "go", call("send_file", path="deploy.sh"), "Sent it")
    ops.say("go")
    assert "holds a secret" in ops.card().text
    ops.tap("Approve")
    ops.expect("Sent it")
    assert [m.attachment for m in ops.messages if m.filename] == [text.encode()]


def test_a_long_reply_that_was_masked_says_so_beside_its_file(team, ops):
    team.model.on("ops", "go", f"{ops.bot.token}\n" + "A line of the report.\n" * 4000)
    ops.say("go")
    ops.expect("stands in for a secret")


@pytest.mark.slow
def test_a_backup_holds_no_trace_of_a_secret_file(team, ops, tmp_path, monkeypatch):
    monkeypatch.setenv("RETINUE_HOME", str(team.home))
    team.write("workspaces/ops/.env", f"DB={PASSWORD}\nMODE=dev\n")
    team.write("runs/one/result.md", f"It is {PASSWORD}")
    edit = call("edit_file", path=".env", old="MODE=dev", new="MODE=live", why="asked")
    team.model.on("ops", "read", call("read_file", path=".env"), f"It is {PASSWORD}")
    team.model.on("ops", "switch", edit, "Switched")
    for said, answer in (("read", "It is"), ("switch", "Switched")):
        ops.say(said)
        ops.card()
        ops.tap("Approve")
        ops.expect(answer)
    team.stop()
    backup(file := tmp_path / "b.zip")
    with zipfile.ZipFile(file) as archive:
        assert [
            name for name in archive.namelist() if PASSWORD.encode() in archive.read(name)
        ] == []
    monkeypatch.setenv("RETINUE_HOME", str(tmp_path / "new"))
    restore(file)
    assert b"Switched" in Path(tmp_path, "new/state.db").read_bytes()
