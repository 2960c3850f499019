import subprocess

import pytest

from tests.support.replies import call


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my blog"
    folder.mkdir()
    (folder / "CLAUDE.md").write_text("- Deploy with make ship\n")
    (folder / "AGENTS.md").write_text("- Tabs, never spaces\n")
    return folder


@pytest.fixture
def url(team, project):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], [*identity, "commit", "-m", "Begin"]):
        subprocess.run(["git", *step], cwd=project, env=team.environ, check=True)
    return project.as_uri()


def test_a_hire_in_any_script_imports_the_guides_studies_and_remembers(team, ops, project):
    team.model.on("部落格", "just been hired", call("remember", text="Built with Hugo"), "I am new")
    ops.say(f"/hire 部落格 “{project}” Writes: posts # weekly")
    ops.expect("I am new")
    assert all(x in team.read("memory/部落格.md") for x in ("make ship", "Tabs", "Hugo"))
    assert str(project) in team.model.expect("部落格").system
    ops.say("hello")
    assert "- 部落格: Writes: posts # weekly" in team.model.expect("ops").system


def test_what_cannot_be_hired_is_refused_with_the_cause(team, ops, tmp_path):
    team.write("workspaces/full/mine.txt", "mine")
    for typed, cause in {
        "": "Write /hire NAME",
        "OPS": "already answers",
        "../x": "../x cannot be a name",
        "team": "team cannot be a name",
        f"blog {tmp_path}/gone": "gone is not a folder",
        f"blog /{'x' * 300}": "x is not a folder",
        "blog code/blog": "code/blog is not a folder",
        "blog example.com/me/blog": "me/blog is not a folder",
        f"blog file://{tmp_path}/gone": "could not be cloned",
        f"full file://{tmp_path}/gone": "already holds something else",
    }.items():
        ops.say(f"/hire {typed}")
        ops.expect(cause)
    assert [file.name for file in team.home.glob("personas/*")] == ["ops.md"]
    assert sorted(folder.name for folder in team.home.glob("workspaces/*")) == ["full", "ops"]


def test_a_guide_that_cannot_be_imported_is_named(team, ops, project):
    (project / "CLAUDE.md").write_text("- Deploy", encoding="utf-16")
    ops.say(f'/hire blog "{project}"')
    assert "UTF-8" in ops.expect("CLAUDE.md was not imported").text
    assert "Tabs" in team.read("memory/blog.md")


def test_a_retired_persona_keeps_its_memory_and_clone_and_can_come_back(team, ops, url):
    team.write("personas/retired/blog.1.md", "An older one")
    for nth in (1, 2):
        ops.say(f"/hire blog {url}")
        ops.expect("is hired", nth)
        team.settle(ended=True)
        ops.say("/retire BLOG")
        ops.expect("is retired", nth)
    assert team.read("memory/blog.md").count("make ship") == 1
    assert team.read("workspaces/blog/AGENTS.md") and not team.read("personas/blog.md")
    assert len(list(team.home.glob("personas/retired/*"))) == 3
    ops.say("/retire ops")
    assert ops.expect("last persona")


@pytest.mark.parametrize("where", ["chat", "terminal"])
def test_retiring_a_delegate_closes_its_cards_and_tells_its_requester(team, crew, where):
    team.model.on("ann", "go", call("delegate", to="bob", task="draft"))
    team.model.on("bob", "draft", call("write_file", path="x", content="", why="asked"))
    ann = crew()
    ann.say("go")
    card = ann.card()
    ann.say("/retire bob") if where == "chat" else team.cli("persona", "retire", "bob")
    team.model.expect("ann", "no longer on the team")
    team.settle(ended=True)
    assert not card.buttons


def test_a_persona_retired_in_its_own_bot_is_announced_by_the_secretary(team):
    secretary, ops = team.hire("secretary"), team.hire("ops")
    team.start()
    ops.say("/retire ops")
    assert secretary.expect("ops is retired")


def test_a_hire_from_the_terminal_starts_work_without_a_restart(team, ops, project):
    team.model.on("blog", "just been hired", "I am new")
    done = team.cli("persona", "add", "blog", "--workspace", project)
    assert "Hired blog" in done.stdout and ops.expect("I am new")


def test_a_workspace_that_lacks_the_slash_after_its_tilde_is_refused(team, ops):
    done = team.cli("persona", "add", "blog", "--workspace", "~code/blog")
    assert done.returncode and "~code/blog is not a folder" in done.stderr


def test_the_first_chat_fills_in_the_house_rules_and_hires_with_approval(team, project):
    team.copy("personas", "memory")
    chat = team.shared
    learn = call("remember", to="team", old="The owner is not known yet", text="The owner is Mei")
    hire = call("hire", name="blog", source=str(project), role="The blog")
    team.model.on("secretary", "Mei", learn, hire)
    team.model.on("blog", "just been hired", "I am new")
    team.start()
    chat.say("I am Mei")
    chat.tap("Approve")
    assert "personas/blog.md" in chat.card().text and not team.read("personas/blog.md")
    chat.tap("Approve")
    chat.expect("I am new")
    prompt = team.model.expect("blog")
    assert "The owner is Mei" in prompt.system and "make ship" in prompt.system
    assert "not known yet" not in prompt.system and "hire" not in prompt.tools
