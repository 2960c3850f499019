"""A proxy that speaks HTTP (RFC 9110) and SOCKS5 (RFC 1928, 1929) on one loopback port.

Whatever host it is asked for, it connects to that port on 127.0.0.1. So a name such as
`telegram.test` can be reached through it and in no other way.
"""

import base64
import contextlib
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit

import pytest

USER, PASSWORD = "ann", "p@ss/w0rd#1"


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            if self.request.recv(1, socket.MSG_PEEK) == b"\5":
                self.socks()
            else:
                self.http()

    def take(self, count):
        data = self.request.recv(count, socket.MSG_WAITALL)
        if len(data) < count:
            raise ConnectionAbortedError
        return data

    def take_counted(self):
        return self.take(self.take(1)[0])

    def socks(self):
        self.take(1)
        if 2 not in self.take_counted():
            return self.request.sendall(b"\5\xff")
        self.request.sendall(b"\5\2")
        self.take(1)
        if (self.take_counted().decode(), self.take_counted().decode()) != (USER, PASSWORD):
            return self.request.sendall(b"\1\1")
        self.request.sendall(b"\1\0")
        by_address = self.take(4)[3] == 1
        host = socket.inet_ntoa(self.take(4)) if by_address else self.take_counted().decode()
        port = int.from_bytes(self.take(2), "big")
        return self.relay(host, port, answer=b"\5\0\0\1" + bytes(6))

    def http(self):
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += self.take(1)
        if base64.b64encode(f"{USER}:{PASSWORD}".encode()) not in head:
            refusal = b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n"
            return self.request.sendall(refusal)
        method, target, _ = head.decode().split(" ", 2)
        if method == "CONNECT":
            url = urlsplit(f"//{target}")
            return self.relay(url.hostname, url.port, answer=b"HTTP/1.1 200 OK\r\n\r\n")
        url = urlsplit(target)
        origin = f"http://{url.netloc}".encode()
        return self.relay(url.hostname, url.port, head=head, origin=origin)

    def relay(self, host, port, answer=b"", head=b"", origin=b""):
        """`origin` is cut from each request line, since a server expects only the path."""
        self.server.hosts.append(host)
        near = self.request
        with socket.create_connection(("127.0.0.1", port)) as far:
            near.sendall(answer)
            far.sendall(head.replace(origin, b"", 1))
            while True:
                ready = select.select([near, far], [], [])[0][0]
                if not (data := ready.recv(65536)):
                    return
                if ready is near:
                    far.sendall(data.replace(b" " + origin, b" ", 1))
                else:
                    near.sendall(data)


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    block_on_close = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Relay)
        self.hosts = []

    def url(self, protocol, password=PASSWORD):
        return f"{protocol}://{USER}:{password}@127.0.0.1:{self.server_address[1]}"


@pytest.fixture
def proxy():
    with Proxy() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
