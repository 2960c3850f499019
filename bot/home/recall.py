"""`recall` in `config.yaml`."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from bot.home.field_types import OFF
from bot.home.schema import Strict

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def _model(value: Any) -> str | None:
    typed = str(value).strip()
    if typed.lower() in OFF:
        return None
    if not isinstance(value, str) or not typed or "\0" in typed or typed.lower() in ("on", "true"):
        raise ValueError(f"write a model's name such as {DEFAULT_MODEL}, a folder, or off")
    return re.sub(r"^https://huggingface\.co/([^/]+/[^/?#]+).*", r"\1", typed)


class Recall(Strict):
    model: Annotated[str | None, BeforeValidator(_model)] = DEFAULT_MODEL
    """The embedding model: a name on Hugging Face, a folder, or `off`. It needs the extra
    `recall`."""

    @property
    def is_chosen(self) -> bool:
        """Whether the owner named the model, and so expects it to be downloaded and used."""
        return "model" in self.model_fields_set
