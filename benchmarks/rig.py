"""A real `retinue run` between stand-ins that answer at once, and ways to time it. Linux only."""

import contextlib
import json
import os
import resource
import statistics
import tempfile
import threading
import time
from pathlib import Path

import psutil

from tests.support.team import Team

STARTER = ("checks.yaml", "skills", "pipelines")
CHAT_SECONDS = 1.1
"""Telegram allows about one message a second in a chat, and the service keeps to that."""


class Bench:
    """The starter home without its hooks, and personas that each have a bot of their own."""

    def __init__(self, team, personas):
        self.team = team
        team.copy(*STARTER)
        team.configure(budget={"daily": 100_000})
        team.model.default = "Hello."
        self.chats = [team.hire(f"p{number}") for number in range(personas)]
        self._replies = {chat.bot.id: _Watch(chat.bot) for chat in self.chats}
        self._spoken = dict.fromkeys(self._replies, 0.0)

    def inject(self, source):
        """Have the service's interpreter run this source before anything else."""
        folder, environ = self.team.home.parent, self.team.child_environ()
        (folder / "sitecustomize.py").write_text(source)
        path = os.pathsep.join([str(folder), environ["PYTHONPATH"]])
        self.team.child_environ = lambda: environ | {"PYTHONPATH": path}

    def start(self):
        """Start the service. Return the seconds until the first bot polls, and until the last."""
        began = time.monotonic()
        self.team.spawn(fresh=True)
        polls = [self.team.wait(lambda c=c: _polled(c, began), "a poll", 120) for c in self.chats]
        self.process = psutil.Process(self.team.service.process.pid)
        return min(polls) - began, max(polls) - began

    def send(self, chat, text):
        """Send a message. Return a function that awaits the reply and returns the seconds taken."""
        time.sleep(max(0, self._spoken[chat.bot.id] + CHAT_SECONDS - time.monotonic()))
        watch = self._replies[chat.bot.id]
        watch.sent.clear()
        self._spoken[chat.bot.id] = began = time.monotonic()
        chat.say(text)

        def took():
            assert watch.sent.wait(120), f"no answer to {text!r}\n{self.team.wait.scene()}"
            return watch.at - began

        return took

    def replies(self, count, chats=None, text="hi"):
        """Send messages one at a time, round the chats, and return the seconds that each took."""
        chats, times = chats or self.chats, []
        for number in range(count):
            times.append(self.send(chats[number % len(chats)], text)())
            time.sleep(0.02)  # the service records what it sent
        return times

    def cpu(self):
        """Return the seconds that the service's threads have run for."""
        return time.clock_gettime(~self.process.pid << 3 | 2)  # as clock_getcpuclockid(3) does

    def megabytes(self):
        family = [self.process, *self.process.children(recursive=True)]
        return round(sum(process.memory_info().rss for process in family) / 2**20, 1)

    def rest(self):
        """Wait until the service has done what follows a start, such as loading the SDK."""
        while True:
            before = self.cpu()
            time.sleep(1)
            if self.cpu() - before < 0.05:
                return


class _Watch:
    """Has a stand-in's long poll sleep until there is news, and notes when the bot speaks.

    The tests' own poll looks every 5 ms, which would add to each figure and, with hundreds of
    bots, take a core.
    """

    def __init__(self, bot):
        self.sent, self.at = threading.Event(), 0.0
        self._news = threading.Condition()
        self._push, self._poll, self._send = bot.push, bot._poll, bot.api_sendMessage
        bot.push, bot._poll, bot.api_sendMessage = self.push, self.poll, self.send

    def push(self, update):
        with self._news:
            self._news.notify_all()
            return self._push(update)

    def poll(self, call, connection):
        def stall(ready):
            with self._news:
                self._news.wait_for(ready, call.params["timeout"])

        connection.stall = stall
        return self._poll(call, connection)

    def send(self, params):
        self.at = time.monotonic()
        self.sent.set()
        return self._send(params)


def _polled(chat, since):
    return next((call.at for call in chat.bot.called("getUpdates") if call.at > since), None)


@contextlib.contextmanager
def bench(personas):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))  # the stand-in's side of each socket
    with tempfile.TemporaryDirectory() as folder:
        team = Team(Path(folder).resolve())
        try:
            yield Bench(team, personas)
        finally:
            team.stop()
            team.telegram.server_close()
            team.model.server_close()
        assert not team.wait.trouble(), team.wait.trouble()


def ms(seconds):
    return round(seconds * 1000, 1)


def median_ms(times):
    return ms(statistics.median(times))


def report(measure):
    """Print the figures, with the load that the machine was under before and after them."""
    began, load = time.monotonic(), os.getloadavg()[0]
    figures = measure()
    loads = [round(load, 2), round(os.getloadavg()[0], 2)]
    machine = {"cores": os.cpu_count(), "load": loads, "seconds": round(time.monotonic() - began)}
    print(json.dumps(figures | machine, indent=2))
