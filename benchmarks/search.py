"""Search, indexing and the event loop's longest pause, with a very large memory file.

Usage: python -m benchmarks.search [ENTRIES [MODEL]]

MODEL is a value of `recall.model` that is on this machine.
The command fails if a query's median passes the target.
"""

import asyncio
import itertools
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable
from pathlib import Path

import psutil

from bot.home.recall import Recall
from bot.memory import Memory
from bot.store.journal import Journal, open_journal
from bot.store.rows import Letter

TARGET_MS = 50
WORDS = ["service", "deploy", "backup", "client", "invoice", "server", "staging", "owner", "budget"]
HAN = "预算会议客户部署备份发票服务器周五下午记得"
QUERIES = {
    "rare word": "walrus",
    "word in most entries": "service",
    "four common words": "deploying backups client invoice",
    "a question": "what's the budget for the staging server of w4321, and who is its owner?",
    "a long message": " ".join([*WORDS, *(f"w{n * n}" for n in range(3, 60))]),
    "one Han character": "貓",
    "two Han characters": "預算",
    "a Chinese sentence": "週五下午的會議要討論客戶的預算嗎？",
    "a date": "which backups failed on 1 March?",
    "no match": "zeppelin",
}


def entries(count: int) -> list[str]:
    """Generate memory entries. Words follow Zipf's law, and one entry in five is Chinese."""
    chance = random.Random(0)
    words = [*WORDS, *(f"w{n}" for n in range(20_000))]
    han = [*(HAN[n : n + 2] for n in range(0, 20, 2)), *map(chr, range(0x4E00, 0x5A00))]
    zipf = list(itertools.accumulate(1 / n for n in range(1, len(words) + 1)))
    lines = []
    for n in range(count):
        pool, gap = (han, "") if n % 5 == 0 else (words, " ")
        text = gap.join(chance.choices(pool, cum_weights=zipf[: len(pool)], k=12))
        lines.append(f"- 2026-{n * 12 // count + 1:02}-01: {text}\n")
    lines[count // 2] = "- the walrus 和猫\n"
    return lines


async def talk(journal: Journal, lines: list[str]) -> None:
    async with journal.write() as tx:
        chat = await tx.conversations.chat("ops", "benchmark")
        for line in lines:
            await tx.letters.add(Letter(conversation=chat.id, chain=1, kind="owner", text=line))


async def watch(label: str, work: Awaitable[object], journal: Journal) -> None:
    """Time some work, and meanwhile what it does to another persona that writes to the journal."""
    task, start, pause, wait = asyncio.ensure_future(work), time.perf_counter(), 0.0, 0.0
    while not task.done():
        began = time.perf_counter()
        await asyncio.sleep(0.005)
        woke = time.perf_counter()
        async with journal.write() as tx:
            await tx.key_values.set("benchmark", woke)
        pause, wait = max(pause, woke - began - 0.005), max(wait, time.perf_counter() - woke)
    await task
    print(
        f"{label:24}{time.perf_counter() - start:7.2f} s   longest loop pause "
        f"{pause * 1000:.0f} ms, longest other write {wait * 1000:.0f} ms"
    )


def processor_seconds() -> float:
    """The processor time of this process and of the embedding worker."""
    workers = psutil.Process().children()
    return time.process_time() + sum(sum(worker.cpu_times()[:2]) for worker in workers)


async def start_worker(memory: Memory, journal: Journal) -> None:
    await watch("starting the worker", memory.embed(["ops"]), journal)
    await memory.search("ops", "x")
    [worker] = psutil.Process().children()
    megabytes, seconds = worker.memory_info().rss / 1e6, sum(worker.cpu_times()[:2])
    print(f"{'the worker':24}{megabytes:7.0f} MB  CPU to start {seconds:.2f} s")


async def median_ms(memory: Memory, label: str, query: str) -> float:
    """Time a search, print the figures and return the median.

    Processor time is shown too, so that a busy machine can be told from a slow search.
    """
    times, began = [], processor_seconds()
    for _ in range(30):
        start = time.perf_counter()
        await memory.search("ops", query)
        times.append((time.perf_counter() - start) * 1000)
    median, cpu = statistics.median(times), (processor_seconds() - began) * 1000 / len(times)
    print(f"{label:24}{median:7.1f} ms  CPU {cpu:.1f} ms, slowest of 30: {max(times):.1f} ms")
    return median


async def main(root: Path, count: int, model: str) -> bool:
    file, lines = root / "memory" / "ops.md", entries(count)
    file.parent.mkdir()
    file.write_text("".join(lines), encoding="utf-8")
    print(f"{count:,} entries, {file.stat().st_size / 1e6:.1f} MB, {count // 20:,} messages")
    async with open_journal(root) as journal:
        memory = Memory(root, journal, lambda: Recall(model=model))
        await talk(journal, lines[: count // 20])
        await watch("first index", memory.reindex("ops"), journal)
        if model != "off":
            from benchmarks.search_vectors import fill_cache  # needs the extra `recall`

            fill_cache(root, model, (await journal.read.partitions.of("ops")).values())
            await start_worker(memory, journal)
        medians = [await median_ms(memory, *query) for query in QUERIES.items()]
        lines[count // 3] = "- one line, edited by hand\n"
        file.write_text("".join(lines), encoding="utf-8")
        await watch("one-line edit", memory.refresh("ops"), journal)
        await watch("view after the edit", memory.view("ops", 12_000), journal)
        await watch("search after a restart", Memory(root, journal).search("ops", "x"), journal)
        await memory.embedder.close()
    return max(medians) < TARGET_MS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        count = int(sys.argv[1]) if sys.argv[1:] else 100_000
        model = sys.argv[2] if sys.argv[2:] else "off"
        sys.exit(0 if asyncio.run(main(Path(folder), count, model)) else 1)
