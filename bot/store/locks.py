"""Who may serve a home, who may advance its turns, and how other processes wake them."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from bot.home.home import STATE


class AlreadyRunningError(Exception):
    pass


def _lock(root: Path, name: str) -> FileLock:
    (root / STATE).mkdir(mode=0o700, exist_ok=True)
    return FileLock(root / STATE / f"{name}.lock", thread_local=False)


@contextlib.contextmanager
def serving(root: Path) -> Iterator[None]:
    """Hold the lock that allows one service for each home."""
    lock = _lock(root, "service")
    try:
        lock.acquire(timeout=0.5)  # long enough for `is_served` in another process to let go
    except Timeout:
        raise AlreadyRunningError(
            f"Retinue is already running for {root}. Stop that one first, or use `retinue chat`."
        ) from None
    try:
        yield
    finally:
        lock.release()


def is_served(root: Path) -> bool:
    try:
        with _lock(root, "service").acquire(timeout=0):
            return False
    except Timeout:
        return True


@contextlib.asynccontextmanager
async def turns(root: Path) -> AsyncIterator[None]:
    """Wait for the right to advance turns, and hold it. A terminal gives way to a service."""
    lock = _lock(root, "turns")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            await asyncio.sleep(0.1)
    try:
        yield
    finally:
        lock.release()


def ring(root: Path) -> None:
    """Wake the process that advances turns, if there is one, because the journal has changed."""
    with contextlib.suppress(OSError):
        bell = os.open(root / STATE / "bell", os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(bell, b".")
        finally:
            os.close(bell)


@contextlib.contextmanager
def listening(root: Path, on_ring: Callable[[], None]) -> Iterator[None]:
    """Call `on_ring` whenever another process calls `ring`."""
    path = root / STATE / "bell"
    if not path.is_fifo():
        path.unlink(missing_ok=True)
        os.mkfifo(path, 0o600)
    # Opened for writing too, or the pipe would read as ended each time a ringer closed it.
    bell = os.open(path, os.O_RDWR | os.O_NONBLOCK)

    def rung() -> None:
        os.read(bell, 4096)
        on_ring()

    loop = asyncio.get_running_loop()
    loop.add_reader(bell, rung)
    try:
        yield
    finally:
        loop.remove_reader(bell)
        os.close(bell)
