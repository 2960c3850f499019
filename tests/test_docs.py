"""The manual is checked against the program. `make docs` rewrites the reference pages."""

import json
import re

import pytest
from pydantic import Field

from bot.home.mcp import McpServer
from bot.home.schema import Document, HomeError, Strict
from bot.home.voice import Voice
from bot.tools.base import Args
from tests.reference import commands, fields, keys, pages
from tests.support.team import REPOSITORY

README = REPOSITORY / "README.md"
DOCS = REPOSITORY / "docs"
PAGES = [README, REPOSITORY / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
SECTIONS = {model for root in keys.PAGES for model in keys.sections(root)}
EXAMPLES = [
    *("approvals.md", "checks.md", "claude-code.md", "mcp.md", "models.md", "sealed.md", "web.md"),
    *("files.md", "linear.md", "night-shift.md", "operations.md", "schedules.md"),
    *("reference/schedule.md", "reference/settings.md"),
]


class Example(Args):
    described: int = Field(5, ge=2, le=9)
    """How many."""
    bare: str = ""


def subclasses(model):
    for subclass in model.__subclasses__():
        yield subclass
        yield from subclasses(subclass)


def prose(page):
    return re.sub(r"^(`{3,}).*?^\1$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """Yield the file and the anchor of each link that stays in the repository."""
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", pages.GENERATORS)
def test_a_reference_page_is_up_to_date(name):
    assert (pages.FOLDER / name).read_text() == pages.regenerated(name), "run `make docs`"


def test_a_field_needs_a_description():
    assert fields.description(Example, "described") == "How many. From 2 to 9."
    with pytest.raises(ValueError, match=r"Example\.bare needs a docstring"):
        fields.description(Example, "bare")


def test_every_section_of_the_home_s_files_is_on_a_page():
    ours = {model for model in subclasses(Strict) if model.__module__.startswith("bot.home.")}
    assert ours <= {base for model in SECTIONS for base in model.__mro__}


def test_each_default_that_is_shown_can_be_typed_into_its_file():
    for model in SECTIONS - {McpServer, Voice}:  # these two are refused without an address
        if not any(field.is_required() for field in model.model_fields.values()):
            shown = {name: fields.typed_default(f) for name, f in model.model_fields.items()}
            text = "".join(f"{name}: {typed}\n" for name, typed in shown.items())
            assert Document("page", text).read(model) == model()


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_page_s_examples_are_valid_in_one_of_the_home_s_files(name):
    blocks = re.findall(r"```yaml\n(.*?)```", (DOCS / name).read_text(), re.DOTALL)
    assert blocks
    for block in blocks:
        document = Document(name, f"stages:\n{block}" if block.startswith("- ") else block)
        faults = []
        for model in keys.PAGES:
            try:
                document.read(model)
            except HomeError as error:
                faults.append(str(error))
        assert len(faults) < len(keys.PAGES), "\n".join(faults)


def test_no_model_is_sent_the_reference_s_descriptions():
    for tool in commands.personas_tools():
        sent = json.dumps(tool.spec, ensure_ascii=False)
        assert not [text for text in fields.docstrings(tool.args).values() if text in sent]


def test_the_whitelist_page_says_of_every_tool_whether_it_asks():
    table = (DOCS / "whitelist.md").read_text().partition("## Which calls wait")[2]
    assert not [tool.name for tool in commands.personas_tools() if f"`{tool.name}`" not in table]


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.relative_to(REPOSITORY)}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_links_lead_from_the_readme_to_every_page():
    reached = [README]
    for page in reached:
        reached += {file for file, _ in links(page) if file in PAGES and file not in reached}
    assert set(DOCS.rglob("*.md")) <= set(reached)
