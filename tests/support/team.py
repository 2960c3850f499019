"""A temporary home, the stand-ins around it, and the service that runs on it."""

import contextlib
import json
import logging
import os
import shutil
import subprocess
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import psutil

from tests.support.botapi import BotApi
from tests.support.chat import OWNER, Chat
from tests.support.claude import API_KEY, Claude
from tests.support.openai import KEYLESS, Compatible
from tests.support.service import InThread, Subprocess, launch
from tests.support.waiting import IMPORT_PATIENCE, Waiter

REPOSITORY = Path(__file__).parents[2]


class Team:
    def __init__(self, folder):
        self.home, self._log = folder / "home", folder / "output.txt"
        self.home.mkdir()
        self._log.touch()
        self.wait = Waiter()
        self.wait.trouble, self.wait.scene = self._trouble, self._scene
        self.telegram, self.model = BotApi(self.now), Claude(self.wait)
        self.service, self._shared, self._orphans = None, None, []
        self._offset, self._settings, self._env, self.secrets = 0, {}, {}, set()
        self._passed = 0
        # Nothing else of the developer's environment, least of all a real key, gets through.
        self.environ = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
        self.configure(
            owners=[OWNER],
            timezone=_afternoon_zone(),
            providers={"anthropic": {"base_url": self.model.url}},
            telegram={"api_url": self.telegram.url},
            recall={"model": "off"},
        )
        self.add_secret("ANTHROPIC_API_KEY", API_KEY)
        self.copy("whitelist.yaml")
        self._handler = logging.FileHandler(self._log, encoding="utf-8")
        self._handler.setFormatter(logging.Formatter("%(levelname)s %(name)s: %(message)s"))
        logging.getLogger().addHandler(self._handler)

    def write(self, name, text, mode=0o644):
        """Replaces a file of the home in one step, so that a reload never sees half of it."""
        path, draft = self.home / name, self.home.parent / "draft"
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text, encoding="utf-8")
        draft.chmod(mode)
        return draft.replace(path)

    def read(self, name):
        path = self.home / name
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def copy(self, *names):
        """Brings in files or folders of the starter home."""
        for name in names:
            source, target = REPOSITORY / name, self.home / name
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target, dirs_exist_ok=True)
            else:
                shutil.copy(source, target)

    def configure(self, **settings):
        """Sets top-level keys of config.yaml."""
        self._settings |= settings
        self.write("config.yaml", _yaml(self._settings))

    def use(self, *providers):
        """Serves these providers too. The first becomes the home's, with the model `big`."""
        self.model.server_close()
        self.model = Compatible(self.wait)
        sections = {"anthropic": {"base_url": self.model.url}}
        for name in set(providers) - {"anthropic"}:
            sections[name] = {"base_url": f"{self.model.url}/{name}/v1"}
            if name not in KEYLESS:
                self.add_secret(f"{name.upper()}_API_KEY", API_KEY)
        self.configure(providers=sections)
        if providers[0] != "anthropic":
            self.configure(model=f"{providers[0]}/big")

    def add_secret(self, name, value):
        self._env[name] = value
        self.secrets.add(value.rpartition(":")[2])  # a token's first half is its bot's public id
        self.write(".env", "".join(f"{k}={v}\n" for k, v in self._env.items()), 0o600)

    @property
    def shared(self):
        """The owner's chat with the shared bot, which exists from its first use."""
        self._shared = self._shared or self._new_bot("shared", "TELEGRAM_BOT_TOKEN")
        return self._shared

    def hire(self, name, creed=None, shared=False, **profile):
        """Writes a persona, and returns the owner's chat with its bot."""
        if not shared:
            profile["token_env"] = f"BOT{len(self.telegram.accounts)}_TOKEN"
        chat = self.shared if shared else self._new_bot(name, profile["token_env"])
        self.workspace(name).mkdir(parents=True, exist_ok=True)
        head = _yaml({"role": f"The role of {name}"} | profile)
        self.write(f"personas/{name}.md", f"---\n{head}---\n{creed or f'The creed of {name}.'}\n")
        return chat

    def _new_bot(self, name, variable):
        account = self.telegram.register(name)
        self.add_secret(variable, account.token)
        return Chat(account, self.wait)

    def workspace(self, name):
        return self.home / "workspaces" / name

    def now(self):
        return time.time() + self._offset

    def steady(self):
        """The time that has passed, which `advance` adds to and `set_clock` does not."""
        return time.monotonic() + self._passed

    def advance(self, seconds=0, minutes=0, hours=0):
        """Moves the clock of a service begun with `start`."""
        assert not isinstance(self.service, Subprocess), "a spawned service keeps real time"
        passing = seconds + 60 * minutes + 3600 * hours
        self._offset += passing
        self._passed += passing

    def set_clock(self, moment):
        """To an aware datetime, or a time such as "2027-03-01 08:00" in the home's zone."""
        if isinstance(moment, str):
            zone = ZoneInfo(self._settings["timezone"])
            moment = datetime.fromisoformat(moment).replace(tzinfo=zone)
        self._offset = moment.timestamp() - time.time()

    def tick(self):
        """Lets the periodic jobs run twice over, then settles."""
        done = []

        async def count():
            done.append(1)

        self.service.app.rt.ticks.append(count)
        self.wait(lambda: len(done) > 1, "the periodic jobs")
        self.service.app.rt.ticks.remove(count)
        self.settle()

    def start(self):
        """Runs the service on a thread of this process."""
        self._launch(lambda: InThread(self.home, dict(self.environ), self.now, self.steady))

    def spawn(self, fresh=False):
        """Runs `retinue run`, until its first call to Telegram. `fresh` is as for `launch`."""
        since, environ = time.monotonic(), self.child_environ()

        def ready():
            return any(c.at > since for a in self.telegram.accounts for c in a.called("getMe"))

        self._launch(lambda: Subprocess(self.home, environ, self._log, ready, fresh))

    def _launch(self, make):
        assert not self.service, "the service is running already"
        self.service = make()
        try:
            self.wait(self.service.ready, "the service to start", IMPORT_PATIENCE)
        except AssertionError:
            with contextlib.suppress(AssertionError):  # the first failure says it all
                self.stop()
            raise

    def stop(self):
        service, self.service = self.service, None
        if service:
            service.stop()

    def restart(self):
        again = self.spawn if isinstance(self.service, Subprocess) else self.start
        self.stop()
        again()

    def kill(self):
        """`kill -9` for a spawned service."""
        self._orphans += self.service.kill()
        self.service = None

    def run(self, function):
        """Awaits `function(app)` on the loop of a started service, and returns its result."""
        return self.service.run(function)

    def settle(self, ended=False):
        """Waits until a started service has nothing to do but wait for the owner or the clock.

        With `ended`, it must not be waiting for those either: every chain is over.
        """

        async def idle(app):
            queued = any(account.updates for account in self.telegram.accounts)
            async with app.rt.journal.write() as tx:  # so that no work moves between the looks
                return not (
                    queued
                    or app._engine._tasks
                    or await tx.inbox.waiting()
                    or await tx.conversations.due()
                    or await tx.outbox.waiting_places()
                    or (ended and await tx.chains.live())
                )

        self.wait(lambda: self.run(idle) and self.run(idle), "the service to settle", 60)

    def cli(self, *arguments, stdin="", fresh=False):
        words, environ = [*map(str, arguments)], self.child_environ()
        with tempfile.TemporaryDirectory() as folder:
            files = Path(folder, "output"), Path(folder, "errors")
            process = launch(words, environ, self.home.parent, *files, stdin, fresh)
            try:
                process.wait(60)
            finally:
                process.kill()
            texts = [file.read_text("utf-8") for file in files]
        with self._log.open("a", encoding="utf-8") as log:
            log.writelines(texts)
        return subprocess.CompletedProcess(words, process.returncode, *texts)

    def child_environ(self):
        python = {"PYTHONPATH": str(REPOSITORY), "PYTHONUNBUFFERED": "1"}
        return self.environ | python | {"RETINUE_HOME": str(self.home)}

    @property
    def log(self):
        """Log records and the output of commands, then any log files in the home."""
        files = [self._log, *self.home.rglob("*.log")]
        return "".join(file.read_text("utf-8", "replace") for file in files if file.is_file())

    def _trouble(self):
        complaints = self.model.complaints + self.telegram.complaints
        return "\n".join(complaints) or (self.service and self.service.death())

    def _scene(self):
        lines = [f"{a.name}: {m!r:.500}" for a in self.telegram.accounts for m in a.messages[-8:]]
        lines += [f"model: {prompt}" for prompt in self.model.prompts[-5:]]
        return "\n".join([*lines, f"log: {self.log[-3000:]}"])

    def close(self):
        """Stops everything, then fails the test for a refused request or a leaked secret."""
        try:
            self.stop()
        finally:
            for orphan in self._orphans:
                with contextlib.suppress(psutil.Error):
                    orphan.kill()
            self.telegram.server_close()
            self.model.server_close()
            logging.getLogger().removeHandler(self._handler)
            self._handler.close()
        assert not self._trouble(), self._trouble()
        exposed = {
            "a chat": str([call.params for bot in self.telegram.accounts for call in bot.calls]),
            "the model": str([prompt.body for prompt in self.model.prompts]),
            "the log": self.log,
        }
        for place, text in exposed.items():
            for secret in self.secrets:
                at = text.find(secret)
                assert at < 0, f"a secret reached {place}: {text[max(0, at - 200) : at + 60]}"


def _yaml(fields):
    """One key to a line, with values as JSON, which YAML reads."""
    return "".join(f"{k}: {json.dumps(v, ensure_ascii=False)}\n" for k, v in fields.items())


def _afternoon_zone():
    """Where it is past 14:00 and not yet 15:00, so that no test meets the digest or midnight."""
    ahead = (14 - datetime.now(UTC).hour + 12) % 24 - 12
    return f"Etc/GMT{-ahead:+d}"  # these zones count westward
