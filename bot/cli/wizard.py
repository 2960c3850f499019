"""`retinue init`, and what a bare `retinue` does first. It asks only for what is missing."""

import asyncio
import os
import sys
import time
from pathlib import Path

import segno
from tzlocal import get_localzone_name

from bot.app import load
from bot.channels.live_check.models import ModelReport
from bot.channels.telegram import pairing
from bot.channels.telegram.account import topic_per_message
from bot.channels.telegram.api import Api, TelegramError
from bot.cli import demo, doctor, provider, serve, service
from bot.cli.asking import confirm, obtain, text
from bot.cli.common import Refusal, home_path
from bot.home import starter
from bot.home.home import Home
from bot.home.secrets import ANTHROPIC_KEY, SHARED_TOKEN, TOKEN_SHAPE
from bot.home.settings import known_zone
from bot.store import locks

START_SECONDS = 20.0
PUT_RIGHT = "Put right each ✗ above, then run `retinue doctor --live`."

BOTFATHER = """
Your team answers through one Telegram bot. To make it:
  1. Open https://t.me/BotFather and send /newbot.
  2. Choose a name, then a username that ends in "bot".
  3. Copy the token that it gives you, which looks like 123456:ABC…
  4. Optional: turn on Threaded mode in the bot's settings, and each persona gets its own topic.
     Turn on "Disallow users to create new threads" with it, or each message opens a topic."""

WHAT_TO_SET = f"""
To run your own team, start `retinue` (or `make run`) in a terminal and answer its questions.
Without a terminal, set these and start it again:
  {ANTHROPIC_KEY}    a key from https://console.anthropic.com
  {SHARED_TOKEN}   a token from https://t.me/BotFather (optional; `retinue chat` needs none)
For another provider or a local model, run `retinue init --yes` and set `model:` in config.yaml."""


def init(*, yes: bool = False) -> None:
    """Set up a home. It never overwrites.

    Parameters
    ----------
    yes
        Ask nothing and use no network: only copy the starter home.
    """
    root = home_path()
    if yes:
        starter.furnish(root, _local_zone())
    elif _handed_to_service(_set_up(root)):
        return
    print(f"The home is {root}. Start it with `retinue run`, or talk with `retinue chat`.")


def set_up_and_run() -> None:
    root = home_path()
    furnished = (root / "config.yaml").exists() and any(root.glob("personas/*"))
    home = load(root, lenient=True).now if furnished else None
    has_model = provider.is_ready(home) if home else os.environ.get(ANTHROPIC_KEY)
    if not sys.stdin.isatty() and not has_model:
        demo.demo()
        print(WHAT_TO_SET)
        return
    if not home or not has_model or (_on_telegram(home) and not home.settings.owners):
        home = _set_up(root)
        if _handed_to_service(home):
            return
    if not provider.is_ready(home):
        print(WHAT_TO_SET)
    elif sys.stdin.isatty() and not _on_telegram(home):
        serve.chat()
    else:
        serve.run()


def _handed_to_service(home: Home) -> bool:
    """Try the models, then offer to install the service. True if it was installed."""
    if not sys.stdin.isatty() or not provider.is_ready(home):
        return False
    models = doctor.try_models(home.root)
    question = "Run it as a service, so that closing this terminal does not end the team?"
    if not _on_telegram(home) or locks.is_served(home.root) or not confirm(question, True):
        return False
    try:
        service.install()
    except Refusal as error:
        print(error)
        return False
    _report_on_service(home, models)
    return True


def _report_on_service(home: Home, models: ModelReport) -> None:
    """Say that the team is running only if the models passed and the service reaches Telegram."""
    _wait_until_served(home.root)
    telegram = doctor.try_telegram(home.root, expect_service=True)
    if doctor.has_fault(telegram) or not models.secretary_works:
        raise Refusal(f"The service is installed, but your team cannot answer yet. {PUT_RIGHT}")
    if doctor.has_fault(models.findings):
        print(f"{home.secretary.name} can answer, but not every model works. {PUT_RIGHT}")
    else:
        print("Your team is running. Write to the bot.")


def _wait_until_served(root: Path) -> None:
    """Wait for the service to start.

    The test card then goes out through the service, and so tests the service's network.
    """
    deadline = time.monotonic() + START_SECONDS
    while not locks.is_served(root) and time.monotonic() < deadline:
        time.sleep(0.2)


def _on_telegram(home: Home) -> bool:
    return home.token(home.secretary) is not None


def _set_up(root: Path) -> Home:
    asking, new = sys.stdin.isatty(), not (root / "config.yaml").exists()
    if asking and new and confirm("See a one-minute demo first? It needs no account.", False):
        demo.demo()
    starter.furnish(root, _local_zone())
    if asking and (new or "timezone" not in load(root).now.settings.model_fields_set):
        starter.set_setting(root, "timezone", _ask_zone())
    provider.set_up(root)
    if asking and not _on_telegram(load(root).now):
        print(BOTFATHER)
    if SHARED_TOKEN in (home := load(root).now).secrets or not _on_telegram(home):
        obtain(
            root, SHARED_TOKEN, "Bot token (or Enter, to use the terminal only):", _token_problem
        )
    if _on_telegram(home := load(root).now) and not home.settings.owners:
        starter.set_setting(root, "owners", f"[{asyncio.run(_pair(home))}]")
        print("Paired. Only you will be heard.")
    return load(root).now


def _local_zone() -> str:
    try:
        return known_zone(get_localzone_name() or "UTC")
    except (ValueError, LookupError):
        return "UTC"


def _ask_zone() -> str:
    proposed = _local_zone()
    while True:
        try:
            return known_zone(text("Your time zone", proposed))
        except ValueError as error:
            print(error)


async def _token_problem(home: Home) -> str | None:
    if not TOKEN_SHAPE.fullmatch(token := home.secrets[SHARED_TOKEN]):
        return "a token looks like 123456:ABC…"
    api = Api(token, home.settings.telegram.api_url)
    try:
        print(f"The token works, for @{(await api.call('getMe'))['username']}.")
    except TelegramError as error:
        return str(error)
    finally:
        await api.close()
    return None


async def _pair(home: Home) -> int:
    api = Api(home.token(home.secretary) or "", home.settings.telegram.api_url)
    code = pairing.new_code()
    try:
        with locks.serving(home.root):
            me = await api.call("getMe")
            if topic_per_message(me):
                print(home.say("doctor.topic_per_message", bot=me["username"]))
            link = pairing.link(me["username"], code)
            print(f"\nOpen this link on your phone, or scan it, and press Start:\n{link}")
            segno.make(link).terminal(compact=True)
            print("Waiting for you…", flush=True)
            return await pairing.await_owner(api, code)
    except TelegramError as error:
        raise Refusal(f"Pairing failed: {error}. Run `retinue init` to try again.") from None
    finally:
        await api.close()
