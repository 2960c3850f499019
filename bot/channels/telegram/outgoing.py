"""One attempt to send a post on Telegram, and what each of Telegram's errors means for it."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile

from bot.agent.runtime import Runtime
from bot.channels.base import SendOutcome, UndeliverableError
from bot.channels.telegram.account import Account, Address
from bot.channels.telegram.api import NO_PREVIEW, TelegramError, bot_id
from bot.channels.telegram.poller import Report
from bot.channels.telegram.sender import Sender
from bot.home.i18n import Phrase
from bot.home.text import Span, flatten
from bot.store.rows import Post

log = logging.getLogger(__name__)

MOST_TRIES = 120
"""About an hour's worth. After that a post is given up, if its chat takes other messages."""


class Outgoing:
    def __init__(self, rt: Runtime, accounts: Mapping[str, Account], report: Report) -> None:
        self._rt = rt
        self._accounts = accounts
        self._report = report
        self._tries: Counter[int] = Counter()  # by post
        self._last_chance: set[int] = set()  # posts whose chat has just taken another message

    async def send(self, post: Post, following: list[Post]) -> SendOutcome:
        """Try once to send a post, with any one-line posts that can share its message."""
        address = Address.parse(post.place)
        account = self._accounts.get(address.bot)
        if not account or account.dead:
            is_configured = address.bot in map(bot_id, self._rt.home.bots)
            return SendOutcome.UNREACHABLE if is_configured else SendOutcome.GONE
        try:
            await Sender(self._rt, account, address).send(*_merge_lines(post, following))
        except TelegramError as error:
            return await self._handle_error(post, account, error)
        account.chat(address.chat).blocked = False
        self._forget_tries(post)
        await self._report(f"blocked:{address.room}", None)
        return SendOutcome.RECORDED

    async def _handle_error(
        self, post: Post, account: Account, error: TelegramError
    ) -> SendOutcome:
        address = Address.parse(post.place)
        log.warning("Sending for %s: %s", post.persona, error)
        match error.kind:
            case "flood":  # the chat is now paused for as long as Telegram asked
                return SendOutcome.RECORDED
            case "moved":
                new_place = str(address._replace(chat=int(error.value)))
                await self._rt.journal.write_with_retry(
                    lambda tx: tx.outbox.restart_at(post, new_place)
                )
                return SendOutcome.RECORDED
            case "refused":
                self._forget_tries(post)
                raise UndeliverableError(str(error))
            case "dead":
                account.dead = True
                variable = self._rt.home.token_variable(account.persona)
                trouble = Phrase("telegram.dead", persona=account.persona, variable=variable)
                await self._report(f"dead:{address.bot}", trouble)
                return SendOutcome.UNREACHABLE
            case "blocked":
                account.chat(address.chat).blocked = True
                bot = account.me.get("username", account.persona)
                trouble = Phrase("telegram.blocked", persona=account.persona, bot=bot, error=error)
                await self._report(f"blocked:{address.room}", trouble)
                return SendOutcome.UNREACHABLE
            case _:
                return await self._retry(post, account, error)

    async def _retry(self, post: Post, account: Account, error: TelegramError) -> SendOutcome:
        """Wait out an outage, however long. Give up a post only if it alone keeps failing."""
        if post.id in self._last_chance:
            self._forget_tries(post)
            raise UndeliverableError(str(error))
        if account.is_healthy(self._rt.journal.now()):
            self._tries[post.id] += 1
        if self._tries[post.id] < MOST_TRIES:
            return SendOutcome.RETRY
        try:
            await account.call(
                "sendMessage",
                Address.parse(post.place).chat,
                text=self._rt.home.say("accident.stuck_message", persona=post.persona),
                disable_notification=True,
                link_preview_options=NO_PREVIEW,
            )
        except TelegramError:
            return SendOutcome.RETRY
        self._last_chance.add(post.id)
        return SendOutcome.RECORDED

    def _forget_tries(self, post: Post) -> None:
        del self._tries[post.id]
        self._last_chance.discard(post.id)


def _merge_lines(post: Post, following: list[Post]) -> tuple[Post, list[Post]]:
    """Join waiting one-line posts into one message. Return it, and the posts that it absorbed.

    Sent singly, fifty hand-off lines would hold up their chat for fifty seconds.
    """
    if post.tone != "line":
        return post, []
    merged = list(takewhile(lambda later: later.tone == "line", following))
    text = "\n".join(flatten(line.body) for line in (post, *merged))
    work = dict.fromkeys(number for line in (post, *merged) for number in line.work)
    return replace(post, body=[Span("plain", text)], work=list(work)), merged
