"""Child processes: a time limit, bounded output, and no survivors."""

import asyncio
import contextlib
import hashlib
import json
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from bot.home.home import STATE
from bot.store.rows import Output

MARKER = "RETINUE_CALL"
LATEST_BYTES = 64_000
KEPT_BYTES = 500_000
"""How much of each end of a stream is held in memory."""
CLOCK_SLACK = 1.5
"""Seconds. Linux derives a start time from the time of boot, which it rounds."""


@dataclass(frozen=True)
class ProcessSession:
    """A running command's session and process group, kept in a file to outlast a crash.

    macOS hides the environment of its own programs, and a command can clear its own. Then the
    marker cannot be seen, and only this record finds the processes.
    """

    leader: int  # its pid is also the id of the session and the group
    started: float
    deadline: float

    def members(self) -> list[psutil.Process]:
        """The processes still in it. None if the pid has since gone to another program."""
        found = []
        starts = {}
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if os.getsid(process.pid) == self.leader:
                    member = psutil.Process(process.pid)  # process_iter caches start times
                    starts[member.pid] = member.create_time()
                    found.append(member)
        if self.leader in starts:
            ours = abs(starts[self.leader] - self.started) <= CLOCK_SLACK
        else:
            ours = any(self.started <= start <= self.deadline for start in starts.values())
        return found if ours else []

    def kill(self) -> None:
        if members := self.members():
            _kill_group(self.leader)
        for process in members:
            with contextlib.suppress(psutil.Error):
                process.kill()


def _records(root: Path) -> Path:
    return root / STATE / "processes"


def _record(root: Path, mark: str, pid: int, seconds: float) -> Path | None:
    """Write down a command's session. It need not outlast a power cut, so nothing is synced."""
    file = _records(root) / f"{mark}{pid}"
    try:
        started = psutil.Process(pid).create_time()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(asdict(ProcessSession(pid, started, started + seconds))))
    except (psutil.Error, OSError):  # it has ended already, or the disk is full
        return None
    return file


def _kill_recorded(root: Path, prefix: str) -> None:
    for file in _records(root).glob(f"{prefix}*"):
        with contextlib.suppress(OSError, ValueError, TypeError):
            ProcessSession(**json.loads(file.read_bytes())).kill()
        with contextlib.suppress(OSError):
            file.unlink()


def _forget_if_ended(record: Path, group: int) -> None:
    """Remove a session's record once all its processes have ended.

    It stays while the command's children run on, so that `/stop` still finds them.
    """
    try:
        os.killpg(group, 0)
    except OSError:
        with contextlib.suppress(OSError):
            record.unlink()


def marker(root: Path, *numbers: int) -> str:
    """What a call's processes carry in their environment. A chain's marker begins its calls'."""
    home = hashlib.sha256(os.fsencode(root)).hexdigest()[:10]
    return ".".join([home, *map(str, numbers), ""])


def kill_marked(prefix: str, root: Path | None = None) -> None:
    """Kill every process that carries a marker, even one that has left its group or parent.

    With the home's `root`, also kill the sessions that `run` recorded under that marker.
    """
    if root:
        _kill_recorded(root, prefix)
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
    whole: bool = True  # False: the middle of a stream was dropped
    not_utf8: bytes = b""  # the output as it was printed, if `output` had to replace some of it

    @property
    def is_text(self) -> bool:
        return not self.not_utf8

    def as_output(self) -> Output:
        output = Output(text=self.output, errors=self.errors)
        if self.status is not None:
            output["status"] = self.status
        if self.status is None:
            output["flaw"] = "failed"
        elif not self.whole:
            output["flaw"] = "cut"
        elif not self.is_text:
            output["flaw"] = "not_text"
        return output


class Pipe:
    """Reads without waiting for the end of the stream, which a daemon may hold open."""

    def __init__(self, kept_bytes: int) -> None:
        self._kept = kept_bytes
        self.reader, self.writer = os.pipe()
        os.set_blocking(self.reader, False)
        self._head, self._tail, self._lost = bytearray(), bytearray(), 0
        asyncio.get_running_loop().add_reader(self.reader, self._read)

    def _read(self) -> None:
        with contextlib.suppress(BlockingIOError):
            data = os.read(self.reader, 1 << 20)
            room = self._kept - len(self._head)
            self._head += data[:room]
            self._tail += data[room:]
            self._lost += max(0, len(self._tail) - self._kept)
            del self._tail[: -self._kept]

    @property
    def whole(self) -> bool:
        return not self._lost

    def latest(self) -> str:
        """Return the last whole lines so far. A line that is cut could hold part of a secret."""
        data = self._tail if self._lost else self._head + self._tail
        recent = data[-LATEST_BYTES:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if self._lost or len(data) > LATEST_BYTES:
            recent = recent.partition(b"\n")[2]
        return recent.rpartition(b"\n")[0].decode(errors="replace")

    def close(self) -> bytes:
        self._read()
        asyncio.get_running_loop().remove_reader(self.reader)
        os.close(self.reader)
        os.close(self.writer)
        gap = f"\n[{self._lost:,} bytes dropped]\n".encode() if self._lost else b""
        return bytes(self._head + gap + self._tail)


async def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    seconds: float,
    stdin: bytes | None = None,
    separate_errors: bool = False,
    kept_bytes: int = KEPT_BYTES,
    root: Path | None = None,
) -> Finished:
    """Run a program in a session of its own, which is killed if it does not finish.

    The session has no terminal, so a prompt on /dev/tty fails at once. With the home's `root` and
    a marker in `env`, the session is recorded for `kill_marked`.
    """
    pipes = [Pipe(kept_bytes)]
    if separate_errors:
        pipes.append(Pipe(kept_bytes))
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
        mark = env.get(MARKER)
        record = _record(root, mark, process.pid, seconds) if root and mark else None
        status = await _wait(process, stdin, seconds, mark, root)
        if record:
            _forget_if_ended(record, process.pid)
    finally:
        streams = [pipe.close() for pipe in pipes]
    return finished(status, pipes, streams)


def finished(status: int | None, pipes: Sequence[Pipe], streams: Sequence[bytes]) -> Finished:
    """Build a result from the closed pipes of the output and, if it was kept apart, the errors."""
    output = streams[0].decode(errors="replace")
    errors = streams[1].decode(errors="replace") if len(streams) > 1 else ""
    whole = all(pipe.whole for pipe in pipes)
    not_utf8 = b"" if output.encode() == streams[0] else streams[0]
    return Finished(status, output, errors, whole, not_utf8)


def printed(output: Output) -> str:
    """All that a command printed: its standard output, then its standard error."""
    text, errors = output["text"], output.get("errors", "")
    if text and errors and not text.endswith("\n"):
        return f"{text}\n{errors}"
    return text + errors


async def _wait(
    process: asyncio.subprocess.Process,
    stdin: bytes | None,
    seconds: float,
    mark: str | None,
    root: Path | None,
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
                await asyncio.to_thread(kill_marked, mark, root)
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
