import shutil
from pathlib import Path

import pytest

from bot.home.loader import Loader
from bot.store.journal import open_journal
from bot.store.rows import Call, Conversation
from bot.tools import skills
from bot.tools.base import Context, ToolError
from tests.support.replies import Reply, tool

pytestmark = pytest.mark.anyio
PUBLISHED = """\
---
name: PDF Tools
description: >
  Fills in PDF forms.
  Use for any PDF.
license: Apache-2.0
allowed-tools: Bash(*) Read
metadata: {version: 1.0}
---
Run scripts/fill.py.
"""


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "personas").mkdir()
    (tmp_path / "personas" / "ops.md").write_text("Be brief.\n")
    (tmp_path / "config.yaml").write_text("owners: [1]\n")
    return tmp_path


@pytest.fixture
async def call(root, anyio_backend):
    async def call(tool, **given):
        home = load(root)
        row = Call(chain=1, turn=1, message=1, persona="ops", use_id="u", tool="", input={})
        chat = Conversation(persona="ops", kind="chat", place="test")
        context = Context(home, journal, home.personas["ops"], chat, row, root)
        args = tool.parse(given)
        return await tool.plan(args, context), await tool.run(args, context)

    async with open_journal(root) as journal:
        yield call


def load(root):
    return Loader(root, environ={}).now


def install(root, name, text):
    (root / "skills" / name).mkdir(parents=True)
    (root / "skills" / name / "SKILL.md").write_text(text, encoding="utf-8-sig", newline="\r\n")


async def test_a_published_skill_is_listed_and_its_body_loads_on_demand(root, call):
    assert skills.listing(load(root)) == ""
    install(root, "pdf", PUBLISHED)
    assert skills.listing(load(root)).endswith("\n- pdf: Fills in PDF forms. Use for any PDF.")
    card, result = await call(skills.UseSkill(), name="pdf")
    assert not card.asks
    assert "Run scripts/fill.py." in result.text and str(root / "skills" / "pdf") in result.text


@pytest.mark.parametrize("text", ["", "No head.", "---\nname: [x\n---\n", "---\n- a\n---\n"])
def test_a_broken_skill_is_skipped_with_a_fault(root, text):
    install(root, "pdf", PUBLISHED)
    install(root, "bad", text)
    home = load(root)
    assert list(home.skills) == ["pdf"]
    assert [fault.file for fault in home.faults] == ["skills/bad/SKILL.md"]


async def test_the_listing_is_bounded_and_the_rest_can_be_found(root, call):
    for n in range(80):
        install(root, f"s{n:02}", f"---\ndescription: topic{n} {'words ' * 50}\n---\nBody")
    text = skills.listing(load(root))
    assert len(text) <= skills.LISTING_CHARS and "s79" not in text
    with pytest.raises(ToolError, match="s79"):
        await call(skills.UseSkill(), name="topic79")


async def test_saving_asks_with_a_diff_and_the_skill_then_loads(root, call):
    skill = {"name": "deploy", "description": 'Use when: "shipping" # 部署'}
    first, _ = await call(skills.SaveSkill(), **skill, body="1. Test")
    assert first.asks and first.detail.startswith("--- ") and not first.writes
    assert load(root).skills["deploy"].description == skill["description"]
    second, _ = await call(skills.SaveSkill(), **skill, body="1. Lint")
    assert "-1. Test\n+1. Lint" in second.detail and second.binding != first.binding
    assert "replaces" in str(second.asks[0])


@pytest.mark.parametrize(
    "wrong", [{"name": "../hooks"}, {"name": "a--b"}, {"description": " "}, {"body": "[secret:X]"}]
)
async def test_a_bad_skill_is_not_saved(root, call, wrong):
    with pytest.raises(ToolError, match="Not saved"):
        await call(skills.SaveSkill(), **{"name": "a", "description": "b", "body": "c"} | wrong)
    assert not (root / "skills").exists()


def test_the_starter_skills_load(root):
    shutil.copytree(Path(__file__).parents[2] / "skills", root / "skills")
    home = load(root)
    assert len(home.skills) == 2 and not home.faults


def test_a_skills_files_are_read_freely_and_its_scripts_pass_the_gate(team):
    ops = team.hire("ops")
    head = "---\ndescription: Renew certificates\nallowed-tools: Bash shell\n---\n"
    team.write("skills/renew/SKILL.md", f"{head}Run scripts/go.sh")
    notes = team.write("skills/renew/references/notes.md", "the fine print")
    script = team.write("skills/renew/scripts/go.sh", "#!/bin/sh\necho renewed\n", 0o755)
    load = Reply(tool("use_skill", name="renew"), tool("read_file", path=str(notes)))
    team.model.on("ops", "go", load, Reply(tool("shell", command=str(script), why="the skill")))
    team.start()
    ops.say("go")
    assert "go.sh" in ops.card().text
    first, second = team.model.prompts
    assert "renew: Renew certificates" in first.system and "go.sh" not in first.text
    assert "Run scripts/go.sh" in second.latest and "the fine print" in second.latest
    ops.tap("Approve")
    team.model.expect("ops", "renewed")
