"""Keeping secrets out of logs."""

import contextlib
import logging
import traceback
from collections.abc import Callable, Iterator
from typing import Any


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
