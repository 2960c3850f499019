"""Asking a server of the owner's own whether a model's text can begin with untagged reasoning.

That happens when the chat template writes the opening tag, so the template tells.
"""

import httpx
from pydantic import BaseModel, ValidationError

from bot.models.context import SECONDS
from bot.models.reasoning import ANY_TAG


class _OllamaModel(BaseModel):
    template: str = ""
    capabilities: list[str] = []


class _LlamaTemplate(BaseModel):
    chat_template: str = ""


async def opens_no_reasoning(provider: str, base_url: str, key: str, model_id: str) -> bool:
    """True if the server shows the model's template, and it has no tag for reasoning."""
    if provider not in ("ollama", "llama.cpp"):
        return False
    root = base_url.rstrip("/").removesuffix("/v1")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        async with httpx.AsyncClient(headers=headers, timeout=SECONDS) as client:
            if provider == "ollama":
                response = await client.post(f"{root}/api/show", json={"model": model_id})
                shown = _OllamaModel.model_validate_json(response.content)
                return "thinking" not in shown.capabilities and _is_plain(shown.template)
            response = await client.get(f"{root}/props", params={"model": model_id})
            return _is_plain(_LlamaTemplate.model_validate_json(response.content).chat_template)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, ValidationError):
        return False


def _is_plain(template: str) -> bool:
    return bool(template) and not ANY_TAG.search(template) and "think" not in template.lower()
