"""What was spent, by persona, model, task and day."""

from dataclasses import dataclass
from datetime import timedelta

from bot.agent.budget import Meter
from bot.agent.receipts import money
from bot.home.home import Home
from bot.home.i18n import catalogue
from bot.home.text import clip
from bot.store.actions import Spend
from bot.store.journal import Tx
from bot.store.rows import Chain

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
    dearest = (await tx.usage.dearest_chains(since, LISTED)).items()
    return SpendingReport(
        days,
        await tx.usage.since(since),
        await tx.usage.by("persona", since),
        await tx.usage.by("model", since),
        {f"#{n} {_title(home, await tx.chains.get(n))}": spend for n, spend in dearest},
    )


def _title(home: Home, chain: Chain) -> str:
    """Name a chain by its task or, if it is the service's own work, in the owner's words."""
    key = f"pages.for_{chain.origin}"
    return home.say(key) if key in catalogue() else clip(chain.task, 40)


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
