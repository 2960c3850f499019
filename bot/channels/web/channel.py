"""The dashboard as a channel."""

from bot.channels.base import Channel, SendOutcome
from bot.home.message_limits import MessageLimits
from bot.store.rows import Post


class DashboardChannel(Channel):
    name = "web"
    limits = MessageLimits()

    def owner_place(self, persona: str) -> str:
        return f"{self.name}:{persona}"

    async def send(self, post: Post, following: list[Post]) -> SendOutcome:
        """Report the post as sent. Pages are drawn from the journal, so it is already there."""
        return SendOutcome.SENT
