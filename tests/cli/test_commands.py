import json
import re
import shutil
import sys

import pytest

from bot.tools.sealed import selftest


@pytest.mark.slow
def test_init_copies_the_starter_home_and_never_overwrites(team):
    shutil.rmtree(team.home)
    assert team.cli("init", "--yes").returncode == 0
    assert (team.home / ".env").stat().st_mode & 0o777 == 0o600
    team.write("personas/secretary.md", "Mine")
    (team.home / "personas/scribe.md").unlink()
    team.cli("init", "--yes")
    personas = json.loads(team.cli("check", "--json").stdout)["personas"]
    assert personas["secretary"]["creed"] == "Mine"
    assert "keeper" in personas and "scribe" not in personas


def test_check_exits_non_zero_on_a_fault(team):
    team.hire("ops", sandbox="sometimes")
    done = team.cli("check")
    assert done.returncode == 1 and "personas/ops.md:3: sandbox:" in done.stderr


def test_a_home_under_a_mistyped_tilde_is_refused_with_the_cause(team):
    done = team.cli("init", "--yes", "--home", "~typo/x")
    assert done.returncode == 1
    assert done.stderr == "~typo/x: ~typo is no user's home. Write ~/folder, with the slash.\n"


def test_a_second_service_on_one_home_is_refused(team, ops):
    ops.say("hi")
    ops.expect("ok")
    done = team.cli("run")
    assert done.returncode == 1 and "already running" in done.stderr


@pytest.mark.slow
def test_with_no_terminal_and_no_settings_it_plays_the_demo_and_says_what_to_set(team):
    shutil.rmtree(team.home)
    done = team.cli()
    scenes = ["[scripted model]", "+The shop opens", "Approved", "Doors open", "Digest", "API_KEY"]
    assert done.returncode == 0 and [s for s in scenes if s not in done.stdout] == []
    assert not team.home.exists()
    if sys.platform == "linux" and selftest.report().passed:
        assert done.stdout.count("Ready to merge") == done.stdout.count("Merged into main") == 2
        assert "+Flat white 3.20" in done.stdout and "How large is the discount?" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("programs", "why"), [([], "git is not installed"), (["git"], "sandbox|Linux")]
)
def test_the_demo_says_why_it_skips_the_night(team, tmp_path, programs, why):
    (tmp_path / "bin").mkdir()
    for name in programs:
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    team.environ["PATH"] = str(tmp_path / "bin")
    done = team.cli("demo")
    assert done.returncode == 0
    assert re.search(f"Skipped, because .*({why})", done.stdout)
    assert "Digest" in done.stdout and "Merge" not in done.stdout
