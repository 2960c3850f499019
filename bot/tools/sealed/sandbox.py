"""One running sandbox, from the service's side."""

import asyncio
import contextlib
import json
import os
import re
import shutil
import socket
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import psutil

from bot.tools import process
from bot.tools.sealed import bubblewrap, git, seatbelt, variables
from bot.tools.sealed.policy import Policy
from bot.tools.sealed.survey import SandboxError

PROXY_SOCKET = "proxy"
START_SECONDS = 30
KILL_SECONDS = 3
"""How long the runner gets to kill a command, before the whole sandbox is killed."""
KILLED = 137
ON_MACOS = sys.platform == "darwin"


class Sandbox:
    """Runs commands under a policy until it is closed, or the service dies.

    `scratch` is an empty folder with a short path, which the caller removes afterwards.
    """

    def __init__(self, policy: Policy, scratch: Path, owners: Mapping[str, str]) -> None:
        self.policy = policy
        self._support = scratch.resolve()
        self.proxy_socket = self._support / PROXY_SOCKET
        self._owners = owners
        self._variables: dict[str, str] = {}
        self._process: asyncio.subprocess.Process | None = None
        self._control: socket.socket | None = None
        self.pipes: dict[str, list[process.Pipe]] = {}  # of the commands that run, by marker

    @property
    def alive(self) -> bool:
        """Whether the runner is there and behaves: once it has started, it never writes again."""
        if not self._control:
            return False
        try:
            self._control.recv(1, socket.MSG_PEEK)
        except BlockingIOError:
            return True
        except OSError:
            pass
        return False

    def has_processes(self) -> bool:
        """Whether anything but the runner runs. On macOS an orphan is not seen."""
        if not self._process:
            return False
        own = 0 if ON_MACOS else 1  # on Linux the runner is bubblewrap's child
        try:
            return len(psutil.Process(self._process.pid).children(recursive=True)) > own
        except psutil.Error:
            return False

    async def start(self, marker: str = "") -> None:
        """Start the runner. `process.kill_marked` finds the whole sandbox by `marker`."""
        errors = process.Pipe(2000)
        self._control, theirs = socket.socketpair()
        self._control.setblocking(False)
        problem = ""
        try:
            with theirs:
                argv = await asyncio.to_thread(self._prepare)
                # On the loop's thread: bubblewrap dies with the thread that started it.
                self._process = await asyncio.create_subprocess_exec(
                    *argv,
                    cwd=self.policy.directory,
                    env={process.MARKER: marker, "LANG": "C.UTF-8"},
                    stdin=theirs.fileno(),
                    stdout=errors.writer,
                    stderr=errors.writer,
                    start_new_session=True,
                )
            async with asyncio.timeout(START_SECONDS):
                if not await asyncio.get_running_loop().sock_recv(self._control, 1):
                    problem = "it ended at once"
        except OSError as error:
            problem = str(error) or "it took too long"
        finally:
            said = errors.close().decode(errors="replace").strip()
        if problem:
            await self.close()
            raise SandboxError(f"The sandbox did not start: {said or problem}")

    def _prepare(self) -> list[str]:
        """Write what the sandbox needs on disk, and return the command that starts it."""
        policy, support = self.policy, self._support
        programs = support / "bin"
        programs.mkdir(parents=True)
        runner = shutil.copy(Path(__file__).with_name("runner.py"), support)
        if real_git := shutil.which("git", path=self._owners.get("PATH")):
            (programs / "git").write_text(
                git.wrapper(real_git, policy.hidden), "utf-8", "surrogateescape"
            )
            (programs / "git").chmod(0o755)
        policy.temporary.mkdir(parents=True, exist_ok=True)
        for rule in policy.rules:
            if policy.caches in rule.source.parents:
                rule.source.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            os.utime(policy.caches)  # pruning goes by when they were last used

        proxy_port, server_port = _free_ports()
        if ON_MACOS:
            temporary, caches = policy.temporary, policy.caches
            self._variables["PORT"] = str(server_port)
            words = seatbelt.command(policy, support, [proxy_port, server_port])
        else:
            temporary, caches = Path("/tmp"), policy.user_home
            if not (policy.directory / ".git").exists():
                (policy.directory / ".git").mkdir(exist_ok=True)  # only what exists can be covered
            words = bubblewrap.command(policy, support)
        self._variables |= variables.inside(
            self._owners,
            programs=programs,
            temporary=temporary,
            caches=caches,
            proxy_port=proxy_port,
        )
        python = str(Path(sys.executable).resolve())
        return [*words, python, "-I", "-S", str(runner), str(self.proxy_socket), str(proxy_port)]

    async def run(
        self,
        argv: Sequence[str],
        *,
        seconds: float,
        env: Mapping[str, str] | None = None,
        separate_errors: bool = False,
        kept_bytes: int = process.KEPT_BYTES,
        forward: Collection[int] = (),
    ) -> process.Finished:
        """Run a program in the project, as `process.run` would outside. `env` adds variables."""
        env = {**self._variables, **(env or {})}
        request = {"argv": list(argv), "env": env, "forward": list(forward)}
        pipes = [process.Pipe(kept_bytes)]
        if separate_errors:
            pipes.append(process.Pipe(kept_bytes))
        line, theirs = socket.socketpair()
        line.setblocking(False)
        status, marker = None, env.get(process.MARKER, "")
        self.pipes[marker] = pipes
        with line, theirs:
            try:
                async with asyncio.timeout(seconds):
                    status = await self._exchange(request, line, theirs, pipes)
            except TimeoutError:
                pass
            finally:
                self.pipes.pop(marker, None)
                try:
                    if status is None:
                        await self._kill_command(line, marker)
                finally:
                    streams = _hand_over(pipes, line)
        return process.finished(status, pipes, streams)

    async def _exchange(
        self,
        request: Mapping[str, object],
        line: socket.socket,
        theirs: socket.socket,
        pipes: Sequence[process.Pipe],
    ) -> int:
        """Hand a command to the runner and return its status. A wrong answer ends the sandbox."""
        loop = asyncio.get_running_loop()
        ends = [pipe.writer for pipe in pipes]
        with contextlib.suppress(OSError):
            if self._control:
                socket.send_fds(self._control, [b"!"], [theirs.fileno(), *ends])
                theirs.close()
                await loop.sock_sendall(line, json.dumps(request).encode() + b"\n")
                answer = await loop.sock_recv(line, 16)
                if re.fullmatch(rb"-?\d{1,3}\n", answer):
                    return int(answer)
        await self.close()
        return KILLED

    async def _kill_command(self, line: socket.socket, marker: str | None) -> None:
        try:
            line.shutdown(socket.SHUT_WR)
            async with asyncio.timeout(KILL_SECONDS):
                await asyncio.get_running_loop().sock_recv(line, 16)
        except OSError:
            await self.close()
        if marker:
            await asyncio.to_thread(process.kill_marked, marker)

    async def close(self) -> None:
        """Kill everything in the sandbox, without the runner's help."""
        control, self._control = self._control, None
        if self._process and self._process.returncode is None:
            await asyncio.to_thread(_kill_tree, self._process.pid)
            await self._process.wait()
        if control:
            control.close()


def _hand_over(pipes: Sequence[process.Pipe], line: socket.socket) -> list[bytes]:
    """Close the pipes and return what they carried. The runner drains whatever comes later.

    It gets them only now, since it could otherwise make the service's reads block.
    """
    readers = [os.dup(pipe.reader) for pipe in pipes]
    streams = [pipe.close() for pipe in pipes]
    with contextlib.suppress(OSError):
        socket.send_fds(line, [b"!"], readers)
    for reader in readers:
        os.close(reader)
    return streams


def _kill_tree(pid: int) -> None:
    with contextlib.suppress(psutil.Error):
        top = psutil.Process(pid)
        for member in [*top.children(recursive=True), top]:
            with contextlib.suppress(psutil.Error):
                member.kill()


def _free_ports() -> tuple[int, int]:
    with socket.socket() as first, socket.socket() as second:
        first.bind(("127.0.0.1", 0))
        second.bind(("127.0.0.1", 0))
        return first.getsockname()[1], second.getsockname()[1]
