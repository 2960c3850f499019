"""Nothing may swallow a cancellation, or the service would outlive its SIGTERM."""

import asyncio

import pytest

from bot.channels.telegram.sender import _with_grace_period
from tests.support.team import REPOSITORY


def test_a_send_that_fails_during_a_stop_does_not_undo_the_stop():
    async def send(sender):
        sender.cancel()
        await asyncio.sleep(0.01)
        raise OSError

    async def stop():
        await _with_grace_period(send(asyncio.current_task()))

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(stop())


def test_no_wait_drops_a_cancellation_that_comes_with_its_result():
    """Python 3.11's `wait_for` does. `asyncio.timeout` does not."""
    files = (REPOSITORY / "bot").rglob("*.py")
    assert not [file for file in files if "asyncio.wait_for(" in file.read_text("utf-8")]
