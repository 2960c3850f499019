"""Calls to MCP tools are checked against the schema that the server published."""

import pytest

from bot.tools.base import ToolError
from bot.tools.mcp.arguments import check_arguments
from tests.support.loopback import Loopback
from tests.support.schemas import ODD, TEXT, arguments


@pytest.mark.parametrize(
    ("schema", "good", "bad", "fault"),
    [
        (ODD["class_pattern"], {"a": "1é"}, {"a": "é"}, "a: does not match"),
        (ODD["top_union"], {"url": "x"}, {}, "input: "),
        (ODD["reference"], {"a": {"x": "1"}}, {"a": {"x": 1}}, "a.x: 1 is not of type"),
        (ODD["enums"], {"a": 2}, {"a": "2"}, "a: '2' is not one of"),
    ],
)
def test_a_fault_is_named(schema, good, bad, fault):
    check_arguments(schema, good)
    with pytest.raises(ToolError, match=fault):
        check_arguments(schema, bad)


@pytest.mark.parametrize("name", ["draft_4", "lost_reference", "unknown_type"])
def test_a_broken_schema_leaves_the_decision_to_the_server(name):
    assert check_arguments(ODD[name], {"a": "x"}) is None


def test_a_reference_to_a_url_is_not_fetched():
    fetched = []

    class Site(Loopback):
        def respond(self, connection):
            fetched.append(connection.path)
            connection.send(200, TEXT)

    site = Site()
    try:
        check_arguments(arguments(a={"$ref": f"{site.url}/text.json"}), {"a": 1})
    finally:
        site.server_close()
    assert not fetched
