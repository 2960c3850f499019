"""The text of the macOS profile. Nothing here runs `sandbox-exec`."""

import pytest

from bot.tools.sealed import policy, seatbelt
from bot.tools.sealed.survey import SandboxError
from bot.tools.workspaces import Workspace


def profile(base, project, directory):
    directory.mkdir(exist_ok=True)
    (directory / ".env").touch()
    rules = policy.build(Workspace(project, directory), base / "home", {"HOME": str(base)})
    return seatbelt.profile(rules, base / "support", [4000])


def test_denials_follow_the_rule_that_opens_the_project(tmp_path):
    project = tmp_path / 'my "app"'
    quoted = f'{tmp_path}/my \\"app\\"'
    lines = profile(tmp_path, project, project).splitlines()
    opening = lines.index(f'(allow file-read* file-write* (subpath "{quoted}"))')
    assert lines[1] == "(deny default)"
    assert f'(deny file-read* file-write* (subpath "{quoted}/.env"))' in lines[opening:]
    assert f'(deny file-write* (subpath "{quoted}/.git"))' in lines[opening:]
    assert f'(deny file-write-unlink (literal "{quoted}"))' in lines[opening:]
    outbound = [line for line in lines if "remote ip" in line]
    assert outbound == ['(allow network-outbound (remote ip "localhost:4000"))']


def test_a_copy_is_refused_because_it_cannot_take_the_projects_path(tmp_path):
    with pytest.raises(SandboxError, match="macOS"):
        profile(tmp_path, tmp_path / "project", tmp_path / "copy")
