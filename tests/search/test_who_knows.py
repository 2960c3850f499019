import json

from bot.search.expertise import who_knows
from bot.search.tool import MAX_LOOKUPS, WhoKnows
from tests.support.replies import call


def start(team):
    chat = team.hire("ops")
    for name in ("db", "web", "cook"):
        team.hire(name)
    team.write("memory/ops.md", "- postgres is not my job\n")
    team.write("memory/db.md", "".join(f"- postgres replica {n} lags\n" for n in range(4)))
    team.write("memory/web.md", "- postgres port 5433\n- alice likes k8s\n- bob resigned\n")
    team.write("memory/cook.md", "- 預算會議在週五\n")
    team.start()
    return chat


def test_a_persona_learns_names_and_a_strength_and_nothing_else(team):
    chat = start(team)
    team.model.on("ops", "who", call("who_knows", subject="who knows about Postgres?"), "Ask db")
    chat.say("who?")
    chat.expect("Ask db")
    [result] = team.model.results("ops")
    assert result == "- db knows a lot\n- web knows a little\nAsk one of them for the details."
    assert "replica" not in str([prompt.body for prompt in team.model.prompts])
    assert len(json.dumps(WhoKnows(None).spec)) <= 200


def test_guesses_at_numbers_or_wording_are_not_confirmed(team):
    start(team)

    def answer(subject):
        return team.run(lambda app: who_knows(app.rt, "ops", subject))

    assert answer("k8s") == {"web": "a little"} and answer("预算") == {"cook": "a little"}
    assert answer("5433") == answer("zeppelin") == answer("") == answer('"*') == {}
    assert answer("port 5433") == answer("port 9999")
    assert answer("bob resigned") == answer("alice resigned")
    assert answer("bob-resigned") == answer("resigned-bob")


def test_the_other_words_of_a_question_do_not_hide_the_one_who_has_its_subject(team):
    start(team)
    team.write("memory/cook.md", "- Kim looks after the oven\n")
    assert "web" in team.run(lambda app: who_knows(app.rt, "ops", "Who looks after k8s?"))


def test_one_task_cannot_guess_on_and_on(team):
    chat = start(team)
    guesses = [call("who_knows", subject=f"postgres {'x' * n}") for n in range(MAX_LOOKUPS + 1)]
    team.model.on("ops", "who", *guesses, "Enough")
    chat.say("who?")
    chat.expect("Enough")
    *answered, refused = team.model.results("ops")
    assert all("db knows" in text for text in answered) and "db" not in refused
