"""What arrives in a chat: commands, formatted messages and files."""

import atexit
import contextlib
import io
import random
import re
import tempfile
from functools import cache
from pathlib import Path

from PIL import Image

from benchmarks.fuzz.harness import Parser, noise, sentence, withstands
from bot.channels.commands import COMMANDS
from bot.channels.multipart import ADDRESSED_COMMAND
from bot.channels.telegram import rich
from bot.home import secret_command
from bot.home.text import units
from bot.models import media
from bot.work.board.dependencies import split_opening
from tests.support import samples
from tests.support.chat import Chat
from tests.support.team import Team


def command_syntax(rng: random.Random) -> None:
    value = f"k7{noise(rng)}x"
    word = rng.choice(["/secret", "/Secret@a_bot", "@ops /secret", "／secret", " /secert"])
    typed = f"{word} MY_KEY{rng.choice([' ', '=', ' = ', ': ', chr(10)])}{value}"
    assert secret_command.parse(typed, ()) == secret_command.Assignment("MY_KEY", value), typed
    assert "k7" not in secret_command.mask_mentions(f"I sent /secret MY_KEY {value}"), value
    numbers, words = rng.sample(range(1, 999), rng.randint(1, 4)), sentence(rng)
    listed = rng.choice([", ", " ", " and ", "，"]).join(
        f"{rng.choice(['', '#'])}{n}" for n in numbers
    )
    task = f"{rng.choice(['after', 'After tasks'])} {listed}: {words}"
    assert split_opening(task) == ([], numbers, words), task
    readers: list[Parser] = [
        lambda text: secret_command.parse(text, ()),
        lambda text: secret_command.continued("", text),
        secret_command.mask_mentions,
        secret_command.mentions_a_value,
        secret_command.unfinished,
        ADDRESSED_COMMAND.match,
        split_opening,
    ]
    withstands(rng, rng.choice(readers), rng.choice([typed, f"@ops #a {task}"]))


LEFT_OUT = {"doctor", "hire", "model", "signin", "web", "wind_up"}
"""These may clone, listen or call a provider. The last is not typed, and need not answer."""
ARGUMENTS = [
    *("1", "2", "#1", "0", "-1", "１", "²", "9" * 19, "9" * 30, "1:", "1.5", "ops", "@ops", "all"),
    *("task", "run", "handoff", "host", "undo", "pause", "resume", "cancel", "after", "delete"),
]


@cache
def _running_team() -> tuple[Team, Chat]:
    folder = tempfile.TemporaryDirectory()
    team = Team(Path(folder.name))
    atexit.register(folder.cleanup)
    atexit.register(team.close)
    chat = team.hire("ops")
    team.start()
    return team, chat


def command_arguments(rng: random.Random) -> None:
    """The running service answers each command, and logs no error. Cases share its state."""
    team, chat = _running_team()
    words = [rng.choice([*ARGUMENTS, noise(rng, most=2)[:300]]) for _ in range(rng.randrange(4))]
    typed = " ".join([f"/{rng.choice(sorted(COMMANDS.keys() - LEFT_OUT))}", *words])
    logged, shown = len(team.log), len(chat.messages)
    chat.say(typed)
    team.settle()
    assert "ERROR" not in (log := team.log[logged:]), (typed, log[-400:])
    assert len(chat.messages) > shown, typed


ENTITIES = ["bold", "code", "pre", "strikethrough", "blockquote", "text_link", "spoiler"]


def _formatted(rng: random.Random, offset: int, depth: int) -> tuple[str, list[dict[str, object]]]:
    """Return a text with nested entities, whose offsets count UTF-16 units from `offset`."""
    text, entities = "", []
    for _ in range(rng.randint(1, 3)):
        start = offset + units(text)
        if depth and rng.random() < 0.6:
            inner, nested = _formatted(rng, start, depth - 1)
            entity = {"type": rng.choice(ENTITIES), "offset": start, "length": units(inner)}
            entities += [entity | {"url": "URL"}, *nested]
        else:
            inner = sentence(rng, 2) + rng.choice([" ", "\n", "`", "\r", "\u2028"])
        text += inner
    return text, entities


def formatting(rng: random.Random) -> None:
    """Only marks are added: each character stays, once and in order, and so does each link."""
    text, entities = _formatted(rng, 0, 3)
    written = rich.with_entities(text, entities)
    marks = re.compile(r"\(URL\)|[\s`~>]")
    assert marks.sub("", written) == marks.sub("", text), (text, entities)
    assert written.count("(URL)") == sum(each["type"] == "text_link" for each in entities), text
    cells = [
        [
            {"text": f"c{row}{n}|\n", "rowspan": rng.randint(1, 3), "colspan": rng.randint(1, 3)}
            for n in range(rng.randint(1, 3))
        ]
        for row in range(rng.randint(1, 4))
    ]
    rows = rich.markdown([{"type": "table", "cells": cells}]).split("\n")
    assert len({len(re.findall(r"(?<!\\)\|", row)) for row in rows}) == 1, cells
    found = re.findall(r"c\d\d", "".join(rows))
    assert found == [str(cell["text"])[:3] for row in cells for cell in row], cells


@cache
def _picture(kind: str, mode: str) -> bytes:
    try:
        Image.new(mode, (24, 16)).save(made := io.BytesIO(), kind)
    except (OSError, ValueError):  # the format has no such mode
        return samples.picture(kind=kind, size=(24, 16))
    return made.getvalue()


def attachments(rng: random.Random) -> None:
    """A picture comes out as one that decodes, or is refused. A name is one safe path part."""
    data = bytearray(
        _picture(rng.choice(media.PICTURES), rng.choice(["RGB", "RGBA", "P", "I;16", "CMYK", "1"]))
    )
    assert media.picture(bytes(data))
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(min(len(data), rng.choice([60, 2000])))
        data[at : at + rng.choice([1, 1, 4])] = rng.randbytes(rng.choice([1, 1, 4]))
    with contextlib.suppress(media.Unreadable):
        if prepared := media.picture(bytes(data)):
            with Image.open(io.BytesIO(prepared[0])) as shown:
                shown.load()
                assert (
                    max(shown.size) <= media.MAX_SIDE and shown.get_format_mimetype() == prepared[1]
                )
    name = media.safe_name(typed := noise(rng, [".", "..", "𠮷" * 60, "a.txt"]))
    assert re.fullmatch(r"[^-./\s][^/\s$`*\0]*", name) and len(name.encode()) < 250, typed


TARGETS = [command_syntax, command_arguments, formatting, attachments]
