"""One partition of the search index as a matrix of vectors, in the worker's memory."""

import hashlib

import numpy as np

from bot.models.embedding.encoder import Encoder, Vector
from bot.store.vectors import VectorCache

NEAREST = 300
UNRELATED = 0.25
"""The cosine below which a passage is not about the query, however small the memory."""
USUAL_COSINES = np.array([0.0, 0.2] * 5, np.float32)
"""Counted in with a partition's own cosines, so that a handful of entries has a spread too."""
SAVE_EVERY = 200


class Vectors:
    def __init__(self, partition: int, encoder: Encoder, cache: VectorCache) -> None:
        self._partition, self._encoder, self._cache = partition, encoder, cache
        self.ids: list[int] = []
        self.backlog: list[tuple[int, str]] = []  # the row and text of those without a vector
        self._matrix = np.zeros((0, encoder.dimensions), np.float32)
        self._unsaved: list[tuple[bytes, bytes]] = []

    def extend(self, texts: dict[int, str]) -> None:
        """Add passages by id. The first ones take their vectors from the cache, and prune it."""
        start, dimensions = len(self.ids), self._encoder.dimensions
        cached = {} if start else self._cache.read(self._partition)
        self.ids += texts
        self._matrix.resize((len(self.ids), dimensions), refcheck=False)
        unused = set(cached)
        for row, text in enumerate(texts.values(), start):
            digest = _digest(text)
            unused.discard(digest)
            if len(stored := cached.get(digest, b"")) == 2 * dimensions:
                self._matrix[row] = np.frombuffer(stored, np.float16)
            else:
                self.backlog.append((row, text))
        if unused:
            self._cache.drop(self._partition, unused)

    def embed_next(self) -> None:
        """Compute the vector of the newest passage that lacks one."""
        row, text = self.backlog.pop()
        self._matrix[row] = vector = self._encoder.encode(text).astype(np.float16)
        self._unsaved.append((_digest(text), vector.tobytes()))
        if not self.backlog or len(self._unsaved) >= SAVE_EVERY:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            self._cache.add(self._partition, self._unsaved)
        self._unsaved = []

    def nearest(self, query: Vector) -> dict[int, float]:
        """Return the closest passages, with how many standard deviations each stands out by.

        Cosines are not comparable between models or queries, and this measure is.
        """
        cosines = self._matrix @ query
        known = np.concatenate([cosines[cosines != 0], USUAL_COSINES])
        baseline = known.mean()
        if len(cosines) > NEAREST:  # the first passage that is left out must count for nothing
            baseline = max(baseline, np.partition(cosines, -NEAREST - 1)[-NEAREST - 1])
        rows = np.flatnonzero((cosines >= baseline) & (cosines >= UNRELATED))[-NEAREST:]
        scores = (cosines[rows] - baseline) / known.std()
        return {self.ids[row]: score for row, score in zip(rows, scores.tolist(), strict=True)}


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=12).digest()
