"""Each recipe in docs/recipes is typed into a fresh home, which `retinue check` must accept.

A fenced block is a file of the home when the text before it ends with the file's path in backticks
and a colon. A block for `config.yaml`, `whitelist.yaml`, `checks.yaml` or `.env` adds to what is
there, and any other is the whole file.
"""

import json
import re

import pytest

from bot.cli.check import check
from bot.home.schema import Document, HomeError
from bot.home.starter import furnish
from tests.support.team import REPOSITORY

RECIPES = sorted((REPOSITORY / "docs/recipes").glob("*.md"))
BLOCK = re.compile(
    r"(?:`(?P<path>[\w./-]+)`:\n+)?^(?P<fence>`{3,})(?P<language>\w*)\n(?P<text>.*?)^(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)
FILE_LANGUAGES = {"yaml", "markdown", "md", "dotenv", "python"}
MERGED = {"config.yaml", "whitelist.yaml", "checks.yaml"}


def files_of(recipe):
    """Yield the path and text of each file that a recipe shows."""
    for block in BLOCK.finditer(recipe):
        if block["path"]:
            yield block["path"], block["text"]
        else:
            assert block["language"] not in FILE_LANGUAGES, f"name this file:\n{block['text']}"


def merged(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: merged(old.get(key), value) for key, value in new.items()}
    if isinstance(old, list) and isinstance(new, list):
        return old + new
    return new


def follow(recipe, root):
    """Make a starter home at `root`, and add the recipe's files to it."""
    furnish(root, "UTC")
    files = list(files_of(recipe))
    assert files, "the recipe shows no file"
    for path, text in files:
        file = root / path
        if path in MERGED:
            data = merged(Document(path, file.read_text()).data, Document(path, text).data)
            text = json.dumps(data, indent=1, ensure_ascii=False)
        elif path == ".env":
            text = file.read_text() + text
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RETINUE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda path: path.stem)
def test_a_recipe_makes_a_home_with_no_fault_or_warning(recipe, root, capsys):
    follow(recipe.read_text(), root)
    check()
    printed = capsys.readouterr()
    assert "is in order" in printed.out
    assert printed.err == ""


def test_a_wrong_key_in_a_recipe_is_caught(root):
    follow("Add to `config.yaml`:\n\n```yaml\ndigest: {att: 8:00}\n```\n", root)
    with pytest.raises(HomeError, match="did you mean at"):
        check()


def test_a_block_of_settings_must_name_its_file():
    with pytest.raises(AssertionError, match="name this file"):
        list(files_of("Add this:\n\n```yaml\nlanguage: en\n```\n"))
