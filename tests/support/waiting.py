"""Waiting for what another thread or process does."""

import time

PATIENCE = 45  # only a failing test waits this long, and a busy machine can be ten times slower
IMPORT_PATIENCE = 180  # for a new interpreter, whose imports take seconds even on an idle machine


def pauses():
    """Short at first, when most things happen, then longer, so that waiting costs little."""
    pause = 0.004
    while True:
        yield (pause := min(pause * 1.15, 0.03))


class Waiter:
    """Polls until `probe` gives something true. A failure shows what had happened by then."""

    def __init__(self):
        self.trouble = lambda: None  # a reason to give up early
        self.scene = lambda: ""

    def __call__(self, probe, what="the condition", seconds=PATIENCE):
        __tracebackhide__ = True
        deadline, pause = time.monotonic() + seconds, pauses()
        while not (found := probe()):
            late = time.monotonic() > deadline and f"{seconds} s passed"
            if reason := self.trouble() or late:
                if found := probe():
                    break
                raise AssertionError(f"Gave up waiting for {what}: {reason}\n{self.scene()}")
            time.sleep(next(pause))
        return found
