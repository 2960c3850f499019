import asyncio
import subprocess
import sys

import pytest

from bot import watchdog
from bot.home import heartbeat_file
from bot.home.loader import Loader
from bot.schedule import digest, heartbeat
from bot.store import locks
from tests.support.botapi import outage
from tests.support.loopback import Loopback


def check(team, *suspects):
    """As a new process would."""
    dog = watchdog.Watchdog(Loader(team.home, environ={}, lenient=True), team.now)
    return set(asyncio.run(dog.check(*suspects)))


def test_it_speaks_once_for_an_outage_and_once_on_recovery(team, ops):
    team.configure(notices={"quiet_hours": "13:00-17:00"})
    team.tick()
    assert not check(team) and not ops.messages
    team.stop()
    polls = len(ops.bot.called("getUpdates"))
    assert check(team) == check(team) == {"service"}
    assert len(ops.bot.called("getUpdates")) == polls
    team.start()
    team.tick()
    assert not check(team) and not check(team)
    assert [m.text[0] for m in ops.messages] == ["🚨", "✅"]
    assert [m.silent for m in ops.messages] == [False, True]


@pytest.mark.slow
def test_it_needs_no_database_no_sound_settings_and_none_of_the_runtime(team, ops):
    team.stop()
    team.write("state.db", "rubbish")
    team.write("config.yaml", "owners: [")
    assert team.cli("watchdog", "--once").returncode == 1 and "not running" in ops.text
    probe = "import sys, bot.cli.watchdog; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert not {"bot.app", "bot.agent", "bot.store.journal", "anthropic"} & set(loaded)


def test_an_alert_that_cannot_be_sent_is_tried_again(team):
    ops = team.hire("ops")
    ops.bot.fail("sendMessage", outage())
    for _ in range(3):
        check(team)
    assert len(ops.messages) == 1


def test_a_single_sighting_raises_no_alarm_when_it_runs_for_good(team):
    ops = team.hire("ops")
    assert check(team, set()) and not ops.messages
    assert check(team, {"service"}) and ops.messages


def test_a_live_process_without_a_pulse_is_hung_and_a_full_disk_is_named(team):
    ops = team.hire("ops")
    team.configure(watchdog={"disk_mb": 10**9})
    with locks.serving(team.home):
        heartbeat_file.beat(team.home, team.now() - 200, [])
        assert check(team) == {"service", "disk"}
    assert "stopped working" in ops.text and "nearly full" in ops.text


@pytest.mark.parametrize("kind", ["polling", "outbox", "digest"])
def test_a_part_that_stands_still_is_reported(team, kind, monkeypatch):
    async def forgetful(rt):
        pass

    monkeypatch.setitem(heartbeat.MAX_IDLE_SECONDS, kind, 0.3)
    monkeypatch.setattr(digest, "tick", forgetful)
    secretary, ops = team.hire("secretary"), team.hire("ops")
    ops.bot.fail({"polling": "getUpdates"}.get(kind, "sendMessage"), outage(), times=10**6)
    ops.say("hi")
    team.start()
    team.wait(lambda: kind in check(team), "the watchdog to notice")
    assert secretary.expect("🚨")


def test_the_machine_s_sleep_counts_against_nothing(team, ops):
    team.tick()
    team.advance(hours=5)
    team.tick()
    assert not check(team)


def test_the_ping_url_hears_only_of_health(team):
    class Monitor(Loopback):
        pings = 0

        def respond(self, connection):
            self.pings += 1
            connection.send(200, {})

    with Monitor() as monitor:
        team.hire("ops")
        team.configure(watchdog={"ping_url": monitor.url})
        check(team)
        team.start()
        team.tick()
        check(team)
        assert monitor.pings == 1
