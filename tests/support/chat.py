"""Telegram as a person sees it: one chat, or one topic of it, with one bot."""

import re
from dataclasses import dataclass, replace

from tests.support.botapi import Account
from tests.support.waiting import PATIENCE, Waiter

OWNER, STRANGER = 1001, 4004


@dataclass
class Chat:
    """Whatever sends something returns the update, which `bot.push` can repeat."""

    bot: Account
    wait: Waiter
    id: int = OWNER
    thread: int | None = None
    user: int = OWNER

    def as_user(self, user):
        """Someone else: in the same group, or in their own private chat with the bot."""
        return replace(self, user=user, id=self.id if self.id < 0 else user)

    def group(self, chat=-100_500, forum=False):
        if forum:
            self.bot.forums.add(chat)
        return replace(self, id=chat, thread=None)

    def topic(self, name):
        """Waits for the bot to make a topic with this in its name."""

        def threads():
            topics = list(self.bot.topics.items())
            return [t for (c, t), title in topics if c == self.id and name.lower() in title.lower()]

        return replace(self, thread=self.wait(threads, f"a topic named {name!r}")[-1])

    def new_topic(self, name):
        made = self.bot.api_createForumTopic({"chat_id": self.id, "name": name})
        return replace(self, thread=made["message_thread_id"])

    def implicit_topic(self):
        """The topic that an app opens for a message typed in the main view.

        A desktop then sends the message in it. A phone may send it with no thread id.
        """
        assert self.bot.has_topics and self.bot.users_create_topics
        topic = self.new_topic("New Chat")
        created = {"name": "New Chat", "icon_color": 0x6FB9F0, "is_name_implicit": True}
        head = self.bot.envelope(topic.thread, self.id, topic.thread, self._sender())
        self.bot.push({"message": head | {"forum_topic_created": created}})
        return topic

    def press_stop(self):
        """Waits for a draft and presses its Stop button, which is all that Android then offers."""
        draft = self.wait(lambda: self.bot.live_drafts.get((self.id, self.thread)), "a draft")
        assert draft.get("can_stop"), "the draft has no Stop button"
        stopped = {"chat": {"id": self.id, "type": "private"}, "draft_id": draft["draft_id"]}
        if self.thread:
            stopped["message_thread_id"] = self.thread
        return self.bot.push({"stopped_message_generation": stopped})

    def delete_topic(self):
        del self.bot.topics[self.id, self.thread]

    def send(self, **fields):
        """A message with any Bot API fields."""
        head = self.bot.envelope(next(self.bot.serial), self.id, self.thread, self._sender())
        return self.bot.push({"message": head | fields})

    def say(self, text, **fields):
        if command := re.match(r"/\w+(@\w+)?", text, re.ASCII):
            entity = {"type": "bot_command", "offset": 0, "length": command.end()}
            fields = {"entities": [entity]} | fields
        return self.send(text=text, **fields)

    def reply(self, message, text):
        return self.say(text, reply_to_message=self.bot.wire(message))

    def forward(self, text, author="Someone Else"):
        origin = {"type": "hidden_user", "sender_user_name": author, "date": int(self.bot.now())}
        return self.say(text, forward_origin=origin)

    def edit(self, update, text):
        changes = {"text": text, "edit_date": int(self.bot.now())}
        return self.bot.push({"edited_message": update["message"] | changes})

    def touch(self, update, **changes):
        """Telegram reports a reaction, a link preview or a live location's move as an edit."""
        return self.bot.push({"edited_message": update["message"] | changes})

    def upload(self, data):
        """The fields that a document, photo or voice note needs for the bot to download it."""
        name = f"file{next(self.bot.serial)}"
        self.bot.files[name] = data
        return {"file_id": name, "file_unique_id": name, "file_size": len(data)}

    def photo(self, data, **fields):
        sizes = [self.upload(b"thumbnail") | {"width": 90}, self.upload(data) | {"width": 1280}]
        return self.send(photo=sizes, **fields)

    def document(self, name, data, **fields):
        return self.send(document=self.upload(data) | {"file_name": name}, **fields)

    def voice(self, data, **fields):
        return self.send(voice=self.upload(data) | {"mime_type": "audio/ogg"}, **fields)

    def tap(self, label, on=None):
        """Taps the next card that has the label, or `on`, even if that has lost its buttons."""
        __tracebackhide__ = True
        message = on or self.card(label)
        buttons = [*message.buttons.items(), *message.former_buttons.items()]
        data = [data for text, data in buttons if label in text]
        assert data, f"no {label!r} button on {message}"
        message.tapped = True
        number = str(next(self.bot.serial))
        self.bot.toasts[number] = None
        query = {"id": number, "from": self._sender(), "chat_instance": "0", "data": data[0]}
        return self.bot.push({"callback_query": query | {"message": self.bot.wire(message)}})

    def _sender(self):
        return {"id": self.user, "is_bot": False, "first_name": f"Person {self.user}"}

    @property
    def messages(self):
        return [m for m in list(self.bot.messages) if (m.chat, m.thread) == (self.id, self.thread)]

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages)

    @property
    def drafts(self):
        place, drafts = (self.id, self.thread), self.bot.called("sendMessageDraft")
        here = [
            d for d in drafts if (d.params["chat_id"], d.params.get("message_thread_id")) == place
        ]
        return [draft.params.get("text", "") for draft in here]

    def containing(self, text):
        return [message for message in self.messages if text in message.text]

    def expect(self, text, nth=1, seconds=PATIENCE):
        """Waits for the nth message, old or new, that holds the text."""
        __tracebackhide__ = True
        what = f"message {nth} with {text!r} from {self.bot.name}"
        return self.wait(lambda: self.containing(text)[nth - 1 :], what, seconds)[0]

    def card(self, label="Approve"):
        """Waits for the oldest message that has such a button and has not been tapped."""
        __tracebackhide__ = True

        def untapped():
            return [m for m in self.messages if not m.tapped and any(label in b for b in m.buttons)]

        return self.wait(untapped, f"a {label!r} button from {self.bot.name}")[0]

    def toast(self, tap):
        """Waits for the bot to answer a tap, and gives the answer's text."""
        number = tap["callback_query"]["id"]
        self.wait(lambda: self.bot.toasts[number] is not None, "the answer to a tap")
        return self.bot.toasts[number]
