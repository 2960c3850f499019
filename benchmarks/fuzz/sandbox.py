"""Shell lines, pipes, and the requests that reach a sandbox's proxy."""

import asyncio
import contextlib
import random
import shlex
import socket
import subprocess
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import h11

from benchmarks import fuzz_shell
from benchmarks.fuzz.harness import Parser, mutated, pieces, withstands
from bot.agent.checks import commands
from bot.gate.dependencies import Dependencies
from bot.gate.whitelist import judge
from bot.gate.whitelist.deletions import deletions
from bot.tools.pipes import reporting_failures
from bot.tools.sealed import proxy, registries
from bot.tools.sealed.dialing import Link
from bot.tools.sealed.hosts import Host

LINES = [
    "pip install -i https://a.example/simple x && npm i --registry=https://b.example:8443",
    "cd src && python3 app.py --file=notes.txt > out.txt",
    "sudo rm -rf src/* 'my notes.txt' ~/x; git -C src rm {a,b}.txt",
    "sh ./tool | xargs -n1 cat; cp notes.txt src/ && git push origin +main:main",
    "A=1 make test 2>&1 | tail -n 3 && bash -c 'rm $(ls)'",
]
_folder = cache(tempfile.TemporaryDirectory)
_whitelist = cache(fuzz_shell.shipped)


@cache
def _scratch() -> fuzz_shell.Scratch:
    return fuzz_shell.Scratch(Path(_folder().name))


def shell_lines(rng: random.Random) -> None:
    """Damaged lines are only read. `fuzz_shell` generates the ones that may be run."""
    scratch = _scratch()
    readers: list[Parser] = [
        lambda line: judge(line, _whitelist(), scratch.bounds),
        lambda line: deletions(line, scratch.bounds),
        lambda line: Dependencies(scratch.project).add_line(line, scratch.project),
        reporting_failures,
        lambda line: commands._runs(line, commands.MAX_NESTING),
        lambda line: registries.find(line, scratch.project, {"HOME": str(scratch.root)}),
    ]
    withstands(rng, rng.choice(readers), rng.choice(LINES), extra=fuzz_shell.HOSTILE)
    if rng.random() < 0.02:
        assert not (faults := fuzz_shell.fuzz(scratch, rng.getrandbits(32), 20, Counter())), faults


WRITERS = ["echo a", "printf 'a|b && c\\n'", "echo é 2>&1", "(echo a; echo b)", "{ echo a; }"]
READERS = ["cat", "sort", "wc -l", "head -n 9", "sed s/a/b/", "tail -n 1 2>&1"]


def pipes(rng: random.Random) -> None:
    """A line prints what it does under bash's `pipefail`, and ends with the same status."""
    lines = []
    for _ in range(rng.randint(1, 3)):
        stages = [rng.choice([*WRITERS, "(exit 3)"]), *rng.choices(READERS, k=rng.randrange(3))]
        lines.append(rng.choice([" | ", "|", " |\n", " |& "]).join(stages))
    line = rng.choice([" && ", " &&\n", "; ", "\n"]).join(lines) + rng.choice(["", " # a | b", ";"])

    def run(script: str) -> tuple[int, bytes]:
        done = subprocess.run(["bash", "-c", script], input=b"", capture_output=True)
        return done.returncode, done.stdout + done.stderr

    assert run(reporting_failures(line)) == run(f"set -o pipefail; eval {shlex.quote(line)}"), line


ALLOWED = Host("allowed.example", 80)
REQUESTS = [
    "GET http://allowed.example/a?b HTTP/1.1\r\nHost: other.example\r\n\r\n",
    "POST http://ALLOWED.example.:80/ HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nhi",
    "PUT http://me@allowed.example/ HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n"
    "Content-Length: 1\r\nProxy-Authorization: x\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
    "CONNECT other.example:443 HTTP/1.1\r\nHost: allowed.example\r\n\r\n",
]
SECOND = "GET http://other.example/ HTTP/1.1\r\nHost: other.example\r\n\r\n"


def proxy_requests(rng: random.Random) -> None:
    """At most one request is passed on, and it names the host that was allowed."""
    request = rng.choice(REQUESTS)
    damaged = mutated(rng, request, ["other.example", "xn--", "[::1]", "\r\n", "%2e", ":0"])
    sent = rng.choice([request, damaged, damaged]) + SECOND
    received = asyncio.run(_through_proxy(pieces(rng, sent.encode())))
    assert received or not sent.startswith(tuple(REQUESTS[:3])), sent
    if received and not sent.startswith("CONNECT "):
        server = h11.Connection(h11.SERVER)
        server.receive_data(received)
        first = server.next_event()
        assert isinstance(first, h11.Request), sent
        assert Host.of_url(f"http://{dict(first.headers)[b'host'].decode()}") == ALLOWED, sent
        while isinstance(event := server.next_event(), h11.Data):
            pass
        assert not isinstance(event, h11.EndOfMessage) or not server.trailing_data[0], sent

    def read_host(authority: str) -> None:
        host = Host.parse(authority)
        assert Host.parse(str(host)) == host

    authority = rng.choice(["a.example:443", "bücher.example.:80", "[::1]:1", "0x7f.1:80"])
    withstands(rng, read_host, authority, ValueError, ["xn--", "::ffff:", "%25", "。"])


async def _through_proxy(sent: list[bytes]) -> bytes:
    """Return what the allowed host receives. Both ends are socket pairs: nothing is dialled."""
    client, entrance = [Link(*await asyncio.open_connection(sock=s)) for s in socket.socketpair()]
    host, way_out = [Link(*await asyncio.open_connection(sock=s)) for s in socket.socketpair()]

    async def opener(wanted: Host, _tunnel: bool) -> Link:
        if wanted != ALLOWED:
            raise proxy.NotAllowedError
        return way_out

    handling = asyncio.create_task(proxy._handle(entrance, opener))
    for piece in sent:
        client.writer.write(piece)
        await asyncio.sleep(0)
    client.writer.write_eof()
    for _ in range(30):  # turns of the loop in which the proxy passes on all that it will
        await asyncio.sleep(0)
    host.writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
    host.writer.write_eof()
    await handling
    way_out.writer.close()
    received = b""
    with contextlib.suppress(OSError):
        received = await host.reader.read()
    for link in (client, entrance, host):
        link.writer.close()
    return received


TARGETS = [shell_lines, pipes, proxy_requests]
