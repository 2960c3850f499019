"""Each recipe in docs/recipes is typed into a fresh home, which `retinue check` must accept.

A fenced block is a file of the home when the text before it ends with the file's path in backticks
and a colon. A block for `config.yaml`, `whitelist.yaml`, `checks.yaml` or `.env` adds to what is
there, and any other is the whole file. A `text` block is what the owner sends in chat.
"""

import json
import re
import shutil

import pytest

from bot.cli.check import check
from bot.home.schema import Document, HomeError
from bot.home.starter import furnish
from tests.agent.branches.project import git, new_repository
from tests.gate.steps import needs_sandbox
from tests.support.loopback import Loopback
from tests.support.replies import call
from tests.support.team import REPOSITORY

RECIPES = sorted((REPOSITORY / "docs/recipes").glob("*.md"))
BLOCK = re.compile(
    r"(?:`(?P<path>[\w./-]+)`:\n+)?^(?P<fence>`{3,})(?P<language>\w*)\n(?P<text>.*?)^(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)
FILE_LANGUAGES = {"yaml", "markdown", "md", "dotenv", "python"}
MERGED = {"config.yaml", "whitelist.yaml", "checks.yaml"}
PRICES = "def total(prices): return sum(prices)\n"
TEST = """\
import unittest
from prices import total

class Total(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(total([1, 2]), 3)
"""
ROUND = "sed -i 's/sum(prices)/round(sum(prices), 2)/' prices.py"
MET = json.dumps({"criteria": [{"number": 1, "result": "met", "evidence": "The diff shows it."}]})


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
    (tmp_path / "shop").mkdir()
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


def page(name):
    return (REPOSITORY / f"docs/recipes/{name}.md").read_text()


def play(team, recipe, at):
    """Start a team on a recipe's home at a time of day, and return what the recipe says to send."""
    team.configure(digest={"at": "off"})
    team.set_clock(at)
    assert team.shared
    follow(recipe, team.home)
    team.start()
    team.tick()
    return [
        block["text"].strip() for block in BLOCK.finditer(recipe) if block["language"] == "text"
    ]


@pytest.fixture
def shop(team, monkeypatch):
    """The owner's repository at `~/shop`."""
    monkeypatch.setenv("HOME", team.environ["HOME"])
    return new_repository(team.home.parent / "shop", {"prices.py": PRICES, "test_prices.py": TEST})


def shell(command):
    return call("shell", command=command, why="for the task")


@pytest.mark.slow
@needs_sandbox
def test_the_project_keeper_fixes_a_bug_without_a_card_and_reports_on_monday(team, shop):
    team.model.on("shop", "looks wrong", shell(ROUND), "Rounded it.")
    team.model.on("shop", "last week's commits", shell("git log --oneline"), "One commit.")
    [request] = play(team, page("project-keeper"), "2027-03-01 08:00")
    team.shared.say(request)
    assert "prices.py" in team.shared.card("Undo").text
    assert "round(" in (shop / "prices.py").read_text()
    assert team.model.asked("shop", "shown in whole cents")
    team.advance(minutes=61)
    team.shared.expect("One commit.")


@pytest.mark.slow
@needs_sandbox
def test_the_night_shift_leaves_branches_that_the_digest_merges(team, shop):
    team.model.on("night", "Round the total", shell(ROUND), "Rounded it.")
    team.model.on("night", "no test", shell("cp test_prices.py test_more.py"), "Added one.")
    team.model.on_job("You are an evaluator", MET, MET)
    [task] = play(team, page("night-shift"), "2027-03-02 01:00")
    team.shared.say(task)
    assert "Tests passed" in team.shared.expect("Ready to merge").text
    team.advance(minutes=61)
    assert team.shared.expect("Ready to merge", nth=2).silent
    assert git(shop, "status", "--short") == ""
    team.settle()
    team.set_clock("2027-03-02 07:31")
    team.shared.tap("Merge result 2")
    team.wait((shop / "test_more.py").exists, "the merge")
    team.settle()


class Site(Loopback):
    status = 200

    def respond(self, connection):
        connection.send(self.status, b"The shop")


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_watch_asks_once_and_calls_a_model_only_for_a_change(team):
    team.model.on("lookout", "status has changed", "The shop is down.")
    with Site() as site:
        recipe = page("watch").replace("https://shop.example.org", site.url)
        assert site.url in recipe
        play(team, recipe, "2027-03-02 14:01")
        team.shared.tap("Approve")
        team.tick()
        team.advance(minutes=5)
        team.tick()
        assert not team.model.prompts
        site.status = 502
        team.advance(minutes=5)
        team.shared.expect("The shop is down.")
    assert "502" in team.model.asked("lookout")[0].latest
