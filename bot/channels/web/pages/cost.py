"""The Cost page: what `/cost` reports, with a chart by day."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from aiohttp import web

from bot.channels import spending
from bot.channels.web.pages.browsing import choice, show
from bot.channels.web.view import runtime
from bot.home.home import Home
from bot.store.actions import Spend, summed
from bot.store.journal import Tx
from bot.store.listings import Listings

routes = web.RouteTableDef()
SPANS, COLOURS = ("7", "30", "90"), 5
Split = Literal["persona", "model"]
SPLITS: tuple[Split, ...] = ("persona", "model")
Spent = dict[tuple[str, str], Spend]  # by persona and model


@dataclass(frozen=True)
class DayColumn:
    date: date
    total: Spend
    parts: list[Spend]  # one for each named series, then one for all the others


@routes.get("/cost")
async def page(request: web.Request) -> web.Response:
    rt, span = runtime(request), int(choice(request, "days", SPANS, "30"))
    by_model = choice(request, "by", SPLITS, "persona") == "model"
    split: Split = "model" if by_model else "persona"
    tx, home = rt.journal.read, rt.home
    first = home.local(tx.now()).date() - timedelta(span - 1)
    daily = {
        day: await _spent_on(tx, home, day) for day in (first + timedelta(n) for n in range(span))
    }
    totals = {each: _split(daily.values(), each) for each in SPLITS}
    series = [*totals[split]][:COLOURS]
    days = [_column(day, _split([spent], split), series) for day, spent in daily.items()]
    listings, since = Listings(tx.session), home.midnight(first)
    dearest = await tx.usage.dearest_chains(since, spending.LISTED)
    return await show(
        request,
        "cost.html",
        total=summed(day.total for day in days),
        totals=totals,
        dearest=dearest,
        chains={number: await tx.chains.get(number) for number in dearest},
        spans=SPANS,
        split=split,
        series=series,
        days=days,
        top=_ceiling(max(day.total.dollars for day in days)),
        tasks=await listings.asked_for_tasks(since),
        requests=await listings.asked_for_requests(since),
    )


async def _spent_on(tx: Tx, home: Home, day: date) -> Spent:
    return await tx.usage.by_persona_and_model(
        home.midnight(day), home.midnight(day + timedelta(1))
    )


def _split(days: Iterable[Spent], split: Split) -> dict[str, Spend]:
    """Sum some days' spending by persona or by model, with the highest cost first."""
    grouped: defaultdict[str, list[Spend]] = defaultdict(list)
    for spent in days:
        for (persona, model), spend in spent.items():
            grouped[model if split == "model" else persona].append(spend)
    totals = {name: summed(spends) for name, spends in grouped.items()}
    return dict(sorted(totals.items(), key=lambda pair: (-pair[1].dollars, pair[0])))


def _column(day: date, spent: dict[str, Spend], series: list[str]) -> DayColumn:
    others = summed(spend for name, spend in spent.items() if name not in series)
    return DayColumn(
        day, summed(spent.values()), [*(spent.get(n, Spend()) for n in series), others]
    )


def _ceiling(dollars: float) -> float:
    """Return a round figure for the top of the chart, whose half is whole cents too."""
    dollars = max(dollars, 0.02)
    unit = 10.0 ** math.floor(math.log10(dollars))
    return next(step * unit for step in (1, 2, 4, 6, 8, 10, 20) if step * unit >= dollars)
