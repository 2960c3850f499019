"""How large a request each model takes: what its server reports, or what its refusals show."""

from bot.store.journal import Tx

CONTEXT_MARK = "context:"
REFUSED_MARK = "refused-size:"
REMEMBERED_SECONDS = 86400
"""A refusal is forgotten after this, since the owner may have moved to a larger plan."""
SMALLEST_CHARS = 2000
"""Text shorter than this is not why a request was too large."""


async def learnt(tx: Tx, model: str) -> int | None:
    """Return the tokens to stay within, if the model lately refused a request for its size."""
    tokens, at = await tx.key_values.get(REFUSED_MARK + model, [0, 0])
    return tokens if tokens and abs(tx.now() - at) < REMEMBERED_SECONDS else None


async def of(tx: Tx, model: str) -> int | None:
    """Return the lowest limit known for the model, in tokens."""
    limits = [await tx.key_values.get(CONTEXT_MARK + model), await learnt(tx, model)]
    return min(filter(None, limits), default=None)


async def lower(tx: Tx, model: str, refused_tokens: int) -> bool:
    """Lower a model's limit to below a refused request's size.

    Return False if that request was no smaller than the last one refused.
    """
    limit, earlier = refused_tokens * 2 // 3, await learnt(tx, model)
    if earlier and limit > earlier * 0.9:
        return False
    await tx.key_values.set(REFUSED_MARK + model, [limit, tx.now()])
    return True
