"""Vectors for `benchmarks.search`, without the minutes that embedding 100,000 passages takes."""

import sys
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from bot.home.home import STATE
from bot.models.embedding import files
from bot.models.embedding.encoder import PASSAGE_TOKENS, Encoder, Vector
from bot.models.embedding.vectors import Vectors
from bot.models.embedding.worker import BULLET_AND_DATE
from bot.store.memory import Partition
from bot.store.vectors import VectorCache, passages

SAMPLE = 200


class SamplingEncoder(Encoder):
    """Embeds one text in `SAMPLE`, and gives the next ones that vector with some noise."""

    texts, seconds, chance = 0, 0.0, np.random.default_rng(0)

    def encode(self, text: str, limit: int = PASSAGE_TOKENS) -> Vector:
        if self.texts % SAMPLE == 0:
            began = time.process_time()
            self.last = super().encode(text, limit)
            self.seconds += time.process_time() - began
        self.texts += 1
        noisy = self.last + 0.02 * self.chance.standard_normal(len(self.last), np.float32)
        return noisy / np.linalg.norm(noisy)


def fill_cache(root: Path, model: str, partitions: Iterable[Partition]) -> None:
    if not (found := files.find(model, root)):
        sys.exit(f"{model} is not on this machine. `retinue memory reindex` downloads it.")
    encoder = SamplingEncoder(found)
    cache = VectorCache(root / STATE / "recall", encoder.fingerprint)
    for partition in partitions:
        vectors = Vectors(partition.id, encoder, cache)
        rows = passages(root / "state.db", *partition.span)
        vectors.extend({number: BULLET_AND_DATE.sub("", text, 1) for number, _, text in rows})
        while vectors.backlog:
            vectors.embed_next()
    each = encoder.seconds * SAMPLE / encoder.texts
    print(f"{'embedding a passage':24}CPU {each * 1000:.1f} ms")
