"""Undo in the crash campaign: the owner's taps on receipts, and the rules for them.

Each command leaves a file named after its token, which Undo removes.
"""

import re
from collections import Counter

from benchmarks.crash_model import TOKEN

RULES = ("undo lost", "undone untapped")
UNDO_RATE = 0.35


class Receipts:
    def __init__(self, team, chats, rng):
        self._team, self._chats, self._rng = team, chats, rng
        self.undone = {}  # a receipt whose Undo was tapped: its chat
        self.counts = Counter()
        self._read = Counter()  # persona: messages

    def tend(self):
        """Tap Undo on some new receipts, and again when told that a restart cut it short."""
        for name, chat in self._chats.items():
            messages = chat.messages
            for message in messages[self._read[name] :]:
                if "Undo" in message.buttons and self._rng.random() < UNDO_RATE:
                    self.undone[message] = chat
                    self._tap(message)
                elif "Press Undo again" in message.text:
                    self.counts["told to press again"] += 1
                    self._finish(chat)
            self._read[name] = len(messages)

    def _finish(self, chat):
        present = self._present()
        for receipt, where in self.undone.items():
            if where is chat and _written(receipt) & present:
                self._tap(receipt)

    def _tap(self, receipt):
        self.counts["Undo"] += 1
        self.undone[receipt].tap("Undo", receipt)

    def _present(self):
        return {file.stem for file in self._team.home.glob("workspaces/*/J*.txt")}

    def at_end(self, ran):
        """Check that of the commands that `ran`, just the undone ones have lost their files."""
        undone = {token for receipt in self.undone for token in _written(receipt)}
        present = self._present()
        yield from (("undo lost", token) for token in undone & present)
        yield from (("undone untapped", token) for token in set(ran) - present - undone)


def _written(receipt):
    text = receipt.text + (receipt.attachment or b"").decode()
    return set(re.findall(rf"✎ \S*({TOKEN})\.txt", text))
