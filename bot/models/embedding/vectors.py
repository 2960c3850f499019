"""One partition of the search index as a matrix of vectors, in the worker's memory."""

import hashlib

import numpy as np

from bot.models.embedding.encoder import Encoder, Vector
from bot.store.vectors import VectorCache

NEAREST = 300
UNRELATED = 0.2
"""The cosine below which a passage is not about the query, however small the memory."""
PRIOR = np.array([-0.1, 0.1] * 10, np.float32)
"""Scores of imagined unrelated passages, so that a handful of entries has a spread too."""
SAVE_EVERY = 200


class Vectors:
    def __init__(self, partition: int, encoder: Encoder, cache: VectorCache) -> None:
        self._partition, self._encoder, self._cache = partition, encoder, cache
        self.ids: list[int] = []
        self.backlog: list[tuple[int, str]] = []  # the row and text of those without a vector
        self._matrix = np.zeros((0, encoder.dimensions), np.float32)
        self._sum = np.zeros(encoder.dimensions, np.float32)  # of the matrix's rows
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
        self._sum += self._matrix[start:].sum(axis=0)
        if unused:
            self._cache.drop(self._partition, unused)

    def embed_next(self) -> None:
        """Compute the vector of the newest passage that lacks one."""
        row, text = self.backlog.pop()
        self._matrix[row] = vector = self._encoder.encode(text).astype(np.float16)
        self._sum += vector
        self._unsaved.append((_digest(text), vector.tobytes()))
        if not self.backlog or len(self._unsaved) >= SAVE_EVERY:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            self._cache.add(self._partition, self._unsaved)
        self._unsaved = []

    def nearest(self, query: Vector) -> dict[int, float]:
        """Return the closest passages, with how many standard deviations each stands out by.

        Cosines are not comparable between models or queries, and this measure is. What all the
        passages have in common is taken out of the query, since it tells none of them apart.
        """
        mean = self._sum / (len(self.ids) - len(self.backlog) + len(PRIOR))
        products = self._matrix @ (query - mean)
        known = np.concatenate([products[products != 0], PRIOR])
        baseline = known.mean()
        if len(products) > NEAREST:  # the first passage that is left out must count for nothing
            baseline = max(baseline, np.partition(products, -NEAREST - 1)[-NEAREST - 1])
        rows = np.flatnonzero(products >= baseline)
        rows = rows[np.lexsort((rows, products[rows]))][-NEAREST:]
        rows = rows[self._matrix[rows] @ query >= UNRELATED]
        scores = (products[rows] - baseline) / known.std()
        return {self.ids[row]: score for row, score in zip(rows, scores.tolist(), strict=True)}


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=12).digest()
