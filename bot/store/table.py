"""What every table shares: a session to run in, and adding, getting and changing typed rows."""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, is_dataclass, replace
from functools import cache
from typing import Any, ClassVar, Generic, Literal, TypeVar

from pydantic import TypeAdapter

from bot.home.encoding import clean
from bot.home.text import Span
from bot.store.connections import Reader, Writer
from bot.store.rows import CallEnding, Json, Judge, Row
from bot.store.typed_secrets import TypedSecrets


def _parsed(value: bytes) -> Any:
    return [] if value == b"[]" else json.loads(value.decode())  # most of a message's are empty


sqlite3.register_converter("JSON", _parsed)
sqlite3.register_converter("FLAG", lambda value: value != b"0")
sqlite3.register_converter("JUDGE", lambda value: Judge(value.decode()))
sqlite3.register_converter("ENDING", lambda value: CallEnding(value.decode()))
sqlite3.register_converter("SPANS", lambda value: [Span(*span) for span in json.loads(value)])

R = TypeVar("R", bound=Row)
T = TypeVar("T")
Topic = Literal[
    "inbox",
    "wake",
    "interrupt",
    "kill",
    "outbox",
    "progress",
    "toast",
    "trouble",
    "accident",
    "home",
]


@dataclass
class Session:
    connection: Reader | Writer
    now: Callable[[], float]
    redact: Callable[[str], str]
    first_owner: Callable[[], int | None]  # whose chats the terminal and the dashboard share
    typed_secrets: TypedSecrets
    signals: list[tuple[Topic, Any]] = field(default_factory=list)  # sent after the commit

    async def run(self, sql: str, *values: object) -> list[Any]:
        """Run a statement. It may not yield to other tasks, so a loop that only reads must
        sleep.
        """
        return await self.connection.run(sql, [_stored(value) for value in values])

    async def run_long(self, sql: str, *values: object) -> list[Any]:
        """Run a write that goes through many rows, in a thread. A slow read moves there by
        itself.
        """
        return await self.connection.run_long(sql, [_stored(value) for value in values])


def typed(shape: type[T], stored: Json) -> T:
    """Build the dataclass that a JSON column holds."""
    key: type = shape
    value: T = _adapter(key).validate_python(stored)
    return value


@cache
def _adapter(shape: type) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _stored(value: object) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, dict | list):
        value = as_json(value)
    if isinstance(value, str):
        return clean(value)  # a file's name may not be UTF-8
    return value


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


class MissingRowError(Exception):
    """A row that another row refers to is not there."""


class Table(Generic[R]):
    name: ClassVar[str]
    row: type[R]

    def __init__(self, session: Session) -> None:
        self.session = session

    async def add(self, row: R) -> R:
        at = row.at or self.session.now()
        values = vars(row) | {"id": None, "at": at}
        columns, blanks = ", ".join(values), ", ".join("?" * len(values))
        sql = f"INSERT INTO {self.name} ({columns}) VALUES ({blanks}) RETURNING id"
        [(number,)] = await self.session.run(sql, *values.values())
        return replace(row, id=number, at=at)

    async def get(self, number: int) -> R:
        """Return a row that must exist. `find` is for one that may not."""
        if (row := await self.find(number)) is None:
            raise MissingRowError(f"{self.name} has no row {number}")
        return row

    async def find(self, number: int) -> R | None:
        return await self._one("id = ?", number)

    async def change(self, row: R, **values: Any) -> R:
        changed = replace(row, **values)
        columns = ", ".join(f"{column} = ?" for column in values)
        sql = f"UPDATE {self.name} SET {columns} WHERE id = ?"
        await self.session.run(sql, *values.values(), row.id)
        return changed

    async def _all(self, where: str, *values: object) -> list[R]:
        rows = await self.session.run(f"SELECT * FROM {self.name} WHERE {where}", *values)
        return [self._read(dict(row)) for row in rows]

    def _read(self, columns: Json) -> R:
        """Build a row. A table whose JSON columns hold dataclasses overrides this."""
        return self.row(**columns)

    async def _one(self, where: str, *values: object) -> R | None:
        return next(iter(await self._all(f"{where} LIMIT 1", *values)), None)

    async def _column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in await self.session.run(sql, *values)]
