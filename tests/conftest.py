import gc
import logging
import sys

import pytest

from tests.support import shortcuts
from tests.support.team import Team


def pytest_configure():
    sys.dont_write_bytecode = False  # or each worker rewrites every test's assertions on each run
    gc.set_threshold(50_000)  # the default has the collector walk the SDKs' classes over and over
    shortcuts.take()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Each worker is dealt a stretch of the list. A long test opens one, so that none ends late."""
    long = [item for item in items if item.get_closest_marker("long")]
    items[:] = [item for item in items if item not in long]
    total = len(items) + len(long)
    for number, item in enumerate(long):
        items.insert(number * total // len(long), item)


def pytest_collection_finish():
    gc.freeze()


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
