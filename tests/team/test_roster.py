import pytest

from bot.team.roster import ROSTER_CHARS
from tests.support.replies import call

OFFICES = {
    "secretary": "側用人",
    "keeper": "城代",
    "strategist": "軍師",
    "scribe": "右筆",
    "inspector": "目付",
    "historian": "史官",
}


@pytest.mark.slow
def test_five_hundred_personas_share_a_bot_and_a_bounded_roster(team):
    for n in range(500):
        chat = team.hire(f"p{n}", shared=True, role=f"Looks after project{n}x " + "and more " * 9)
    team.model.on("p499", "who", call("find_teammate", query="project321x"), "found")
    team.start()
    for n in range(0, 500, 50):
        team.model.on(f"p{n}", "hello", f"answer {n}.")
        chat.say(f"@p{n} hello")
    chat.say("@p499 who")
    assert all(chat.expect(f"answer {n}.") for n in range(0, 500, 50)) and chat.expect("found")
    roster = team.model.expect("p499").system.partition("# Teammates\n")[2].partition("\n\n")[0]
    assert len(roster) < ROSTER_CHARS + 100 and "more; look them up" in roster
    assert "p321" not in roster and team.model.results("p499")[0].startswith("- p321:")
    chat.say("/team")
    assert chat.expect("p498, ")


def test_each_starter_answers_to_its_office_with_its_own_creed_and_memory(team):
    team.copy("personas", "memory")
    team.configure(language="zh-Hant")
    chat = team.shared
    team.start()
    for name, office in OFFICES.items():
        chat.say(f"@{office} 你好")
        prompt = team.model.expect(name)
        creed = team.read(f"personas/{name}.md").split("---\n")[2].strip()
        lesson = team.read(f"memory/{name}.md").partition("\n- ")[2].partition("\n")[0]
        assert lesson and lesson in prompt.system and creed in prompt.system
        assert "Traditional Chinese" in prompt.system and "consult" in prompt.tools
    assert "- keeper (城代): Operations" in team.model.expect("secretary").system
    assert not {"write_file", "edit_file", "delegate"} & {*team.model.expect("inspector").tools}


def test_the_inspector_cannot_fix_things_through_the_shell(team):
    team.copy("personas")
    chat = team.shared
    team.model.on("inspector", "audit", call("shell", command="touch x", why="fix"))
    team.start()
    chat.say("@inspector audit")
    assert team.model.expect("inspector", "denied")
    assert not (team.workspace("inspector") / "x").exists()
