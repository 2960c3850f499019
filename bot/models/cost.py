"""What a call cost."""

from bot.home.settings import Price, Settings
from bot.models.base import Tokens

KNOWN = {
    "anthropic/claude-opus-5-6": Price(input=4, output=20, cache_read=0.2),
    "anthropic/claude-sonnet-5-6": Price(input=2, output=10, cache_read=0.1),
}
CACHE_WRITE_FACTOR = 1.25


def cost(settings: Settings, model: str, tokens: Tokens) -> float | None:
    """US dollars, or None if the price is unknown."""
    price = settings.prices.get(model) or KNOWN.get(model)
    if price is None:
        return None
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input * CACHE_WRITE_FACTOR if price.cache_write is None else price.cache_write
    rates = price.input, price.output, read, write
    return sum(count * rate for count, rate in zip(tokens, rates, strict=True)) / 1e6
