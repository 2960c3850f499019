"""How much fits in one message. Channels state it, and cards and digests are built to it."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class MessageLimits:
    """The size of a channel's largest message. By default there is no limit."""

    units: int = sys.maxsize  # of text, counted in UTF-16
    spans: int = sys.maxsize  # stretches of text that have a style of their own


def tightest(limits: Sequence[MessageLimits]) -> MessageLimits:
    """Return the limits of a message that fits all of these."""
    return MessageLimits(
        units=min((limit.units for limit in limits), default=sys.maxsize),
        spans=min((limit.spans for limit in limits), default=sys.maxsize),
    )
