"""The kinds of message that are neither text nor a file, each described for a model."""

from collections.abc import Callable

from bot.channels.telegram import rich
from bot.store.rows import Json

SERVICE = frozenset({
    "boost_added", "channel_chat_created", "chat_background_set", "chat_owner_changed",
    "chat_owner_left", "chat_shared", "checklist_tasks_added", "checklist_tasks_done",
    "connected_website", "delete_chat_photo", "direct_message_price_changed",
    "forum_topic_closed", "forum_topic_created", "forum_topic_edited", "forum_topic_reopened",
    "general_forum_topic_hidden", "general_forum_topic_unhidden", "gift", "gift_upgrade_sent",
    "giveaway_completed", "giveaway_created", "group_chat_created", "left_chat_member",
    "managed_bot_created", "message_auto_delete_timer_changed", "migrate_from_chat_id",
    "migrate_to_chat_id", "new_chat_members", "new_chat_photo", "new_chat_title",
    "paid_message_price_changed", "passport_data", "pinned_message", "poll_option_added",
    "poll_option_deleted", "proximity_alert_triggered", "refunded_payment", "successful_payment",
    "suggested_post_approval_failed", "suggested_post_approved", "suggested_post_declined",
    "suggested_post_paid", "suggested_post_refunded", "supergroup_chat_created", "unique_gift",
    "users_shared", "video_chat_ended", "video_chat_participants_invited", "video_chat_scheduled",
    "video_chat_started", "web_app_data", "write_access_allowed",
})  # fmt: skip
"""Fields of the messages that Telegram writes in a person's name. They instruct nobody."""


def describe(message: Json) -> str:
    """Describe what a message holds besides its words. Others may have written any of it."""
    for field, describer in DESCRIBERS.items():
        if field in message:
            return describer(message[field])
    return ""


def full_name(person: Json) -> str:
    """Return the name of a user, a contact or a chat."""
    names = filter(None, [person.get("first_name"), person.get("last_name")])
    return " ".join(names) or str(person.get("title") or person.get("username") or "someone")


def _lines(*lines: str | None) -> str:
    return "\n".join(filter(None, lines))


def _text(holder: Json, field: str) -> str:
    return rich.with_entities(holder.get(field, ""), holder.get(f"{field}_entities", []))


def _location(location: Json) -> str:
    kind = "Live location, when sharing began" if "live_period" in location else "Location"
    text = f"{kind}: latitude {location['latitude']}, longitude {location['longitude']}"
    accuracy = location.get("horizontal_accuracy")
    return f"{text}, within {accuracy} m" if accuracy else text


def _venue(venue: Json) -> str:
    return _lines(f"Address: {venue['title']}, {venue['address']}", _location(venue["location"]))


def _contact(contact: Json) -> str:
    return _lines(f"Contact: {full_name(contact)}, {contact['phone_number']}", contact.get("vcard"))


def _poll(poll: Json) -> str:
    kind = "Quiz" if poll.get("type") == "quiz" else "Poll"
    lines = [f"{kind}: {_text(poll, 'question')}", _text(poll, "description")]
    lines.append(describe(poll.get("media", {})))
    for number, option in enumerate(poll["options"]):
        correct = ", correct" if number in poll.get("correct_option_ids", []) else ""
        lines.append(f"- {_text(option, 'text')} (votes: {option.get('voter_count', 0)}{correct})")
        lines.append(describe(option.get("media", {})))
    closed = "It is closed." if poll.get("is_closed") else ""
    return _lines(*lines, _text(poll, "explanation"), closed)


def _checklist(checklist: Json) -> str:
    lines = [f"Checklist: {_text(checklist, 'title')}"]
    for task in checklist["tasks"]:
        done = task.get("completion_date") or "completed_by_user" in task
        lines.append(f"- [{'x' if done else ' '}] {_text(task, 'text')}")
    return _lines(*lines)


def _sticker(sticker: Json) -> str:
    text = f"Sticker {sticker.get('emoji', '')}".strip()
    return f"{text} from the set {sticker['set_name']}" if "set_name" in sticker else text


def _story(story: Json) -> str:
    return f"Story by {full_name(story['chat'])}. Telegram does not show stories to bots."


def _paid_media(paid: Json) -> str:
    items = paid["paid_media"]
    locked = sum(item["type"] == "preview" for item in items)
    return f"Paid media for {paid['star_count']} Stars. Items: {len(items)}, locked: {locked}"


def _audio(audio: Json) -> str:
    credits = " - ".join(filter(None, [audio.get("performer"), audio.get("title")]))
    return _lines(_timed("Audio", audio), credits)


def _timed(kind: str, file: Json) -> str:
    return f"{kind}, {file['duration']} s" if "duration" in file else kind


def _game(game: Json) -> str:
    return _lines(f"Game: {game['title']}", game["description"], _text(game, "text"))


def _invoice(invoice: Json) -> str:
    total = f"Total: {invoice['total_amount']} in the smallest unit of {invoice['currency']}"
    return _lines(f"Invoice: {invoice['title']}", invoice["description"], total)


def _giveaway(giveaway: Json) -> str:
    hosts = ", ".join(map(full_name, giveaway["chats"]))
    heading = f"Giveaway by {hosts}. Winners: {giveaway['winner_count']}"
    return _lines(heading, giveaway.get("prize_description"))


def _giveaway_winners(result: Json) -> str:
    winners = ", ".join(map(full_name, result["winners"]))
    heading = f"Winners of a giveaway by {full_name(result['chat'])}: {winners}"
    return _lines(heading, result.get("prize_description"))


DESCRIBERS: dict[str, Callable[[Json], str]] = {
    "venue": _venue,  # before `location`, which a venue also sets
    "location": _location,
    "contact": _contact,
    "poll": _poll,
    "checklist": _checklist,
    "dice": lambda dice: f"Dice {dice['emoji']} rolled {dice['value']}",
    "sticker": _sticker,
    "story": _story,
    "paid_media": _paid_media,
    "game": _game,
    "invoice": _invoice,
    "giveaway": _giveaway,
    "giveaway_winners": _giveaway_winners,
    "audio": _audio,
    "live_photo": lambda file: _timed("Live photo", file),
    "animation": lambda file: _timed("Animation", file),
    "video": lambda file: _timed("Video", file),
    "video_note": lambda file: _timed("Video message", file),
    "link": lambda link: f"Link: {link['url']}",  # in a poll
}
