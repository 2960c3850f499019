import logging

import pytest

from tests.support.team import Team


@pytest.fixture
def team(tmp_path_factory, caplog):
    """A home with no personas, not yet running."""
    caplog.set_level(logging.INFO, logger="bot")
    team = Team(tmp_path_factory.mktemp("team"))
    yield team
    team.close()


@pytest.fixture
def ops(team):
    """The owner's chat with the only persona of a running team."""
    chat = team.hire("ops")
    team.start()
    return chat
