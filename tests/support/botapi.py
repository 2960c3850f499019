"""Telegram as a bot sees it. The owner's side is in `chat`."""

import itertools
import json
import re
import threading
import time
from dataclasses import dataclass, field
from email.parser import BytesParser
from email.policy import HTTP
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote

from tests.support.loopback import Loopback

# Faults of the connection. With LOST_ANSWER the call takes effect and the bot never learns it.
HANG, DROP, LOST_ANSWER = "hang", "drop", "lost answer"
STRINGS = {"text", "caption", "name", "callback_query_id", "file_id", "url", "description"}
ACKNOWLEDGED = {"deleteMyCommands", "setMessageReaction", "editForumTopic", "pinChatMessage"}


class ApiError(Exception):
    def __init__(self, status, description, **parameters):
        self.answer = {"ok": False, "error_code": status, "description": description}
        self.answer |= {"parameters": parameters} if parameters else {}


def flood(seconds):
    return ApiError(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)


def bad_request(text):
    return ApiError(400, f"Bad Request: {text}")


def outage(status=502):
    return ApiError(status, "Bad Gateway")


def require(condition, otherwise):
    if not condition:
        raise bad_request(otherwise)


@dataclass
class Call:
    method: str
    params: dict
    fault: object = None
    at: float = field(default_factory=time.monotonic)


@dataclass(eq=False)
class Message:
    """One of the bot's messages. Edits change it in place."""

    id: int
    chat: int
    thread: int | None
    text: str = ""
    entities: list = field(default_factory=list, repr=False)
    buttons: dict = field(default_factory=dict)  # label: callback data
    former_buttons: dict = field(default_factory=dict, repr=False)
    filename: str | None = None
    attachment: bytes | None = field(default=None, repr=False)
    silent: bool = False
    reply_to: int | None = None
    tapped: bool = field(default=False, repr=False)


class Account:
    """One bot. Each `api_` method serves the Bot API method of that name, under the lock."""

    def __init__(self, number, name, now):
        self.id, self.username, self.now = number, f"bot{number}_bot", now
        self.name, self.token = name, f"{number}:dummy-token-{number}-{'x' * 15}"
        self.has_topics = self.blocked = self.revoked = False
        self.users_create_topics = True  # BotFather's default, once Threaded mode is on
        self.live_drafts = {}  # the latest draft's parameters, by chat and thread
        self.webhook = ""
        self.calls, self.messages, self.updates, self.commands, self.faults = [], [], [], [], []
        self.topics, self.files, self.toasts, self.forums = {}, {}, {}, set()
        self.serial, self.update_ids = itertools.count(2), itertools.count(100)
        self.lock = threading.RLock()
        self._poller, self._wanted = None, []

    def fail(self, methods, fault, times=1, containing=""):
        """Spoils the next calls that match the pattern. `faults.clear()` ends a long spell."""
        rule = SimpleNamespace(methods=methods, fault=fault, left=times, containing=containing)
        self.faults.append(rule)

    def called(self, methods=".*"):
        return [call for call in self.calls if re.fullmatch(methods, call.method)]

    def push(self, update):
        """Queues an update. Pushing the returned value repeats it, id and all."""
        with self.lock:
            if "update_id" not in update:
                update = update | {"update_id": next(self.update_ids)}
            self.updates.append(update)
        return update

    def envelope(self, number, chat, thread, sender):
        place = {"id": chat, "type": "private"}
        if chat < 0:
            place |= {"type": "supergroup", "title": "Group", "is_forum": chat in self.forums}
        topic = {"message_thread_id": thread, "is_topic_message": True} if thread else {}
        head = {"message_id": number, "date": int(self.now()), "chat": place, "from": sender}
        return head | topic

    def wire(self, message):
        head = self.envelope(message.id, message.chat, message.thread, self.api_getMe({}))
        return head | {"caption" if message.filename else "text": message.text}

    def serve(self, call, connection):
        with self.lock:
            call.fault = self._fault_for(call)
            self.calls.append(call)
        if isinstance(call.fault, ApiError):
            raise call.fault
        if call.fault == HANG:
            connection.stall()
        result = None if call.fault == DROP else self._perform(call, connection)
        return connection.drop() if call.fault else result

    def _fault_for(self, call):
        if self.revoked:
            return ApiError(401, "Unauthorized")
        if self.blocked and call.params.get("chat_id", 0) > 0:
            return ApiError(403, "Forbidden: bot was blocked by the user")
        for rule in self.faults:
            matches = re.fullmatch(rule.methods, call.method)
            if rule.left and matches and rule.containing in str(call.params):
                rule.left -= 1
                return rule.fault
        return None

    def _perform(self, call, connection):
        if call.method == "getUpdates":
            return self._poll(call, connection)
        with self.lock:
            return call.method in ACKNOWLEDGED or getattr(self, f"api_{call.method}")(call.params)

    def _poll(self, call, connection):
        with self.lock:
            self._poller = call
            self._wanted = call.params.get("allowed_updates", self._wanted)
            offset = call.params.get("offset", 0)
            self.updates = [update for update in self.updates if update["update_id"] >= offset]
        deadline = call.at + call.params.get("timeout", 0)

        def ready():
            if self.revoked:
                raise ApiError(401, "Unauthorized")
            if self.webhook:
                raise ApiError(409, "Conflict: can't use getUpdates method while webhook is active")
            if self._poller is not call:
                raise ApiError(409, "Conflict: terminated by other getUpdates request")
            return self._due() or time.monotonic() >= deadline

        connection.stall(ready)
        return self._due()[: call.params.get("limit", 100)]

    def _due(self):
        return [u for u in self.updates if not self._wanted or u.keys() & set(self._wanted)]

    def _place(self, params):
        chat, thread = params["chat_id"], params.get("message_thread_id")
        require(thread is None or (chat, thread) in self.topics, "message thread not found")
        return chat, thread

    def _own(self, params, verb):
        key = params["chat_id"], params["message_id"]
        found = [message for message in self.messages if (message.chat, message.id) == key]
        require(found, f"message to {verb} not found")
        return found[0]

    def _revise(self, message, text, entities, params):
        new = text, entities, _buttons(params)
        require(new != (message.text, message.entities, message.buttons), "message is not modified")
        message.former_buttons |= message.buttons
        message.text, message.entities, message.buttons = new
        return self.wire(message)

    def api_getMe(self, params):
        names = {"first_name": self.name, "username": self.username}
        topics = {
            "has_topics_enabled": self.has_topics,
            "allows_users_to_create_topics": self.has_topics and self.users_create_topics,
        }
        return {"id": self.id, "is_bot": True, **topics, **names}

    def api_getWebhookInfo(self, params):
        count = len(self.updates)
        return {"url": self.webhook, "has_custom_certificate": False, "pending_update_count": count}

    def api_deleteWebhook(self, params):
        self.webhook = ""
        self.updates = [] if params.get("drop_pending_updates") else self.updates
        return True

    def api_sendMessage(self, params):
        upload = params.get("document") or params.get("photo")
        text, entities = _content(params, "caption" if upload else "text")
        message = Message(next(self.serial), *self._place(params), text, entities, _buttons(params))
        if upload:
            message.filename, message.attachment = upload
            require(message.attachment, "file must be non-empty")
        message.silent = params.get("disable_notification", False)
        message.reply_to = params.get("reply_parameters", {}).get("message_id")
        self.messages.append(message)
        self.live_drafts.pop((message.chat, message.thread), None)
        return self.wire(message)

    api_sendDocument = api_sendPhoto = api_sendMessage

    def api_editMessageText(self, params):
        message = self._own(params, "edit")
        require(not message.filename, "there is no text in the message to edit")
        return self._revise(message, *_content(params, "text"), params)

    def api_editMessageCaption(self, params):
        return self._revise(self._own(params, "edit"), *_content(params, "caption"), params)

    def api_editMessageReplyMarkup(self, params):
        message = self._own(params, "edit")
        return self._revise(message, message.text, message.entities, params)

    def api_deleteMessage(self, params):
        self.messages.remove(self._own(params, "delete"))
        return True

    def api_sendMessageDraft(self, params):
        require(self._place(params)[0] > 0, "TEXTDRAFT_PEER_INVALID")
        require(params.get("draft_id"), "RANDOM_ID_INVALID")
        if params.get("text"):
            _content(params, "text")
        self.live_drafts[self._place(params)] = params
        return True

    def api_sendChatAction(self, params):
        return bool(self._place(params))

    def api_answerCallbackQuery(self, params):
        query, text = params["callback_query_id"], params.get("text", "")
        require(self.toasts.get(query, "") is None, "query is too old or query ID is invalid")
        require(len(text) <= 200, "MESSAGE_TOO_LONG")
        self.toasts[query] = text
        return True

    def api_setMyCommands(self, params):
        for entry in params["commands"]:
            require(re.fullmatch("[a-z0-9_]{1,32}", entry["command"]), "BOT_COMMAND_INVALID")
            require(0 < len(entry["description"]) <= 256, "BOT_COMMAND_DESCRIPTION_INVALID")
        self.commands = [entry["command"] for entry in params["commands"]]
        return True

    def api_createForumTopic(self, params):
        chat, name, thread = params["chat_id"], params["name"], next(self.serial)
        require(self.has_topics if chat > 0 else chat in self.forums, "the chat is not a forum")
        require(0 < len(name) <= 128, "TOPIC_TITLE_INVALID")
        self.topics[chat, thread] = name
        return {"message_thread_id": thread, "name": name, "icon_color": 0x6FB9F0}

    def api_getFile(self, params):
        require((name := params["file_id"]) in self.files, "invalid file_id")
        require((size := len(self.files[name])) <= 20 * 2**20, "file is too big")
        return {"file_id": name, "file_unique_id": name, "file_size": size, "file_path": name}


def _content(params, key):
    assert "parse_mode" not in params, "the stand-in reads entities, not parse_mode"
    text = params.get(key, "")
    entities = params.get("entities" if key == "text" else "caption_entities", [])
    encoded = text.encode("utf-16-le")
    if key == "text":
        require(text.strip(), "message text is empty")
        require(len(encoded) <= 2 * 4096, "message is too long")
    else:
        require(len(encoded) <= 2 * 1024, "message caption is too long")
    require(len(entities) <= 100, "ENTITIES_TOO_LONG")
    for entity in entities:
        start, end = 2 * entity["offset"], 2 * (entity["offset"] + entity["length"])
        halved = any(b"\xdc" <= encoded[at + 1 : at + 2] <= b"\xdf" for at in (start, end))
        require(0 <= start < end <= len(encoded) and not halved, "can't parse entities: bad range")
        if entity["type"] == "text_link":
            require(re.match(r"(?i)https?://[^/]+\.|tg://", entity["url"]), "wrong HTTP URL")
    return text, entities


def _buttons(params):
    keys = [key for row in params.get("reply_markup", {}).get("inline_keyboard", []) for key in row]
    for key in keys:
        valid = "url" in key or 0 < len(key.get("callback_data", "").encode()) <= 64
        require(valid and key["text"], "BUTTON_DATA_INVALID")
    return {key["text"]: key.get("callback_data") for key in keys}


def _fields(connection):
    """A form's fields: strings as they are, uploads as (name, bytes), and the rest from JSON."""
    kind = connection.headers.get("Content-Type", "")
    if not kind.startswith("multipart/"):
        for name, value in parse_qsl(connection.body.decode(), keep_blank_values=True):
            yield name, _decoded(name, value)
        return
    head = f"Content-Type: {kind}\r\n\r\n".encode()
    for part in BytesParser(policy=HTTP).parsebytes(head + connection.body).iter_parts():
        name, data = part["Content-Disposition"].params["name"], part.get_payload(decode=True)
        filename = part.get_filename()
        yield name, (filename, data) if filename else _decoded(name, data.decode())


def _decoded(name, value):
    try:
        return value if name in STRINGS else json.loads(value)
    except ValueError:
        return value


class BotApi(Loopback):
    def __init__(self, now=time.time):
        super().__init__()
        self.accounts, self._now = [], now

    def register(self, name):
        self.accounts.append(Account(5001 + len(self.accounts), name, self._now))
        return self.accounts[-1]

    def respond(self, connection):
        path = unquote(connection.path)
        token, _, target = path.removeprefix("/file").removeprefix("/bot").partition("/")
        account = next((account for account in self.accounts if account.token == token), None)
        try:
            if account is None:
                raise ApiError(401, "Unauthorized")
            if not path.startswith("/file/"):
                result = account.serve(Call(target, dict(_fields(connection))), connection)
                connection.send(200, {"ok": True, "result": result})
            elif target in account.files:
                connection.send(200, account.files[target])
            else:
                raise ApiError(404, "Not Found")
        except ApiError as error:
            connection.send(error.answer["error_code"], error.answer)
