from tests.support.pipelines import ended, prompts, record, role, script, write


def test_two_stages_run_in_order_and_the_owner_gets_the_result(team):
    write(team, role("writer", "request"), role("editor", "writer"))
    script(team, writer="A rough draft", editor="A clean text")
    ops = team.hire("ops")
    team.start()
    ops.say("/run flow about otters")
    assert ops.expect("A clean text") and ops.expect("Finished")
    assert "A rough draft" in prompts(team, "editor")[0].text
    assert record(team, ended(team))["result.md"] == "A clean text\n"
