import re

import pytest
from playwright.sync_api import expect

from tests.support.pipelines import all_runs, ended, prompts, role, script, write


@pytest.fixture
def run(team, dashboard):
    post = {"title": "Otters <b>", "key_points": ["They **float**"]}
    script(team, research="Facts", final_edit=[post, post | {"title": "Sea otters"}])
    final = role("final_edit", "research", output={"title": "text", "key_points": ["text"]})
    result = ["final_edit.title", "final_edit.key_points"]
    write(team, role("research", "request"), final, result=result)
    ops = team.hire("ops")
    dashboard.start()
    ops.say("/run flow about otters")
    return ended(team)


@pytest.mark.slow
def test_a_finished_run_is_read_and_rerun_from_a_stage_on_a_phone(team, dashboard, run):
    page = dashboard.page("/work/runs", width=390)
    page.get_by_role("link", name="Flow").click()
    expect(page.locator("#result")).to_contain_text("Key points")
    expect(page.locator("#result .bold", has_text="float")).to_be_visible()
    assert not re.search(r"final_edit|key_points|[Rr]un \d|Chain", page.inner_text("#work"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    expect(page.get_by_role("button", name="Rerun from here")).to_have_count(2)
    page.get_by_role("button", name="Rerun from here: Final edit").click()
    expect(page.locator("#result")).to_contain_text("Sea otters")
    expect(page.locator("main")).to_contain_text("Kept from an earlier run")
    assert len(prompts(team, "research")) == 1


def test_a_rerun_takes_only_a_stage_of_the_run_that_was_shown(team, dashboard, run):
    path = f"/work/runs/{run.id}/rerun"
    assert "It has: research, final edit" in dashboard.post(path, text="/stop all").text
    assert dashboard.post(path, text="research", shown=str(run.at - 60)).text
    assert dashboard.post(f"/work/runs/{run.id + 1}/rerun", text="research").status_code == 404
    assert len(all_runs(team)) == 1
