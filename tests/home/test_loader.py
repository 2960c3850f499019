import pytest

from bot.home.loader import parse_whitelist
from bot.home.schema import HomeError


def test_a_whitelist_is_checked_once_for_each_text_and_validator():
    checked = []

    def validate(whitelist):
        checked.append(whitelist.tools)
        return []

    for text in ("tools: [a]", "tools: [a]", "tools: [b]"):
        parse_whitelist("whitelist.yaml", text, validate)

    assert checked == [("a",), ("b",)]
    with pytest.raises(HomeError, match="refused"):
        parse_whitelist("whitelist.yaml", "tools: [b]", lambda _: [(("tools",), "refused")])
