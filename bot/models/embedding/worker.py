"""`python -m bot.models.embedding.worker` embeds passages, and finds those nearest to a query.

It is a process of its own so that its memory is given back. It exits when its input is closed.
"""

import json
import os
import queue
import re
import sys
import threading
import time
from functools import partial
from pathlib import Path

from bot.models.embedding import files
from bot.models.embedding.encoder import QUERY_TOKENS, Encoder
from bot.models.embedding.protocol import Range, Report, Request, Stage, Start
from bot.models.embedding.vectors import Vectors
from bot.store.vectors import VectorCache, passages

FRESH = 32
"""A backlog up to this size is embedded before a query is answered, so a new entry is found."""
REPORT_SECONDS = 0.5
BULLET_AND_DATE = re.compile(r"^(?:[-*+•]\s+)?(?:\d{4}-\d\d-\d\d:?\s*)?")


class Worker:
    def __init__(self, start: Start) -> None:
        self._journal = Path(start.root) / "state.db"
        self._untopical = re.compile(start.untopical)
        self._encoder = Encoder(_model_files(start.model, Path(start.root)))
        self._cache = VectorCache(Path(start.cache), self._encoder.fingerprint)
        self._partitions: dict[int, tuple[str, Vectors]] = {}  # each with its version

    def serve(self, requests: queue.SimpleQueue[Request]) -> None:
        """Answer queries as they come, and work off the backlog between them."""
        waiting: list[int] = []
        done, reported = 0, 0.0
        while True:
            behind = [vectors for _, vectors in self._partitions.values() if vectors.backlog]
            if not behind:
                if done:
                    _progress("index", done, done)
                for number in waiting:
                    _send({"answers": number})
                waiting, done = [], 0
            if not behind or not requests.empty():
                request = requests.get()
                asked = [self._current(Range(*each)) for each in request.ranges]
                if request.query is None:
                    waiting.append(request.number)
                else:
                    self._answer(request.number, request.query, asked)
                continue
            if time.monotonic() > reported + REPORT_SECONDS:
                _progress("index", done, done + sum(len(each.backlog) for each in behind))
                reported = time.monotonic()
            min(behind, key=lambda each: len(each.backlog)).embed_next()
            done += 1

    def _answer(self, number: int, query: str, asked: list[Vectors]) -> None:
        vector = self._encoder.encode(query, QUERY_TOKENS)
        closeness: dict[int, float] = {}
        for vectors in asked:
            while 0 < len(vectors.backlog) <= FRESH:
                vectors.embed_next()
            closeness |= vectors.nearest(vector)
        _send({"answers": number, "closeness": list(closeness.items())})

    def _current(self, wanted: Range) -> Vectors:
        """Return a partition's vectors, with the passages that it has now."""
        version, vectors = self._partitions.get(wanted.partition, ("", None))
        if not vectors or version != wanted.version:
            if vectors:
                vectors.save()
            vectors = Vectors(wanted.partition, self._encoder, self._cache)
            self._partitions[wanted.partition] = wanted.version, vectors
        after = vectors.ids[-1] if vectors.ids else wanted.after
        if after < wanted.top or not vectors.ids:
            rows = passages(self._journal, after, wanted.top)
            vectors.extend({n: self._wording(wanted, label, text) for n, label, text in rows})
        return vectors

    def _wording(self, partition: Range, label: str, text: str) -> str:
        """Return what is embedded of a passage: its words, after the headings that it is under."""
        titles = label.split(" > ") if label and partition.has_headings else []
        topics = [title for title in titles if not self._untopical.fullmatch(title)]
        return ": ".join([*topics, BULLET_AND_DATE.sub("", text, 1)])


def _model_files(model: str, root: Path) -> files.ModelFiles:
    if found := files.find(model, root):
        return found
    _progress("download", 0, 0)
    return files.download(model, partial(_progress, "download"))


def _progress(stage: Stage, done: int, total: int) -> None:
    _send({"progress": (stage, done, total)})


def _send(report: Report) -> None:
    sys.stdout.write(json.dumps(report) + "\n")
    sys.stdout.flush()


def _listen(requests: queue.SimpleQueue[Request]) -> None:
    for line in sys.stdin:
        requests.put(Request(*json.loads(line)))
    os._exit(0)  # even in mid-download, so that a killed service leaves no worker behind


def main() -> None:
    start = Start(*json.loads(sys.stdin.readline()))
    requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    try:
        Worker(start).serve(requests)
    except Exception as error:  # the libraries' errors share no base class
        _send({"error": " ".join(str(error).split()) or type(error).__name__})
        os._exit(1)


if __name__ == "__main__":
    main()
