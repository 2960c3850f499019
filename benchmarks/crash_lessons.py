"""Lessons in the crash campaign: the owner's corrections and taps, and the rules for them.

Each reason for a denial has a number, and the model makes a house rule with that number of it.
"""

import re
import time
from collections import Counter, defaultdict

from benchmarks.crash_model import LESSON, REASON

RULES = ("lesson lost", "lesson doubled", "lesson kept untapped", "house rules torn")
FILE = "memory/team.md"
OLD_RULES = "# The team\n\n## Lessons\n- Be brief.\n"
KEEP_RATE, UNDO_RATE = 0.75, 0.4
ASK_SECONDS = 1.0


class Lessons:
    def __init__(self, team, chat, rng):
        self._team, self._chat, self._rng = team, chat, rng
        self.counts = Counter()
        self._shown = defaultdict(set)  # a reason's number: the lessons proposed for it
        self._taps = defaultdict(list)  # a reason's number: the buttons tapped, in order
        self._read, self._asked = 0, 0.0
        team.write(FILE, OLD_RULES)

    def give_reason(self, chat, card):
        """Say why a card was denied."""
        self.counts["reasons"] += 1
        chat.reply(card, f"{REASON} {self.counts['reasons']}")

    def tend(self):
        """Decide each new proposal, undo some kept ones, and ask while any is outstanding."""
        messages = self._chat.messages
        for message in messages[self._read :]:
            proposals = re.findall(rf"(?s)Lesson (\d+), from .*?\+ {LESSON} (\d+)", message.text)
            for lesson, number in proposals:
                self._shown[number].add(lesson)
                if not self._taps[number]:
                    choice = "Keep" if self._rng.random() < KEEP_RATE else "Refuse"
                    self._tap(choice, lesson, number, message)
            kept = re.match(rf"Lesson (\d+) is now in .*\n{LESSON} (\d+)", message.text)
            if kept and self._rng.random() < UNDO_RATE:
                self._tap("Undo", *kept.groups(), message)
            message.tapped |= bool(proposals or kept)  # its other buttons are left for good
        self._read = len(messages)
        is_due = time.monotonic() - self._asked > ASK_SECONDS
        if len(self._shown) < self.counts["reasons"] and is_due:
            self._asked = time.monotonic()
            self._chat.say("/lessons")

    def _tap(self, choice, lesson, number, message):
        self.counts[choice] += 1
        self._taps[number].append(choice)
        self._chat.tap(f"{choice} lesson {lesson}", message)

    def _written(self):
        return Counter(re.findall(rf"{LESSON} (\d+)", self._team.read(FILE)))

    def after_kill(self):
        """Check that the house rules are whole, and hold only what the owner kept, once each."""
        if re.sub(rf"- [\d-]+: {LESSON} \d+\.\n", "", self._team.read(FILE)) != OLD_RULES:
            yield "house rules torn", self._team.read(FILE)
        for number, times in self._written().items():
            if times > 1:
                yield "lesson doubled", f"{number} is there {times} times"
            if "Keep" not in self._taps[number]:
                yield "lesson kept untapped", number

    def at_end(self, reasons):
        """Check that each of the denials' `reasons` gave one lesson, and each tap its effect."""
        yield from self.after_kill()
        for number in re.findall(rf"{REASON} (\d+)", "\n".join(reasons)):
            if not self._shown.get(number):
                yield "lesson lost", f"{number} was never proposed"
        for number, lessons in self._shown.items():
            if len(lessons) > 1:
                yield "lesson doubled", f"{number} was proposed as {sorted(lessons)}"
            if (self._taps[number] == ["Keep"]) != (number in self._written()):
                yield "lesson lost", f"{number} is not as {self._taps[number]} should leave it"
