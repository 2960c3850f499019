import pytest

from bot.team.notices import notify
from tests.support.replies import Reply, call, tool


def report(team, chat, cue, *notices):
    calls = (tool("notify_owner", text=text, urgent=urgent) for text, urgent in notices)
    team.model.on("ops", cue, call("delegate", to="worker", task=cue), "sent", f"{cue} over")
    team.model.on("worker", cue, Reply(*calls))
    chat.say(cue)
    return chat.expect(f"{cue} over")


def start(team, **notices):
    chats = team.hire("ops"), team.hire("secretary"), team.hire("worker")
    team.configure(notices=notices, digest={"at": "off"})
    team.start()
    return chats[:2]


@pytest.mark.slow
def test_urgent_notices_have_a_daily_budget_and_the_rest_wait_for_the_digest(team):
    ops, secretary = start(team, urgent_per_day=1)
    report(team, ops, "alpha", ("MILD", False), ("FIRE", True))
    team.restart()
    report(team, ops, "beta", ("FLOOD", True))
    team.settle(ended=True)
    assert secretary.text == "worker: FIRE" and "used up" in team.model.results("worker")[-1]
    secretary.say("/digest")
    assert "FLOOD" in secretary.expect("MILD").text
    team.advance(hours=24)
    report(team, ops, "gamma", ("QUAKE", True))
    assert secretary.expect("worker: QUAKE")


@pytest.mark.slow
def test_in_quiet_hours_replies_come_at_once_but_only_emergencies_ring(team):
    async def report_blocked(app):
        async with app.rt.journal.write() as tx:
            await notify(tx, app.rt.home, "board", "ops", "BLOCKED", urgent=True)

    ops, secretary = start(team, quiet_hours="13:00-17:00", urgent_per_day=1)
    team.run(report_blocked)
    assert secretary.expect("BLOCKED").silent
    assert report(team, ops, "alpha", ("FIRE", True)).silent
    assert not secretary.expect("FIRE").silent
    team.advance(hours=4)
    assert not report(team, ops, "beta", ("MILD", False)).silent
