"""Lowering the window's limits to fit a local model's context.

Ollama drops what overflows its context without an error, so waiting for a refusal is no defence.
"""

from dataclasses import replace

from bot.agent.runtime import Job, Runtime
from bot.agent.window import CHARS_PER_TOKEN
from bot.home.settings import Settings
from bot.models.context import is_local, served_context
from bot.store.rows import ToolSpec
from bot.store.table import as_json

MARK = "context:"
SMALLEST_WINDOW = 500
SMALLEST_MEMORY_CHARS = 500
SMALLEST_OUTPUT_CHARS = 1000


def prompt_tokens(system: str, tools: list[ToolSpec]) -> int:
    """An estimate of what every request of a window begins with."""
    return (len(system) + len(as_json(tools))) // CHARS_PER_TOKEN


def room_in(context: int, prompt: int) -> int:
    """Tokens for messages. The last quarter of the context is for the next result and reply."""
    return context * 3 // 4 - prompt


def fit_settings(settings: Settings, context: int, prompt: int) -> Settings:
    """Memory and one tool's output each get an eighth of the context. No limit is raised."""
    eighth = context // 8 * CHARS_PER_TOKEN
    window, limits = settings.window, settings.limits
    tokens = min(window.tokens, max(room_in(context, prompt), SMALLEST_WINDOW))
    memory_chars = min(window.memory_chars, max(eighth, SMALLEST_MEMORY_CHARS))
    output_chars = min(limits.output_chars, max(eighth, SMALLEST_OUTPUT_CHARS))
    return settings.model_copy(
        update={
            "window": window.model_copy(update={"tokens": tokens, "memory_chars": memory_chars}),
            "limits": limits.model_copy(update={"output_chars": output_chars}),
        }
    )


async def fit(rt: Runtime, job: Job) -> Job:
    """The job with limits that suit the model chosen for it, or else its window's model."""
    if job.spare and not is_local(job.spare):
        return job
    window = await rt.journal.read.windows.latest(job.conversation.id)
    model = window.model if window and not job.spare else job.model
    context = await known_context(rt, model)
    if context is None:
        return job
    prompt = prompt_tokens(window.system, window.tools) if window else 0
    settings = fit_settings(job.home.settings, context, prompt)
    return replace(job, home=replace(job.home, settings=settings))


async def known_context(rt: Runtime, model: str) -> int | None:
    """What the server says now or, since Ollama unloads an idle model, what it last said."""
    if not is_local(model):
        return None
    remembered: int | None = await rt.journal.read.marks.get(MARK + model)
    context = await served_context(rt.home, model)
    if context is not None and context != remembered:
        async with rt.journal.write() as tx:
            await tx.marks.set(MARK + model, context)
    return context or remembered
