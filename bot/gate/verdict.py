"""The three answers of the gate. The strictest wins."""

from dataclasses import dataclass
from enum import IntEnum

from bot.home.i18n import Phrase
from bot.store.rows import Reason


class Decision(IntEnum):
    ALLOW = 0
    ASK = 1
    DENY = 2


@dataclass(frozen=True)
class Ruling:
    """One source's answer. Only the whitelist's ask is `grantable`: a grant may answer it.

    An ask is `sealable` if running the call in the task's sandbox would answer it.
    """

    decision: Decision
    reason: Phrase
    grantable: bool = False
    sealable: bool = False


def as_reason(phrase: Phrase) -> Reason:
    """Turn a ruling's reason into the form that an approval stores and compares."""
    return Reason(
        code=phrase.key,
        values={
            name: as_reason(value) if isinstance(value, Phrase) else str(value)
            for name, value in phrase.values.items()
        },
    )
