import shutil
from pathlib import Path

import pytest

from bot.home.loader import Loader
from bot.store.journal import open_journal
from bot.store.kinds import ChatState
from bot.store.rows import Call, Conversation
from bot.tools import skills
from bot.tools.base import Context, ToolError
from bot.tools.workspaces import Workspace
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
        chat = Conversation(persona="ops", place="test", state=ChatState())
        context = Context(home, journal, home.personas["ops"], chat, row, Workspace(root, root))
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
    assert list(skills.available(load(root))) == ["change-settings"]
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


@pytest.mark.parametrize(
    ("head", "description"),
    [
        ("description: Sorts photos. Use for: dates", "Sorts photos. Use for: dates"),
        ("description: Fixes issue #12 in C#", "Fixes issue #12 in C#"),
        ("description: [beta] Sorts *.jpg", "[beta] Sorts *.jpg"),
        ("description: `sort` for @photos", "`sort` for @photos"),
        ('description: "Tidy" means: sort', '"Tidy" means: sort'),
        ('description: "Use on "tidy up""', 'Use on "tidy up"'),
        ("description: 'It''s tidy' # a note", "It's tidy"),
        ("description: Sorts.\n  Use for: dates\nlicense: MIT", "Sorts. Use for: dates"),
        ("description: Sorts\nphotos by date\n# a note\nx: y", "Sorts photos by date"),
        ("description: |-\n  Sorts.\n\n  # Use: often\nx: y", "Sorts. # Use: often"),
        ("description:\n\t- Sorts\n\t- Dates", "- Sorts - Dates"),
        ("argument-hint: [a] [b]\nglobs: *.jpg\nx: 1\nx: 2\ndescription: Sorts", "Sorts"),
        ("metadata:\n  description: Other\nDescription: Sorts", "Sorts"),
        ("  name: tidy\n  description: Sorts", "Sorts"),
        ('{"name": "tidy", "description": "Sorts"}', "Sorts"),
        (f"description: {'long ' * 999}end", f"{'long ' * 999}end"),
    ],
    ids=lambda text: text[:30],
)
def test_loose_front_matter_gives_the_description_that_its_author_meant(root, head, description):
    install(root, "tidy", f"<!-- MIT -->\n---\n{head}\n---\nmodel: any\n\n---\nSort.\n")
    home = load(root)
    assert not home.faults
    assert home.skills["tidy"].description == description
    assert home.skills["tidy"].body == "model: any\n\n---\nSort."


async def test_a_skill_also_answers_to_the_name_in_its_front_matter(root, call):
    install(root, "pdf", PUBLISHED)
    _, result = await call(skills.UseSkill(), name="pdf tools")
    assert "Run scripts/fill.py." in result.text


@pytest.mark.parametrize("separator", ["\n", " "])
async def test_a_long_skill_is_read_whole_in_parts_within_the_limit(root, call, separator):
    (root / "config.yaml").write_text("limits: {output_chars: 2000}\n")
    body = separator.join(f"Step {number}." for number in range(700))
    install(root, "long", f"---\ndescription: Long\n---\n{body}")
    read, part, more = "", 0, True
    while more:
        part += 1
        _, result = await call(skills.UseSkill(), name="long", part=part)
        assert len(result.text) <= 2000
        text, more, _ = result.text.partition("\n\n")[2].partition(f"\n[Part {part} of")
        read += text
    assert read == body
    with pytest.raises(ToolError, match=f"is part {part}"):
        await call(skills.UseSkill(), name="long", part=part + 1)


def test_a_linked_skill_loads_and_its_files_are_read_without_a_card(team):
    ops = team.hire("ops")
    clone = team.home.parent / "clone"
    install(clone, "pdf", PUBLISHED)
    (clone / "skills/pdf/forms.md").write_text("the fine print")
    (team.home / "skills").mkdir()
    (team.home / "skills/pdf").symlink_to(clone / "skills/pdf")
    notes = str(team.home / "skills/pdf/forms.md")
    steps = Reply(tool("use_skill", name="pdf"), tool("read_file", path=notes))
    team.model.on("ops", "go", steps, "Read.")
    team.start()
    ops.say("go")
    ops.expect("Read.")
    assert "Run scripts/fill.py." in team.model.prompts[1].latest
    assert "the fine print" in team.model.prompts[1].latest
