"""The two ways to run the service. Both have `ready`, `death()` and `stop()`."""

import asyncio
import contextlib
import functools
import importlib
import subprocess
import sys
import threading
import traceback

import psutil

from tests.support import shortcuts
from tests.support.forks import Fork
from tests.support.waiting import PATIENCE

COMMAND = [sys.executable, "-m", "bot"]


# A service in this process waits less. A spawned one keeps its real pace.
HURRIED = {
    "bot.agent.engine": {"TICK_SECONDS": 0.1},
    "bot.models.providers": {"RETRY_SECONDS": (0.01, 0.01, 0.01, 0.01)},
    "bot.channels.telegram.account": {"PRIVATE_SECONDS": 0.001, "GROUP_SECONDS": 0.001},
    "bot.channels.telegram.sender": {"STOP_SECONDS": 0.5},
    "bot.channels.telegram.poller": {"FIRST_WAIT": 0.05},
    "bot.channels.send_queue": {"FIRST_WAIT": 0.05},
}


@functools.cache
def _hurried_app():
    for name, constants in HURRIED.items():
        for constant, value in constants.items():
            assert hasattr(importlib.import_module(name), constant)
            setattr(sys.modules[name], constant, value)
    shortcuts.load_sdk()
    return importlib.import_module("bot.app")


def launch(arguments, environ, folder, output, errors, stdin="", fresh=False):
    """Starts `retinue`: in a new interpreter if `fresh`, or in a fork that has its imports."""
    if not fresh:
        return Fork(arguments, environ, folder, output, errors, stdin)
    with output.open("ab") as out, errors.open("ab") as err:
        streams = {"stdin": subprocess.PIPE, "stdout": out, "stderr": err}
        process = subprocess.Popen([*COMMAND, *arguments], env=environ, cwd=folder, **streams)
    with contextlib.suppress(BrokenPipeError), process.stdin:
        process.stdin.write(stdin.encode())
    return process


class InThread:
    def __init__(self, home, environ, now, steady):
        self._steady = steady
        self.app = self._loop = self._task = self._error = None
        serving = self._serve(_hurried_app().open_app, home, environ, now)
        self._begun = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(serving,), daemon=True)
        self._thread.start()
        self._begun.wait()

    async def _serve(self, open_app, home, environ, now):
        self._loop, self._task = asyncio.get_running_loop(), asyncio.current_task()
        self._begun.set()
        try:
            async with open_app(home, environ=environ, now=now) as app:
                app.rt.journal.steady = self._steady
                self.app = app
                await app.serve()
            self._error = "serve() returned"
        except asyncio.CancelledError:
            pass
        except BaseException:
            self._error = traceback.format_exc()

    def ready(self):
        return self.app is not None

    def death(self):
        return self._error

    def run(self, function):
        return asyncio.run_coroutine_threadsafe(function(self.app), self._loop).result(PATIENCE)

    def stop(self):
        with contextlib.suppress(RuntimeError):  # the loop has closed already
            self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join(PATIENCE)
        assert not self._thread.is_alive(), f"the service did not stop:\n{self._holdouts()}"
        assert not self._error, f"the service failed:\n{self._error}"

    def _holdouts(self):
        tasks = [f"{task!r:.300}" for task in asyncio.all_tasks(self._loop)]
        frames = [traceback.format_stack(frame, 3) for frame in sys._current_frames().values()]
        return "\n".join([*tasks, *map("".join, frames)])


class Subprocess:
    """A process of its own, which can be killed."""

    def __init__(self, home, environ, log, ready, fresh):
        self.ready = ready
        arguments = ["run", "--home", str(home)]
        self.process = launch(arguments, environ, home.parent, log, log, fresh=fresh)

    def death(self):
        return self.process.poll() is not None and f"it exited with {self.process.returncode}"

    def kill(self):
        """Sends SIGKILL to the service alone, and returns the processes that it leaves behind."""
        orphans = psutil.Process(self.process.pid).children(recursive=True)
        self.process.kill()
        self.process.wait()
        return orphans

    def stop(self):
        assert not self.death(), f"the service failed: {self.death()}"
        self.process.terminate()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
