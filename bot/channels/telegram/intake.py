"""From Telegram's updates to inbox events. Only owners are heard."""

import logging
import re
from dataclasses import replace

from bot.channels import pieces
from bot.channels.desk import mention
from bot.channels.telegram import content, topics
from bot.channels.telegram.account import Account, Place, has_own_bot
from bot.gate import cards
from bot.home.home import Home
from bot.home.text import clip
from bot.store.journal import Tx
from bot.store.rows import Event, Extra, Json, Post

log = logging.getLogger(__name__)

UPDATES = ["message", "edited_message", "callback_query"]


def message_of(update: Json) -> Json:
    """The message that an update is, or is about."""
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
        if post := await _source(tx, place, message, command):
            extra["tap"] = post.id
            event = replace(event, persona=post.persona)
        return replace(event, text=command, extra=extra) if command.startswith("/") else None
    text, edited = content.words(message), "edited_message" in update
    extra |= _marks(message, edited)
    typed = "" if "forward_origin" in message else text
    if place.chat < 0 and not _is_addressed(home, account, place, message, typed):
        earlier = await tx.inbox.just_before(event)  # only the first piece names the persona
        if not earlier or not pieces.continues(earlier, replace(event, text=text, extra=extra)):
            return None
    extra |= await _context(tx, home, place, message)
    file = extra.get("upload")
    if edited and file and await tx.inbox.has_upload(event.place, file["unique"]):
        del extra["upload"]  # only the words changed
    if typed and (username := account.me.get("username")):
        text = re.sub(rf"(?ai)^\s*@{re.escape(username)}\b[\s,:]*(?=\S)", "", text)
    holds_more = extra.keys() & {"upload", "unreadable"}
    return replace(event, text=text, extra=extra) if text.strip() or holds_more else None


def _marks(message: Json, edited: bool) -> Extra:
    extra = Extra(sent=int(message.get("date", 0)))
    if edited:
        extra["edited"] = True
    if "media_group_id" in message:
        extra["album"] = str(message["media_group_id"])
    if file := content.upload(message):
        extra["upload"] = file
    elif content.MEDIA & message.keys() and not edited:  # a live location is edited often
        extra["unreadable"] = True
    if origin := message.get("forward_origin"):
        extra["forwarded"] = _author(origin)
    return extra


def _author(origin: Json) -> str:
    author = origin.get("sender_user") or origin.get("chat") or origin.get("sender_chat") or {}
    name = author.get("first_name") or author.get("title") or origin.get("sender_user_name")
    return clip(str(name or "someone"), 60)


async def _where(tx: Tx, account: Account, message: Json) -> tuple[Place, str, Extra]:
    chat = message["chat"]
    place, persona, extra = Place(account.api.id, int(chat["id"])), account.persona, Extra()
    if message.get("is_topic_message"):
        place = await topics.place_of(tx, place, int(message["message_thread_id"]))
        persona = place.resident or persona
    if account.shared:
        extra["shared"] = True
        if chat.get("is_forum") or (place.chat > 0 and account.me.get("has_topics_enabled")):
            extra["rooms"] = str(place._replace(topic="@"))
    return place, persona, extra


async def _source(tx: Tx, place: Place, message: Json, command: str) -> Post | None:
    """The row behind one of our messages. A card's copy that a crash left unrecorded gets one."""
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


async def _context(tx: Tx, home: Home, place: Place, message: Json) -> Extra:
    """What it replies to, in this chat or in another."""
    extra, earlier = Extra(), replied(message) or message.get("external_reply", {})
    if not earlier or "forward_origin" in message:
        return extra
    rows = earlier.get("reply_markup", {}).get("inline_keyboard") or [[{}]]
    ours = str(earlier.get("from", {}).get("id")) == place.bot
    if ours and (post := await _source(tx, place, earlier, rows[0][0].get("callback_data", ""))):
        if post.card:
            extra["card"] = post.card
        if not place.topic.startswith("@"):
            extra["replied"] = post.persona
    if origin := earlier.get("forward_origin") or earlier.get("origin"):
        extra["quoted"] = _author(origin)
    elif not ours and (writer := earlier.get("from", {})).get("id") not in home.settings.owners:
        extra["quoted"] = clip(str(writer.get("first_name") or "someone"), 60)
    # "What is this?" needs the picture. Speech that is only quoted instructs nobody.
    bare = not content.MEDIA & message.keys() and not content.words(message).startswith("/")
    if bare and not ours and (file := content.upload(earlier)):
        extra["upload"] = file | {"kind": file["kind"].replace("voice", "audio")}
    quoted = message.get("quote", {}).get("text") or content.gist(earlier)
    return extra | Extra(quote=tx.session.redact(str(quoted))) if quoted else extra


def replied(message: Json) -> Json:
    """In a topic, a message that replies to nothing is shown as a reply to the topic's start."""
    earlier: Json = message.get("reply_to_message", {})
    return {} if "forum_topic_created" in earlier else earlier


def _is_addressed(home: Home, account: Account, place: Place, message: Json, text: str) -> bool:
    """In a group only the persona addressed answers, so every bot applies the same order."""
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
