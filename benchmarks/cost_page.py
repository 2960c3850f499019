"""How long the Cost page takes to open with 100,000 model calls in its period.

python -m benchmarks.cost_page
"""

import asyncio
import random
import time

from benchmarks.rig import bench, median_ms, ms, report
from bot.store.journal import open_journal
from bot.store.rows import Chain, Usage
from tests.support.dashboard import Dashboard

CALLS, CALLS_PER_CHAIN, PERSONAS, MODELS = 100_000, 4, 20, 4
DAY, OPENINGS = 86400, 9


async def seed(root, days):
    """Spread the calls evenly over the last days. One model in four has no known price."""
    pick = random.Random(1)
    async with open_journal(root) as journal, journal.write() as tx:
        now = tx.now()
        for number in range(CALLS):
            at = now - (days - 1) * DAY * (1 - number / CALLS)
            if number % CALLS_PER_CHAIN == 0:
                persona = f"p{pick.randrange(PERSONAS)}"
                asked = Chain(at=at, place="web:p0", persona=persona, task=f"Request {number}")
                chain = await tx.chains.add(asked)
            model = pick.randrange(MODELS)
            await tx.usage.add(
                Usage(
                    at=at,
                    persona=persona,
                    model=f"anthropic/model-{model}",
                    chain=chain.id,
                    turn=chain.id,
                    input=pick.randrange(2000),
                    output=pick.randrange(1000),
                    cache_read=pick.randrange(20_000),
                    cache_write=pick.randrange(1000),
                    cost=pick.random() / 20 if model else None,
                )
            )
        await tx.key_values.set("digest", {"day": "9999", "at": now, "rules": []})


def opening(days):
    with bench(1) as run:
        asyncio.run(seed(run.team.home, days))
        dashboard, times, spent = Dashboard(run.team, None).start(), [], []
        for _ in range(OPENINGS):
            began, cpu = time.monotonic(), time.process_time()
            page = dashboard.get(f"/cost?days={days}")
            times.append(time.monotonic() - began)
            spent.append(time.process_time() - cpu)
            assert page.status_code == 200 and "Request " in page.text
        dashboard.close()
    return {"median_ms": median_ms(times), "worst_ms": ms(max(times)), "cpu_ms": median_ms(spent)}


def measure():
    return {"calls": CALLS} | {f"{days}_days": opening(days) for days in (7, 30, 90)}


if __name__ == "__main__":
    report(measure)
