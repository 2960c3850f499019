"""The shipped `blog` pipeline, with a real deploy command and a site on the loopback interface."""

import pytest
from ruamel.yaml import YAML

from tests.support.pipelines import ended
from tests.support.replies import call
from tests.support.web import site  # noqa: F401
from tests.work.test_shipped import Shipped, held

pytestmark = pytest.mark.slow

TITLE, PHRASE = 'Tides: the "why" of it', "The moon pulls the sea"
POST = {"title": TITLE, "body": f"{PHRASE}, and it's $(never) late."}
CLAIM = {"claim": "The moon makes tides", "verdict": "confirmed", "basis": "The almanac"}
OUTLINE = {"slug": "tides", "point": "Why", "voice": "Plain", "query": "what makes tides"}
BLOG = {
    "outline": OUTLINE | {"sections": ["The moon"], "unknowns": []},
    "draft": POST,
    "facts": {"claims": [CLAIM]},
    "reader": {"takeaway": "It is the moon", "stumbles": ["What is a neap?"]},
    "final": POST | {"phrase": PHRASE},
    "translate-1": {"title": "潮汐", "body": "月亮牽引海水。"},
    "translate-2": {"title": "潮の満ち引き", "body": "月が海を引く。"},
}
SET_UP = {
    'folder: ""': "folder: content/posts",
    '&deploy ""': "&deploy cp -r content public",
    '&language-1 ""': "&language-1 Translate into Chinese.",
    'code-1: ""': "code-1: zh-hant",
    '&language-2 ""': "&language-2 Translate into Japanese.",
    'code-2: ""': "code-2: ja",
    "wait_seconds: 60": "wait_seconds: 0",
}


@pytest.fixture
def blog(team, site):  # noqa: F811
    blog = Shipped(team, "blog", SET_UP | {'site: ""': f"site: {site.at('/posts')}"})
    blog.site, blog.posts = site, blog.workspace / "content/posts"
    blog.posts.mkdir(parents=True)
    team.configure(web=site.settings)
    rules = team.read("whitelist.yaml")
    team.write("whitelist.yaml", rules.replace("\ndomains:\n", "\ndomains:\n  - site.test\n"))
    site.results = [("Almanac", site.at("/almanac"), "The moon makes the tides")]
    deployed = blog.workspace / "public/posts/tides.md"
    plain = {"Content-Type": "text/plain"}
    site.route("/posts/tides/", lambda to: to.send(200, deployed.read_bytes(), plain))
    return blog


def twice(*stages):
    return {stage: [BLOG[stage]] * 2 for stage in stages}


def test_a_post_is_translated_in_parallel_deployed_behind_one_card_and_seen_live(team, blog):
    translations = {name: held(BLOG[name]) for name in ("translate-1", "translate-2")}
    blog.run("why tides happen", BLOG | translations)
    blog.chat.card("Sign off")
    assert any(PHRASE.encode() in (m.attachment or b"") for m in blog.chat.messages)
    assert blog.site.queries == ["what makes tides"] and not blog.prompts("translate-2")
    assert "The moon makes the tides" in blog.prompts("facts")[0].text
    assert "What is a neap?" in blog.prompts("final")[0].text
    blog.chat.tap("Sign off")
    team.wait(lambda: all(map(blog.prompts, translations)), "both translations at once")
    for reply in translations.values():
        reply.release()
    assert "cp -r content public" in blog.chat.card("Approve").text
    assert not [*blog.posts.iterdir()] and not (blog.workspace / "public").exists()
    blog.chat.tap("Approve")
    assert blog.site.at("/posts/tides/") in blog.result() and len(blog.cards) == 2
    assert blog.site.paths[-1] == "/posts/tides/"
    for suffix, stage in {"": "draft", ".zh-hant": "translate-1", ".ja": "translate-2"}.items():
        text = (blog.workspace / f"public/posts/tides{suffix}.md").read_text("utf-8")
        _, front, body = text.split("---\n")
        assert {"title": YAML().load(front)["title"], "body": body.strip()} == BLOG[stage]


def test_a_leak_goes_back_before_a_search_can_carry_it_and_cannot_return_in_the_edit(blog):
    leak = {"body": f"{PHRASE}, says nas.internal."}
    leaky = {stage: [BLOG[stage] | leak, BLOG[stage]] for stage in ("draft", "final")}
    blog.run("why tides happen", BLOG | leaky)
    assert "nas.internal" not in blog.chat.card("Sign off").text + blog.prompts("facts")[0].text
    for stage in leaky:
        assert '"nas.internal" is a private host' in blog.prompts(stage)[1].latest


def test_a_false_fact_goes_back_and_an_unverified_one_is_shown_to_the_owner(blog):
    wrong = {"claims": [CLAIM | {"verdict": "wrong", "basis": "The sun does less"}]}
    unsure = {"claims": [CLAIM | {"verdict": "unverified"}]}
    facts = [call("web_search", query="sun and tides"), wrong, unsure]
    blog.run("why tides happen", BLOG | twice("draft") | {"facts": facts})
    assert "Verdict: unverified" in blog.chat.card("Sign off").text
    assert "The sun does less" in blog.prompts("draft")[1].text
    assert "sun and tides" in blog.site.queries and len(blog.prompts("reader")) == 1


def test_a_taken_slug_goes_back_notes_reach_the_editor_and_a_denial_writes_nothing(blog):
    (old := blog.posts / "old.md").write_text("An old post")
    outline = [BLOG["outline"] | {"slug": "old"}, BLOG["outline"]]
    final = [BLOG["final"], BLOG["final"] | {"title": "A shorter title"}]
    blog.run("why tides happen", BLOG | {"outline": outline, "final": final})
    blog.chat.reply(blog.chat.card("Sign off"), "Shorten the title")
    second = blog.chat.expect("A shorter title")
    assert "content/posts/old.md" in blog.prompts("outline")[1].text
    assert "Shorten the title" in blog.prompts("final")[1].text and not blog.prompts("translate-2")
    blog.chat.tap("Sign off", on=second)
    blog.chat.tap("Deny")
    assert "stage publish did not pass" in blog.chat.card("Try again").text
    assert [*blog.posts.iterdir()] == [old] and not (blog.workspace / "public").exists()


def test_a_wrong_live_page_is_looked_at_three_times_and_then_goes_to_the_owner(blog):
    blog.site.text("/posts/tides/", f"Latest posts: {TITLE}")
    blog.run("why tides happen", BLOG)
    blog.chat.tap("Sign off")
    blog.chat.tap("Approve")
    assert "stage live page did not pass" in blog.chat.card("Try again").text
    assert blog.site.paths.count("/posts/tides/") == 3


def test_after_a_failed_deploy_a_rerun_uses_the_mended_command_and_keeps_the_post(team, blog):
    mended = team.read("pipelines/blog.yaml")
    team.write("pipelines/blog.yaml", mended.replace("cp -r content public", "cp -r typo public"))
    blog.run("why tides happen", BLOG)
    blog.chat.tap("Sign off")
    blog.chat.tap("Approve")
    blog.chat.tap("Stop", on=blog.chat.card("Try again"))
    stopped = ended(team)
    team.write("pipelines/blog.yaml", mended)
    team.restart()
    blog.chat.say(f"/rerun {stopped.id}")
    blog.chat.tap("Approve")
    assert ended(team, 2).outcome == "done" and len(blog.prompts("draft")) == 1


def test_without_a_search_engine_the_post_goes_on_to_its_sign_off(team, blog):
    team.configure(web={})
    blog.run("why tides happen", BLOG | {"facts": {"claims": [CLAIM | {"verdict": "unverified"}]}})
    assert "Verdict: unverified" in blog.chat.card("Sign off").text and len(blog.cards) == 1
    assert "– search" in blog.chat.expect("? sign off").text
