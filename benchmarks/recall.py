"""Recall@10: the share of a question's evidence among the first ten entries that a search gives.

Usage: python -m benchmarks.recall DATA.json [MODEL]

DATA.json is a list of memories, each {"entries": [TEXT], "questions": [{"ask": TEXT, "evidence":
[POSITION]}]}. MODEL is a value of `recall.model`.
"""

import asyncio
import json
import statistics
import sys
import tempfile
from pathlib import Path

from bot.home.recall import Recall
from bot.memory import Memory
from bot.store.journal import open_journal


async def shares(memory: Memory, name: str, data: dict) -> list[float]:
    entries = [f"- {entry}" for entry in data["entries"]]
    memory.file(name).path.write_text("\n".join(entries), encoding="utf-8")
    await memory.reindex(name)
    if (fault := await memory.embed([name])) and fault.key != "recall.off":
        sys.exit(f"The model cannot be used: {fault}")
    found = []
    for question in data["questions"]:
        hits = (await memory.search(name, question["ask"]))["kept"][:10]
        first = {hit.text[:200].strip() for hit in hits}
        evidence = [entries[position].partition("\n")[0] for position in question["evidence"]]
        found.append(statistics.mean(text[:200].strip() in first for text in evidence))
    return found


async def main(root: Path, memories: list[dict], model: str) -> dict[str, object]:
    (root / "memory").mkdir()
    async with open_journal(root) as journal:
        memory = Memory(root, journal, lambda: Recall(model=model))
        try:
            each = [await shares(memory, f"p{n}", data) for n, data in enumerate(memories)]
        finally:
            await memory.embedder.close()
    every = [share for found in each for share in found]
    return {
        "questions": len(every),
        "recall_at_10": round(statistics.mean(every), 3),
        "by_memory": [round(statistics.mean(found), 3) for found in each],
    }


if __name__ == "__main__":
    memories = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(asyncio.run(main(Path(folder), memories, (*sys.argv[2:], "off")[0]))))
