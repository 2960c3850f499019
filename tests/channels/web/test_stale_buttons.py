"""A button on a page that was left open never acts on newer work."""

import re

from tests.channels.test_buttons import book
from tests.work.test_unattended import within

DELETE = re.compile(r'value="(/schedules delete \d+)">\s*<input[^>]*name="shown" value="([\d.]+)"')


def test_an_old_page_spares_the_schedule_that_took_the_number(team, dashboard):
    team.hire("ops")
    dashboard.start()
    first = book(team, "first")
    text, shown = DELETE.search(dashboard.get("/work/schedules").text).groups()
    dashboard.post("/say", persona="ops", text=text, shown=shown)
    team.settle()
    within(team, lambda rt, tx: tx.session.run("DELETE FROM sqlite_sequence"))  # as a restore does
    assert book(team, "second").id == first.id
    dashboard.post("/say", persona="ops", text=text, shown=shown)
    dashboard.expect("/chat/ops", "out of date")
    assert within(team, lambda rt, tx: tx.schedules.find(first.id))
