"""What needs no service: queries, settings, states and markup."""

import os
import random
import re
from pathlib import Path

import pytest
from graphql import build_schema, find_breaking_changes, parse, validate
from markdown_it import MarkdownIt

from bot.home.schema import Document, HomeError
from bot.home.settings import Settings
from bot.work.linear import queries, states
from bot.work.linear.markup import JOINER, inert
from tests.support.linear import SCHEMA
from tests.support.team import REPOSITORY

QUERIES = [text for name, text in vars(queries).items() if re.fullmatch("[A-Z]+", name)]


def settings(text):
    return Document("config.yaml", text).read(Settings).linear


def fields(kind):
    return {name: str(field.type) for name, field in getattr(kind, "fields", {}).items()}


@pytest.mark.skipif(
    not os.environ.get("LINEAR_SCHEMA"),
    reason="LINEAR_SCHEMA does not name Linear's schema.graphql",
)
def test_every_query_and_the_stand_in_agree_with_the_published_schema():
    published = build_schema(Path(os.environ["LINEAR_SCHEMA"]).read_text("utf-8"))
    assert len(QUERIES) == 9
    assert [error for query in QUERIES for error in validate(published, parse(query))] == []
    assert find_breaking_changes(SCHEMA, published) == []
    for name, kind in SCHEMA.type_map.items():
        assert fields(kind).items() <= fields(published.type_map[name]).items(), name


def test_the_manual_s_example_loads():
    text = re.search(r"```yaml\n(.*?)```", (REPOSITORY / "docs/linear.md").read_text(), re.S)[1]
    assert settings(text) == settings("linear: {team: ENG, users: Ada@Example.com}")


@pytest.mark.parametrize("users", ["[]", "Ada Lovelace", "'a@x.com, b@x.com'", "null"])
def test_users_must_be_listed_by_address_or_id(users):
    with pytest.raises(HomeError, match=r"config.yaml:1: linear.users"):
        settings(f"linear: {{team: ENG, users: {users}}}")


def test_states_are_chosen_by_name_and_then_by_type():
    def chosen(**kinds):
        listed = enumerate(kinds.items())
        found = [{"id": name, "name": name, "type": k, "position": n} for n, (name, k) in listed]
        return " ".join(states.choose(settings("linear: {team: E, users: a@b}"), found).values())

    plain = {"New": "unstarted", "Busy": "started", "Shipped": "completed", "Void": "canceled"}
    assert chosen(**plain) == "New Busy Busy Shipped New Void"
    more = {"Review": "started", "Blocked": "started", "Reviewed": "completed"}
    assert chosen(**plain, **more) == "New Busy Review Shipped Blocked Void"
    assert chosen(Unreviewed="triage", Blockbuster="completed", **plain).startswith("New Busy Busy")


@pytest.mark.parametrize(
    "text", ["@eve", "請@eve", "&#64;eve", "https://linear.app/acme/profiles/eve", "<img src=x>"]
)
def test_mentions_and_html_are_broken_invisibly(text):
    assert inert(text) != text and inert(text).replace(JOINER, "") == text


def test_ordinary_text_and_fenced_code_are_untouched():
    text = "# Hi! a@b.com & [a link](https://x.example), 1 < 2\n\n```\n@cache\nvec![1]\n<b>\n```"
    assert inert(text) == text


def test_no_mixture_of_markup_renders_an_image():
    pieces = ["![a](http://x)", "![r]", "[r]: http://x", "<img src=x>", "<div>", "<!--", "!", "\\"]
    pieces += [
        "```",
        "~~~",
        "`",
        "\n",
        "\n",
        "\n\n",
        "\r",
        "> ",
        "- ",
        "    ",
        "|",
        "-|-",
        "\u2028",
    ]
    chance, markdown = random.Random(0), MarkdownIt("commonmark").enable("table")
    for _ in range(1500):
        text = "".join(chance.choices(pieces, k=12))
        assert "<img" not in markdown.render(inert(text)), text
