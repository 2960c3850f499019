import re

from bot.store.board import Task
from bot.store.payloads import QuestionPayload
from bot.store.rows import Card, Chain, Usage
from tests.channels.web.test_work import store


def spend(team, *calls):
    """Each call is days ago, a persona, a model and a cost."""
    tokens = {"chain": 1, "turn": 1, "input": 20, "output": 5, "cache_read": 75, "cache_write": 5}
    store(team, "chains", Chain(place="", persona="ops", task="A <job>"))
    for ago, persona, model, cost in calls:
        at = team.now() - ago * 86400
        store(team, "usage", Usage(at=at, persona=persona, model=model, cost=cost, **tokens))


def figures(html):
    return re.findall(r"</h2><p>(.*?)</p>", html)


def table(html):
    rows = re.findall(r'<th scope="row">.*', html)
    return [re.findall(r'"number">(.*?)<', row) for row in rows]


def test_the_chart_and_its_table_split_each_day_by_persona_or_model(team, dashboard):
    team.hire("ops")
    dashboard.start()
    spend(team, (0, "ops", "a", 3), (0, "dev", "a", 1), (1, "ops", "b", 2), (8, "ops", "b", 9))
    html = dashboard.get("/cost?days=7").text
    assert figures(html)[:2] == ["$6.00", "75%"] and "A &lt;job&gt;" in html
    assert table(html) == [["$4.00", "$3.00", "$1.00"], ["$2.00", "$2.00", "–"]]
    assert re.findall(r'height="([\d.]+)"><title>', html) == ["90.0", "135.0", "45.0"]
    assert table(dashboard.get("/cost?days=7&by=model").text)[0] == ["$4.00", "$4.00", "–"]
    assert figures(dashboard.get("/cost").text)[0] == "$15.00"
    assert {dashboard.get(f"/cost?{query}").status_code for query in ("days=0", "by=chain")} == {
        400
    }


def test_an_unknown_price_is_never_zero_and_small_spenders_share_a_series(team, dashboard):
    team.hire("ops")
    dashboard.start()
    assert figures(dashboard.get("/cost").text) == ["–"] * 4
    spend(team, (1, "ops", "local", None))
    html = dashboard.get("/cost").text.partition("<main")[2]
    assert figures(html)[0] == "unknown" and "<circle" in html and "$0" not in html
    spend(team, *[(0, f"p{n}", "a", n) for n in range(1, 8)])
    html = dashboard.get("/cost").text
    assert "$28.00 +\xa0unknown" in html
    assert "Spent, at least" in html and [row[-1] for row in table(html)] == ["$3.00", "unknown"]


def test_cards_per_task_count_only_finished_work_and_its_parts_once(team, dashboard):
    team.hire("ops")
    dashboard.start()
    tasks = [("done", 1, None), ("done", 1, 1), ("done", 2, None), ("blocked", 3, None)]
    for state, chain, parent in tasks:
        task = Task(title="t", state=state, chain=chain, parent=parent, progress=team.now())
        store(team, "tasks", task)
    card = {
        "payload": QuestionPayload(),
        "persona": "ops",
        "conversation": 1,
        "summary": "",
        "choice": "deny",
    }
    store(team, "cards", *(Card(chain=n, body=[], choices={}, **card) for n in (1, 1, 1, 3)))
    spend(team)
    assert figures(dashboard.get("/cost").text)[2:] == ["1.5", "3.0"]
