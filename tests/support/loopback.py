"""The HTTP server under the stand-ins."""

import contextlib
import json
import select
import socket
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import pauses


class Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # tests kill the client at any moment
            super().handle()

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        self.body = self.rfile.read(length)
        if len(self.body) < length:
            self.drop()
        self.server.respond(self)

    do_GET = do_POST

    def log_message(self, *arguments):
        pass

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def send(self, status, payload, headers=None):
        raw = isinstance(payload, bytes)
        data = payload if raw else json.dumps(payload).encode()
        kind = "application/octet-stream" if raw else "application/json"
        self.begin(status, {"Content-Type": kind, "Content-Length": len(data), **(headers or {})})
        self.wfile.write(data)

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def stall(self, done=lambda: False):
        """Says nothing until `done`, or until either side goes away."""
        pause = pauses()
        while not done():
            if self.server.closed or select.select([self.connection], [], [], next(pause))[0]:
                self.drop()

    def drop(self):
        with contextlib.suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)
        raise ConnectionAbortedError


class Loopback(ThreadingHTTPServer):
    """`complaints` holds whatever should fail the test, errors in a test's callbacks included."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Connection)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closed = False
        self.complaints = []
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def _accept(self):
        while not self.closed:
            self.handle_request()

    def handle_error(self, request, client_address):
        self.complaints.append(traceback.format_exc())

    def server_close(self):
        self.closed = True
        if self._accepting.is_alive():
            socket.create_connection(self.server_address).close()  # wakes it, so it need not poll
            self._accepting.join()
        super().server_close()
