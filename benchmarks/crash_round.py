"""One home's share of the crash campaign: lives that end in SIGKILL, then a calm one."""

import os
import random
import signal
import time
from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import psutil

from benchmarks import crash_lessons, crash_oracle
from benchmarks.crash_launch import Clock
from benchmarks.crash_model import PERSONAS, Model
from benchmarks.crash_owner import KINDS, Owner, ledger
from tests.support.botapi import DROP, HANG, LOST_ANSWER, flood, outage
from tests.support.service import HURRIED
from tests.support.team import Team

FAULTS = {
    "429": flood(1),
    "500": outage(500),
    "502": outage(502),
    "dropped": DROP,
    "hung": HANG,
    "dropped once accepted": LOST_ANSWER,
}
FAULTY_METHODS = (
    "sendMessage",
    "sendMessage",
    "sendMessage",
    "edit.*",
    "getUpdates",
    "answerCall.*",
)
AIMS = {"start-up": 8, "recovery": 10, "any": 22, "model": 12, "send": 16, "command": 14}
AIMS |= {"memory": 10, "tap": 8, "lesson": 6}
PROJECT_AIMS = {"clone": 6, "merge": 7, "push": 7}
BAIT = {"memory": "memory", "command": "command", "tap": "command", "lesson": "correction"}
PROJECT_SECONDS = 12
START_SECONDS, AIM_SECONDS, STUCK_SECONDS = 90, 1.5, 20
RECOVERY_SECONDS = 0.25
UNTAPPED = {"Undo", "Merge", "Recover"}
"""Buttons that the owner chose to leave, and that must therefore have done nothing."""
ZONE = "Etc/UTC"


class Round:
    """Runs and kills the service for one home. Each run of the service is a life.

    The seed fixes each life's aim (the moment to kill it at), faults and downtime. Timing is the
    machine's.
    """

    def __init__(self, folder, seed, launcher, with_project):
        self._folder, self._launcher, self._rng = folder, launcher, random.Random(seed)
        self._team, self._clock = Team(folder), Clock(folder / "clock")
        self._team.configure(timezone=ZONE)
        self._owner = Owner(self._team, random.Random(f"{seed} owner"), with_project)
        self._project = self._owner.project
        self._aims = AIMS | PROJECT_AIMS if with_project else AIMS
        self._team.model.default = self._model = Model(random.Random(f"{seed} model"), self._soon)
        self._oracle = crash_oracle.Oracle(self._team, self._owner)
        self._bots = self._team.telegram.accounts
        self._pid, self._boot = 0, {False: 0.6, True: 1.5}
        self.counts = {name: Counter() for name in ("kills", "in_flight", "faults", "messages")}
        self.violations = set()

    def play(self, colds):
        """Run every life, then a calm one, and check the result.

        `colds` says for each life whether it begins in a new interpreter.
        """
        try:
            for kind in KINDS:
                self._owner.give_job(kind)
            if self._project:
                self._owner.give_job("branch")
            for life, cold in enumerate(colds):
                self._live(life, cold)
            self._calm()
            self.violations.update(self._oracle.at_end())
            self._tally()
            screen = (f"{chat.bot.name}: {message}\n" for chat, message in self._owner.screen())
            (self._folder / "screen.txt").write_text("".join(screen), "utf-8")
        finally:
            if self._pid:
                self._end(signal.SIGKILL)
            self._close()

    def _live(self, life, cold):
        aim = self._rng.choices([*self._aims], [*self._aims.values()])[0]
        moment = self._rng.random()
        self._inject_faults()
        self._clock.skip(self._rng.uniform(0, 60))
        self._start(cold)
        if aim == "start-up":
            self._until(self._is_up, moment * self._boot[cold])
        elif self._come_up(cold) and aim == "recovery":
            time.sleep(moment * RECOVERY_SECONDS)
        elif aim in PROJECT_AIMS:
            self._work_on_project(life, aim, moment)
        else:
            self._work(life, aim, moment)
        phase = "start-up" if not self._is_up() else "recovery" if aim == "recovery" else "serving"
        self._end(signal.SIGKILL)
        busy = crash_oracle.in_flight(self._team.home)
        self.counts["kills"].update(["total", f"in {phase}"])
        if cold:
            self.counts["kills"]["after a cold start"] += 1
        self.counts["kills"]["serving, with work in flight"] += bool(busy and phase == "serving")
        self.counts["in_flight"].update(busy if phase != "start-up" else [])
        self.violations.update(self._oracle.after_kill())

    def _work(self, life, aim, moment):
        """Keep the team busy, and return a few milliseconds after the aim's next sign."""

        def tend():
            self._owner.tend(life)

        self._owner.give_job()
        self._until(tend, 0.1 + moment * (1.0 if aim == "any" else 0.4))
        before = self._signs(aim)
        for name in PERSONAS if aim == "memory" else [None]:  # any one chat may be held up
            self._owner.give_job(BAIT.get(aim), name)
        patience = max(AIM_SECONDS, 2 * self._boot[False])  # longer on a busy machine
        if aim == "lesson":  # a denial, a draft and a tap come first
            patience *= 3
        if aim == "any":
            self._until(tend, moment * 0.1)
        elif self._until(lambda: tend() or self._signs(aim) != before, patience):
            time.sleep(moment**3 * (0.003 if aim in ("memory", "lesson") else 0.04))

    def _work_on_project(self, life, aim, moment):
        """Return soon after a clone, a merge or a push begins.

        Merge and Push are saved for the lives that aim at them, since a result is slow to make.
        """
        project = self._project
        labels = {"clone": [], "push": ["Push"], "merge": ["Push", "Merge"]}[aim]
        posted = sum(kind == "branch" for kind, _ in self._owner.jobs.values())
        is_building = posted > project.count_results()
        if aim == "clone" or not (is_building or project.is_due(labels[-1])):
            self._owner.give_job("branch")
        before = self._project_signs(aim)

        def has_begun():
            self._owner.tend(life)
            project.tend(labels)
            return self._project_signs(aim) - before

        if self._until(has_begun, PROJECT_SECONDS, pause=0.01):
            time.sleep(moment**2 * 0.1)

    def _project_signs(self, aim):
        if aim == "clone":
            return {name for name in self._project.copies() if name.startswith("draft-")}
        return self._oracle.attempts("push_branch" if aim == "push" else "merge")

    def _signs(self, aim):
        if aim == "command":
            return ledger(self._team)
        if aim == "memory":  # the folder changes when a draft appears in it
            return (self._team.home / "memory").stat().st_mtime_ns
        if aim == "lesson":
            return self._team.read(crash_lessons.FILE)
        if aim == "model":
            return len(self._team.model.prompts)
        return sum(len(bot.toasts if aim == "tap" else bot.messages) for bot in self._bots)

    def _inject_faults(self):
        """Choose the Telegram and model faults for the next life."""
        for bot in self._bots:
            bot.faults.clear()
            if self._rng.random() < 0.4:
                fault = self._rng.choice([*FAULTS.values()])
                bot.fail(self._rng.choice(FAULTY_METHODS), fault, self._rng.randint(1, 2))
        if self._rng.random() < 0.1:  # enough to outlast the retries, and raise a Retry card
            self._model.outages[self._rng.choice(PERSONAS)] = 6

    def _calm(self):
        """Run a last life with no faults or new jobs, answering cards until nothing is left."""
        self._model.stormy = False
        for bot in self._bots:
            bot.faults.clear()
        self._start(cold=False)
        if self._come_up(cold=False):
            self._drain()
            self.violations.update(self._oracle.at_end())  # before Stop and Cancel can tidy up
            self._try_other_buttons()
            self._drain()
        self._end(signal.SIGTERM)

    def _drain(self):
        seen, since, quiet = None, time.monotonic(), 0
        while quiet < 2 and time.monotonic() - since < STUCK_SECONDS and self._is_alive():
            self._owner.tend()
            time.sleep(0.05)
            if (now := (self._signs("send"), self._signs("model"))) != seen:
                seen, since = now, time.monotonic()
            unread = any(bot.updates for bot in self._bots) or self._owner.cards()
            left = self._oracle.unfinished()
            if self._project:
                left += self._project.unconfirmed() + self._project.copies()
            quiet = 0 if unread or left else quiet + 1
            if any(row.startswith("schedule") for row in left) and not self._oracle.moving():
                self._clock.skip(15)

    def _try_other_buttons(self):
        """Tap each leftover Stop, Skip and Cancel, which must still get an answer."""
        left = [(chat, m) for chat, m in self._owner.screen() if m.buttons and not m.tapped]
        left = [(chat, m) for chat, m in left if UNTAPPED.isdisjoint(m.buttons)]
        taps = [(chat.bot, m, chat.tap(next(iter(m.buttons)), m)) for chat, m in left]
        for bot, message, tap in taps:
            number = tap["callback_query"]["id"]
            if not self._until(lambda b=bot, n=number: b.toasts[n] is not None, STUCK_SECONDS):
                self.violations.add(("dead card", f"no answer to a tap on: {message.text}"))
                return

    def _start(self, cold):
        self._pid = self._launcher.start(
            cold=cold,
            pace={} if cold else HURRIED,
            environ=self._team.child_environ(),
            log=str(self._folder / "output.txt"),
        )
        self._began = time.monotonic()

    def _is_up(self):
        return any(bot.calls and bot.calls[-1].at > self._began for bot in self._bots)

    def _is_alive(self):
        return psutil.Process(self._pid).status() != psutil.STATUS_ZOMBIE

    def _come_up(self, cold):
        self._until(lambda: self._is_up() or not self._is_alive(), START_SECONDS)
        self._boot[cold] = time.monotonic() - self._began
        if not (up := self._is_up()):
            self.violations.add(("service failed", "it did not start"))
        return up

    def _end(self, how):
        """Signal the service alone. Its commands are left running, as in a real crash."""
        os.kill(self._pid, how)
        if not self._until(lambda: not self._is_alive(), STUCK_SECONDS):
            os.kill(self._pid, signal.SIGKILL)
        status, self._pid = self._launcher.reap(), 0
        if status != (-how if how == signal.SIGKILL else 0):
            self.violations.add(("service failed", f"exit status {status} after {how.name}"))

    def _until(self, probe, seconds, pause=0.004):
        deadline = time.monotonic() + seconds
        while not (found := probe()) and time.monotonic() < deadline:
            time.sleep(pause)
        return found

    def _soon(self):
        return f"{datetime.fromtimestamp(self._clock.now() + 120, ZoneInfo(ZONE)):%Y-%m-%d %H:%M}"

    def _tally(self):
        names = {id(fault): f"Telegram {name}" for name, fault in FAULTS.items()}
        calls = [call for bot in self._bots for call in bot.calls if call.fault]
        self.counts["faults"] = (
            Counter(names[id(call.fault)] for call in calls) + self._model.faults
        )
        unanswered = [c for c in calls if c.fault == LOST_ANSWER and c.method == "sendMessage"]
        self.counts["messages"].update(
            {
                "sent": len(self._owner.screen()),
                "repeated": self._oracle.repeats(),
                "accepted, then the connection dropped": len(unanswered),
            }
        )
        self.counts["jobs"] = Counter(kind for kind, _ in self._owner.jobs.values())
        self.counts["cards"] = self._owner.counts
        self.counts["receipts"] = self._owner.receipts.counts
        self.counts["lessons"] = self._owner.lessons.counts
        if self._project:
            self.counts["results"] = self._project.counts
        self.counts["totals"] = Counter(
            {"commands run": ledger(self._team).total(), "model requests": self._signs("model")}
        )

    def _close(self):
        """Close the harness, which looks for leaked secrets. Its complaints are counted already."""
        self._team.model.complaints.clear()
        self._team.telegram.complaints.clear()
        try:
            self._team.close()
        except AssertionError as error:
            self.violations.add(("service failed", str(error)))
