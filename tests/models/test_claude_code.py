import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.namespace import run_inside

pytestmark = pytest.mark.slow


@pytest.mark.long
@pytest.mark.skipif(not find_spec("claude_agent_sdk"), reason="the claude-code extra is missing")
def test_the_shipped_program_passes_its_suite_in_a_namespace(tmp_path):
    run_inside(Path(__file__).with_name("test_claude_code_inside.py"), tmp_path)


def test_a_home_without_the_extra_is_told_how_to_install_it(team, monkeypatch):
    monkeypatch.setitem(sys.modules, "claude_agent_sdk", None)
    team.configure(model="claude-code/sonnet")
    ann = team.hire("ann")
    team.start()
    ann.say("hello")
    assert ann.expect("pip install '.[claude-code]'")
