"""The first process in a sandbox: it starts commands, and relays loopback ports to the proxy.

It runs by itself on the standard library: `runner.py PROXY_SOCKET PROXY_PORT`. Sealed commands can
tamper with it, so the service believes nothing that it says but an exit status.

Standard input is a socket. Each byte on it carries a command's descriptors: a socket for that
command, then its output pipes. The command's socket brings one line of JSON, takes back the exit
status, and then brings the pipes' reading ends. Closing it kills a command that is still running.
"""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable

CHUNK = 1 << 16
REFUSAL_SECONDS = 5


def in_thread(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


class Relay:
    """Passes connections from loopback ports to the proxy's socket."""

    def __init__(self, proxy: str) -> None:
        self._proxy = proxy
        self._ports: set[int] = set()

    def listen(self, port: int, tunnel: bool) -> None:
        """Relay a port: to the proxy itself, or through it to the machine's port of that number."""
        if port not in self._ports:
            server = socket.create_server(("127.0.0.1", port), backlog=256)
            self._ports.add(port)
            in_thread(self._accept, server, port if tunnel else None)

    def _accept(self, server: socket.socket, tunnel_to: int | None) -> None:
        while True:
            with contextlib.suppress(OSError):
                in_thread(self._serve, server.accept()[0], tunnel_to)

    def _serve(self, client: socket.socket, tunnel_to: int | None) -> None:
        with client, socket.socket(socket.AF_UNIX) as proxy, contextlib.suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            proxy.connect(self._proxy)
            if tunnel_to and (refusal := open_tunnel(proxy, tunnel_to)) is not None:
                pass_on_refusal(refusal, proxy, client)
                return
            sending = threading.Thread(target=copy, args=(client, proxy), daemon=True)
            sending.start()
            copy(proxy, client)
            sending.join()


def open_tunnel(proxy: socket.socket, port: int) -> bytes | None:
    """Ask the proxy for a tunnel. Return the head of its answer if it refuses."""
    target = f"127.0.0.1:{port}"
    proxy.sendall(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n\r\n".encode())
    head = b""
    while not head.endswith(b"\r\n\r\n") and (byte := proxy.recv(1)):
        head += byte
    return None if head.split()[1:2] == [b"200"] else head


def pass_on_refusal(head: bytes, proxy: socket.socket, client: socket.socket) -> None:
    """Answer a client with the proxy's refusal. After a mere reset, npm retries for a minute."""
    client.settimeout(REFUSAL_SECONDS)
    client.recv(CHUNK)
    client.sendall(head)
    copy(proxy, client)
    while client.recv(CHUNK):  # closing with unread data would reset the connection
        pass


def copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(CHUNK):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def drain(reader: int) -> None:
    """Discard what a command's daemons print after it has ended, or a closed pipe kills them."""
    os.set_blocking(reader, True)
    while os.read(reader, CHUNK):
        pass
    os.close(reader)


def kill_group(group: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)


class Commands:
    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._changed = threading.Condition()
        self._running: dict[int, socket.socket] = {}
        self.groups: list[int] = []

    def start(self, descriptors: list[int]) -> None:
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        line = socket.socket(fileno=descriptors[0])
        line.setblocking(True)
        writers = descriptors[1:]
        try:
            with line.makefile("rb") as stream:
                request = json.loads(stream.readline())
            for port in request["forward"]:
                with contextlib.suppress(OSError):  # the task's own server has it
                    self._relay.listen(port, tunnel=True)
            with self._changed:
                pid = self._spawn(request["argv"], request["env"], writers)
                self._running[pid] = line
                self.groups.append(pid)
                self._changed.notify_all()
        except (OSError, ValueError) as error:
            pid = 0
            with contextlib.suppress(OSError):
                os.write(writers[-1], f"Could not start the command: {error}\n".encode())
                line.sendall(b"126\n")
        for writer in writers:
            os.close(writer)
        in_thread(self._watch, pid, line)

    def _spawn(self, argv: list[str], env: dict[str, str], writers: list[int]) -> int:
        # Not `os.posix_spawn`, which cannot start a session in a Python built for an old glibc,
        # such as conda's.
        child = subprocess.Popen(
            ["/usr/bin/env", *argv],  # it looks the program up on the command's own PATH
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=writers[0],
            stderr=writers[-1],
            start_new_session=True,
        )
        child.returncode = 0  # so that only `reap` waits for it
        return child.pid

    def _watch(self, pid: int, line: socket.socket) -> None:
        with contextlib.suppress(OSError):
            for reader in socket.recv_fds(line, 1, 2)[1]:
                os.set_inheritable(reader, False)
                in_thread(drain, reader)
        with self._changed:
            if pid in self._running:
                kill_group(pid)
                self._changed.wait_for(lambda: pid not in self._running)
        line.close()

    def reap(self) -> None:
        """Report each command's end. As process 1, also collect the orphans."""
        while True:
            try:
                pid, status = os.wait()
            except ChildProcessError:
                with self._changed:
                    self._changed.wait_for(lambda: self._running)
                continue
            with self._changed, contextlib.suppress(OSError):
                self._changed.notify_all()
                if line := self._running.pop(pid, None):
                    line.sendall(b"%d\n" % os.waitstatus_to_exitcode(status))


def main(proxy: str, port: int) -> None:
    # Process 1 gets only the signals that it handles, so `pkill python` cannot end the sandbox.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    control = socket.socket(fileno=0)
    relay = Relay(proxy)
    relay.listen(port, tunnel=False)
    commands = Commands(relay)
    in_thread(commands.reap)
    control.sendall(b"!")
    with contextlib.suppress(OSError):
        while descriptors := socket.recv_fds(control, 1, 3)[1]:
            commands.start(descriptors)
    for group in commands.groups:  # on Linux, the end of process 1 does this anyway
        kill_group(group)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
