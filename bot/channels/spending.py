"""What was spent, by persona, model, task and day."""

from dataclasses import dataclass
from datetime import timedelta

from bot.agent.budget import Meter
from bot.agent.receipts import money
from bot.home.home import Home
from bot.home.text import clip
from bot.store.actions import Spend
from bot.store.journal import Tx

LISTED = 8


@dataclass(frozen=True)
class SpendingReport:
    days: int
    total: Spend
    personas: dict[str, Spend]
    models: dict[str, Spend]
    tasks: dict[str, Spend]  # the most expensive


async def report(tx: Tx, home: Home, days: int) -> SpendingReport:
    """Sum up the spending of the last `days` days, today included."""
    since = home.midnight(home.local(tx.now()).date() - timedelta(days - 1))
    chains = (await tx.usage.dearest_chains(since, LISTED)).items()
    return SpendingReport(
        days,
        await tx.usage.since(since),
        await tx.usage.by("persona", since),
        await tx.usage.by("model", since),
        {f"#{n} {clip((await tx.chains.get(n)).task, 40)}": spend for n, spend in chains},
    )


def lines(home: Home, report: SpendingReport, today: Meter) -> list[str]:
    """Word a report for a chat or the terminal."""

    def line(name: str, spend: Spend) -> str:
        figures = {"calls": spend.calls, "tokens": f"{spend.read + spend.written:,}"}
        return home.say(
            "model.line", name=name, cost=money(spend), **figures, hits=f"{spend.hits:.0%}"
        )

    span = home.say("model.days", count=report.days) if report.days > 1 else home.say("model.today")
    found = [line(span, report.total)]
    if today.limit or today.cap:
        found.append(
            home.say("model.meter", used=f"{today.used:.0%}", limit=today.amount(today.allowed))
        )
    if home.settings.providers.command:
        found.append(home.say("model.commands_uncounted"))
    for group in (report.personas, report.models, report.tasks):
        if group:
            found.append("")
        found += [line(*pair) for pair in list(group.items())[:LISTED]]
    return found
