"""Both SDKs against a real model in llama.cpp. docs/models.md says how to run this."""

import asyncio
import os
import shutil
import socket
import subprocess
from pathlib import Path

import httpx
import pytest

from bot.models.anthropic import Anthropic
from bot.models.base import Request
from bot.models.openai import OpenAI
from bot.store.rows import Message
from tests.support.waiting import Waiter

SERVER = shutil.which(os.environ.get("RETINUE_LLAMA_SERVER", "llama-server"))
MODEL = os.environ.get("RETINUE_TEST_MODEL")
TEMPLATE = Path(__file__).with_name("coached.jinja")
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"name": "get_weather", "description": "The weather in a city", "input_schema": CITY}

pytestmark = [
    pytest.mark.smoke,
    pytest.mark.skipif(not SERVER, reason="set RETINUE_LLAMA_SERVER to llama.cpp's llama-server"),
    pytest.mark.skipif(not MODEL, reason="set RETINUE_TEST_MODEL to a chat model's GGUF file"),
]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -t 1 -c 4096 -np 1 --temp 0 --jinja".split()
    options += ["--chat-template-file", TEMPLATE]
    environ = {"HOME": str(tmp_path_factory.mktemp("llama"))}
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
    reply = ask("What is the weather in Paris?", [WEATHER])
    assert reply.stop == "tools"
    assert (reply.uses[0]["name"], reply.uses[0]["input"]) == ("get_weather", {"city": "Paris"})
