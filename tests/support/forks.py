"""`retinue` in a real process that is spared its imports: a fork of one that has made them.

Imports take three seconds, and most commands a tenth of that. As a program, this file is the
parent of the forks. It patches nothing of the product.
"""

import atexit
import functools
import gc
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

MODULES = (
    "bot.cli.parser",
    "bot.app",
    "bot.models.anthropic",
    "anyio._backends._asyncio",
    "genai_prices.data",
    "httpcore",
    "httpcore2",
    "markdown_it",
)
_asking = threading.Lock()


class Fork:
    """The part of `subprocess.Popen` that tests use. Output is added to the files named.

    `stdin` is the text to pipe in, or None if the output is a terminal to be read from too.
    """

    def __init__(self, arguments, env, cwd, stdout, stderr, stdin=""):
        self.args, self.returncode = arguments, None
        self.pid = _ask([arguments, env, str(cwd), stdin, str(stdout), str(stderr)])

    def poll(self):
        if self.returncode is None:
            self.returncode = _ask(self.pid)
        return self.returncode

    def wait(self, timeout=60):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(self.args, timeout)
            time.sleep(0.02)
        return self.returncode

    def terminate(self):
        self._signal(signal.SIGTERM)

    def kill(self):
        self._signal(signal.SIGKILL)

    def _signal(self, number):
        if self.poll() is None:  # so it has not been reaped, and the id is still its own
            os.kill(self.pid, number)


def _ask(question):
    with _asking:
        print(json.dumps(question), file=_parent().stdin, flush=True)
        return json.loads(_parent().stdout.readline())


@functools.cache
def _parent():
    environ = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    environ["PYTHONPATH"] = str(Path(__file__).parents[2])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    parent = subprocess.Popen([sys.executable, "-uP", __file__], env=environ, **pipes)
    atexit.register(parent.communicate)
    return parent


def _serve():
    """Answers a process id with its exit status or None, and an order with a new process id."""
    gc.set_threshold(50_000)  # as in conftest.py
    for name in MODULES:
        importlib.import_module(name)
    parse_starter_files()
    gc.freeze()
    while line := sys.stdin.readline():
        if isinstance(question := json.loads(line), int):
            ended, status = os.waitpid(question, os.WNOHANG)
            print(json.dumps(os.waitstatus_to_exitcode(status) if ended else None))
        elif pid := os.fork():
            print(pid)
        else:
            return _become(*question)
    os._exit(0)


def parse_starter_files():
    """Fills the product's own caches, which saves each fork most of its first load of a home."""
    from bot.gate.whitelist.examples import check_examples
    from bot.home import checks, loader, pipeline_lint
    from bot.home.settings import Settings

    repository = Path(__file__).parents[2]
    whitelist = (repository / "whitelist.yaml").read_text("utf-8")
    loader.parse_whitelist("whitelist.yaml", whitelist, check_examples)
    for path in repository.glob("pipelines/*.yaml"):
        pipeline_lint.parse_pipeline(f"pipelines/{path.name}", path.read_text("utf-8"))
    checks.shipped()
    Settings.model_rebuild()


def _become(arguments, environ, folder, stdin, *outputs):
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOCTTY
    files = [os.open(path, flags, 0o600) for path in outputs]
    reader = os.dup(files[0]) if stdin is None else _pipe(stdin)
    for number, file in enumerate([reader, *files]):
        os.dup2(file, number)
        os.close(file)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environ)
    time.tzset()
    sys.argv = ["retinue", *arguments]
    runpy.run_module("bot", run_name="__main__")


def _pipe(text):
    reader, writer = os.pipe()
    os.write(writer, text.encode())  # a few lines, which fit in the pipe
    os.close(writer)
    return reader


if __name__ == "__main__":
    _serve()
