"""From Telegram's updates to inbox events. Only owners are heard."""

import logging
import re
from dataclasses import replace

from bot.channels import buttons, multipart
from bot.channels.dispatcher import mention
from bot.channels.telegram import content, secret_messages, topics
from bot.channels.telegram.account import Account, Address, has_own_bot
from bot.gate import cards
from bot.home.home import Home
from bot.home.text import flatten
from bot.store import typed_secrets
from bot.store.journal import Tx
from bot.store.rows import Event, Extra, Json, Post

log = logging.getLogger(__name__)

UPDATES = ["message", "edited_message", "callback_query"]
EDITABLE_SECONDS = 48 * 3600
"""How long Telegram lets a person edit a message."""


def message_of(update: Json) -> Json:
    """Return the message that an update is, or is about."""
    pressed = update.get("callback_query", {}).get("message")
    return update.get("message") or update.get("edited_message") or pressed or {}


async def read(tx: Tx, home: Home, account: Account, update: Json) -> Event | None:
    message, query = message_of(update), update.get("callback_query")
    sender = (query or message).get("from", {}).get("id")
    if not message:
        return None
    # In a message sent as a chat, `from` is a placeholder that many people share.
    if sender not in home.settings.owners or (not query and "sender_chat" in message):
        log.info("Ignored Telegram user %s, who is not in `owners`", sender)
        return None
    place, persona, extra = await _where(tx, account, message)
    key = f"telegram:{account.api.id}:{update['update_id']}"
    event = Event(place=str(place), persona=persona, sender=str(sender), text="", key=key)
    if query:
        command = str(query.get("data", ""))
        extra["query"] = str(query["id"])
        post = await _source(tx, place, message, command)
        extra["shown"] = post.at if post else await _being_sent(tx, place, message, command)
        if post:
            extra["tap"] = post.id
            event = replace(event, persona=post.persona)
        return replace(event, text=command, extra=extra) if command.startswith("/") else None
    if content.is_service(message):
        return None
    extra |= _marks(message)
    if "edited_message" in update:
        extra["edited"] = True
    if place.chat < 0 and len(home.settings.owners) > 1:
        extra["speaker"] = content.name(message["from"])
    event = replace(event, text=content.words(message), extra=extra)
    if secret := await secret_messages.read(tx, event, message):
        if "forwarded" not in extra:  # whoever it is addressed to, it must not stay in the chat
            return secret
        event = secret
    return await _read_message(tx, home, account, event, message)


async def _read_message(
    tx: Tx, home: Home, account: Account, event: Event, message: Json
) -> Event | None:
    """Add a message's context to its event.

    Return None if it is not for this bot, or says nothing new.
    """
    place, extra = Address.parse(event.place), event.extra.copy()
    forwarded = "forwarded" in extra
    if forwarded and (comment := multipart.comment_on(event, await tx.inbox.just_before(event))):
        extra["comment"] = comment
    typed = "" if forwarded else event.text
    if place.chat < 0 and not _is_addressed(home, account, place, message, typed):
        earlier = await tx.inbox.just_before(event)  # only the first piece names the persona
        if "comment" not in extra and not (earlier and multipart.continues(earlier, event)):
            return None
    if not forwarded:
        extra |= await _context(tx, home, place, message)
    if typed and (username := account.me.get("username")):
        text = re.sub(rf"(?ai)^\s*@{re.escape(username)}\b[\s,:]*(?=\S)", "", typed)
        event = replace(event, text=text)
    event = replace(event, extra=extra)
    return await _correction(tx, event, message) if "edited" in extra else event


def _marks(message: Json) -> Extra:
    extra = Extra(sent=int(message.get("date", 0)), message=int(message["message_id"]))
    if "media_group_id" in message:
        extra["album"] = str(message["media_group_id"])
    if attachments := content.attachments(message):
        extra |= attachments
        extra["fingerprint"] = content.fingerprint(message)
    elif not content.words(message).strip():
        extra["unreadable"] = True
    if author := content.outside_author(message):
        extra["forwarded"] = author
    return extra


async def _correction(tx: Tx, edit: Event, message: Json) -> Event | None:
    """Return an edit's event, if its sender changed something.

    Reactions and link previews come as edits too.
    """
    if not content.is_editable(message) or "unreadable" in edit.extra:
        return None
    earlier = await tx.inbox.last_version(edit)
    if not earlier:  # it was not addressed to this bot before, or its row has been pruned
        return edit if tx.now() - edit.extra["sent"] < EDITABLE_SECONDS else None
    if not _same_attachments(earlier.extra, edit.extra):
        return edit
    if tx.inbox.masked(earlier.text) == tx.inbox.masked(edit.text):
        return None
    extra = edit.extra.copy()  # only the words changed, and the persona has the files
    extra.pop("upload", None)
    extra.pop("more_uploads", None)
    return replace(edit, extra=extra)


def _same_attachments(earlier: Extra, later: Extra) -> bool:
    if "message" not in earlier and "upload" in earlier and "upload" in later:
        return earlier["upload"]["unique"] == later["upload"]["unique"]  # it has no fingerprint
    return earlier.get("fingerprint") == later.get("fingerprint")


async def _where(tx: Tx, account: Account, message: Json) -> tuple[Address, str, Extra]:
    chat = message["chat"]
    place, persona, extra = Address(account.api.id, int(chat["id"])), account.persona, Extra()
    if message.get("is_topic_message"):
        place = await topics.place_of(tx, place, int(message["message_thread_id"]))
        persona = place.resident or persona
    if account.shared:
        extra["shared"] = True
        if chat.get("is_forum") or (place.chat > 0 and account.me.get("has_topics_enabled")):
            extra["rooms"] = str(place._replace(topic="@"))
    return place, persona, extra


async def _source(tx: Tx, place: Address, message: Json, command: str) -> Post | None:
    """Return the post behind one of our messages.

    A card's copy that a crash left unrecorded gets one.
    """
    number = int(message["message_id"])
    if post := await tx.outbox.behind(place.room, number):
        return post
    card = await tx.cards.find(cards.number_in(command) or 0)
    if not card or not any(command == cards.command(card, choice) for choice in card.choices):
        return None
    copy = Post(place=str(place), persona=card.persona, body=[], card=card.id, state="sent")
    copy = await tx.outbox.add(copy)
    await tx.outbox.delivered(copy, place.room, number)
    return copy


async def _being_sent(tx: Tx, place: Address, message: Json, command: str) -> float:
    """Return when an unrecorded message was shown.

    A quick tap can arrive before the record does. After a crash in mid-send there is no record, but
    the next message in the chat is the same one again.
    """
    post = await tx.outbox.delivered_after(place.room, int(message["message_id"]))
    if post and flatten(post.body).strip() != message.get("text"):
        return buttons.NEVER_SHOWN
    post = post or await tx.outbox.next_new(str(place))
    if post and any(button["command"] == command for button in post.buttons):
        return post.at
    return buttons.NEVER_SHOWN


async def _context(tx: Tx, home: Home, place: Address, message: Json) -> Extra:
    """Collect what a message replies to, in this chat or in another."""
    extra, earlier = Extra(), replied(message) or message.get("external_reply", {})
    if "reply_to_story" in message:
        earlier = {"story": message["reply_to_story"], "from": message["reply_to_story"]["chat"]}
    if not earlier:
        return extra
    rows = earlier.get("reply_markup", {}).get("inline_keyboard") or [[{}]]
    ours = str(earlier.get("from", {}).get("id")) == place.bot
    if ours and (post := await _source(tx, place, earlier, rows[0][0].get("callback_data", ""))):
        extra["post"] = post.id
        if post.card:
            extra["card"] = post.card
        if not place.topic.startswith("@"):
            extra["replied"] = post.persona
    writer = earlier.get("sender_chat") or earlier.get("from", {})
    if author := content.outside_author(earlier):
        extra["quoted"] = author
    elif not ours and writer.get("id") not in home.settings.owners:
        extra["quoted"] = content.name(writer)
    elif not ours and place.chat < 0 and len(home.settings.owners) > 1:
        extra["quoted_owner"] = content.name(writer)
    words = content.words(message)
    if words and not words.startswith("/") and not ours and not content.attachments(message):
        extra |= content.as_extra(content.quoted_uploads(earlier))  # "What is this?" needs them
    # A few chosen words of a message with a secret could not be recognised later.
    stand_in = typed_secrets.stand_in(content.words(earlier))
    extra["quote"] = stand_in or content.quotation(message, earlier)
    return extra


def replied(message: Json) -> Json:
    """Return the message that this one replies to, if any.

    In a topic, a message that replies to nothing is shown as a reply to the topic's start.
    """
    earlier: Json = message.get("reply_to_message", {})
    return {} if "forum_topic_created" in earlier else earlier


def _is_addressed(home: Home, account: Account, place: Address, message: Json, text: str) -> bool:
    """Return whether this bot should answer a message in a group.

    Only the persona addressed answers, so every bot applies the same order.
    """
    username = str(account.me.get("username", "")).lower()
    command = re.match(r"/(\w+)(?:@(\w+))?(\s|$)", text)
    if command and command[2]:
        return command[2].lower() == username
    if named := mention(home, text):
        own = has_own_bot(home, named[0])
        return named[0].name == account.persona if own else account.shared
    if leading := re.match(r"(?a)\s*@(\w+bot)\b", text.lower()):
        return leading[1] == username
    if re.search(rf"(?a)@{re.escape(username)}\b", text.lower()):
        return True
    author = replied(message).get("from", {})
    if author.get("is_bot"):
        return str(author["id"]) == account.api.id
    if command and (command[1] == "stop" or account.persona == home.secretary.name):
        return True
    return place.topic.startswith("@")
