"""A persona reads and edits the home's settings, and the owner never approves a broken home."""

import pytest

from bot.home import settings_files, starter
from bot.home.settings import Settings
from bot.tools import settings_skill
from tests.support.replies import Reply, tool


def edit(team, file, old, new):
    return tool("edit_file", path=str(team.home / file), old=old, new=new, why="asked")


def write(team, file, content):
    return tool("write_file", path=str(team.home / file), content=content, why="asked")


def results_of(team, ops, *calls):
    """Make calls in one reply, and return their results. No card may be raised."""
    team.model.on("ops", "go", Reply(*calls), "Finished")
    ops.say("go")
    ops.expect("Finished")
    assert not any(message.buttons for message in ops.messages)

    async def read(app):
        found = [await app.rt.journal.read.calls.get(n + 1) for n in range(len(calls))]
        return [row.result for row in found]

    return team.run(read)


@pytest.mark.parametrize(
    ("file", "content", "fault"),
    [
        ("config.yaml", "owners: [1001]\nbudgit: {daily: 5}\n", "did you mean budget?"),
        ("config.yaml", "timezone: UTC\n", "nobody would be heard"),
        ("config.yaml", "owners: [1001]\nmodel: groq/strong\n", "/secret GROQ_API_KEY VALUE"),
        ("personas/new.md", "---\nmcp: [notes]\n---\nHello", "there is no server notes"),
        ("personas/new.md", "---\naliases: [ops]\n---\nHello", "both answer to ops"),
        ("pipelines/new.yaml", "stagez: []\n", "pipelines/new.yaml:1"),
        ("whitelist.yaml", "comands: []\n", "did you mean commands?"),
        ("checks.yaml", "nonsense: 1\n", "checks.yaml:1"),
        ("skills/new/SKILL.md", "No front matter", "description"),
    ],
)
def test_an_edit_that_breaks_the_home_is_refused_without_a_card(team, ops, file, content, fault):
    before = team.read(file)
    [result] = results_of(team, ops, write(team, file, content))
    assert fault in result
    assert team.read(file) == before


def test_edits_that_clash_only_together_are_refused(team, ops):
    twin = "---\naliases: [twin]\n---\nHello"
    calls = write(team, "personas/a.md", twin), write(team, "personas/b.md", twin)
    assert all("both answer to twin" in result for result in results_of(team, ops, *calls))


def test_edits_that_need_each_other_share_a_card_and_take_effect(team, ops):
    server = "mcpServers: {notes: {command: notes, disabled: true}}\n"
    calls = [
        write(team, "personas/new.md", "---\nmcp: [notes]\n---\nHello"),
        write(team, "config.yaml", team.read("config.yaml") + "\n" + server),
    ]
    team.model.on("ops", "go", Reply(*calls), "Finished")
    ops.say("go")
    ops.tap("Approve", ops.card())
    ops.expect("Finished")

    async def home(app):
        return app.rt.home

    assert team.run(home).personas["new"].profile.mcp == ("notes",)
    assert "notes" in team.run(home).settings.mcp_servers


def test_a_fault_elsewhere_in_the_home_does_not_block_an_edit(team, ops):
    team.write("pipelines/broken.yaml", "stagez: []\n")
    team.model.on("ops", "go", Reply(write(team, "personas/new.md", "Hello")), "Finished")
    ops.say("go")
    assert "personas/new.md" in ops.card().text


def test_an_edit_that_misses_its_text_needs_no_card(team, ops):
    [result] = results_of(team, ops, edit(team, "personas/ops.md", "not there", "x"))
    assert "occurs 0 times" in result


def with_keys(team):
    """Start a team that has keys typed into `config.yaml`, and a second persona."""
    ops = team.hire("ops")
    team.write("personas/scribe.md", "The scribe's creed")
    servers = {
        "a": {"url": "http://127.0.0.1:9/s/plum/mcp", "disabled": True},
        "b": {"command": "b", "env": {"LOGIN": "plum"}, "disabled": True},
    }
    team.configure(mcpServers=servers)
    team.start()
    return ops


def test_the_skill_shows_the_settings_without_their_keys_and_no_other_creed(team):
    ops = with_keys(team)
    [result] = results_of(team, ops, tool("use_skill", name="change-settings"))
    assert "LOGIN" in result
    assert team.read("personas/ops.md").strip() in result
    assert "plum" not in result
    assert "scribe's creed" not in result


def test_an_edit_beside_a_hidden_key_takes_one_card_and_keeps_the_key(team):
    ops = with_keys(team)
    team.model.on("ops", "go", Reply(edit(team, "config.yaml", "LOGIN", "USER_NAME")), "Finished")
    ops.say("go")
    ops.tap("Approve")
    ops.expect("Finished")
    assert "USER_NAME" in team.read("config.yaml")
    assert team.read("config.yaml").count("plum") == 2
    assert "plum" not in repr([prompt.body for prompt in team.model.prompts])


def test_an_edit_that_copies_a_mask_is_refused_without_a_card(team):
    ops = with_keys(team)
    [result] = results_of(team, ops, edit(team, "config.yaml", "LOGIN: [secret:hidden]", "x"))
    assert "Work on the text around it" in result


@pytest.mark.parametrize("file", ["config.yaml", "personas/scribe.md"])
def test_reading_a_settings_file_asks(team, file):
    ops = with_keys(team)
    team.model.on("ops", "go", Reply(tool("read_file", path=str(team.home / file))))
    ops.say("go")
    assert file in ops.card().text


@pytest.mark.parametrize("file", ["config.yaml", "personas/scribe.md"])
def test_a_missed_edit_does_not_tell_what_a_hidden_text_lacks(team, file):
    ops = with_keys(team)
    team.model.on("ops", "go", Reply(edit(team, file, "a guess", "x")))
    ops.say("go")
    assert file in ops.card().text


def test_a_command_that_reads_the_settings_still_asks(team, ops):
    cat = tool("shell", command=f"cat {team.home}/config.yaml", why="look")
    team.model.on("ops", "go", Reply(cat))
    ops.say("go")
    assert "config.yaml" in ops.card().text


def test_a_home_without_skills_has_the_settings_skill(team, ops):
    [result] = results_of(team, ops, tool("use_skill", name="change-settings"))
    assert str(team.home) in result
    assert "budget.daily: number = 10" in result
    assert "mcpServers.NAME.url: text" in result
    assert "schedules[].when: text, required" in result


def test_the_skill_has_every_top_level_key():
    for model in settings_skill.MODELS.values():
        for name, field in model.model_fields.items():
            assert f"\n{field.alias or name}" in settings_skill.reference()


def test_nothing_in_the_starter_settings_is_taken_for_a_key():
    for path in settings_files.paths(starter.source()):
        text = path.read_text(encoding="utf-8")
        assert settings_files.masked(Settings(), text) == text


def test_an_approval_is_void_if_the_edit_no_longer_fits_the_home(team, ops):
    twin = "---\naliases: [twin]\n---\nHello"
    team.model.on("ops", "go", Reply(write(team, "personas/a.md", twin)), "Finished")
    ops.say("go")
    card = ops.card()
    team.write("personas/b.md", twin)
    ops.tap("Approve", card)
    ops.expect("Finished")
    assert not team.read("personas/a.md")


def test_a_starter_persona_s_first_request_stays_small(team):
    team.copy("skills", "pipelines", "personas", "memory", "whitelist.yaml")
    chat = team.shared
    team.start()
    team.model.on("secretary", "hi", "Hello")
    chat.say("hi")
    chat.expect("Hello")
    [prompt] = team.model.prompts
    assert "change-settings" in prompt.system
    assert int(prompt.headers["Content-Length"]) < 12_000
