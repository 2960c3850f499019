"""Odd tools on a running team, and the search for one that a provider refuses."""

import asyncio
import json
import sys

import pytest

from bot.models.base import ModelError, Reply, Request
from bot.models.toolbox import Toolbox, ToolFitter
from bot.store.rows import Message
from tests.support.replies import HttpError, call
from tests.support.schemas import ODD, TEXT, arguments

SHOP = """
import json, sys
tools = [{"name": n, "inputSchema": s} for n, s in json.load(open(sys.argv[1])).items()]
hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
         "serverInfo": {"name": "shop", "version": "1"}}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        given = json.dumps(request.get("params", {}).get("arguments"))
        called = {"content": [{"type": "text", "text": f"received {given}"}]}
        results = {"initialize": hello, "tools/list": {"tools": tools}, "tools/call": called}
        result = results.get(request["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


def spec(name, schema=None):
    return {"name": name, "description": "A tool", "input_schema": schema or arguments(a=TEXT)}


def request_with(tools, uses=()):
    messages = [Message(window=1, turn=1, role="assistant", uses=list(uses))]
    return Request("groq/m", "A prompt", tools, messages)


class Provider:
    """Raises the error whenever `refuses` is true of the names of a request's tools."""

    def __init__(self, refuses, error="Invalid schema for function"):
        self.refuses, self.error = refuses, error
        self.requests, self.left_out = [], []
        self.fitter = ToolFitter()

    async def send(self, request):
        self.requests.append([tool["name"] for tool in request.tools])
        if self.refuses(self.requests[-1]):
            raise ModelError("rejected", self.error)
        return Reply("Hello")

    def ask(self, tools):
        asking = self.fitter.ask(request_with(tools), self.send, self.send, self.left_out.append)
        return asyncio.run(asking)


def test_refused_tools_are_found_once_and_the_rest_are_kept():
    provider = Provider(lambda names: "b" in names or "e" in names)
    tools = [spec(name) for name in "abcdefg"]
    assert provider.ask(tools).text == "Hello"
    assert provider.requests[-1] == list("acdfg")
    assert [left_out.tool for left_out in provider.left_out] == ["b", "e"]

    provider.requests.clear()
    provider.ask(tools)
    assert provider.requests == [list("acdfg")]


def test_tools_past_the_providers_limit_are_left_out_but_never_a_built_in_one():
    provider = Provider(lambda names: len(names) > 128, "'tools': maximum number of items is 128")
    provider.ask([*(spec(f"mcp__a__{number}") for number in range(129)), spec("shell")])
    assert [left_out.tool for left_out in provider.left_out] == ["mcp__a__127", "mcp__a__128"]


def test_a_model_that_takes_no_tools_fails_with_its_own_error():
    provider = Provider(bool, "m does not support tools")
    with pytest.raises(ModelError, match="does not support tools"):
        provider.ask([spec("a"), spec("b")])
    assert not provider.left_out


def test_a_refusal_about_something_else_costs_no_further_request():
    provider = Provider(bool, "The image cannot be decoded")
    with pytest.raises(ModelError):
        provider.ask([spec("a")])
    assert len(provider.requests) == 1


def test_a_tool_that_cannot_be_adapted_is_never_sent():
    provider = Provider(lambda names: False)
    provider.ask([spec("a", TEXT), spec("b")])
    assert provider.requests == [["b"]]
    assert [left_out.tool for left_out in provider.left_out] == ["a"]


def test_earlier_calls_are_replayed_under_the_names_that_the_model_knows():
    own = {"id": "1", "name": "shop.find", "input": {"filter[name]": "tea"}}
    toolbox = Toolbox(request_with([spec("shop.find", ODD["names"])], [own]), {})
    (sent,) = toolbox.request().messages[0].uses
    assert sent == {"id": "1", "name": "shop_find", "input": {"filter_name": "tea"}}
    assert toolbox.restored(Reply(uses=[sent])).uses == [own]


def offer_shop(team, schemas):
    """The chat with ops, whose MCP server has a tool for each schema."""
    listed = {name: {"type": "object"} | schema for name, schema in schemas.items()}
    files = team.write("shop.py", SHOP), team.write("shop.json", json.dumps(listed))
    team.configure(mcpServers={"shop": {"command": sys.executable, "args": [*map(str, files)]}})
    return team.hire("ops", mcp=["shop"])


def wait_for_shop(team, chat):
    """A server that starts slowly joins only at a later turn."""

    def offered():
        chat.say("hello")
        team.settle()
        return any("mcp__shop__names" in prompt.tools for prompt in team.model.prompts)

    team.wait(offered, "the server's tools")


def start_with_shop(team, provider, schemas):
    team.use(provider)
    chat = offer_shop(team, schemas)
    team.start()
    wait_for_shop(team, chat)
    return chat


@pytest.mark.parametrize("provider", ["anthropic", "gemini", "llama.cpp"])
def test_the_card_and_the_server_get_the_original_argument_names(team, provider):
    ops = start_with_shop(team, provider, ODD)
    team.model.on("ops", "find tea", call("mcp__shop__names", filter_name="tea"), "Found")
    ops.say("find tea")
    assert "filter[name]" in ops.card().text
    ops.tap("Approve")
    ops.expect("Found")
    assert 'received {"filter[name]": "tea"}' in team.model.asked("ops")[-1].heard
    assert not ops.containing("is not offered")


def test_a_call_that_breaks_a_dropped_constraint_gets_no_card(team):
    ops = start_with_shop(team, "llama.cpp", ODD)
    team.model.on("ops", "try", call("mcp__shop__unanchored_pattern", a=" "), "Gave up")
    ops.say("try")
    ops.expect("Gave up")
    assert "Invalid arguments (a: does not match" in team.model.asked("ops")[-1].heard


def test_a_refused_tool_is_reported_once_even_across_a_restart(team):
    ops = start_with_shop(team, "groq", {"names": ODD["names"], "cursed": {}})
    refusal = HttpError(400, "invalid_request_error", "Invalid schema: no reason given")
    team.model.default = lambda prompt: refusal if "mcp__shop__cursed" in prompt.tools else "Here"
    ops.say("one")
    ops.expect("Here")
    team.restart()
    ops.say("two")
    ops.expect("Here", nth=2)
    (report,) = ops.containing("mcp__shop__cursed")
    assert "no reason given" in report.text
    assert "mcp__shop__names" in team.model.asked("ops")[-1].tools
