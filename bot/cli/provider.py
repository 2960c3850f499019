"""The wizard's choice of a provider and a model. `model:` changes only once they work."""

import asyncio
import contextlib
import io
import sys
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML

from bot.app import load
from bot.cli import asking
from bot.home import mcp_paste
from bot.home.field_types import Url
from bot.home.files import read_text, write_atomically
from bot.home.home import Home
from bot.home.providers import CLAUDE_CODE, KEYLESS
from bot.models.base import Listing, Model, ModelError
from bot.models.providers import Providers

OFFERED = {
    "anthropic": "a key from console.anthropic.com",
    "openai": "a key from platform.openai.com",
    "openrouter": "a key from openrouter.ai",
    "gemini": "a key from aistudio.google.com",
    "groq": "a key from console.groq.com",
    "minimax": "a key from platform.minimax.io",
    "ollama": "your own machine, no key; start it with `ollama serve`",
    "llama.cpp": "your own machine, no key; start it with `llama-server --jinja -m FILE`",
    "compatible": "any other server that speaks OpenAI's chat completions",
    CLAUDE_CODE: "your own Claude Code sign-in, at some risk to that account",
}
COMPATIBLE_KEY = "COMPATIBLE_API_KEY"


def is_ready(home: Home) -> bool:
    """Whether the home's model has the key and the address that it needs."""
    section = home.settings.providers.of(provider := _provider(home))
    has_key = not section.key_env or section.key_env in home.secrets
    return has_key and bool(section.base_url or provider == CLAUDE_CODE)


def set_up(root: Path) -> None:
    home = load(root).now
    if is_ready(home):
        _verify(home)
        return
    while sys.stdin.isatty():
        print("\nWhere will the models come from?")
        chosen = asking.pick("Provider", [*OFFERED], _provider(home), [*OFFERED.values()])
        if chosen == CLAUDE_CODE and not _accepts_terms(home):
            continue
        try:
            _switch_to(root, chosen)
            return
        except ModelError as error:
            print(f"That does not work: {_reason(error)}.")


def _reason(error: ModelError) -> str:
    """The provider's words and any remedy, without a final full stop."""
    said = str(error).rstrip(".")
    return f"{said}. {error.remedy}".rstrip(".") if error.remedy else said


def _provider(home: Home) -> str:
    return home.settings.resolve(home.settings.model).partition("/")[0]


def _verify(home: Home) -> None:
    """Check the configured key and model, and print any problem.

    A failure stops nothing, since a local server may be started later.
    """
    model = home.settings.resolve(home.settings.model)
    _obtain_key(home.root, _provider(home))
    if is_ready(home := load(home.root).now):
        try:
            asyncio.run(_try(home, model))
        except ModelError as error:
            print(f"{model} does not work: {_reason(error)}. See `retinue doctor`.")


def _switch_to(root: Path, provider: str) -> None:
    if provider in KEYLESS and provider != CLAUDE_CODE:
        _ask_address(root, provider)
    if not _obtain_key(root, provider):
        return
    model = _choose_model(home := load(root).now, provider)
    if model != home.settings.resolve(home.settings.model):
        asyncio.run(_try(home, model))
        _write(root, ["model"], model)
    print(f"Your team will use {model}.")


def _accepts_terms(home: Home) -> bool:
    print(home.say("model.claude_code_terms"))
    return asking.confirm("Use Claude Code all the same?", False)


def _ask_address(root: Path, provider: str) -> None:
    known = load(root).now.settings.providers.of(provider).base_url or ""
    try:
        url = TypeAdapter(Url).validate_python(asking.text("Its address, with /v1", known))
    except ValidationError:
        raise ModelError("auth", "write the address with http:// or https:// in front") from None
    if url != known:
        _write(root, ["providers", provider, "base_url"], url)
    if provider == "compatible":
        keyed = asking.confirm("Does it need a key?", False)
        _write(root, ["providers", provider, "key_env"], COMPATIBLE_KEY if keyed else None)


def _obtain_key(root: Path, provider: str) -> bool:
    """Ask for the provider's key. Return False if it needs one and the owner skipped it."""
    if name := load(root).now.settings.providers.of(provider).key_env:
        question = f"API key for {provider} (or Enter to skip):"
        asking.obtain(root, name, question, partial(_key_problem, provider, name))
    return not name or name in load(root).now.secrets


async def _key_problem(provider: str, name: str, home: Home) -> str | None:
    if not home.secrets[name].isascii() or len(home.secrets[name].split()) > 1:
        return "a key has no spaces or special characters"
    try:
        names = await _names(home, provider)
    except ModelError as error:
        return _reason(error)
    print("The key works." if names else f"{provider} lists no models, so the key is untested.")
    return None


def _choose_model(home: Home, provider: str) -> str:
    """Return the model to use, asking if the provider has no default on offer.

    The default is the middle model, which leaves a stronger one for reviews.
    """
    if provider == _provider(home) and provider not in KEYLESS:
        return home.settings.resolve(home.settings.model)
    usual, names = home.settings.providers.of(provider).middle, asyncio.run(_names(home, provider))
    if usual and (usual in names or not names):
        return f"{provider}/{usual}"
    if not names and provider == "ollama":
        raise ModelError("rejected", "it has no models; fetch one with `ollama pull NAME`")
    if not names:
        return f"{provider}/{_typed_id()}"
    chosen = asking.pick("Model; it must be able to call tools", names, names[0])
    if len(names) > 1:
        reviewer = asking.pick("Model for reviews; another one sees more", names, chosen)
        if reviewer != chosen:
            _write(home.root, ["providers", provider, "strong"], reviewer)
    return f"{provider}/{chosen}"


def _typed_id() -> str:
    if len((typed := asking.text("The model's id")).split()) != 1:
        raise ModelError("rejected", "a model's id is one word")
    return typed


@contextlib.asynccontextmanager
async def _client(home: Home, model: str) -> AsyncIterator[Model]:
    providers = Providers()
    try:
        yield await providers.of(home, model)
    finally:
        await providers.close()


async def _names(home: Home, provider: str) -> list[str]:
    async with _client(home, provider) as client:
        return await client.names() if isinstance(client, Listing) else []


async def _try(home: Home, model: str) -> None:
    async with _client(home, model) as client:
        await client.verify(model.partition("/")[2])


def _write(root: Path, path: list[str], value: str | None) -> None:
    """Set a key of config.yaml at any depth, keeping the comments."""
    yaml, text = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 1000
    rest, pasted = mcp_paste.split(read_text(root, "config.yaml"))
    section = settings = yaml.load(rest)
    for key in path[:-1]:
        section[key] = section.get(key) or {}
        section = section[key]
    if value:
        section[path[-1]] = value
    else:
        section.pop(path[-1], None)
    yaml.dump(settings, text)
    text.writelines(f"{block.text}\n" for block in pasted)
    write_atomically(root / "config.yaml", text.getvalue().encode())
