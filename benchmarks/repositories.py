"""Git as the owner of a benchmark's project runs it, without the machine's own settings."""

import os
import subprocess


def git(folder, *words):
    environ = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    output = subprocess.check_output(
        ["git", "-c", "init.defaultBranch=main", *words], cwd=folder, env=environ, text=True
    )
    return output.rstrip("\n")


def commit_all(folder):
    """Make a folder a repository, with all of its files in one commit on `main`."""
    git(folder, "init")
    git(folder, "config", "user.name", "Owner")
    git(folder, "config", "user.email", "owner@example.invalid")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "Begin")
