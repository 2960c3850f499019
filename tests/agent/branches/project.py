"""An owner's git project, and branches of it that are made without a model."""

import os
import subprocess

from bot.agent.branches import copies, offers
from bot.store.branches import Branch
from bot.store.rows import OWNER

FAKE_GH = """#!/bin/sh
here=$(dirname "$0")
case "$1 $2" in
    "pr list") cat "$here/url" 2>/dev/null; true ;;
    "pr create") echo "$@" >> "$here/created"; echo https://git.example/pull/1 | tee "$here/url" ;;
esac
"""


def git(folder, *words):
    settings = ["-c", "user.name=Owner", "-c", "user.email=owner@example.com"]
    settings += ["-c", "protocol.file.allow=always"]
    environ = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
    done = subprocess.run(
        ["git", *settings, *words], cwd=folder, env=environ, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def commit(folder, files):
    put(folder, files)
    git(folder, "add", "--", *files)
    git(folder, "commit", "-qm", "The owner's change")


def new_repository(folder, files):
    folder.mkdir()
    git(folder, "init", "-qb", "main")
    commit(folder, files)
    return folder


def program(file, text):
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)


class Project:
    """Its tests fail when the files `left` and `right` both exist."""

    def __init__(self, team, monkeypatch):
        self.team = team
        self.programs = team.home.parent / "programs"
        program(self.programs / "gh", FAKE_GH)
        team.environ["PATH"] = f"{self.programs}{os.pathsep}{os.environ['PATH']}"
        monkeypatch.setenv("PATH", team.environ["PATH"])
        files = {"a": "a\n", "b": "b\n", ".gitignore": ".venv\n*.db\n_version.py\n"}
        self.path = new_repository(team.home.parent / "project", files)
        self.remote = team.home.parent / "remote.git"
        git(self.path, "init", "-q", "--bare", str(self.remote))
        git(self.path, "remote", "add", "origin", str(self.remote))
        self.chat = team.hire("dev", workspace=str(self.path), tests="! ls left right")
        self.sent_back = []

    def start(self):
        async def send_back(tx, branch, text):
            self.sent_back.append(text)

        self.team.start()
        self.rt.branches.send_back = send_back

    @property
    def rt(self):
        return self.team.service.app.rt

    def call(self, function, *arguments):
        return self.team.run(lambda app: function(app.rt, *arguments))

    def write(self, function):
        async def in_transaction(app):
            async with app.rt.journal.write() as tx:
                return await function(tx)

        return self.team.run(in_transaction)

    def row(self, branch):
        return self.write(lambda tx: tx.branches.get(branch.id))

    def begin(self, title="Work", parent=None):
        row = Branch(project=str(self.path), title=title, persona="dev", parent=parent)
        return self.call(copies.make, self.write(lambda tx: tx.branches.add(row)))

    def copy(self, branch):
        return copies.workspace_of(self.rt.home, branch).directory

    def offer(self, branch, files):
        put(self.copy(self.call(copies.make, branch)), files)
        changes = self.call(copies.commit, branch)

        async def offer(tx):
            row = await offers.offer(tx, branch, changes)
            await tx.outbox.say(OWNER, "dev", row.title, buttons=offers.buttons(self.rt.home, row))
            return row

        return self.write(offer)

    def result(self, title, files, parent=None):
        return self.offer(self.begin(title, parent), files)

    def press(self, action, branch):
        self.chat.say(f"/branch {action} {branch.id} {branch.round}")
