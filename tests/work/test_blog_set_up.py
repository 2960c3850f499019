"""Setting the shipped `blog` pipeline up from the chat."""

import json

import pytest

from bot.home import pipeline_settings
from bot.home.pipeline_lint import parse_pipeline
from tests.support.pipelines import ended
from tests.support.replies import call
from tests.work.test_shipped import Shipped
from tests.work.test_shipped_blog import BLOG as TRANSLATED
from tests.work.test_shipped_blog import TITLE

BLOG = {name: reply for name, reply in TRANSLATED.items() if not name.startswith("translate")}
VOICE = 'Dry: short "sentences" # and {{no}} fuss'
SET_UP = {"place": {"root": ".", "folder": "posts"}, "style": VOICE}


@pytest.fixture
def blog(team):
    blog = Shipped(team, "blog")
    (blog.workspace / "posts").mkdir()
    return blog


def question(blog, words):
    return blog.team.wait(
        lambda: [m for m in blog.chat.messages if words in m.text and m.buttons], words
    )[0]


def settings(team):
    return parse_pipeline("blog", team.read("pipelines/blog.yaml")).settings


def publish(blog):
    blog.chat.tap("Sign off")
    blog.chat.tap("Approve")


@pytest.mark.slow
def test_two_answers_and_one_approval_set_it_up_for_good_across_restarts(team, blog):
    blog.run("why tides happen", SET_UP | {name: [reply] * 2 for name, reply in BLOG.items()})
    card = question(blog, "Which folder")
    team.restart()
    blog.chat.reply(card, "It's in posts")
    blog.chat.reply(question(blog, "your posts in one reply"), "OLD-POST one\n\nOLD-POST two")
    assert 'folder: "posts"' in blog.chat.card("Approve").text and not settings(team)["folder"]
    team.restart()
    blog.chat.tap("Approve")
    publish(blog)
    assert blog.result() == f"## Title\n\n{TITLE}\n\n## Saved as\n\nposts/tides.md\n"
    assert [path.name for path in (blog.workspace / "posts").iterdir()] == ["tides.md"]
    assert settings(team)["voice"] == VOICE and len(blog.cards) == 5
    assert "OLD-POST two" in blog.prompts("style")[0].text
    [outline] = blog.prompts("outline")
    assert VOICE in outline.text and "OLD-POST" not in outline.text

    (blog.workspace / "posts/tides.md").unlink()
    blog.chat.say("/run blog tides again")
    publish(blog)
    assert ended(team, 2).outcome == "done" and len(blog.cards) == 7
    assert "folder of posts" not in blog.chat.containing("tides again")[0].text


@pytest.mark.slow
def test_a_persona_starts_it_for_a_blog_elsewhere_with_posts_attached(team, blog, tmp_path):
    (posts := tmp_path / "site/content/posts").mkdir(parents=True)
    (posts / "old.md").write_text("ALREADY-THERE")
    place = {"root": str(tmp_path / "site"), "folder": "content/posts"}
    outline = [call("read_file", path="content/posts/old.md"), json.dumps(BLOG["outline"])]
    for stage, reply in (BLOG | {"place": place}).items():
        steps = outline if stage == "outline" else [json.dumps(reply)]
        team.model.on_job(blog.cue(stage), *steps)
    team.model.on_job(blog.cue("style"), VOICE)
    team.model.on("ops", "a post", call("run_pipeline", pipeline="blog", task="tides"), "Begun")
    team.model.on("ops", "Saved as", "It is written")
    team.start()
    blog.chat.say("write a post")
    blog.chat.reply(question(blog, "Which folder"), str(posts))
    reply_to = blog.chat.bot.wire(question(blog, "your posts in one reply"))
    blog.chat.document("a.md", b"FIRST-POST", media_group_id="a", reply_to_message=reply_to)
    blog.chat.document("b.md", b"SECOND-POST", media_group_id="a")
    blog.chat.tap("Approve")
    publish(blog)
    blog.chat.expect("It is written")
    [style] = blog.prompts("style")
    assert "FIRST-POST" in style.text and "SECOND-POST" in style.text
    assert "ALREADY-THERE" in blog.prompts("outline")[1].latest
    assert (posts / "tides.md").exists() and len(blog.cards) == 5


@pytest.mark.slow
def test_a_mistyped_folder_is_corrected_and_a_denied_set_up_saves_nothing(team, blog):
    before = team.read("pipelines/blog.yaml")
    places = [{"root": "~", "folder": "psots"}, {"root": ".", "folder": "psots"}, SET_UP["place"]]
    blog.run("why tides happen", SET_UP | {"place": places})
    blog.chat.reply(question(blog, "Which folder"), "psots")
    blog.chat.tap("Go on without", on=question(blog, "your posts in one reply"))
    blog.chat.reply(question(blog, "There is no folder"), "Sorry, posts")
    blog.chat.tap("Deny")
    assert [*blog.chat.card("Try again").buttons] == ["Try again", "Stop"]
    assert "Sorry, posts" in blog.prompts("place")[2].text
    assert team.read("pipelines/blog.yaml") == before and not blog.prompts("outline")


@pytest.mark.parametrize(
    "typed",
    [
        'settings:\n  a: &a old # why\n  b: ""\n',
        "settings: {b: x, a: &a 'old'} # why\n",
        "settings:\n  # why\n  a: &a |\n    old\n    text\n\n  b: >-\n    x\n",
    ],
)
def test_saving_changes_only_the_values_however_they_were_written(typed):
    text = f"# 潮汐\n{typed}stages:\n  - {{name: one, role: *a}}\n"
    old, new = pipeline_settings.edit(text, {"a": '潮: "x"\n# y', "b": "007"})
    plan = parse_pipeline("flow", saved := text.replace(old, new))
    assert plan.settings == {"a": '潮: "x" # y', "b": "007"} and "# why" in saved
    assert plan.stages[0].role == plan.settings["a"]
