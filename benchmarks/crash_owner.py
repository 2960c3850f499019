"""The crash campaign's owner, who gives jobs and answers cards, and knows only the screen."""

import re
from collections import Counter

from benchmarks.crash_lessons import Lessons
from benchmarks.crash_model import BUILDER, LEDGER, PERSONAS, TOKEN
from benchmarks.crash_project import BUTTONS, Project
from benchmarks.crash_undo import Receipts
from tests.support import pipelines

WEIGHTS = {"chat": 3, "memory": 4, "command": 4, "delegate": 2, "reminder": 1, "schedule": 1}
WEIGHTS |= {"pipeline": 1, "board": 1, "correction": 2}
KINDS = tuple(WEIGHTS)
TALK_RATE = 0.4
GOING_ON = ("Sign off", "Retry", "Try again", "No grants")
OLD_MEMORY = "# Memory\n\n## Facts\n" + "".join(f"- Old fact number {n}.\n" for n in range(200))


def furnish(team):
    """Set up the home, with limits out of the way so that every job has one right outcome."""
    team.configure(
        digest={"at": "off"},
        budget=dict.fromkeys(("daily", "chain", "daily_tokens", "chain_tokens"), "off"),
        delegation=dict.fromkeys(("per_pair", "per_pair_hourly", "per_chain"), 1000),
        limits={"steps": 1000},
        window={"tokens": 500_000, "memory_chars": 100_000},
    )
    pipelines.write(
        team,
        pipelines.role("worker", "request", tools="shell"),
        {
            "name": "check",
            "sign_off": "Is it good?",
            "inputs": "worker",
            "back": {"to": "worker", "times": 1},
        },
        pipelines.role("closer", "request"),
    )
    for name in PERSONAS:
        team.write(f"memory/{name}.md", OLD_MEMORY)
        team.write(f"workspaces/{name}/{LEDGER}", "")
    return {name: team.hire(name) for name in PERSONAS}


def ledger(team):
    """Count how often each token's command has begun."""
    files = team.home.glob(f"workspaces/*/{LEDGER}")
    return Counter(token for file in files for token in file.read_text().split())


def is_card(message):
    return any(label in message.buttons for label in ("Approve", *GOING_ON))


def _asked_for(card):
    """Return the tokens of the actions that a card asks for."""
    asked = re.sub(r"you denied: .*", "", card.text)
    return set(re.findall(rf"(?:echo|ring) ({TOKEN})", asked))


class Owner:
    def __init__(self, team, rng, with_project=False):
        self._team, self._rng = team, rng
        self.chats = furnish(team)
        self.receipts = Receipts(team, dict(self.chats), rng)
        self.lessons = Lessons(team, self.chats[PERSONAS[0]], rng)
        self.project = Project(team, rng) if with_project else None
        if self.project:
            self.chats[BUILDER] = self.project.chat
        self.jobs = {}  # token: (kind, persona)
        self.approved = {}  # token: whether
        self.early = set()  # tokens that had run before their card was answered
        self.counts = Counter()
        self._due = {}  # message: the life in which it is answered
        self._answered = set()
        self._talked = {}  # a card's handle: the token whose answer must come before the tap

    def give_job(self, kind=None, name=None):
        kind = kind or self._rng.choices(KINDS, [*WEIGHTS.values()])[0]
        name = BUILDER if kind == "branch" else name or self._rng.choice(PERSONAS)
        token = self._new_job(kind, name)
        opening = {"pipeline": "/run flow work on", "board": f"/task #{name} work on"}
        opening["correction"] = "please command"  # which is then denied, with a reason
        opening["branch"] = f"/task #{name} build"
        self.chats[name].say(f"{opening.get(kind, f'please {kind}')} {token}")
        return token

    def _new_job(self, kind, name):
        token = f"J{len(self.jobs):04}"
        self.jobs[token] = kind, name
        return token

    def _talk_past(self, chat, card):
        """Sometimes write to a card's chat, or reply to the card. Return that message's token."""
        if "Approve" not in card.buttons or self._rng.random() >= TALK_RATE:
            return None
        if self._rng.random() < 0.5:
            self.counts["talked past"] += 1
            return self.give_job("chat", chat.bot.name)
        self.counts["replied to"] += 1
        token = self._new_job("question", chat.bot.name)
        chat.reply(card, f"why? {token}")
        return token

    def _awaits_answer(self, chat, card, life):
        """Return whether a card stays open until a message sent past it is answered.

        A chat that its card blocked would thus hang, and break a rule.
        """
        handle = next(iter(card.buttons.values()), None)
        if handle not in self._talked and handle not in self._answered and life is not None:
            self._talked[handle] = self._talk_past(chat, card)
        token = self._talked.get(handle)
        return bool(token) and not any(f"done {token}" in m.text for m in chat.messages)

    def screen(self):
        return [(chat, message) for chat in self.chats.values() for message in chat.messages]

    def cards(self):
        return [(chat, m) for chat, m in self.screen() if is_card(m) and not m.tapped]

    def tend(self, life=None):
        """Act on all that is on the screen. Some is left for later unless `life` is None."""
        self.answer_cards(life)
        self.receipts.tend()
        self.lessons.tend()
        if self.project:
            self.project.tend(BUTTONS if life is None else ["Discard"])

    def answer_cards(self, life=None):
        """Answer the open cards, leaving a fifth for a few kills unless `life` is None."""
        for chat, card in self.cards():
            if self._awaits_answer(chat, card, life):
                continue
            if life is not None and card not in self._due:
                wait = self._rng.randint(1, 3) if self._rng.random() < 0.2 else 0
                self._due[card] = life + wait
                self.counts["left open across kills"] += bool(wait)
            if life is None or self._due[card] <= life:
                with chat.bot.lock:
                    if is_card(card):
                        chat.tap(label := self._choose(card), card)
                        if label == "Deny" and self._is_to_correct(card):
                            self.lessons.give_reason(chat, card)

    def _is_to_correct(self, card):
        return any(self.jobs[token][0] == "correction" for token in _asked_for(card))

    def _choose(self, card):
        """Pick a card's button. A second copy is always approved, which must not undo a denial."""
        handle = next(iter(card.buttons.values()))
        again = handle in self._answered
        self._answered.add(handle)
        label = next(label for label in ("Approve", *GOING_ON) if label in card.buttons)
        if label == "Approve" and not again:
            is_welcome = self._rng.random() < 0.75 and not self._is_to_correct(card)
            label = "Approve" if is_welcome else "Deny"
            # A call that was held back comes to a second card, whose answer then counts.
            for token in _asked_for(card):
                self.approved[token] = label == "Approve"
                self.early |= {token} & ledger(self._team).keys()
        self.counts["second copy" if again else label] += 1
        return label
