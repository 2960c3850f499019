"""The providers that a model's name can begin with, and what each needs."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from bot.home.field_types import Amount, Count, Url, Variable
from bot.home.schema import Strict

ALIASES = ("strong", "middle", "cheap")
COMMAND, CLAUDE_CODE = "command", "claude-code"
LOCAL = ("ollama", "llama.cpp")
KEYLESS = (*LOCAL, "compatible", CLAUDE_CODE)


def _checked_workspace(name: str) -> str:
    if name and not re.fullmatch(r"wrkspc_\w+", name, re.ASCII):
        raise ValueError("write the workspace's id, which begins with wrkspc_, and not its name")
    return name


class Provider(Strict):
    """One provider's settings. An alias that is left empty means the home's own model."""

    base_url: Url | None = None
    """The address of its API."""
    key_env: Variable | None = None
    """The variable in `.env` that holds its key."""
    strong: str = ""
    """The model that the alias `strong` stands for. An empty alias means the home's own model."""
    middle: str = ""
    """The model that the alias `middle` stands for."""
    cheap: str = ""
    """The model that the alias `cheap` stands for."""
    max_output_tokens: Count | None = None
    """The most tokens in one reply, reasoning included. Without it the limit is 16,000 (2,048 for
    Groq), and a reply that is cut off is asked for once more with up to 64,000."""


class AnthropicProvider(Provider):
    workspace_id: Annotated[str, AfterValidator(_checked_workspace)] = ""
    """Only for `anthropic`, and only for a key that is not tied to one workspace. The Claude
    Console shows the id (`wrkspc_…`) under Settings → Workspaces."""


def _preset(url: str | None, key: str | None, models: str = "") -> Provider:
    aliases = dict(zip(ALIASES, models.split(), strict=False))
    return Provider.model_validate({"base_url": url, "key_env": key and f"{key}_API_KEY"} | aliases)


class ProviderSettings(Strict):
    anthropic: AnthropicProvider = AnthropicProvider(
        base_url="https://api.anthropic.com",
        key_env="ANTHROPIC_API_KEY",
        strong="claude-opus-5-6",
        middle="claude-sonnet-5-6",
        cheap="claude-haiku-5-5",
    )
    """Anthropic's Messages API."""
    openai: Provider = _preset(
        "https://api.openai.com/v1", "OPENAI", "gpt-6.2-sol gpt-6.1-terra gpt-6-luna"
    )
    """OpenAI's Responses API, with `store: false`. If `base_url` names a server without that API,
    chat completions are used."""
    openrouter: Provider = _preset(
        "https://openrouter.ai/api/v1",
        "OPENROUTER",
        "anthropic/claude-opus-5.5 anthropic/claude-sonnet-5.5 anthropic/claude-haiku-5.5",
    )
    """OpenRouter."""
    gemini: Provider = _preset(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI",
        "gemini-3.8-flash gemini-3.8-flash gemini-3.5-flash-lite",  # a free key has no Pro quota
    )
    """Google's Gemini API. The aliases avoid Pro models, for which a free key has no quota."""
    groq: Provider = _preset(
        "https://api.groq.com/openai/v1",
        "GROQ",
        "openai/gpt-oss-120b qwen/qwen3.8-27b openai/gpt-oss-20b",
    )
    """Groq."""
    minimax: Provider = _preset(
        "https://api.minimax.io/v1", "MINIMAX", "MiniMax-M4 MiniMax-M3 MiniMax-M3.1-Flash"
    )
    """MiniMax."""
    ollama: Provider = _preset("http://127.0.0.1:11434/v1", None)
    """A local Ollama server."""
    llama_cpp: Annotated[Provider, Field(alias="llama.cpp")] = _preset(
        "http://127.0.0.1:8080/v1", None
    )
    """A local `llama-server`."""
    compatible: Provider = _preset(None, None)
    """Any other server with OpenAI's chat completions API. It needs `base_url`."""
    claude_code: Annotated[Provider, Field(alias=CLAUDE_CODE)] = _preset(
        None, None, "opus sonnet haiku"
    )
    """Claude Code, with your own sign-in. See docs/claude-code.md."""
    command: dict[str, str] = Field(default_factory=dict)
    """Shell lines that run other agents, by name. Each becomes the model `command/NAME`."""

    @field_validator("*")
    @classmethod
    def _over_preset(cls, given: object, info: ValidationInfo) -> object:
        preset = cls.model_fields[info.field_name or ""].default
        if isinstance(given, Provider):
            return preset.model_copy(update=given.model_dump(exclude_unset=True))
        return given

    def of(self, model: str) -> Provider:
        field = FIELDS[model.partition("/")[0]]
        section = getattr(self, field)
        return section if isinstance(section, Provider) else Provider()


FIELDS = {field.alias or name: name for name, field in ProviderSettings.model_fields.items()}


def checked_model(name: str) -> str:
    provider, _, model = name.partition("/")
    if name not in ALIASES and (provider not in FIELDS or len(model.split()) != 1):
        raise ValueError(
            f"write {name} as PROVIDER/MODEL, such as anthropic/claude-sonnet-5-6, or as one of "
            f"{', '.join(ALIASES)} (providers: {', '.join(FIELDS)})"
        )
    return name


def checked_chat_model(name: str) -> str:
    if name.startswith(f"{COMMAND}/"):
        raise ValueError("a command can only do one-shot jobs and pipeline stages; name a model")
    return checked_model(name)


JobModel = Annotated[str, AfterValidator(checked_model)]
ModelName = Annotated[str, AfterValidator(checked_chat_model)]


class Price(Strict):
    """US dollars per million tokens."""

    input: Amount
    """Dollars per million input tokens."""
    output: Amount
    """Dollars per million output tokens."""
    cache_read: Amount | None = None
    """Dollars per million tokens read from the cache. The default is `input`."""
    cache_write: Amount | None = None
    """Dollars per million tokens written to the cache. The default is 1.25 times `input`."""
