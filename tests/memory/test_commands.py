"""Memory as the owner meets it: in chat."""

from tests.support.replies import call


def test_memory_shows_the_file_and_undo_takes_a_change_back(team, ops):
    team.model.on("ops", "note", call("remember", text="port 8443"), "Noted.")
    ops.say("note this")
    ops.expect("Noted.")
    ops.say("/memory")
    shown = ops.expect("ops added: port 8443")
    assert "## Facts" in shown.text
    ops.tap("Undo #1")
    ops.expect("you undid #1")
    assert team.read("memory/ops.md") == ""
    assert "already undone" in ops.toast(ops.tap("Undo #1", on=shown))
    assert "Undo #1" not in shown.buttons


def test_a_long_file_is_attached_and_a_wrong_word_gets_the_usage(team, ops):
    team.write("memory/team.md", "- a house rule\n" * 500)
    ops.say("/memory team")
    ops.expect("attached")
    ops.say("/memory undo x")
    ops.expect("/memory undo NUMBER")


def test_tidy_changes_nothing_until_its_diff_is_approved(team, ops):
    team.write("memory/ops.md", "- db is Postgres\n- db is v16\n")
    merges = [{"old": ["Postgres", "v16"], "text": "db is Postgres 16"}]
    team.model.on("ops", "tidy your memory", call("tidy_memory", merges=merges), "Merged two.")
    ops.say("/memory tidy")
    assert "-- db is v16" in ops.card().text and "v16" in team.read("memory/ops.md")
    ops.tap("Approve")
    ops.expect("Merged two.")
    assert team.read("memory/ops.md").endswith(": db is Postgres 16\n")
    assert sorted(team.model.asked("ops")[0].tools) == ["recall", "tidy_memory"]


def test_an_approved_lesson_is_in_the_next_turns_creed(team, ops):
    team.model.on("ops", "again", call("amend_creed", lesson="Test first."), "Learnt.")
    ops.say("never again")
    assert "+- Test first." in ops.card().text
    ops.tap("Approve")
    ops.expect("Learnt.")
    team.wait(lambda: team.run(creed).endswith("Test first."), "the creed to be reloaded")
    ops.say("hello")
    assert "Test first." in team.model.expect("ops", "hello").system


async def creed(app):
    return app.rt.home.personas["ops"].creed


def test_an_old_exception_reaches_the_model_with_the_message_that_it_bears_on(team, ops):
    facts = "".join(f"- 2026-01-01: service s{n} has an owner\n" for n in range(1000))
    team.write("memory/ops.md", f"- 2020-01-01: invoices for Umbra go by post\n{facts}")
    ops.say("send Umbra the invoice")
    prompt = team.model.expect("ops", "send Umbra")
    assert "go by post" in prompt.latest and "go by post" not in prompt.system


def test_a_change_to_the_team_file_asks_and_then_every_persona_reads_it(team):
    ops, scribe = team.hire("ops"), team.hire("scribe")
    team.model.on("ops", "note", call("remember", text="Ada prefers tea", to="team"), "Noted.")
    team.start()
    ops.say("note this")
    assert "Ada prefers tea" in ops.card().text and not team.read("memory/team.md")
    ops.tap("Approve")
    ops.expect("Noted.")
    scribe.say("hello")
    assert "Ada prefers tea" in team.model.expect("scribe").system
