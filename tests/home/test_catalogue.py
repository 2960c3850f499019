import re
from pathlib import Path
from string import Formatter

import bot
from bot.channels.commands import COMMANDS
from bot.home.i18n import catalogue

SOURCE = "\n".join(path.read_text() for path in Path(bot.__file__).parent.rglob("*.py"))


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def test_every_entry_has_each_language_with_the_same_values():
    for key, templates in catalogue().items():
        assert set(templates) == {"en", "zh-Hant", "zh-Hans"}, key
        assert all(fields(text) == fields(templates["en"]) for text in templates.values()), key


def test_every_key_that_the_code_names_exists():
    named = set(re.findall(r'(?:say|Phrase|mention)\(\s*"(\w+\.\w+)"', SOURCE))
    menu = {f"menu.{name}" for name, command in COMMANDS.items() if command.listed}
    assert len(named) > 100 and (named | menu) - set(catalogue()) == set()
