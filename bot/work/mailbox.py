"""A Markdown file dropped in `mailbox/PERSONA/` becomes a task, and ends beside its result.

A rename into `doing/` claims a file and puts a ticket in its name. The ticket is its task's key,
and the file's place follows its task's state, so every step can be repeated after a crash.
"""

import asyncio
import errno
import fcntl
import itertools
import os
import re
import secrets
import signal
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from bot.agent.runtime import Runtime
from bot.home.encoding import open_text
from bot.home.files import write_atomically
from bot.home.i18n import CannotStartError, Phrase
from bot.home.text import visible
from bot.store.board import Task
from bot.store.faults import FaultPolicy
from bot.team.notices import isolate_errors, notify
from bot.tools.display import with_mask_note
from bot.work.board import planning, tasks

ORIGIN = "mailbox"
TRAYS = ("doing", "blocked", "done", "failed")
SUFFIXES = (".md", ".markdown")
TICKET = re.compile(r"(.*)\.([0-9a-f]{12})", re.DOTALL)
QUIET_SECONDS, EMPTY_SECONDS = 3, 600
"""How long a file must have been left alone. An empty one may be waiting for a slow command."""
PARTIAL = (".tmp", ".part", ".partial", ".crdownload", ".download", ".swp")
REFUSED = FaultPolicy("refused:")
PASSED_OVER = FaultPolicy("passed-over:")
MOST_NOTICES = 10
SkipReasons = dict[str, Phrase]


async def tick(rt: Runtime) -> None:
    top, skipped = rt.home.root / ORIGIN, SkipReasons()
    if not top.is_dir():
        return
    told = set(await PASSED_OVER.open(rt.journal.read))
    for folder in _folders(rt, top, skipped):
        for path, why in _passed_over(folder, top):
            if _name(rt, path) in told or _has_settled(path, rt.journal.now()):
                skipped[_name(rt, path)] = why
        for step, tray in ((_claim, ""), (_follow, "blocked"), (_follow, "doing")):
            for path in _task_files(folder / tray):
                async with isolate_errors(rt, _name(rt, path)):
                    try:
                        await step(rt, folder, path)
                    except FileNotFoundError:
                        continue  # its owner took it away
                    except OSError as error:
                        why = Phrase("board.mail_unreadable", error=error.strerror)
                        skipped[_name(rt, path)] = why
    await _report_skipped(rt, skipped)


def _folders(rt: Runtime, top: Path, skipped: SkipReasons) -> Iterator[Path]:
    """Yield the folders that take task files, and record why any other cannot.

    No link is followed, since it could lead to where a persona writes without a card.
    """
    inner = [path for path in sorted(top.glob("[!.]*/")) if path.is_dir()]
    for folder in [top, *(path for path in inner if path.name not in TRAYS)]:
        if any(map(os.path.islink, (top, folder, *(folder / tray for tray in TRAYS)))):
            skipped[_name(rt, folder)] = Phrase("board.mail_link")
        elif not os.access(folder, os.R_OK | os.X_OK):
            why = Phrase("board.mail_unreadable", error=os.strerror(errno.EACCES))
            skipped[_name(rt, folder)] = why
        elif folder == top or planning.target(rt.home, [folder.name]):
            yield folder
        elif any(p.name not in TRAYS for p in _entries(folder)) or _task_files(folder / "doing"):
            skipped[_name(rt, folder)] = Phrase("board.nobody", name=folder.name)


def _entries(folder: Path) -> list[Path]:
    """List a folder, without hidden files and the ones that editors keep beside an open file."""
    found = sorted(folder.glob("[!.]*"))
    return [p for p in found if not p.name.startswith("~$") and not p.name.endswith(("~", "#"))]


def _task_files(folder: Path) -> list[Path]:
    return [path for path in _entries(folder) if not _why_no_task_file(path)]


def _why_no_task_file(path: Path) -> Phrase | None:
    if path.is_dir():
        return Phrase("limits.mail_folder")
    if path.suffix.lower() not in SUFFIXES:
        return Phrase("limits.mail_extension")
    return Phrase("limits.mail_result") if path.stem.endswith(".result") else None


def _passed_over(folder: Path, top: Path) -> Iterator[tuple[Path, Phrase]]:
    """Yield each entry of a folder that will never become a task, with the reason."""
    for path in _entries(folder):
        expected = path.is_dir() and (folder == top or path.name in TRAYS)
        if not expected and (why := _why_no_task_file(path)):
            yield path, why
    for path in _task_files(folder / "doing"):
        if not _key(path):
            yield path, Phrase("limits.mail_tray")


def _has_settled(path: Path, now: float) -> bool:
    """Return whether a file has been unchanged for long enough to report it.

    A partial download gets longer, since it will be renamed when it is whole.
    """
    wait = EMPTY_SECONDS if path.suffix.lower() in PARTIAL else QUIET_SECONDS
    try:
        return abs(now - path.lstat().st_mtime) >= wait
    except FileNotFoundError:
        return False


async def _claim(rt: Runtime, folder: Path, path: Path) -> None:
    """Move a fully written file into `doing/`, with a new ticket in its name."""
    if not _is_fully_written(path, rt.journal.now()):
        return
    stem = path.stem
    if earlier := await _task_of(rt, path):  # it was moved back before its task was done
        stem = _without_ticket(path).stem
        async with rt.journal.write() as tx:
            await tasks.cancel(tx, rt.home, earlier, author=ORIGIN)
        _result_of(folder / "blocked" / path.name).unlink(missing_ok=True)
    await _move(path, folder / "doing" / f"{stem}.{secrets.token_hex(6)}{path.suffix}")


def _is_fully_written(path: Path, now: float) -> bool:
    about = path.lstat()
    if not stat.S_ISREG(about.st_mode):
        return True  # it will be refused
    wait = QUIET_SECONDS if about.st_size else EMPTY_SECONDS
    return abs(now - about.st_mtime) >= wait and not _open_for_writing(path)


def _open_for_writing(path: Path) -> bool:
    """Return whether a process has a file open for writing.

    Only Linux can tell: it gives no read lease on such a file.
    """
    if sys.platform == "linux":
        with path.open("rb") as file:
            try:
                # A writer that comes now raises a signal, and the usual one would be fatal.
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except OSError as error:
                return isinstance(error, BlockingIOError)
    return False


async def _follow(rt: Runtime, folder: Path, path: Path) -> None:
    """Move a claimed file to the folder for its task's state, posting the task if need be."""
    home, task = rt.home, await _task_of(rt, path)
    if not task:
        if _key(path) and path.parent.name == "doing":
            await _post(rt, folder, path)
    elif task.state == "done" or task.cancelled:
        _result_of(path).unlink(missing_ok=True)
        tray, text = ("failed", task.reason) if task.cancelled else ("done", task.result)
        await _move_with_result(
            rt, path, _unused_path(folder / tray / _without_ticket(path).name), text
        )
    elif task.state == "blocked" and path.parent.name == "doing":
        text = home.say("board.is_blocked", id=task.id, title=task.title, why=task.reason)
        await _move_with_result(rt, path, folder / "blocked" / path.name, text)
    elif task.state != "blocked" and path.parent.name == "blocked":
        _result_of(path).unlink(missing_ok=True)
        await _move(path, folder / "doing" / path.name)


async def _post(rt: Runtime, folder: Path, path: Path) -> None:
    """Post a file as an untrusted task, since a script may pass on anybody's words."""
    try:
        text = _read(path)
    except CannotStartError as unfit:
        await _refuse(rt, folder, path, unfit.why)
        return
    labels = [] if folder == rt.home.root / ORIGIN else [folder.name]
    async with rt.journal.write() as tx:
        await tasks.post(
            tx, rt.home, text, labels=labels, origin=ORIGIN, key=_key(path), trusted=False
        )


async def _refuse(rt: Runtime, folder: Path, path: Path, why: Phrase) -> None:
    """Move a file to `failed/`. The owner is told once, however often the move is tried."""
    home, name, key = rt.home, _without_ticket(path).name, str(_key(path))
    said = home.say("board.mail_refused", file=_name(rt, folder / name), why=why)
    async with rt.journal.write() as tx:
        if await REFUSED.record(tx, home, key):
            await notify(tx, home, ORIGIN, home.secretary.name, visible(said), urgent=True)
    await _move_with_result(rt, path, _unused_path(folder / "failed" / name), said)
    async with rt.journal.write() as tx:
        await REFUSED.clear(tx, key)


def _read(path: Path) -> str:
    if not stat.S_ISREG(path.lstat().st_mode):
        raise CannotStartError(Phrase("board.mail_link"))
    try:
        with open_text(path.open("rb")) as file:
            text = file.read(tasks.MAX_CHARS + 1)
    except UnicodeDecodeError:
        raise CannotStartError(Phrase("board.mail_encoding")) from None
    if len(text) > tasks.MAX_CHARS:
        raise CannotStartError(Phrase("board.mail_huge", limit=f"{tasks.MAX_CHARS:,}"))
    if "\0" in text:
        raise CannotStartError(Phrase("board.mail_encoding"))
    if not (text := re.sub(r"^#+\s+", "", text.strip())):
        raise CannotStartError(Phrase("board.mail_empty"))
    return text


def _key(path: Path) -> str | None:
    return f"{ORIGIN}:{found[2]}" if (found := TICKET.fullmatch(path.stem)) else None


async def _task_of(rt: Runtime, path: Path) -> Task | None:
    return await rt.journal.read.tasks.keyed(key) if (key := _key(path)) else None


def _without_ticket(path: Path) -> Path:
    return path.with_stem(path.stem.rpartition(".")[0])


def _result_of(path: Path) -> Path:
    return path.with_name(f"{path.stem}.result.md")


def _unused_path(path: Path) -> Path:
    """Return this path, or a numbered one if it is taken.

    A result whose file has been moved back does not count as taking the name.
    """
    names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in itertools.count(1))
    kinds = (path.suffix, *SUFFIXES)  # they would share a result
    return next(n for n in names if not any(os.path.lexists(n.with_suffix(k)) for k in kinds))


def _name(rt: Runtime, path: Path) -> str:
    return os.fsencode(path.relative_to(rt.home.root)).decode(errors="replace")


async def _move_with_result(rt: Runtime, path: Path, target: Path, result: str) -> None:
    """Write a file's result, then move the file, so that whoever sees it can read the result."""
    result = with_mask_note(rt.home, rt.journal.redact(result))
    data = f"{result}\n".encode()
    await asyncio.to_thread(write_atomically, _result_of(target), data)
    await _move(path, target)


async def _move(path: Path, target: Path) -> None:
    """Move a file durably, since a claim that a power cut undid would be posted again."""
    target.parent.mkdir(exist_ok=True)
    path.rename(target)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        await asyncio.to_thread(os.fsync, folder)
    finally:
        os.close(folder)


async def _report_skipped(rt: Runtime, skipped: SkipReasons) -> None:
    """Tell the owner, once, of each file that was left where it is."""
    home = rt.home
    if skipped.keys() == (await PASSED_OVER.open(rt.journal.read)).keys():
        return
    async with rt.journal.write() as tx:
        fresh = await PASSED_OVER.record_all(tx, home, sorted(skipped))
        for name in fresh[:MOST_NOTICES]:
            said = visible(home.say("board.mail_refused", file=name, why=skipped[name]))
            await notify(tx, home, ORIGIN, home.secretary.name, said, urgent=True)
        if len(fresh) > MOST_NOTICES:
            said = home.say("limits.mail_more", count=len(fresh) - MOST_NOTICES)
            await notify(tx, home, ORIGIN, home.secretary.name, said, urgent=True)
