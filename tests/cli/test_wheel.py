import subprocess
import sys
import zipfile

import pytest

from tests.support.team import REPOSITORY

pytestmark = pytest.mark.slow


def test_the_wheel_carries_the_starter_home(team, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=REPOSITORY, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site := tmp_path / "site")
    team.child_environ = lambda: team.environ | {"PYTHONPATH": str(site)}
    (site / "bot/starter/personas/packed.md").write_text("Only the wheel has this one.")
    assert team.cli("init", "--yes", "--home", tmp_path / "new", fresh=True).returncode == 0
    assert "packed, scribe" in team.cli("check", "--home", tmp_path / "new", fresh=True).stdout
    for folder in ("hooks/pre_tool", "skills", "memory"):
        assert any((tmp_path / "new" / folder).iterdir())
