"""The loopback port to which a browser on this machine returns after a sign-in."""

import socket
from collections.abc import Awaitable, Callable
from typing import Self

from aiohttp import web

HOST = "127.0.0.1"
HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Callback:
    def __init__(self, runner: web.ServerRunner, port: int) -> None:
        self._runner = runner
        self.port = port

    @classmethod
    async def listen(cls, port: int, answer: Callable[[str], Awaitable[str]]) -> Self:
        """Show each visitor the text that `answer` gives for its address. Port 0 is any."""

        async def handle(request: web.BaseRequest) -> web.Response:
            text = await answer(f"http://{HOST}{request.raw_path}")
            return web.Response(text=text, headers=HEADERS)

        listener = socket.create_server((HOST, port))
        # An access log would hold the code.
        runner = web.ServerRunner(web.Server(handle, access_log=None), shutdown_timeout=5)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        return cls(runner, listener.getsockname()[1])

    async def close(self) -> None:
        await self._runner.cleanup()
