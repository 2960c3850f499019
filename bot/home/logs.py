"""Logs: rotated, and free of secrets."""

import contextlib
import logging
import traceback
from collections.abc import Callable, Iterator
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from bot.home.home import STATE

FILE_BYTES, OLD_FILES = 2_000_000, 4


def keep(root: Path, name: str) -> None:
    """Log to standard error and to a file in the home."""
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    with contextlib.suppress(OSError):  # a full disk must not keep the alarm from being raised
        (root / STATE).mkdir(mode=0o700, exist_ok=True)
        (folder := root / STATE / "logs").mkdir(exist_ok=True)
        handlers.append(
            RotatingFileHandler(folder / f"{name}.log", "a", FILE_BYTES, OLD_FILES, "utf-8")
        )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
    logging.getLogger("bot").setLevel(logging.INFO)


@contextlib.contextmanager
def redacting(redact: Callable[[str], str]) -> Iterator[None]:
    """Clean each record as it is made, so that no handler or library can show a secret."""
    make = logging.getLogRecordFactory()

    def cleaned(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make(*args, **kwargs)
        text = record.getMessage()
        if record.exc_info and record.exc_info[1]:
            text += "\n" + "".join(traceback.format_exception(record.exc_info[1])).rstrip()
        record.msg, record.args, record.exc_info = redact(text), None, None
        return record

    logging.setLogRecordFactory(cleaned)
    try:
        yield
    finally:
        logging.setLogRecordFactory(make)
