"""The three answers of the gate. The strictest wins."""

from dataclasses import dataclass
from enum import IntEnum

from bot.home.words import Phrase


class Decision(IntEnum):
    ALLOW = 0
    ASK = 1
    DENY = 2


@dataclass(frozen=True)
class Ruling:
    """One source's answer. Only the whitelist's ask is `grantable`: a grant may answer it."""

    decision: Decision
    reason: Phrase
    grantable: bool = False
