"""One partition of the search index as a matrix of vectors, in the worker's memory."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from bot.models.embedding.encoder import Encoder, Vector
from bot.store.vectors import VectorCache

NEAREST = 300
COMPARED = 2000
"""How many passages are compared exactly. In a larger partition, the vectors' signs choose them."""
SAMPLE = 500
"""How many passages of a larger partition show what an average score is."""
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
        self._matrix = np.zeros((0, encoder.dimensions), np.float16)
        self._signs = _signs(self._matrix)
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
        self._sum += self._matrix[start:].sum(axis=0, dtype=np.float32)
        self._signs = np.concatenate([self._signs, _signs(self._matrix[start:])], axis=1)
        if unused:
            self._cache.drop(self._partition, unused)

    def embed_next(self) -> None:
        """Compute the vector of the newest passage that lacks one."""
        row, text = self.backlog.pop()
        self._matrix[row] = vector = self._encoder.encode(text).astype(np.float16)
        self._sum += vector
        self._signs[:, [row]] = _signs(self._matrix[[row]])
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
        aim = (query - mean).astype(np.float32)
        rows = self._candidates(aim)
        vectors = self._matrix[rows].astype(np.float32)
        products = sample = vectors @ aim
        if len(rows) < len(self.ids):
            sample = self._matrix[:: len(self.ids) // SAMPLE].astype(np.float32) @ aim
        usual = np.concatenate([sample[sample != 0], PRIOR])
        order = np.lexsort((rows, products))[::-1]
        baseline = usual.mean()
        if len(order) > NEAREST:  # the first passage that is left out must count for nothing
            baseline = max(baseline, products[order[NEAREST]])
        best = order[:NEAREST]
        best = best[(products[best] >= baseline) & (vectors[best] @ query >= UNRELATED)]
        scores = ((products[best] - baseline) / usual.std()).tolist()
        return {self.ids[row]: score for row, score in zip(rows[best], scores, strict=True)}

    def _candidates(self, aim: Vector) -> NDArray[np.intp]:
        """Choose the rows whose signs differ least from the aim's. That reads one bit in 16."""
        if len(self.ids) <= COMPARED:
            return np.arange(len(self.ids))
        distances = np.bitwise_count(self._signs ^ _signs(aim[None])).sum(axis=0, dtype=np.int32)
        distances[~self._signs.any(axis=0)] = self._encoder.dimensions  # not embedded yet
        return np.argpartition(distances, COMPARED)[:COMPARED]


def _signs(vectors: NDArray[np.floating]) -> NDArray[np.uint64]:
    """Pack each vector's signs into a column of 64-bit words."""
    packed = np.packbits(vectors > 0, axis=1)
    padded = np.pad(packed, [(0, 0), (0, -packed.shape[1] % 8)])
    return np.ascontiguousarray(padded.view(np.uint64).T)


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=12).digest()
