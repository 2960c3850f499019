"""Tasks, hand-offs and watches in the browser of a phone."""

import pytest
from playwright.sync_api import expect

from tests.channels.web.phone import fits, phone, press
from tests.gate.steps import needs_sandbox
from tests.support.claude import API_KEY
from tests.support.replies import Reply, call, tool
from tests.support.web import site  # noqa: F401
from tests.work.test_results import EVALUATOR, shell, verdict

pytestmark = pytest.mark.slow


def live(team):
    rows = team.run(lambda app: app.rt.journal.read.conversations.unfinished())
    return sorted(row.brief for row in rows if row.kind == "task")


def test_a_hand_off_has_a_link_and_a_stop_that_ends_nothing_else(team, dashboard):
    lead, _, _ = team.hire("lead"), team.hire("dev"), team.hire("ops")
    both = Reply(tool("delegate", to="dev", task="Job A"), tool("delegate", to="ops", task="Job B"))
    team.model.on("lead", "go", both, "Sent.")
    team.model.on("dev", "Job A", shell("touch a"))
    team.model.on("ops", "Job B", shell("touch b"))
    team.model.on("lead", "stopped it", "Noted.")
    page = phone(dashboard.start(), "/")
    lead.say("go")
    expect(page.locator("#handoffs li a")).to_have_text(["Job A", "Job B"])
    fits(page, "team")
    press(page.locator("#handoffs li", has_text="Job A"), "Stop")
    expect(page.locator("#handoffs li a")).to_have_text(["Job B"])
    assert live(team) == ["Job B"]
    page.get_by_role("link", name="Job B").click()
    expect(page.locator(".branch:target")).to_contain_text("Job B")
    expect(page.get_by_role("link", name="ops has a card")).to_be_visible()
    expect(page.locator(".branch", has_text="Job A")).to_contain_text("Stopped")
    fits(page, "activity")


def test_stop_in_a_chat_first_says_what_else_it_ends(team, dashboard):
    lead, _ = team.hire("lead"), team.hire("dev")
    team.model.on("lead", "go", call("delegate", to="dev", task="Job A"), "Sent.")
    team.model.on("dev", "Job A", shell("touch a"))
    page = phone(dashboard.start(), "/chat/dev")
    lead.say("go")
    page.get_by_role("link", name="Stop").click()
    expect(page.locator("#stopping")).to_contain_text("Handed to dev: Job A")
    expect(page.locator("#stopping")).to_contain_text("A waiting card: touch a")
    fits(page, "stop")
    assert live(team) == ["Job A"]
    press(page, "Stop all of this")
    expect(page.locator("#stopping")).to_contain_text("dev has nothing under way")
    assert live(team) == []


def test_a_reopened_task_shows_its_present_state_and_all_that_it_cost(team, dashboard):
    again = Reply("Second report", held="start")
    team.hire("ops")
    team.model.on("ops", "Count them", "First report", again)
    team.model.on_job(EVALUATOR, verdict("met"), verdict("met", "met"))
    dashboard.start().post("/work/tasks", text="#ops Count them")
    dashboard.expect("/work", "Count them")
    page = phone(dashboard, "/work/tasks/1")

    def spent():
        sql = "SELECT total(cost) FROM usage JOIN chains c ON c.id = chain WHERE origin = 'board'"
        [(dollars,)] = team.run(lambda app: app.rt.journal.read.session.run(sql))
        return f"${dollars:.4f}"

    expect(page.locator("#state")).to_have_text("Done")
    expect(page.locator("#spend")).to_have_text(first := spent())
    page.get_by_placeholder("This reopens the task").fill("Once more")
    press(page, "Comment")
    expect(page.locator("#state")).to_have_text("Doing")
    expect(page.locator("#spend")).to_have_text(first)
    expect(page.locator("#comments .badge")).to_have_text(["Earlier result"])
    expect(page.get_by_placeholder("Steer the work")).to_be_visible()
    expect(page.locator("#brief")).not_to_contain_text("not been accepted")
    fits(page, "task-reopened")
    again.release()
    expect(page.locator("#comments .badge")).to_have_text(["Result", "Earlier result"])
    expect(page.locator("#spend")).to_have_text(spent())
    assert spent() != first


@needs_sandbox
def test_a_sealed_task_shows_its_hosts_and_its_output_as_it_runs(team, dashboard, site):  # noqa: F811
    ops = team.hire("ops", grants={"sealed": True})
    prints = (
        f"printf '\\033[32m<b>step</b> %s\\033[0m %s%s\\n' 1 {API_KEY[:6]} {API_KEY[6:]}; "
        "until [ -e next ]; do sleep 0.1; done; seq 2 5000; printf 'unfin%s' ished; sleep 100"
    )
    team.model.on("ops", "Build it", shell(f"curl -sS {site.at('/', 'site.test')}"), shell(prints))
    dashboard.start(private=["site.test"])
    ops.say("/task #ops Build it")
    card = team.wait(lambda: [m for m in ops.messages if "Allow for this task" in m.buttons])[0]
    page = phone(dashboard, "/work/tasks/1")
    hosts = page.locator("#hosts")
    expect(hosts).to_contain_text(f"site.test:{site.server_port}Waiting for you")
    ops.tap("Allow for this task", card)
    expect(hosts).to_contain_text("Allowed for this task")
    expect(page.locator(".output")).to_contain_text("<b>step</b> 1 [secret:")
    (team.workspace("ops") / "next").touch()
    expect(page.locator(".output")).to_have_text("\n".join(map(str, range(4981, 5001))))
    fits(page, "task-sealed")
    press(hosts, "Revoke")
    expect(hosts).to_contain_text("None.")
    press(page, "Cancel task")
    expect(page.locator(".output")).to_have_count(0)
    team.wait(lambda: not team.run(lambda app: app.rt.journal.read.key_values.get("live_output")))


def test_a_watch_shows_what_it_last_read_and_reported(team, dashboard):
    watch = {"name": "Stock", "when": "hourly", "watch": "cat stock", "task": "Say what ran out"}
    team.hire("ops", schedules=[watch])
    team.write("workspaces/ops/stock", "<i>beans</i>\n")
    team.model.on("ops", "Say what ran out", "The beans are **gone**.")
    page = phone(dashboard.start(), "/work/schedules")
    row = page.locator("#schedule-1")
    row.get_by_text("No change seen yet").click()
    expect(row.locator(".block")).to_have_text("<i>beans</i>")
    expect(row).to_contain_text("At the start of every hour")
    team.write("workspaces/ops/stock", "nothing\n")
    team.advance(hours=1)
    row.get_by_text("Last report").click()
    expect(row.locator(".text .bold")).to_have_text("gone")
    expect(row.locator(".block")).to_have_text("nothing")
    fits(page, "watch")
    press(row, "Pause")
    expect(row.get_by_role("button", name="Resume")).to_be_visible()
