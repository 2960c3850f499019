"""The owner's files, pasted MCP servers, `.env`, and the masking of secrets."""

import contextlib
import io
import json
import random
import string
from functools import cache, partial
from pathlib import Path
from typing import Any

import httpx
from dotenv import dotenv_values
from ruamel.yaml import YAML

from benchmarks.fuzz.harness import Parser, mutated_json, noise, sentence, withstands
from bot.cli import backup_secrets
from bot.gate import secret_diff
from bot.home import checks, credentials, mcp_paste, proxies, settings_view, starter
from bot.home.env_file import with_variable
from bot.home.files import as_text
from bot.home.persona import parse_persona
from bot.home.persona_edits import with_setting
from bot.home.pipeline_lint import parse_pipeline
from bot.home.schema import Document, HomeError
from bot.home.secrets import Redactor, holds_secret, parse_env
from bot.home.settings import Settings
from bot.home.skills import parse_skill
from bot.home.terminal import is_credential
from bot.home.whitelist import Whitelist

ROOT = Path("/nowhere")
YAML_WORDS = ["&a ", "*a", "<<: ", "!!str ", "? ", "- ", ": ", "|\n", "---\n", "%YAML 1.1\n", "\\u"]
YAML_WORDS += ['"\\0"', '"\\U00110000"', '"\\ud83d"', "%YAML 1.3\n---\n", "[[", "{{"]
SETTINGS = {
    "owners": [1001],
    "timezone": "Asia/Taipei",
    "model": "anthropic/claude-sonnet-5-6",
    "digest": {"at": "9:00"},
    "budget": {"daily": "$10", "chain_tokens": "1,000,000"},
    "providers": {"local": {"base_url": "http://localhost:1/v1"}},
}
PROFILE = {
    "role": "Keeper",
    "aliases": ["k"],
    "workspace": "~/code",
    "grants": {"edits": True, "commands": ["make test"]},
    "schedules": [{"name": "a", "when": "0 8 * * mon", "watch": "date", "task": "Tell me"}],
}


def _dumped(rng: random.Random, data: Any) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style = rng.choice([False, None])
    yaml.dump(data, text)
    return text.getvalue()


def _settings(text: str) -> Settings:
    return mcp_paste.read("config.yaml", text).read(Settings)


@cache
def _formats() -> list[tuple[Parser, Any, str]]:
    """Return each kind of file's parser, a sample's data, and the text around that."""

    def loaded(name: str) -> Any:
        return Document(name, (starter.source() / name).read_text("utf-8")).data

    def few(data: Any) -> Any:
        if isinstance(data, dict):
            return {key: few(data[key]) for key in [*data][:8]}
        return [few(item) for item in data[:2]] if isinstance(data, list) else data

    markdown, skill = "---\n{}---\nBe brief.\n", {"name": "a", "description": "Use it: often"}
    return [
        (_settings, SETTINGS, "{}"),
        (partial(parse_persona, ROOT, "personas/a.md"), PROFILE, markdown),
        (partial(parse_skill, ROOT, "skills/a/SKILL.md"), skill, markdown),
        (partial(parse_pipeline, "p.yaml"), loaded("pipelines/code.yaml"), "{}"),
        (partial(parse_pipeline, "p.yaml"), loaded("pipelines/blog.yaml"), "{}"),
        (partial(checks.parse_wording, "checks.yaml"), few(loaded("checks.yaml")), "{}"),
        (lambda text: Document("w", text).read(Whitelist), few(loaded("whitelist.yaml")), "{}"),
    ]


@cache
def _keys() -> list[str]:
    """Return every key that the settings and a persona's file may have."""
    profile = type(parse_persona(ROOT, "a.md", "x").profile)
    found = set(Settings.model_fields) | set(profile.model_fields)
    for field in Settings.model_fields.values():
        found |= set(getattr(field.annotation, "model_fields", ()))
    return sorted(found)


def owner_files(rng: random.Random) -> None:
    """A damaged file gives a fault with its line. Writing one setting changes no other."""
    parse, data, frame = rng.choice(_formats())

    def read(text: str) -> None:
        try:
            parse(as_text("file", text.encode()))
        except HomeError as error:
            str(error).encode()
            raise

    with contextlib.suppress(HomeError):
        read(frame.format(_dumped(rng, mutated_json(rng, data, _keys()))))
    withstands(rng, read, frame.format(_dumped(rng, data)), HomeError, YAML_WORDS)
    role = rng.choice(["007", "no", "1.10", "12:30", "1e3", "0x1F", "2027-01-05", sentence(rng)])
    text = f"---\nrole: {role}\n{rng.choice(['', '# a note', 'grants:'])}\n---\n{sentence(rng)}\n"
    sealed = with_setting(text, ["grants", "sealed"], True)
    before, after = (parse_persona(ROOT, "a.md", each) for each in (text, sealed))
    assert (after.profile.role, after.creed) == (role, before.creed), text
    assert after.profile.grants.sealed, text


SERVER_KEYS = [
    *("command", "args", "env", "url", "type", "transport", "headers", "oauth", "auth", "enabled"),
    *("mcpServers", "servers", "mcp", "inputs", "timeout", "cwd", "clientId", "${input:a}"),
]


def mcp_servers(rng: random.Random) -> None:
    """Pasted JSON means what it does to `json`, and no persona is shown a key from it."""
    arguments, key = [sentence(rng), rng.choice(["{a}", "// b", "#c", '"', "\\"])], _random_key(rng)
    local = {"command": "run", "args": [*arguments, key], "env": {"A": key}}
    remote = {"url": f"https://a.example/{key}", "headers": {"Authorization": f"Bearer {key}"}}
    block = {rng.choice(mcp_paste.LISTS): {"a": local, "b": remote}}
    indent = rng.choice([None, 2, "\t"])
    pasted = json.dumps(block, indent=indent, ensure_ascii=rng.random() < 0.5)
    text = rng.choice(["owners: 1\n{}\n", "{}\nowners: 1\n", "{}"]).format(pasted)
    assert list(_settings(text).mcp_servers["a"].args) == [*arguments, key], text
    as_yaml = _dumped(rng, {"mcpServers": {"a": local, "b": remote}})
    assert key not in settings_view.of_config(as_yaml), as_yaml
    with contextlib.suppress(HomeError):
        _settings(json.dumps(mutated_json(rng, block, SERVER_KEYS)))
    withstands(rng, _settings, text, HomeError, SERVER_KEYS)
    withstands(rng, settings_view.of_config, as_yaml, HomeError, YAML_WORDS)


def env_files(rng: random.Random) -> None:
    """python-dotenv reads back each stored value, and httpx each proxy's address."""
    text, stored = rng.choice(["", "# note", "export OLD='a b' # c\n\n"]), {}
    for name in rng.choices(["A", "B", "OLD"], k=3):
        value = noise(rng).replace("\0", "") or "x"
        with contextlib.suppress(HomeError):
            text = as_text(".env", with_variable(text, name, value).encode())
            stored[name] = value
    assert stored.items() <= dotenv_values(stream=io.StringIO(text), interpolate=False).items(), (
        text
    )
    withstands(rng, partial(parse_env, ".env"), text, HomeError)

    def read_proxy(typed: str) -> None:
        found = proxies.read({"https_proxy": typed, "no_proxy": typed})
        if url := found.route("https", "a.example", 443):
            httpx.Proxy(url)

    address = rng.choice(["socks5://me:p@ss@127.0.0.1:1080/", "proxy.example:80", "http://[::1]:1"])
    withstands(rng, read_proxy, address, proxies.ProxyError)


def _random_key(rng: random.Random, size: int = 36) -> str:
    return "k7" + "".join(rng.choices(string.ascii_letters + string.digits, k=size - 2))


CARRIERS = [
    *("ghp_KEY", "sk-ant-KEY", "123456789:AAKEY", "postgres://app:KEY@db.example/x"),
    *("Authorization: Bearer KEY", "password = 'KEY'", '"api_key": "KEY"', "mysql -u a -pKEY"),
    *("curl -u me:KEY", "--token KEY", "-----BEGIN PRIVATE KEY-----\nKEYKEY\n"),
]


def masking(rng: random.Random) -> None:
    """No secret is left, and the text around it and the line numbers stay."""
    key, redact = _random_key(rng), Redactor()
    before, after = sentence(rng), sentence(rng)
    carrier = rng.choice(CARRIERS).replace("KEY-", "\0").replace("KEY", key).replace("\0", "KEY-")
    text = f"{before}\n {carrier} ; {after}"
    masked = credentials.mask(text, credentials.LIKELY)
    assert key not in masked and masked.count("\n") == text.count("\n"), text
    assert masked.startswith(before) and masked.endswith(after), text
    known = f"{noise(rng, most=2)}{key}"
    redact.learn({"A_KEY": known, "B_KEY": key[:20], "C_TOKEN": _random_key(rng, 8)})
    around = noise(rng), noise(rng)
    assert redact(known.join(around)) == "[secret:A_KEY]".join(around), (known, around)
    readers: list[Parser] = [
        partial(credentials.mask, shapes=credentials.LIKELY),
        lambda script: credentials.mask_output(script, ""),
        lambda text: holds_secret(text, redact),
        partial(is_credential, "A"),
        settings_view.of_persona_file,
        lambda line: list(backup_secrets._values(line)),
        lambda line: secret_diff.shown(f"--- a\n+++ b\n+{line}", {"new": line[:20]}),
    ]
    withstands(rng, rng.choice(readers), rng.choice([text, "A=1 B=2 ps aux; top\n", "token=a"]))


TARGETS = [owner_files, mcp_servers, env_files, masking]
