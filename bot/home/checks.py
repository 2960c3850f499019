"""What a text is checked for, and `checks.yaml`: the wording that the checks look for."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Annotated

import regex
from pydantic import AfterValidator, Field

from bot.home.field_types import Count
from bot.home.files import read_text
from bot.home.schema import Document, Many, Strict
from bot.home.starter import source

FILE = "checks.yaml"
MAX_PATTERN = 5000
MAX_REPEATS = 100_000
WRAPPER = regex.compile(
    r"(?:[^\s/]*/|(?:\w+=\S*|sudo|env|time|nice|nohup|exec|npx|bunx|uvx|xvfb-run"
    r"|timeout (?:-\S+ )*\S+|(?:uv|poetry|pipenv|pdm|hatch|coverage) run|(?:bundle|pnpm) exec"
    r"|python[\d.]*|bash|sh|node(?! --test)|--(?:with|extra|group) \S+|-\S+"
    r"|docker[ -](?:compose )?(?:run|exec) (?:-[vewp] \S+ |-\S+ )*\S+) )*"
)
"""What only launches a command."""
OTHER_CHECKS = (
    r"(ruff|mypy|pyright|flake8|eslint|shellcheck)\b|.* (lint|check|vet|clippy)$",
    r"\S+\.(py|sh|js)$",
)


def checked_pattern(text: str) -> str:
    if len(text) > MAX_PATTERN:
        raise ValueError(f"is past the limit of {MAX_PATTERN:,} characters; split it")
    # Compiling has no timeout, and it writes out a counted repeat that many times.
    repeats = 1
    for count in regex.findall(r"(?<!\\[xNpP]?)\{(\d{1,12})[,}]", text):
        repeats *= int(count) or 1
    if repeats > MAX_REPEATS:
        raise ValueError(f"its {{counts}} multiply to more than {MAX_REPEATS:,}; use + or *")
    try:
        regex.compile(text)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        remedy = "put \\ before a symbol that stands for itself"
        raise ValueError(f"is not a valid pattern ({error}); {remedy}") from None
    return text


Words = Annotated[str, Field(pattern=r"\S")]
Pattern = Annotated[str, Field(min_length=1), AfterValidator(checked_pattern)]


class Checks(Strict):
    hedging: bool = False
    claims: bool = False
    figures: bool = False
    leaks: bool = False
    require: Many[Words] = ()
    forbid: Many[Pattern] = ()
    match: Many[Pattern] = ()
    min_words: Count | None = None
    max_words: Count | None = None
    max_chars: Count | None = None
    max_tokens: Count | None = None


class Claim(Strict):
    says: Many[Pattern]
    commands: Many[Pattern]  # matched at the start of a command, or of a tool's name
    witnesses: Many[Pattern] = ()  # commands that count only if their output shows success
    failures: Many[Pattern] = ()  # in output, where the exit status is another command's
    successes: Many[Pattern] = ()
    quiet: bool = False  # success may print nothing
    expires: bool = False  # a later edit voids the evidence


class Wording(Strict):
    hedges: Many[Pattern] = ()
    admissions: Many[Pattern] = ()
    unclaimed: Many[Pattern] = ()  # what makes a clause a negation, a plan or hearsay
    claims: Mapping[str, Claim] = Field(default_factory=dict)
    prose: Many[Pattern] = ()  # files whose edits void no evidence
    private: Many[Words] = ()

    def is_check(self, command: str) -> bool:
        """Whether it is a test, a build, a linter or a script without arguments."""
        claims = [claim for name, claim in self.claims.items() if name in ("tests", "built")]
        patterns = [*(pattern for claim in claims for pattern in claim.commands), *OTHER_CHECKS]
        words = WRAPPER.sub("", command, count=1)
        try:
            return any(regex.match(pattern, words, regex.I, timeout=0.5) for pattern in patterns)
        except TimeoutError:
            return False


@cache
def shipped() -> Wording:
    return Document(FILE, read_text(source(), FILE)).read(Wording)


@lru_cache(maxsize=1)  # a command may load the home many times
def parse_wording(file: str, text: str) -> Wording:
    """Parse `checks.yaml`. A section that it leaves out is taken from the shipped file."""
    own = Document(file, text).read(Wording)
    return shipped().model_copy(update={key: getattr(own, key) for key in own.model_fields_set})
