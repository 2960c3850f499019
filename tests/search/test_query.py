import random

from bot.search import finder, query
from bot.store.rows import Letter

TEXTS = [
    "the server is at 10.0.0.1",
    "1 of 10 had 0 faults",
    "cats AND dogs, NOT mice",
    "週五下午的會議要討論預算",
    "deployed🥳 to the Café",
    "ship it 🚀",
    "Привет, мир",
    "terms: audience group100",
]
CASES = {
    "10.0.0.1": [0],
    "NOT mice": [2],
    "cats OR server": [],
    '"dogs cats': [2],
    "(cats) -dogs* ^mice": [2],
    "terms:audience": [7],
    "NEAR(cats dogs)": [],
    "'; DROP TABLE letters; --": [],
    "预算 会议": [3],
    "會": [3],
    "算預": [],
    "ＳＥＲＶＥＲ": [0],
    "cafe": [4],
    "🥳": [4],
    "🚀 ship": [5],
    "🚀 server": [],
    "привет": [6],
    "cats\0dogs": [],
}


def fill(team):
    team.write("memory/ops.md", "".join(f"- {text}\n" for text in TEXTS))

    async def say(app):
        async with app.rt.journal.write() as tx:
            chat = await tx.conversations.chat("ops", "terminal:")
            for text in TEXTS:
                letter = Letter(conversation=chat.id, chain=0, kind="owner", text=text, turn=0)
                await tx.letters.add(letter)

    team.run(say)


def found(team, typed):
    wanted = query.parse(typed)
    page = team.run(lambda app: finder.search(app.rt, wanted, "web:", 1, 50)).page
    assert page.total == len(page.rows)
    return [hit.text for hit in page.rows]


def test_a_query_is_text_and_finds_the_same_in_memories_and_messages(team, ops):
    fill(team)
    for typed, numbers in CASES.items():
        assert found(team, typed) == [TEXTS[n] for n in numbers] * 2, typed


def test_no_query_raises_anything_but_a_refusal(team, ops):
    fill(team)
    chance = random.Random(0)
    pieces = [*"\"'()*:^-+{}\\.,_ \n\0a1預🚀\u200d\ufe0f\u0301İ½™²ー\u19b0", "AND", "NOT", "NEAR"]
    for _ in range(200):
        typed = "".join(chance.choices(pieces, k=chance.randint(1, 6)))
        try:
            for text in found(team, typed):
                assert "".join(span.text for span in query.parse(typed).marked(text)) == text
        except query.QueryError:
            assert not any(character.isalnum() for character in typed)


def test_an_excerpt_shows_and_marks_the_match():
    spans = query.parse("deploying").excerpt("x " * 500 + "We Deployed it " + "y " * 500, 80)
    assert [span.text for span in spans if span.style == "bold"] == ["Deployed"]
    assert spans[0].text[0] == spans[-1].text[-1] == "…"
