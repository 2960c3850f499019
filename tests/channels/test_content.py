import pytest

from bot.channels.telegram import content, rich


def entity(kind, offset, length, **more):
    return {"type": kind, "offset": offset, "length": length, **more}


def paragraph(text):
    return {"type": "paragraph", "text": text}


def file(name):
    return {"file_id": name, "file_unique_id": name}


@pytest.mark.parametrize(
    ("text", "entities", "expected"),
    [
        ("😀 run ls now", [entity("code", 7, 2), entity("bold", 3, 3)], "😀 run `ls` now"),
        ("a`b", [entity("code", 0, 3)], "`` a`b ``"),
        ("see x=1 ok", [entity("pre", 4, 3, language="py")], "see \n```py\nx=1\n```\n ok"),
        ("a\nb\nno", [entity("blockquote", 0, 3), entity("code", 2, 1)], "> a\n> `b`\nno"),
        ("ab", [entity("text_link", 0, 1, url="u"), entity("strikethrough", 1, 1)], "a (u)~~b~~"),
        ("Ann", [entity("text_mention", 0, 3, user={"id": 7})], "Ann (Telegram user 7)"),
        ("then", [entity("date_time", 0, 4, unix_time=60)], "then (1970-01-01 00:01 UTC)"),
        ("/to ops", [entity("bot_command", 0, 3), entity("code", 4, 3)], "/to ops"),
    ],
)
def test_formatting_that_changes_the_meaning_is_written_out(text, entities, expected):
    assert content.words({"text": text, "entities": entities}) == expected


def test_rich_blocks_become_markdown():
    link = {"type": "url", "text": {"type": "bold", "text": "times"}, "url": "https://a.example"}
    inner = {"type": "list", "items": [{"label": "1.", "blocks": [paragraph("inner")]}]}
    item = {"label": "•", "has_checkbox": True, "is_checked": True}
    blocks = [
        {"type": "heading", "size": 2, "text": "Ferry"},
        paragraph(["See ", link]),
        {"type": "list", "items": [item | {"blocks": [paragraph("book"), inner]}]},
        {"type": "blockquote", "blocks": [paragraph("Late")], "credit": "Ann"},
        {"type": "photo", "photo": [file("p")], "caption": {"text": "Pier", "credit": "Bo"}},
        {"type": "details", "summary": "More", "blocks": [{"type": "new", "text": "kept"}]},
    ]
    assert rich.markdown(blocks).split("\n\n") == [
        "## Ferry",
        "See [**times**](https://a.example)",
        "- [x] book",
        "    1. inner",
        "> Late\n— Ann",
        "(photo)\nPier\n— Bo",
        "More",
        "kept",
    ]


def test_merged_cells_keep_a_table_in_its_columns():
    cells = [[{"text": "a", "rowspan": 2}, {"text": "b|c"}], [{"text": "d"}]]
    table = rich.markdown([{"type": "table", "cells": cells}])
    assert table == "| a | b\\|c |\n| --- | --- |\n|  | d |"


SPOT = {"latitude": 25.03, "longitude": 121.56}
CHANNEL = {"id": -1, "title": "News"}
QUIZ = {"type": "quiz", "question": "Tea?", "options": [{"text": "Yes", "voter_count": 2}]}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"location": SPOT}, "latitude 25.03, longitude 121.56"),
        ({"location": SPOT, "venue": {"location": SPOT, "title": "Pier", "address": "Bay"}}, "Bay"),
        ({"contact": {"first_name": "A", "last_name": "B", "phone_number": "+1"}}, "A B, +1"),
        ({"poll": QUIZ | {"correct_option_ids": [0]}}, "Tea?\n- Yes (votes: 2, correct)"),
        ({"checklist": {"title": "T", "tasks": [{"text": "a", "completion_date": 1}]}}, "[x] a"),
        ({"dice": {"emoji": "🎲", "value": 4}}, "🎲 rolled 4"),
        ({"sticker": file("s") | {"emoji": "👍"}}, "👍"),
        ({"story": {"chat": CHANNEL, "id": 1}}, "Story by News"),
        ({"paid_media": {"star_count": 5, "paid_media": [{"type": "preview"}]}}, "locked: 1"),
        ({"game": {"title": "Go", "description": "Stones"}}, "Go\nStones"),
        ({"giveaway": {"chats": [CHANNEL], "winner_count": 3}}, "News. Winners: 3"),
        ({"audio": file("a") | {"performer": "Ann", "title": "Rain"}}, "Ann - Rain"),
    ],
)
def test_each_kind_of_message_is_described(message, expected):
    assert expected in content.attachments(message)["description"]


@pytest.mark.parametrize(
    ("message", "names"),
    [
        ({"animation": file("a"), "document": file("a")}, ["animation.mp4"]),
        ({"live_photo": file("l"), "photo": [file("p")]}, ["photo.jpg", "live_photo.mp4"]),
        ({"sticker": file("s") | {"is_animated": True}}, ["sticker.tgs"]),
        ({"poll": QUIZ | {"media": {"video": file("v")}}}, ["video.mp4"]),
        ({"paid_media": {"paid_media": [{"photo": [file("p")]}]}}, ["photo.jpg"]),
    ],
)
def test_every_file_of_a_message_is_found_once(message, names):
    assert [upload["name"] for upload in content.uploads(message)] == names


def test_a_reply_to_one_task_names_it():
    checklist = {"title": "T", "tasks": [{"id": 1, "text": "a"}, {"id": 2, "text": "b"}]}
    quote = content.quotation({"reply_to_checklist_task_id": 2}, {"checklist": checklist})
    assert quote.startswith("The task: b\n")
