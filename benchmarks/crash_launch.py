"""Starting `retinue run` for the crash campaign: in a new interpreter, or in a fork of this one.

As a program it is the fork server, which does once what every start would do alike: the imports,
parsing the starter files, and the sandbox's self-test. It opens no home.
"""

import contextlib
import gc
import importlib
import json
import mmap
import os
import runpy
import struct
import subprocess
import sys
import time
from pathlib import Path

from tests.support.forks import parse_starter_files

REPOSITORY = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "benchmarks.crash_launch"]
LIBRARIES = """aiosqlite anthropic anthropic.resources.messages cronsim cyclopts dotenv filelock
genai_prices genai_prices.data httpcore httpcore2 httpx jinja2.sandbox markdown_it psutil pydantic
regex ruamel.yaml telegram telegram.request tree_sitter_bash watchfiles"""
MODULES = """anyio._backends._asyncio bot.app bot.cli.parser bot.cli.serve bot.models.anthropic
bot.tools.sealed.selftest"""


class Clock:
    """How far the service's wall clock is ahead, in a file that both sides map."""

    def __init__(self, path):
        with Path(path).open("a+b") as file:
            file.truncate(8)
            self._shared = mmap.mmap(file.fileno(), 8)
        self._real = time.time

    def ahead(self):
        return struct.unpack("d", self._shared)[0]

    def skip(self, seconds):
        self._shared[:] = struct.pack("d", self.ahead() + seconds)

    def now(self):
        return self._real() + self.ahead()


class Launcher:
    """Runs one service at a time. `start` returns its process id, and `reap` its exit status."""

    def __init__(self, clock):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        environ = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "PYTHONPATH": str(REPOSITORY)}
        self._server = subprocess.Popen(
            [*COMMAND, str(clock)], env=environ, cwd=REPOSITORY, **pipes
        )

    def start(self, **order):
        return self._ask(json.dumps(order))

    def reap(self):
        return self._ask("")

    def _ask(self, line):
        print(line, file=self._server.stdin)
        return int(self._server.stdout.readline())

    def close(self):
        self._server.communicate()


def serve_forks(clock):
    for name in LIBRARIES.split():
        with contextlib.suppress(ImportError):  # the list only saves time
            importlib.import_module(name)
    time.time = Clock(clock).now  # before `bot` binds it
    for name in MODULES.split():
        importlib.import_module(name)
    parse_starter_files()
    sys.modules["bot.home.i18n"].catalogue()
    _build_validators()
    sys.modules["bot.tools.sealed.selftest"].report()
    gc.freeze()
    while line := sys.stdin.readline():
        if not (pid := os.fork()):
            return become_service(clock, json.loads(line))
        print(pid, flush=True)
        if not sys.stdin.readline():  # the campaign has gone
            os.kill(pid, 9)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
    return None


def _build_validators():
    """Build the pydantic validators that the program and the SDK would build on first use."""
    models = [sys.modules["pydantic"].BaseModel]
    while models:
        model = models.pop()
        models += model.__subclasses__()
        if model.__module__.startswith(("bot.", "anthropic.types.raw_", "anthropic.types.parsed_")):
            model.model_rebuild(raise_errors=False)


def become_service(clock, order):
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    output = os.open(order["log"], os.O_WRONLY | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.chdir(order["environ"]["HOME"])
    if order["cold"]:
        os.execve(sys.executable, [*COMMAND, clock, json.dumps(order)], order["environ"])
    os.environ.clear()
    os.environ.update(order["environ"])
    os.environ["SSL_CERT_DIR"] = str(Path.cwd())  # or each HTTP client reads the machine's bundle
    run(order)


def run(order):
    for module, constants in order["pace"].items():
        vars(importlib.import_module(module)).update(constants)
    sys.argv = ["retinue", "run"]
    runpy.run_module("bot", run_name="__main__")


if __name__ == "__main__":
    if sys.argv[2:]:
        time.time = Clock(sys.argv[1]).now
        run(json.loads(sys.argv[2]))
    else:
        serve_forks(sys.argv[1])
