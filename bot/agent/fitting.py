"""Lowering the window's limits to fit a local model's context, or a size that was refused.

Ollama drops what overflows its context without an error, so waiting for a refusal is no defence.
"""

from dataclasses import replace

from bot.agent import capacity
from bot.agent.prompt import MEMORY
from bot.agent.runtime import Runtime, TurnContext
from bot.agent.window import CHARS_PER_TOKEN
from bot.home.settings import Settings
from bot.models.base import ModelError
from bot.models.context import is_local, served_context
from bot.store.journal import Tx
from bot.store.rows import Message, ToolSpec, Window
from bot.store.table import as_json

SMALLEST_WINDOW = 500
SMALLEST_MEMORY_CHARS = 500
SMALLEST_OUTPUT_CHARS = 1000


def prompt_tokens(system: str, tools: list[ToolSpec]) -> int:
    """Estimate the tokens that every request of a window begins with."""
    return (len(system) + len(as_json(tools))) // CHARS_PER_TOKEN


def room_in(context: int, prompt: int) -> int:
    """Return the tokens left for messages.

    The last quarter of the context is kept for the next result and reply.
    """
    return context * 3 // 4 - prompt


def fit_settings(settings: Settings, context: int, prompt: int) -> Settings:
    """Return the settings with their limits lowered to suit a model's context.

    Memory and one tool's output each get an eighth of the context. No limit is raised.
    """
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


async def fit(rt: Runtime, ctx: TurnContext) -> TurnContext:
    """Return the turn's context with limits that suit its model, or else its window's model."""
    window = await rt.journal.read.windows.latest(ctx.conversation.id)
    model = window.model if window and not ctx.spare else ctx.model
    limits = [await known_context(rt, model), await capacity.learnt(rt.journal.read, model)]
    context = min(filter(None, limits), default=None)
    if context is None:
        return ctx
    prompt = prompt_tokens(window.system, window.tools) if window else 0
    settings = fit_settings(ctx.home.settings, context, prompt)
    return replace(ctx, home=replace(ctx.home, settings=settings))


async def fits_in_new_window(
    tx: Tx, current: Window, messages: list[Message], error: ModelError
) -> bool:
    """Whether a refused request is worth sending again in a new window, which will be smaller."""
    answered = any(message.role == "assistant" for message in messages)
    if error.kind == "stale" and answered:  # the cause may be a replayed reply, and not the size
        return True
    if not error.too_large:
        return False
    lowered = await _lower_limit(tx, current, messages)
    if error.kind == "stale" and len(messages) > 1:
        return True
    handed_over = not messages[0].said
    return lowered and (answered or handed_over)


async def _lower_limit(tx: Tx, current: Window, messages: list[Message]) -> bool:
    """Learn from a request that was too large. Return whether the model's limit is now lower."""
    chars = sum(len(m.text) + len(as_json(m.uses)) + len(as_json(m.results)) for m in messages)
    memory_chars = len(current.seen.get(MEMORY, ""))
    # What a file takes cannot be estimated, so such a refusal says nothing about the limit.
    if chars + memory_chars < capacity.SMALLEST_CHARS or any(m.files for m in messages):
        return False
    tokens = prompt_tokens(current.system, current.tools) + chars // CHARS_PER_TOKEN
    return await capacity.lower(tx, current.model, tokens)


async def known_context(rt: Runtime, model: str) -> int | None:
    """Return a local model's context size, as its server reports it.

    Ollama unloads an idle model, so the last size that it reported is the fallback.
    """
    if not is_local(model):
        return None
    remembered: int | None = await rt.journal.read.key_values.get(capacity.CONTEXT_MARK + model)
    context = await served_context(rt.home, model)
    if context is not None and context != remembered:
        async with rt.journal.write() as tx:
            await tx.key_values.set(capacity.CONTEXT_MARK + model, context)
    return context or remembered
