"""The catalogue of everything that code says in chat, in each language."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "zh-Hant", "zh-Hans"]


@cache
def catalogue() -> dict[str, dict[Language, str]]:
    """Templates by key. The table `[open]` in `catalogue/card.toml` has the key `card.open`."""
    return {
        f"{file.stem}.{name}": templates
        for file in (Path(__file__).parent / "catalogue").glob("*.toml")
        for name, templates in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }


class Phrase:
    """A catalogue entry and its values, for code that does not know who will read it.

    `str()` gives English, which is what models and logs get. A value may be another phrase.
    """

    def __init__(self, key: str, /, **values: object) -> None:
        self.key = key
        self.values = values

    def text(self, language: Language) -> str:
        values = {
            name: value.text(language) if isinstance(value, Phrase) else value
            for name, value in self.values.items()
        }
        return catalogue()[self.key][language].format_map(values)

    def __str__(self) -> str:
        return self.text("en")

    def __repr__(self) -> str:
        return f"Phrase({self.key!r}, {self.values})"


class CannotStartError(Exception):
    """Something cannot begin, and the owner must be told why."""

    def __init__(self, why: Phrase) -> None:
        self.why = why
