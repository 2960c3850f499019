"""The channels that the service runs. A new one is a package and an entry in `SERVICE_CHANNELS`."""

from bot.channels.base import ServiceChannel
from bot.channels.telegram.channel import TelegramChannel
from bot.home.message_limits import MessageLimits, tightest

SERVICE_CHANNELS: list[type[ServiceChannel]] = [
    TelegramChannel,
]
"""In order of preference: a post for `OWNER` goes to the first that can reach the owner."""


def message_limits() -> MessageLimits:
    """Return the limits that suit every channel, since a card can be shown on any of them."""
    return tightest([channel.limits for channel in SERVICE_CHANNELS])
