import asyncio
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from bot.store.faults import FaultPolicy, Repeat
from bot.store.journal import open_journal

DAY = 86400


def with_faults(root, check):
    """Run `check(tx, home)`. Setting `home.ahead` moves the home's calendar on by seconds."""
    home = SimpleNamespace(ahead=0)
    home.local = lambda _: datetime.fromtimestamp(home.ahead, UTC)

    async def run():
        async with open_journal(root) as journal, journal.write() as tx:
            return await check(tx, home)

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("repeat", "when_changed", "next_day"),
    [(Repeat.NEVER, False, False), (Repeat.WHEN_CHANGED, True, False), (Repeat.DAILY, False, True)],
)
def test_a_fault_is_reported_again_only_as_its_policy_says(
    tmp_path, repeat, when_changed, next_day
):
    policy = FaultPolicy("test:", repeat)

    async def check(tx, home):
        assert await policy.record(tx, home, "disk", "full")
        assert not await policy.record(tx, home, "disk", "full")
        assert await policy.record(tx, home, "disk", "gone") == when_changed
        home.ahead = DAY
        assert await policy.record(tx, home, "disk", "gone") == next_day
        await policy.clear(tx, "disk")
        assert await policy.record(tx, home, "disk", "gone")

    with_faults(tmp_path, check)


def test_a_scan_reports_what_is_new_and_forgets_what_is_over(tmp_path):
    policy = FaultPolicy("test:")

    async def check(tx, home):
        assert await policy.record_all(tx, home, ["a", "b"]) == ["a", "b"]
        assert await policy.record_all(tx, home, ["b", "c"]) == ["c"]
        assert await policy.record_all(tx, home, ["a", "c"]) == ["a"]

    with_faults(tmp_path, check)


def test_a_restart_does_not_repeat_a_fault(tmp_path):
    policy = FaultPolicy("test:")
    assert with_faults(tmp_path, lambda tx, home: policy.record(tx, home, "disk"))
    assert not with_faults(tmp_path, lambda tx, home: policy.record(tx, home, "disk"))
