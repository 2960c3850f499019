"""Claude Code as a model. A live session is a cache: the journal can always open another."""

import asyncio
from typing import TYPE_CHECKING

from bot.models.base import ModelError, OnText, Reply, Request

if TYPE_CHECKING:
    from bot.models.claude_code_session import ClaudeCodeSession

IDLE_SECONDS = 90
MOST_IDLE = 3
INSTALL = "in Retinue's checkout and environment, run: pip install '.[claude-code]'"


class ClaudeCode:
    def __init__(self, provider: str, key: str, base_url: str) -> None:
        try:
            import claude_agent_sdk  # noqa: F401
        except ImportError as error:
            raise ModelError("auth", f"Claude Code is not installed; {INSTALL}") from error
        from bot.models import claude_code_cli, claude_code_session

        self._cli = claude_code_cli.Cli(key, base_url)
        self._open = claude_code_session.ClaudeCodeSession
        self._idle: dict[
            int, tuple[ClaudeCodeSession, asyncio.TimerHandle]
        ] = {}  # the oldest first
        self._closing: set[asyncio.Task[None]] = set()

    async def reply(self, request: Request, on_text: OnText) -> Reply:
        window = request.messages[0].window
        session = self._resume(window, request) or self._open(self._cli)
        try:
            reply = await session.reply(request, on_text)
        except BaseException:
            self._end(session)
            raise
        if session.in_step and reply.stop in ("end", "tools"):
            self._keep_idle(window, session)
        else:
            self._end(session)
        return reply

    async def verify(self, model_id: str) -> None:
        """Check the sign-in. Only a paid request would show whether the model exists."""
        await self._cli.check_sign_in()

    async def close(self) -> None:
        for window in list(self._idle):
            self._evict(window)
        await asyncio.gather(*self._closing)

    def _resume(self, window: int, request: Request) -> "ClaudeCodeSession | None":
        if window in self._idle and self._idle[window][0].follows(request):
            return self._take(window)
        self._evict(window)
        return None

    def _keep_idle(self, window: int, session: "ClaudeCodeSession") -> None:
        timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._evict, window)
        self._idle[window] = session, timer
        if len(self._idle) > MOST_IDLE:
            self._evict(next(iter(self._idle)))

    def _take(self, window: int) -> "ClaudeCodeSession":
        session, timer = self._idle.pop(window)
        timer.cancel()
        return session

    def _evict(self, window: int) -> None:
        if window in self._idle:
            self._end(self._take(window))

    def _end(self, session: "ClaudeCodeSession") -> None:
        session.kill()
        self._closing.add(task := asyncio.create_task(session.close()))
        task.add_done_callback(self._closing.discard)
