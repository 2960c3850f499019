"""What the service and the embedding worker send each other, as lines of JSON."""

from typing import Literal, NamedTuple, TypedDict

Stage = Literal["download", "index"]


class Start(NamedTuple):
    """The first line that the worker reads."""

    model: str
    root: str
    cache: str  # the folder for vectors
    untopical: str  # a pattern for the headings that name no subject


class Range(NamedTuple):
    """A partition of the search index, as it stands."""

    partition: int
    after: int  # its ids are above this
    top: int
    version: str  # while this stays the same, passages are only added
    has_headings: bool


class Request(NamedTuple):
    number: int
    ranges: list[Range]
    query: str | None  # None asks for an answer once every passage has its vector


class Report(TypedDict, total=False):
    """One line from the worker: an answer, progress, or the error with which it exits."""

    answers: int
    closeness: list[tuple[int, float]]
    progress: tuple[Stage, int, int]
    error: str
