import re

from bot.store.board import Comment, Task
from tests.support.claude import API_KEY
from tests.support.pipelines import ended, role, scores, script, write
from tests.support.replies import Reply, call


def store(team, table, *rows):
    async def add(app):
        async with app.rt.journal.write() as tx:
            for row in rows:
                await getattr(tx, table).add(row)

    team.run(add)


def submit(dashboard, path, form, text):
    """Sends a page's form as a browser would."""
    html = re.search(f'<form id="{form}".*?</form>', dashboard.get(path).text, re.DOTALL)[0]
    hidden = dict(re.findall(r'name="(\w+)" value="([^"]*)"', html))
    return dashboard.post(re.search('action="(.*?)"', html)[1], text=text, **hidden)


def test_a_task_is_posted_and_commented_on_but_a_number_is_not_mistaken_for_it(team, dashboard):
    team.model.on("ops", "Fix", Reply("Soon", held="start"))
    team.hire("ops")
    dashboard.start()
    submit(dashboard, "/work", "post", "#ops Fix <i>it</i>\n- [ ] The light is green")
    dashboard.expect("/work", "Fix &lt;i&gt;it")
    dashboard.expect("/work/tasks/1", "The light is green</li>")
    submit(dashboard, "/work", "post", "1 more bug")
    dashboard.expect("/work/tasks/2", "1 more bug")
    submit(dashboard, "/work/tasks/1", "comment", "Use the <spare>")
    assert "more bug" not in dashboard.expect("/work/tasks/1", "Use the &lt;spare&gt;")
    submit(dashboard, "/work/tasks/1", "comment", "Cancel!")
    dashboard.expect("/work/tasks/1", "Cancel!")
    assert not team.run(lambda app: app.rt.journal.read.tasks.get(1)).cancelled


def test_a_reply_in_a_cards_box_is_never_a_command(team, dashboard):
    team.model.on("ops", "go", call("shell", command="touch a", why="asked"), "Left it")
    ops = team.hire("ops")
    dashboard.start()
    ops.say("go")
    ops.card()
    submit(dashboard, "/cards", "reply1", "/new is the wrong folder")
    team.wait(lambda: any("is the wrong folder" in p.text for p in team.model.prompts), "the reply")


def test_long_lists_are_paged_and_a_clipped_secret_does_not_show(team, dashboard):
    team.hire("ops")
    dashboard.start()
    store(
        team, "tasks", *[Task(title=f"{'x' * 95} {API_KEY}", state="done", criteria=["A <b>"])] * 30
    )
    store(team, "comments", Comment(task=1, author="ops", kind="note", text="y" * 13_000 + "END"))
    html = dashboard.get("/work").text
    assert html.count('class="ticket"') == 10 and "20 more" in html and API_KEY[:10] not in html
    assert dashboard.get("/work/tasks?state=done&page=2").text.count('class="ticket"') == 5
    assert "END" not in dashboard.get("/work/tasks/1").text
    assert "<li>A &lt;b&gt;</li>" in dashboard.get("/work/tasks/1").text
    assert "END" in dashboard.get("/work/tasks/1?whole=1").text


def test_a_run_shows_each_try_with_its_prompt_output_and_verdict(team, dashboard):
    script(team, writer=["<u>Rough</u>", "Clean"], judge=[scores(clear=3), scores(clear=8)])
    judge = role("judge", "writer", checklist={"clear": "?"}, back={"to": "writer", "times": 1})
    write(team, role("writer", "request"), judge)
    ops = team.hire("ops")
    dashboard.start()
    ops.say("/run flow about otters")
    run = ended(team)
    assert f'href="/work/runs/{run.id}"' in dashboard.get("/work/runs").text
    first, verdict, second, _ = dashboard.get(f"/work/runs/{run.id}").text.split('"panel try"')[1:]
    assert "Act as the writer" in first and "&lt;u&gt;Rough" in first
    assert "Sent back" in verdict and "clear gets 3" in verdict
    assert "try 2" in second and "Clean" in second and "Passed" in second
    assert dashboard.get(f"/work/runs/{run.id + 1}").status_code == 404
    ops.say(f"/rerun {run.id} judge")
    script(team, judge=scores(clear=9))
    assert "Kept from an earlier run" in dashboard.get(f"/work/runs/{ended(team, 2).id}").text


def test_a_chain_is_a_tree_with_its_calls_and_cost(team, dashboard):
    team.model.on("ops", "Ask dev", call("delegate", to="dev", task="Read the notes"), "Asked")
    team.model.on("dev", "Read the notes", call("read_file", path="notes.txt"), "All read")
    team.model.on("ops", "All read", "Finished")
    ops, _ = team.hire("ops"), team.hire("dev")
    team.write("workspaces/dev/notes.txt", "<script>x</script>")
    dashboard.start()
    ops.say("Ask dev")
    ops.expect("Finished")
    assert "Ask dev" in dashboard.get("/work/chains").text
    html = dashboard.get("/work/chains/1").text
    assert re.search(r"Ask dev</p>.*<ul>.*\$0\.\d+.*Read the notes</p>", html, re.DOTALL)
    assert "&lt;script&gt;x" in html and "Model calls: 5" in html


def test_schedules_pause_through_their_command_and_digests_are_newest_first(team, dashboard):
    team.hire("ops", schedules=[{"name": "tea", "when": "0 9 * * *", "remind": "Boil <water>"}])
    for day in range(1, 10):
        team.write(f"digests/2026-03-0{day}.md", f"# Digest\n\nNews {day} <img src=x>\n")
    html = dashboard.start().expect("/work/schedules", "Boil &lt;water&gt;")
    dashboard.post("/say", text=re.search('value="(/schedules pause.*?)"', html)[1])
    dashboard.expect("/work/schedules", "Paused")
    assert re.findall(r"News (\d) &lt;img", dashboard.get("/work/digests").text) == [*"9876543"]


def test_empty_pages_open_and_odd_addresses_are_refused(team, dashboard):
    team.hire("ops")
    team.configure(language="zh-Hant")
    dashboard.start()
    for path in ("tasks", "runs", "chains", "schedules", "digests"):
        queries = ("", "?page=2", "?page=x", "?page=" + "9" * 15, "?page=" + "9" * 30)
        codes = [dashboard.get(f"/work/{path}{query}").status_code for query in queries]
        assert codes == [200, 404, 400, 404, 400], path
        assert {dashboard.get(f"/work/{path}/{n}").status_code for n in (1, -1, "²", "9" * 30)} == {
            404
        }
    assert dashboard.get("/work/tasks?state=%00").status_code == 400
