"""What sets a team up from a chat: `/hire`, `/model`, and the addresses and tokens of a sign-in."""

import json
import random
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import parse_qsl, urlencode

from benchmarks.fuzz.harness import Parser, mutated, noise, sentence, withstands
from bot.channels.commands.models import _chosen
from bot.channels.commands.team import HIRE
from bot.home import mcp_oauth
from bot.home.persona import parse_persona
from bot.home.secrets import Redactor
from bot.home.sign_in_file import SignInFile
from bot.home.text import visible
from bot.store import typed_secrets
from bot.team import hiring


def hires(rng: random.Random) -> None:
    """The drafted file gives back the typed role and folder. Nothing is cloned."""
    with tempfile.TemporaryDirectory() as root:
        home: Any = SimpleNamespace(root=Path(root), find=lambda _: None)
        folder = Path(root, rng.choice(["shop", "my shop", "it's", "資料", "a: b #c"]))
        folder.mkdir()

        def draft(text: str) -> hiring.NewPersona | None:
            if not (parts := HIRE.fullmatch(text)):
                return None
            new = hiring.draft(home, parts[1], parts[2] or parts[3] or "", parts[4])
            parse_persona(home.root, f"personas/{new.name}.md", new.text)
            return new

        role = f"Keeps {noise(rng)[:200]}"
        source = rng.choice(['"{}"', "“{}”", "「{}」"]).format(folder)
        new = draft(typed := f"shop {source} {role}")
        assert new and new.workspace == folder, typed
        profile = parse_persona(home.root, "personas/shop.md", new.text).profile
        assert profile.role == visible(" ".join(role.split())), typed
        withstands(rng, draft, typed, hiring.HiringError, ["~/", "git@a.example:b", "https://"])
    withstands(rng, _chosen, rng.choice(["Anthropic/claude-x", "fast", "default"]), ValueError)


def sign_ins(rng: random.Random) -> None:
    """A pasted redirect is found whole and never stored, and each stored token is masked."""
    code, state = f"k7{noise(rng)[:200]}", f"{mcp_oauth.STATE_PREFIX}{rng.getrandbits(64):x}x"
    fields = [*rng.sample([("code", code), ("iss", "https://a.example")], 2), ("state", state)]
    address = f"{rng.choice(['http://', ''])}localhost:8976/callback?{urlencode(fields)}"
    quoted = rng.choice(["{}", "<{}>", '"{}"', "`{}`", "{}.", "「{}」"]).format(address)
    text = rng.choice([" ", "\n"]).join([sentence(rng), quoted, sentence(rng)])
    found = mcp_oauth.redirect_in(text) or ""
    assert parse_qsl(found.partition("?")[2]) == fields, text
    assert "k7" not in typed_secrets.masked(text), text
    readers: list[Parser] = [mcp_oauth.redirect_in, typed_secrets.masked]
    withstands(rng, rng.choice(readers), text, extra=["code_challenge=", "&state=retinue-"])

    token, redact = f"k7{rng.getrandbits(128):x}{noise(rng, most=2)[:200]}x", Redactor()
    field = rng.choice(["access_token", "refresh_token", "id_token", "client_secret"])
    stored = {"scope": mutated(rng, '"access_token":"a'), field: token}
    with tempfile.TemporaryDirectory() as root:
        value = json.dumps(stored, separators=(",", ":"), ensure_ascii=rng.random() < 0.5)
        assert SignInFile(Path(root), Redactor()).compare_and_set("a", None, value)
        assert SignInFile(Path(root), redact).get("a") == value
    assert "k7" not in redact(f"It said: {token}"), stored


TARGETS = [hires, sign_ins]
