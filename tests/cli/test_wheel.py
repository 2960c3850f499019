import re
import subprocess
import sys
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from bot.home import starter
from tests.support.team import REPOSITORY


def files_in(name):
    """The files at or under a path of the checkout, less caches and hidden ones."""
    top = REPOSITORY / name
    found = [path.relative_to(REPOSITORY) for path in (top, *top.rglob("*")) if path.is_file()]
    return {str(path) for path in found if not re.search(r"/(\.|__pycache__)", str(path))}


def test_the_wheel_holds_every_file_of_the_package_and_of_the_starter_home():
    builder = WheelBuilder(str(REPOSITORY))
    packed = {file.distribution_path for file in builder.recurse_included_files()}
    starters = {f"bot/starter/{file}" for name in starter.ENTRIES for file in files_in(name)}
    assert "bot/starter/pipelines/code.yaml" in starters
    assert (files_in("bot") | starters) - packed == set()


@pytest.mark.slow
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
