import pytest

from tests.support.replies import call


@pytest.mark.slow
def test_old_detail_goes_while_words_verdicts_and_open_cards_stay(team):
    team.configure(digest={"at": "off"})
    ops, blog = team.hire("ops"), team.hire("blog")
    team.start()
    team.model.on("ops", "zebra", call("write_file", path="a", content="bulky", why="w"), "Wrote")
    team.model.on("blog", "wait", call("shell", command="touch b", why="w"), "Touched")
    ops.say("the zebra file")
    ops.tap("Approve")
    blog.say("wait")
    ops.expect("Receipt")
    team.advance(hours=5)
    team.tick()
    team.advance(hours=24 * 91)
    team.tick()

    async def look(app):
        read = app.rt.journal.read
        return (await read.calls.log(persona="ops"))[0]

    written = team.run(look)
    assert (written.input, written.result, written.verdict) == ({}, "", "approved")
    ops.tap("Undo")
    team.model.on("ops", "which", call("recall", query="zebra"), "Found")
    ops.say("which file?")
    ops.expect("Found")
    assert "the zebra file" in team.model.results("ops")[-1]
    card = blog.card()
    blog.tap("Approve")
    blog.expect("Touched")
    assert not card.buttons and team.read("workspaces/ops/a") == "bulky"
