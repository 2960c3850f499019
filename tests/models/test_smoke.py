"""The team and both SDKs against a real model in llama.cpp. `make smoke` runs this."""

import asyncio
import os
import shutil
import socket
import subprocess
from functools import partial
from pathlib import Path

import httpx
import pytest

from bot.models.anthropic import Anthropic
from bot.models.base import ModelError, Request
from bot.models.openai import OpenAI
from bot.models.toolbox import ToolFitter
from bot.store.rows import Message
from tests.support.schemas import ODD, TEXT, arguments
from tests.support.waiting import Waiter

SERVER = shutil.which(os.environ.get("RETINUE_LLAMA_SERVER", "llama-server"))
MODEL = os.environ.get("RETINUE_TEST_MODEL")
TEMPLATE = Path(__file__).with_name("coached.jinja")
TASK = "Create note.txt containing the word tiger"
PATIENCE = 900  # one busy core reads the prompt slowly

pytestmark = [
    pytest.mark.smoke,
    pytest.mark.skipif(not SERVER, reason="set RETINUE_LLAMA_SERVER to llama.cpp's llama-server"),
    pytest.mark.skipif(not MODEL, reason="set RETINUE_TEST_MODEL to a chat model's GGUF file"),
]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -t 1 -c 8192 -np 1 -n 200 --temp 0 --jinja".split()
    options += ["--chat-template-file", TEMPLATE]
    environ = {"HOME": str(tmp_path_factory.mktemp("llama")), "OMP_NUM_THREADS": "1"}
    with subprocess.Popen([SERVER, "-m", MODEL, *options], env=environ) as server:
        try:
            wait, url = Waiter(), f"http://127.0.0.1:{port}"
            wait.trouble = lambda: server.poll() is not None and "llama-server exited"
            wait(lambda: is_up(url), "the model to load", 120)
            yield url
        finally:
            server.kill()


def is_up(url):
    try:
        return httpx.get(f"{url}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(params=["anthropic", "openai"])
def ask(request, url):
    async def ask(text, tools, on_text):
        native = request.param == "anthropic"
        model = (
            Anthropic("anthropic", "none", url) if native else OpenAI("llama.cpp", "", f"{url}/v1")
        )
        said = Message(window=1, turn=1, role="user", text=text)
        try:
            return await model.reply(Request("any/model", "Be brief.", tools, [said], 200), on_text)
        finally:
            await model.close()

    return lambda text, tools=(), on_text=len: asyncio.run(ask(text, [*tools], on_text))


def test_a_reply_streams_to_its_end(ask):
    seen = []
    reply = ask("What is the capital of France?", on_text=seen.append)
    assert "Paris" in reply.text and reply.stop == "end"
    assert len(set(seen)) > 2 and seen[-1] == reply.text
    assert reply.tokens.output > 0 and reply.tokens.input + reply.tokens.cache_read > 0


def test_a_tool_call_arrives_whole(ask):
    schema = arguments(path=TEXT, content=TEXT, why=TEXT) | {"required": ["path", "content"]}
    reply = ask(TASK, [spec("write_file", schema)])
    assert reply.stop == "tools"
    assert (reply.uses[0]["name"], reply.uses[0]["input"]["path"]) == ("write_file", "note.txt")


def spec(name, schema):
    return {"name": name, "description": "A tool", "input_schema": schema}


def test_odd_schemas_are_refused_as_published_and_accepted_once_adapted(url):
    said = Message(window=1, turn=1, role="user", text="Hello")
    tools = [spec(name, schema) for name, schema in ODD.items()]
    request = Request("llama.cpp/any", "Be brief.", tools, [said], 4)
    left_out = []

    async def ask_both_ways():
        model = OpenAI("llama.cpp", "", f"{url}/v1")
        send = partial(model.reply, on_text=len)
        try:
            with pytest.raises(ModelError):
                await send(request)
            return await ToolFitter().ask(request, send, send, left_out.append)
        finally:
            await model.close()

    assert asyncio.run(ask_both_ways()).tokens.output > 0
    assert not left_out


def test_a_starter_persona_goes_from_message_to_card_to_file_to_reply(team, url):
    team.copy("personas", "memory", "skills", "pipelines", "hooks", "checks.yaml")
    team.configure(model="llama.cpp/any", providers={"llama.cpp": {"base_url": f"{url}/v1"}})
    chat = team.shared
    team.start()
    chat.say(TASK)
    team.wait(lambda: any(message.buttons for message in chat.messages), "a card", PATIENCE)
    card = chat.card("Approve")
    assert "note.txt" in card.text
    assert not team.read("workspaces/secretary/note.txt")

    chat.tap("Approve")
    reply = chat.expect("saved note.txt", seconds=PATIENCE)
    team.settle(ended=True)
    assert team.read("workspaces/secretary/note.txt").strip() == "tiger"
    assert not chat.containing("is not offered"), "the server must take every tool"
    print(card.text, reply.text, sep="\n")
