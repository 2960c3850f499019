import asyncio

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


@pytest.fixture
def settle(team):
    """Waits until no work is left and every message has gone out."""

    async def idle(app):
        await asyncio.sleep(0.03)
        async with app.rt.journal.write() as tx:
            left = await tx.inbox.waiting(), await tx.outbox.waiting_places()
            return not (any(left) or await tx.chains.live())

    return lambda: team.wait(lambda: team.run(idle), "all work to end", 60)
