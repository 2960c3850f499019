"""The owner's search of the whole team, and `who_knows`, over a long history.

Usage: python benchmarks/team_search.py [MESSAGES]
"""

import asyncio
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from search import entries, watch

from bot.agent.runtime import Runtime
from bot.app import open_app
from bot.search import expertise, finder, indexing, query
from bot.store.rows import Letter, Message, Window

TARGET_MS = 250
PERSONAS = [f"p{n}" for n in range(10)]
ENTRIES = 1000
PRIVATE, GROUP = "telegram:1:1001:", "telegram:1:-100500:"
SEARCHES = {
    "rare word": ("walrus", PRIVATE, 1),
    "word in most messages": ("service", PRIVATE, 1),
    "its page 2,000": ("service", PRIVATE, 2000),
    "the same, in a group": ("service", GROUP, 1),
    "four common words": ("deploying backups client invoice", PRIVATE, 1),
    "two Han characters": ("預算", PRIVATE, 1),
    "an emoji alone": ("🚀", PRIVATE, 1),
    "no match": ("zeppelin", PRIVATE, 1),
}


async def talk(rt: Runtime, lines: list[str]) -> None:
    """Store the lines as questions and replies. One persona of the ten has them in a group."""
    for n, persona in enumerate(PERSONAS):
        async with rt.journal.write() as tx:
            chat = await tx.conversations.chat(persona, GROUP if n == 1 else PRIVATE)
            window = await tx.windows.add(
                Window(
                    conversation=chat.id,
                    model="",
                    system="",
                    tools=[],
                    basis="",
                    seen={},
                    touched=0,
                )
            )
            own = lines[n :: len(PERSONAS)]
            for asked, said in zip(own[::2], own[1::2], strict=False):
                await tx.letters.add(
                    Letter(conversation=chat.id, chain=1, kind="owner", text=asked, turn=1)
                )
                await tx.messages.add(
                    Message(window=window.id, turn=1, role="assistant", said=said)
                )


async def median_ms(label: str, work: Callable[[], Awaitable[object]]) -> float:
    times, began = [], time.process_time()
    for _ in range(10):
        start = time.perf_counter()
        await work()
        times.append((time.perf_counter() - start) * 1000)
    median, cpu = statistics.median(times), (time.process_time() - began) * 1000 / len(times)
    print(f"{label:24}{median:7.1f} ms  CPU {cpu:.1f} ms")
    return median


async def main(root: Path, count: int) -> bool:
    lines = entries(count)
    (root / "config.yaml").write_text("timezone: UTC\n")
    for folder in ("personas", "memory"):
        (root / folder).mkdir()
    for n, name in enumerate(PERSONAS):
        (root / "personas" / f"{name}.md").write_text("A creed.")
        own = lines[n * ENTRIES : (n + 1) * ENTRIES]
        (root / "memory" / f"{name}.md").write_text("".join(own), encoding="utf-8")
    print(f"{count:,} messages, and {len(PERSONAS)} memories of {ENTRIES:,} entries")
    async with open_app(root, {}) as app:
        rt = app.rt
        await talk(rt, lines)
        began = time.process_time()
        await watch("first index", indexing.index_messages(rt.journal), rt.journal)
        print(f"{'':24}CPU {time.process_time() - began:.1f} s")
        await indexing.index_memories(rt, PERSONAS)
        medians = []
        for label, (typed, place, page) in SEARCHES.items():
            search = partial(finder.search, rt, query.parse(typed), place, page, 20)
            medians.append(await median_ms(label, search))
            print(f"{'':24}{(await search()).page.total:7,} found")
        first = (await finder.search(rt, query.parse("w77"), GROUP, 1, 1)).page.rows[0]
        await median_ms("a result's source", partial(finder.source, rt, first.key, GROUP, 5))
        await median_ms("who_knows", partial(expertise.who_knows, rt, "p0", "staging backups"))
    return max(medians) < TARGET_MS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        count = int(sys.argv[1]) if sys.argv[1:] else 100_000
        sys.exit(0 if asyncio.run(main(Path(folder), count)) else 1)
