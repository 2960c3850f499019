"""The manual is checked against the program. `python -m tests.test_docs` rewrites the reference."""

import inspect
import re

from bot.agent.runtime import Runtime
from bot.app import equip
from bot.channels.commands import COMMANDS
from bot.cli.parser import COMMANDS as SUBCOMMANDS
from bot.cli.parser import app
from bot.home.i18n import Phrase
from bot.home.schema import Document
from bot.home.settings import Settings
from tests.support.team import REPOSITORY

SURFACE = REPOSITORY / "docs/surface.md"
MARK = "<!-- What follows is generated: python -m tests.test_docs -->\n"
PAGES = [REPOSITORY / "README.md", *(REPOSITORY / "docs").glob("*.md")]


def usages(command, words):
    if function := command.default_command:
        parts = map(_parameter, inspect.signature(function).parameters.values())
        yield " ".join([*words, *parts]), inspect.getdoc(function).split("\n\n")[0]
    for name in command:
        if not name.startswith("-"):
            yield from usages(command[name], [*words, name])


def _parameter(parameter):
    word = parameter.name.upper() + ("..." if parameter.kind is parameter.VAR_POSITIONAL else "")
    if parameter.kind is parameter.KEYWORD_ONLY:
        flag = "--" + parameter.name.rstrip("_").replace("_", "-")
        word = flag if isinstance(parameter.default, bool) else f"{flag} {word}"
    return word if parameter.default is parameter.empty else f"[{word}]"


def tools():
    equip(rt := Runtime(None, None, None, None))
    for name, tool in rt.tools.items():
        if tool.owners_own:
            continue
        fields = tool.args.model_fields.items()
        yield name, ", ".join(key if field.is_required() else f"[{key}]" for key, field in fields)


def table(title, columns, rows):
    lines = (f"| `{left}` | {' '.join(right.split())} |\n" for left, right in rows)
    return f"\n## {title}\n\n| {columns} |\n|---|---|\n{''.join(lines)}"


def reference():
    commands = [row for name in SUBCOMMANDS for row in usages(app[name], ["retinue", name])]
    chat = [(f"/{name}", str(Phrase(f"menu.{name}"))) for name, c in COMMANDS.items() if c.listed]
    return (
        table("Commands", "Command | Does", commands)
        + table("Chat commands", "Command | Does", chat)
        + table("Tools", "Tool | Arguments", tools())
    )


def test_the_reference_is_the_program_s_own():
    assert SURFACE.read_text().partition(MARK)[2] == reference()


def test_the_settings_page_shows_every_key_with_its_default():
    text = re.search(r"```yaml\n(.*?)```", (REPOSITORY / "docs/settings.md").read_text(), re.S)[1]
    shown = Document("settings.md", text).read(Settings)
    elsewhere = {"providers", "web", "voice"}
    assert shown == Settings()
    assert shown.model_dump(exclude_unset=True, exclude=elsewhere) == Settings().model_dump(
        exclude_none=True, exclude=elsewhere
    )


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
        assert page is PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text()


if __name__ == "__main__":
    SURFACE.write_text(SURFACE.read_text().partition(MARK)[0] + MARK + reference())
