"""Child processes: a clean environment, a time limit, bounded output, and no survivors."""

import asyncio
import contextlib
import hashlib
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

MARKER = "RETINUE_CALL"
INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR", "XDG_RUNTIME_DIR")
QUIET = {"TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_TERMINAL_PROMPT": "0"}
KEPT_BYTES = 500_000
"""How much of each end of a stream is held in memory."""


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    return inherited | QUIET | dict(extra or {})


def marker(root: Path, *numbers: int) -> str:
    """What a call's processes carry in their environment. A chain's marker begins its calls'."""
    home = hashlib.sha256(os.fsencode(root)).hexdigest()[:10]
    return ".".join([home, *map(str, numbers), ""])


def kill_marked(prefix: str) -> None:
    """Kill every process that carries a marker, even one that has left its group or parent."""
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(MARKER, "").startswith(prefix) and process.pid != os.getpid():
                _kill_group(os.getpgid(process.pid))
                process.kill()


def _kill_group(group: int) -> None:
    if group != os.getpgrp():
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)


@dataclass(frozen=True)
class Finished:
    status: int | None  # None: it reached the time limit
    output: str
    errors: str = ""


class _Pipe:
    """Reads without waiting for the end of the stream, which a daemon may hold open."""

    def __init__(self) -> None:
        self._reader, self.writer = os.pipe()
        os.set_blocking(self._reader, False)
        self._head, self._tail, self._lost = bytearray(), bytearray(), 0
        asyncio.get_running_loop().add_reader(self._reader, self._read)

    def _read(self) -> None:
        with contextlib.suppress(BlockingIOError):
            data = os.read(self._reader, 1 << 20)
            room = KEPT_BYTES - len(self._head)
            self._head += data[:room]
            self._tail += data[room:]
            self._lost += max(0, len(self._tail) - KEPT_BYTES)
            del self._tail[:-KEPT_BYTES]

    def close(self) -> str:
        self._read()
        asyncio.get_running_loop().remove_reader(self._reader)
        os.close(self._reader)
        os.close(self.writer)
        gap = f"\n[{self._lost:,} bytes dropped]\n".encode() if self._lost else b""
        return (self._head + gap + self._tail).decode(errors="replace")


async def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    seconds: float,
    stdin: bytes | None = None,
    separate_errors: bool = False,
) -> Finished:
    """Run a program in a process group of its own, which is killed if it does not finish."""
    pipes = [_Pipe() for _ in range(1 + separate_errors)]
    try:
        process = await asyncio.create_subprocess_exec(
            *argv,
            cwd=cwd,
            env=env,
            stdin=asyncio.subprocess.DEVNULL if stdin is None else asyncio.subprocess.PIPE,
            stdout=pipes[0].writer,
            stderr=pipes[-1].writer,
            start_new_session=True,
        )
        status = await _wait(process, stdin, seconds, env.get(MARKER))
    finally:
        texts = [pipe.close() for pipe in pipes]
    return Finished(status, *texts)


async def _wait(
    process: asyncio.subprocess.Process, stdin: bytes | None, seconds: float, mark: str | None
) -> int | None:
    try:
        async with asyncio.timeout(seconds):
            await process.communicate(stdin)
        return process.returncode
    except TimeoutError:
        return None
    finally:
        if process.returncode is None:
            _kill_group(process.pid)
            if mark:
                await asyncio.to_thread(kill_marked, mark)
            await process.wait()


def capped(text: str, limit: int, redact: Callable[[str], str]) -> str:
    """Both ends of a long text. Secrets go first, since a cut could hide one from the redactor."""
    text = redact(text)
    if len(text) <= limit:
        return text
    half = limit // 2
    cut = text[half:-half]
    note = f"[{len(cut):,} characters in {cut.count(chr(10)) + 1:,} lines were cut here]"
    return f"{text[:half]}\n{note}\n{text[-half:]}"
