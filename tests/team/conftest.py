import pytest


@pytest.fixture
def crew(team):
    """Starts ann, bob, cat and dan with the given settings, and returns the chat with ann."""

    def start(**settings):
        ann = team.hire("ann")
        for name in ("bob", "cat", "dan"):
            team.hire(name, shared=True)
        team.configure(**settings)
        team.start()
        return ann

    return start
