"""`voice` in `config.yaml`."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from bot.home.field_types import Url, Variable
from bot.home.schema import Strict


def _language(code: str) -> str:
    if not re.fullmatch(r"[a-zA-Z]{2,3}(-[a-zA-Z]+)?", code):
        raise ValueError("write a language's code, such as en or zh")
    return code.lower() if code.isalpha() else code


class Voice(Strict):
    """Speech-to-text settings. With neither `base_url` nor `local`, nothing is transcribed."""

    base_url: Url | None = None
    """The address of an OpenAI-compatible API that has `/audio/transcriptions`."""
    key_env: Variable | None = None
    """The variable in `.env` that holds its key, if it needs one."""
    model: str = "whisper-1"
    """The model to ask that API for."""
    local: str | None = None
    """Transcribes on this machine instead, with the `voice` extra. Give a Whisper size such as
    `base`, a name on Hugging Face, or a folder."""
    language: Annotated[str, AfterValidator(_language)] | None = None
    """The code of the spoken language, such as `en` or `zh`. Without it, the language is
    detected."""

    @model_validator(mode="after")
    def _one_transcriber(self) -> Self:
        if self.base_url and self.local:
            raise ValueError("set base_url or local, not both")
        if not (self.base_url or self.local) and self.model_fields_set & {"key_env", "model"}:
            raise ValueError("add base_url for an endpoint, or write local: base instead")
        return self

    @property
    def transcribes(self) -> bool:
        return bool(self.base_url or self.local)

    @property
    def variables(self) -> set[str]:
        """The names that it takes from `.env` or the environment."""
        return {self.key_env} if self.key_env else set()
