"""`voice` in `config.yaml`."""

from typing import Self

from pydantic import model_validator

from bot.home.kinds import Url, Variable
from bot.home.schema import Strict


class Voice(Strict):
    """With neither `base_url` nor `local`, nothing is transcribed."""

    base_url: Url | None = None
    key_env: Variable | None = None
    model: str = "whisper-1"
    local: str | None = None  # a Whisper size, a name on Hugging Face, or a folder
    language: str | None = None

    @model_validator(mode="after")
    def _one_transcriber(self) -> Self:
        if self.base_url and self.local:
            raise ValueError("set base_url or local, not both")
        if not (self.base_url or self.local) and self.model_fields_set & {"key_env", "model"}:
            raise ValueError("add base_url for an endpoint, or write local: base instead")
        return self

    @property
    def variables(self) -> set[str]:
        """The names that it takes from `.env` or the environment."""
        return {self.key_env} if self.key_env else set()
