"""Everything that can be checked without spending anything, each fault with its remedy."""

import asyncio
import shlex
from collections.abc import Iterable
from typing import Literal, NamedTuple

from bot.agent.fitting import SMALLEST_WINDOW
from bot.channels.doctor_mcp import check_servers
from bot.channels.models_in_use import models_in_use
from bot.channels.telegram.account import topic_per_message
from bot.channels.telegram.api import Api, TelegramError
from bot.home.home import STATE, Home
from bot.home.i18n import Phrase
from bot.home.providers import CLAUDE_CODE, KEYLESS
from bot.home.secrets import SHARED_TOKEN
from bot.home.text import clip
from bot.memory.embedder import Embedder, is_wanted
from bot.models.base import ModelError, Tokens
from bot.models.context import is_local, served_context
from bot.models.cost import cost
from bot.models.providers import Providers
from bot.store import migrate
from bot.tools import sandbox
from bot.tools.sealed import selftest

SECONDS = 15
COMFORTABLE_CONTEXT = 16_000
CAUTIONS = {CLAUDE_CODE: "model.claude_code_terms"}
SANDBOX_REMEDIES = {
    selftest.Problem.MISSING: "sandbox_missing",
    selftest.Problem.APPARMOR: "sandbox_apparmor",
    selftest.Problem.CONTAINER: "sandbox_container",
    selftest.Problem.FAILED: "sandbox_failed",
    selftest.Problem.LEAKS: "sandbox_leaks",
}
Level = Literal["✓", "!", "✗"]


class Diagnosis(NamedTuple):
    """The result of one check. `!` is worth knowing, and `✗` keeps something from working."""

    level: Level
    phrase: Phrase

    def line(self, home: Home) -> str:
        return f"{self.level} {home.say(self.phrase)}"


def _found(level: Level, key: str, **values: object) -> Diagnosis:
    return Diagnosis(level, Phrase(f"doctor.{key}", **values))


def worst_first(findings: Iterable[Diagnosis]) -> list[Diagnosis]:
    return sorted(findings, key=lambda finding: "✗!✓".index(finding.level))


async def examine(
    home: Home, providers: Providers, *, look_up_models: bool = True
) -> list[Diagnosis]:
    """Run every free check, and return the findings, worst first.

    A caller that will try the models for real need not look them up.
    """
    models = list(models_in_use(home))
    groups = await asyncio.gather(
        asyncio.to_thread(_machine, home),
        *(_bot(home, token, name) for token, name in home.bots.items()),
        *(_model(home, providers, model) for model in models if look_up_models),
        _mcp_servers(home),
        _recall(home),
        asyncio.to_thread(_cautions, home, models),
    )
    findings = [*_files(home), *(finding for group in groups for finding in group)]
    return worst_first(findings)


def _files(home: Home) -> list[Diagnosis]:
    findings = [_found("✗", "fault", fault=fault) for fault in home.faults]
    for persona in home.personas.values():
        if not persona.workspace.is_relative_to(home.root) and not persona.workspace.is_dir():
            findings.append(
                _found("✗", "workspace", persona=persona.name, folder=persona.workspace)
            )
    if not home.bots:
        findings.append(_found("!", "no_bot"))
    elif not home.settings.owners:
        findings.append(_found("✗", "no_owner"))
    return findings or [_found("✓", "files_ok")]


def _machine(home: Home) -> list[Diagnosis]:
    private = (home.root / name for name in (".env", "state.db", STATE))
    modes = [
        _found("✗", "mode", file=shlex.quote(str(path)))
        for path in private
        if path.exists() and path.stat().st_mode & 0o077
    ]
    return [*(modes or [_found("✓", "modes_ok")]), *_sandbox(), _database(home)]


def _sandbox() -> list[Diagnosis]:
    """Say whether work can be sealed, and if not, how to make it so."""
    report = selftest.report()
    if report.problem is None:
        return [_found("✓", "sandbox_ok")]
    remedy = _found("!", SANDBOX_REMEDIES[report.problem], error=clip(report.detail, 200))
    if sandbox.available():
        return [remedy]
    return [_found("!", "no_sandbox"), remedy]


async def _recall(home: Home) -> list[Diagnosis]:
    """Load the embedding model, without downloading it, and say how memories are searched."""
    settings = home.settings.recall
    embedder = Embedder(home.root, lambda: settings)
    try:
        fault = await embedder.index([], may_download=False)
    finally:
        await embedder.close()
    level: Level = "!" if fault and is_wanted(settings) else "✓"
    return [Diagnosis(level, fault or Phrase("recall.works", model=settings.model))]


def _database(home: Home) -> Diagnosis:
    try:
        newer = migrate.check(home.root / "state.db") > len(migrate.MIGRATIONS)
    except migrate.StoreError as error:
        return _found("✗", "database", error=clip(str(error), 200))
    return _found("✗", "database_newer") if newer else _found("✓", "database_ok")


async def _bot(home: Home, token: str, name: str) -> list[Diagnosis]:
    api = Api(token, home.settings.telegram.api_url)
    try:
        me, hook = await api.call("getMe", SECONDS), await api.call("getWebhookInfo", SECONDS)
    except TelegramError as error:
        key = "bot_dead" if error.kind == "dead" else "bot_unreachable"
        variable = home.token_variable(name)
        return [_found("✗", key, persona=name, variable=variable, error=clip(str(error), 200))]
    finally:
        await api.close()
    if hook.get("url"):
        return [_found("✗", "webhook", persona=name)]
    findings = [_found("✓", "bot_ok", persona=name, bot=me["username"])]
    sharers = sum(home.token(persona) == token for persona in home.personas.values())
    if token == home.secrets.get(SHARED_TOKEN) and sharers > 1:
        topics = me.get("has_topics_enabled")
        findings.append(_found("✓", "topics_ok") if topics else _found("!", "no_topics"))
    if topic_per_message(me):
        findings.append(_found("!", "topic_per_message", bot=me["username"]))
    return findings


async def _model(home: Home, providers: Providers, model: str) -> list[Diagnosis]:
    try:
        provider = await providers.of(home, model)
        async with asyncio.timeout(SECONDS):
            await provider.verify(model.partition("/")[2])
    except TimeoutError:
        return [_found("✗", "model_unreachable", model=model, error=f"{SECONDS} s")]
    except ModelError as error:
        return [model_fault(model, error)]
    findings = [_found("✓", "model_ok", model=model)]
    if is_local(model):
        findings.append(context_finding(model, await served_context(home, model)))
    return findings


def model_fault(model: str, error: ModelError) -> Diagnosis:
    """Describe a model's failure with the provider's own reason and a remedy."""
    said = clip(str(error), 400)
    if error.remedy:
        return _found("✗", "model_failed", model=model, error=said, remedy=error.remedy)
    if error.kind == "busy":
        return _found("✗", "model_unreachable", model=model, error=said)
    if error.kind == "auth" and model.partition("/")[0] in KEYLESS:
        return Diagnosis("✗", Phrase("model.unusable", model=model, error=said))
    if error.kind == "auth":
        return _found("✗", "model_refused", model=model, error=said)
    remedy = Phrase(f"doctor.remedy_{error.kind}")
    return _found("✗", "model_failed", model=model, error=said, remedy=remedy)


def context_finding(model: str, context: int | None, prompt: int = 0) -> Diagnosis:
    """Judge a local model's context. `prompt` is the size of the prompt and tools, if known."""
    is_ollama = model.startswith("ollama/")
    remedy = Phrase("doctor.enlarge_ollama" if is_ollama else "doctor.enlarge_llama_cpp")
    if context is None:
        return _found("!", "context_unknown", model=model, remedy=remedy)
    about = {"model": model, "context": f"{context:,}", "remedy": remedy}
    if prompt + SMALLEST_WINDOW > context:
        return _found("✗", "context_too_small", prompt=f"{prompt:,}", **about)
    if context < COMFORTABLE_CONTEXT:
        return _found("!", "context_small", **about)
    return _found("✓", "context_ok", **about)


async def _mcp_servers(home: Home) -> list[Diagnosis]:
    return [Diagnosis(*check) for check in await check_servers(home)]


def _cautions(home: Home, models: list[str]) -> list[Diagnosis]:
    used = {model.partition("/")[0] for model in models}
    phrases = [Phrase(key) for provider, key in CAUTIONS.items() if provider in used]
    for model in models:
        if cost(home.settings, model, Tokens()) is None:
            phrases.append(Phrase("model.unpriced", model=model))
    return [Diagnosis("!", phrase) for phrase in phrases]
