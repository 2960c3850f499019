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
    """Finds wording such as "should work" and "please verify". An admission with its reason ("I
    couldn't run it, because…") excuses that sentence and the next."""
    claims: bool = False
    """Finds claims that tests pass or that something was built, deployed, pushed or committed, when
    no recorded tool call shows it."""
    figures: bool = False
    """Finds numbers that are in no input and no tool result."""
    leaks: bool = False
    """Finds file paths, private hosts and addresses, `VARIABLE_NAMES`, values from `.env`, text
    shaped like a key, and the `private` terms of `checks.yaml`. A public URL is not a leak."""
    require: Many[Words] = ()
    """Phrases that must occur. Case and the length of spaces are ignored."""
    forbid: Many[Pattern] = ()
    """Patterns that must not occur."""
    match: Many[Pattern] = ()
    """Patterns that must occur."""
    min_words: Count | None = None
    """The fewest words. A Chinese character counts as a word."""
    max_words: Count | None = None
    """The most words."""
    max_chars: Count | None = None
    """The most characters."""
    max_tokens: Count | None = None
    """The most tokens, estimated as one for each Chinese character and one for four others."""


class Claim(Strict):
    says: Many[Pattern]
    """Wording that makes this claim."""
    commands: Many[Pattern]
    """The commands that are evidence for it, matched at the start of a command or of a tool's
    name."""
    witnesses: Many[Pattern] = ()
    """Commands that are evidence only if their output shows success."""
    failures: Many[Pattern] = ()
    """Output that shows a failure. It is used when the exit status is another command's."""
    successes: Many[Pattern] = ()
    """Output that shows success."""
    quiet: bool = False
    """Whether the command may print nothing when it succeeds."""
    expires: bool = False
    """Whether a later edit to a file makes the evidence stale."""


class Wording(Strict):
    hedges: Many[Pattern] = ()
    """Wording that counts as hedging."""
    admissions: Many[Pattern] = ()
    """Wording that admits a gap and gives the reason, and so excuses hedging."""
    unclaimed: Many[Pattern] = ()
    """Patterns for sentences that only look like claims, such as negations, plans and hearsay.
    Write `§` for the matched phrase."""
    claims: Mapping[str, Claim] = Field(default_factory=dict)
    """The kinds of claim, by name."""
    prose: Many[Pattern] = ()
    """The names of files whose edits do not make a test run stale."""
    private: Many[Words] = ()
    """Plain terms that the `leaks` check must not find."""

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
