"""One bot's connection. Answers stay plain dictionaries, so one odd update cannot fail a batch."""

import asyncio
import logging
import ssl
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import httpx

from bot.home.encoding import clean_json
from bot.home.imports import without

with without("cryptography"):  # 8 MB, for Telegram Passport
    from telegram import Bot, InputFile, error
    from telegram.request import HTTPXRequest
    from telegram.warnings import PTBUserWarning

# These loggers write each request's URL, which holds the token.
logging.getLogger("httpx").setLevel(logging.WARNING)
logging.getLogger("telegram").setLevel(logging.WARNING)

CALL_SECONDS = 30.0
DOWNLOAD_SECONDS = 120.0
NO_PREVIEW = {"is_disabled": True}

Kind = Literal["flood", "dead", "blocked", "conflict", "moved", "refused", "network"]


def bot_id(token: str) -> str:
    return token.partition(":")[0]


class TelegramError(Exception):
    """A call to Telegram that failed.

    `value` is the seconds to wait for a `flood`, the id of a chat that `moved`, or a limit.
    """

    def __init__(self, kind: Kind, description: str, value: float = 0) -> None:
        super().__init__(description)
        self.kind = kind
        self.value = value

    def says(self, *words: str) -> bool:
        return any(word in str(self).lower() for word in words)


@cache
def _tls() -> ssl.SSLContext:
    """Return the TLS context that all bots share. Each one costs about 1 MB and 50 ms."""
    return httpx.create_ssl_context()


class Api:
    def __init__(self, token: str, url: str) -> None:
        warnings.filterwarnings("ignore", category=PTBUserWarning)
        self.id = bot_id(token)
        self._token = token
        self._request = HTTPXRequest(pool_timeout=None, httpx_kwargs={"verify": _tls()})
        self._bot = Bot(
            token,
            base_url=f"{url}/bot",
            base_file_url=f"{url}/file/bot",
            request=self._request,
            get_updates_request=self._request,
        )

    async def call(self, method: str, seconds: float | None = None, /, **parameters: Any) -> Any:
        async with self._guarded(seconds or CALL_SECONDS):
            result = await self._bot.do_api_request(
                method, parameters, read_timeout=None, write_timeout=None, connect_timeout=10
            )
        return clean_json(result)

    async def download(self, file_id: str, megabytes: int) -> bytes:
        """Fetch a file.

        A self-hosted server run with `--local` serves no files, and names a path on its disk.
        """
        file = await self.call("getFile", DOWNLOAD_SECONDS, file_id=file_id)
        if file.get("file_size", 0) > megabytes * 10**6:
            raise TelegramError("refused", "file is too big", megabytes)
        if (path := Path(file["file_path"])).is_absolute():
            if not path.is_file():
                raise TelegramError("refused", "the Bot API server's folder is not on this machine")
            return await asyncio.to_thread(path.read_bytes)
        async with self._guarded(DOWNLOAD_SECONDS):
            url = f"{self._bot.base_file_url}/{quote(file['file_path'])}"
            return await self._request.retrieve(url, read_timeout=CALL_SECONDS, connect_timeout=10)

    @asynccontextmanager
    async def _guarded(self, seconds: float) -> AsyncIterator[None]:
        """Run a request under a deadline, and raise its failure as a `TelegramError`.

        The deadline covers the whole call, so a connection that dies silently ends it too.
        """
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise TelegramError("network", "no answer in time") from None
        except error.TelegramError as failure:
            raise _translated(failure, failure.message.replace(self._token, "…")) from None

    async def close(self) -> None:
        await self._request.shutdown()


def upload(name: str, data: bytes) -> InputFile:
    return InputFile(data, filename=name)


def _translated(failure: error.TelegramError, text: str) -> TelegramError:
    if isinstance(failure, error.RetryAfter):
        wait = failure.retry_after
        return TelegramError(
            "flood", text, wait.total_seconds() if isinstance(wait, timedelta) else wait
        )
    if isinstance(failure, error.ChatMigrated):
        return TelegramError("moved", text, failure.new_chat_id)
    if isinstance(failure, error.InvalidToken):
        return TelegramError("dead", "Telegram does not accept the token")
    if isinstance(failure, error.Forbidden) or "chat not found" in text.lower():
        return TelegramError("blocked", text)
    if isinstance(failure, error.Conflict):
        return TelegramError("conflict", text)
    refused = isinstance(failure, error.BadRequest) or "too large" in text.lower()
    return TelegramError("refused" if refused else "network", text)
