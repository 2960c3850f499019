"""The wizard, on a real terminal."""

import contextlib
import os
import pty
import re
import shutil
import subprocess
import termios
import threading

import pytest

from tests.support import proxy as proxies
from tests.support.chat import STRANGER
from tests.support.claude import API_KEY
from tests.support.forks import Fork
from tests.support.local_context import LocalContext
from tests.support.openai import Compatible
from tests.support.service import COMMAND

pytestmark = pytest.mark.slow

proxy = proxies.proxy


class Screen:
    def __init__(self, team, *arguments, fresh=False, **environ):
        self.text, self._seen, self._wait = "", 0, team.wait
        self._terminal, theirs = pty.openpty()
        modes = termios.tcgetattr(theirs)
        modes[3] &= ~termios.ECHO  # or an answer typed a moment early would show
        termios.tcsetattr(theirs, termios.TCSANOW, modes)
        env = team.child_environ() | {"TERM": "dumb", "TZ": "Asia/Tokyo"} | environ
        if fresh:
            streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
            self._process = subprocess.Popen([*COMMAND, *arguments], env=env, **streams)
        else:
            name = os.ttyname(theirs)
            self._process = Fork(arguments, env, team.home.parent, name, name, stdin=None)
        self._theirs = theirs
        threading.Thread(target=self._read, daemon=True).start()

    def close(self):
        self._process.kill()
        self._process.wait()
        os.close(self._theirs)

    def _read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self._terminal, 65536):
                self.text += data.decode(errors="replace")

    def expect(self, pattern):
        found = self._wait(lambda: re.compile(pattern).search(self.text, self._seen), pattern, 60)
        self._seen = found.end()
        return found[0]

    def answer(self, question, typed=""):
        self.expect(question)
        os.write(self._terminal, f"{typed}\r".encode())


@pytest.fixture
def wizard(team):
    """A home that holds only the stand-ins' addresses."""
    chat, screens = team.shared, []
    shutil.rmtree(team.home)
    urls = f"providers: {{anthropic: {{base_url: '{team.model.url}'}}}}\n"
    team.write("config.yaml", f"{urls}telegram: {{api_url: '{team.telegram.url}'}}\n")

    def start(*arguments, **environ):
        screens.append(Screen(team, *arguments, **environ))
        team.wait.scene = lambda: screens[-1].text
        return screens[-1], chat

    yield start
    for screen in screens:
        screen.close()


def pair(screen, chat):
    code = screen.expect(r"start=[\w-]+\s").strip().removeprefix("start=")
    screen.expect("[▀▄█]")
    chat.as_user(STRANGER).say("/start")
    chat.as_user(STRANGER).say("/start a-guess")
    chat.say(f"/start {code}")
    screen.answer("as a service", "n")


def test_a_new_owner_pastes_two_secrets_and_has_a_team(team, wizard):
    screen, chat = wizard(fresh=True)
    screen.answer("Enter for Asia/Tokyo")
    screen.answer("Enter for anthropic")
    screen.answer("API key", "sk-ant-mistyped")
    screen.expect("does not work")
    screen.answer("API key", API_KEY)
    screen.expect("/newbot")
    screen.answer("Bot token", chat.bot.token)
    pair(screen, chat)
    team.model.on("secretary", "ping", "pong")
    chat.say("ping")
    chat.expect("pong", seconds=60)
    assert "owners: [1001]" in team.read("config.yaml") and "Asia/Tokyo" in team.read("config.yaml")
    assert f"TELEGRAM_BOT_TOKEN={chat.bot.token}" in team.read(".env")
    assert not chat.as_user(STRANGER).messages and API_KEY not in screen.text


def test_values_in_the_environment_are_verified_and_not_asked_for(team, wizard):
    screen, chat = wizard(
        "init", ANTHROPIC_API_KEY=API_KEY, TELEGRAM_BOT_TOKEN=team.shared.bot.token
    )
    screen.answer("time zone", "taipei/asia")
    screen.answer("not a time zone", "europe/paris")
    screen.expect("The key works")
    pair(screen, chat)
    assert "Europe/Paris" in team.read("config.yaml") and API_KEY not in team.read(".env")


def test_an_owner_with_ollama_needs_no_key_and_no_hosted_model(team, wizard):
    team.model.server_close()
    team.model = Compatible(team.wait)
    LocalContext(team.model, 4096)
    screen, _ = wizard()
    screen.answer("time zone")
    screen.answer("Provider", "Ollama")
    screen.answer("Its address", f"{team.model.url}/ollama/v1/")
    screen.answer(r"2\. small[\s\S]*Model", "2")
    screen.answer("for reviews", "big")
    screen.answer("Bot token", team.shared.bot.token)
    pair(screen, team.shared)
    assert "only 4,096 tokens" in screen.text and "OLLAMA_CONTEXT_LENGTH" in screen.text
    team.shared.say("ping")
    assert team.model.expect("secretary", "ping").body["model"] == "small"
    assert "strong: big" in team.read("config.yaml") and "API_KEY=s" not in team.read(".env")


@pytest.mark.parametrize("users_create_topics", [True, False])
def test_pairing_warns_only_if_each_message_would_open_a_topic(team, wizard, users_create_topics):
    bot = team.shared.bot
    bot.has_topics = True
    bot.users_create_topics = users_create_topics
    screen, _ = wizard("init", ANTHROPIC_API_KEY=API_KEY, TELEGRAM_BOT_TOKEN=bot.token)
    screen.answer("time zone")
    screen.expect("Open this link")
    assert ("Telegram opens a new topic for each message" in screen.text) == users_create_topics


def test_the_wizard_works_through_a_proxy(team, wizard, proxy):
    config = team.read("config.yaml")
    team.write("config.yaml", config.replace("127.0.0.1", "remote.test"))
    secrets = {"ANTHROPIC_API_KEY": API_KEY, "TELEGRAM_BOT_TOKEN": team.shared.bot.token}
    screen, chat = wizard("init", ALL_PROXY=proxy.url("socks5h"), **secrets)
    screen.answer("time zone")
    screen.expect("The key works")
    pair(screen, chat)
    assert set(proxy.hosts) == {"remote.test"}
    assert "w0rd" not in screen.text
