"""What a call cost, and the record of it."""

from typing import TypedDict

from bot.home.home import Home
from bot.home.providers import ALIASES, CLAUDE_CODE, LOCAL, Price, ProviderSettings
from bot.home.settings import Settings
from bot.models.base import Tokens
from bot.store.journal import Tx
from bot.store.rows import Usage

KNOWN = {
    "anthropic/claude-opus-5-6": Price(input=4, output=20, cache_read=0.2),
    "anthropic/claude-sonnet-5-6": Price(input=2, output=10, cache_read=0.1),
}
"""Models that genai-prices does not list."""

CACHE_WRITE_FACTOR = 1.25
TODAY = "spent"


class Day(TypedDict):
    """A running total, so that the budget costs the same to check however busy the day was."""

    day: str
    dollars: float
    tokens: int  # of calls whose price is unknown


def is_free(settings: Settings, model: str) -> bool:
    """Whether a model runs on the owner's machine with no price, and so outside the budgets."""
    return model.partition("/")[0] in LOCAL and model not in settings.prices


def cost(settings: Settings, model: str, tokens: Tokens) -> float | None:
    """US dollars, or None if the price is unknown."""
    provider, _, name = model.partition("/")
    if not (price := settings.prices.get(model) or KNOWN.get(model)):
        if provider == CLAUDE_CODE:
            return _through_claude_code(settings, name, tokens)
        return 0 if is_free(settings, model) else _listed(provider, name, tokens)
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input * CACHE_WRITE_FACTOR if price.cache_write is None else price.cache_write
    rates = price.input, price.output, read, write
    return sum(count * rate for count, rate in zip(tokens, rates, strict=True)) / 1e6


def _through_claude_code(settings: Settings, name: str, tokens: Tokens) -> float | None:
    """Return the cost of a call through Claude Code, or None on a subscription.

    A key pays Anthropic's prices. A subscription has none, so the token caps limit it.
    """
    if not settings.providers.claude_code.key_env:
        return None
    shipped = ProviderSettings()
    for alias in ALIASES:
        if name == getattr(shipped.claude_code, alias):
            name = getattr(shipped.anthropic, alias)
    return cost(settings, f"anthropic/{name}", tokens)


def _listed(provider: str, name: str, tokens: Tokens) -> float | None:
    import genai_prices  # 30 MB, which a home on the default model never needs

    usage = genai_prices.Usage(
        input_tokens=tokens.input + tokens.cache_read + tokens.cache_write,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
    )
    try:
        vendor = "google" if provider == "gemini" else provider
        return float(genai_prices.calc_price(usage, name, provider_id=vendor).total_price)
    except (LookupError, ValueError):
        return None


async def today(tx: Tx, home: Home) -> Day:
    blank = Day(day=home.local(tx.now()).date().isoformat(), dollars=0, tokens=0)
    kept: Day = await tx.key_values.get(TODAY, blank)
    return kept if kept["day"] == blank["day"] else blank


async def bill(
    tx: Tx, home: Home, payer: tuple[str, int, int], model: str, tokens: Tokens, fee: float = 0
) -> None:
    """Record a call's usage, and add it to the day's total.

    `payer` is a persona, a chain and a turn. `fee` is in dollars, beyond the tokens.
    """
    (persona, chain, turn), price = payer, cost(home.settings, model, tokens)
    dollars = None if price is None else price + fee
    await tx.usage.add(
        Usage(
            persona=persona, model=model, chain=chain, turn=turn, cost=dollars, **tokens._asdict()
        )
    )
    day = await today(tx, home)
    day["dollars"] += dollars or fee
    if price is None:
        day["tokens"] += sum(tokens)
    await tx.key_values.set(TODAY, day)
