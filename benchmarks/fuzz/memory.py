"""Memory files, importing into them, searching, and lessons."""

import contextlib
import random
import sqlite3
from types import SimpleNamespace
from typing import Any

from benchmarks.fuzz.harness import mutated, noise, sentence, withstands
from bot.home.secrets import Redactor
from bot.home.text import as_data
from bot.memory import dates, patch, terms
from bot.memory.document import SECTIONS, MemoryDocument
from bot.memory.importing import imported
from bot.memory.quotes import QuoteFinder
from bot.search import query, wording
from bot.tools.base import ToolError
from bot.work.lessons import amending
from bot.work.lessons.likeness import alike

LINES = [
    *("# {}", "## {}", "## Facts", "## Lessons", "- {}", "- {}", "- 2026-01-05 {}", "  - {}"),
    *("1. {}", "{}", "  {}", "{}:", "**{}**", "", "", "{}\n===", "```\n{}\n```", "| {} |\n|---|"),
]
SECRET = "ghp_" + "a1" * 18


def _markdown(rng: random.Random) -> str:
    return "".join(f"{line.format(sentence(rng, 3))}\n" for line in rng.choices(LINES, k=10))


def _read(text: str) -> MemoryDocument:
    return MemoryDocument.of(text.encode())


def _meaning(document: MemoryDocument) -> list[tuple[str, str]]:
    return [(entry.text, entry.place) for entry in document.entries]


def memories(rng: random.Random) -> None:
    """Bytes are kept, line ends and a BOM change nothing, and a new entry moves no other."""
    text = _markdown(rng)
    document = _read(text)
    saved = rng.choice([text.replace("\n", "\r\n"), f"\ufeff{text}", text.rstrip("\n")])
    assert _meaning(_read(saved)) == _meaning(document), saved
    section = rng.choice([*SECTIONS])
    grown = MemoryDocument.of(_read(saved).added(section, "- NEW").data)
    assert [e.section for e in grown.entries if e.text == "- NEW"] == [section], (text, section)
    assert [x for x in _meaning(grown) if x[0] != "- NEW"] == _meaning(document), (text, section)
    assert QuoteFinder(grown).find("new").entry.text == "- NEW", text
    withstands(
        rng, QuoteFinder(grown).find, f"- 2026-01-05 {sentence(rng)} (under Facts)", ToolError
    )
    data = mutated(rng, text).encode().replace(b"\xa9", b"")
    assert MemoryDocument.of(data).data == data
    withstands(rng, lambda other: patch.unified("m.md", document, _read(other)).encode(), text)


def imports(rng: random.Random) -> None:
    """An import keeps what was there, leaves out secrets, and adds nothing the second time."""
    now, text = _read(_markdown(rng)), _markdown(rng)
    title = "Imported from a.md on 2026-01-05"
    with_secret = _read(text.replace("deploy", SECRET))
    after, _ = imported(now, with_secret, title, Redactor())
    assert after.data.startswith(now.data) and SECRET not in after.text, (now.text, text)
    text = f"# Notes\n{text}"
    after, first = imported(_read(""), _read(text), title, Redactor())
    assert first.added == len(_read(text).entries), text
    assert imported(MemoryDocument.of(after.data), _read(text), title, Redactor())[1].added == 0, (
        text
    )
    withstands(rng, lambda other: imported(now, _read(other), title, Redactor()), text)


def _finds(match: str, indexed: str) -> bool:
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5 (x, tokenize = 'porter unicode61')")
        db.execute("INSERT INTO t VALUES (?)", [indexed])
        return bool(db.execute("SELECT 1 FROM t WHERE t MATCH ?", [match]).fetchone())


def searches(rng: random.Random) -> None:
    """SQLite's FTS5 accepts each query, and finds a text by words that were taken from it."""
    words = [sentence(rng, 1), noise(rng, ["AND", "NEAR(", "週五", "10.0.0.1", "x"])[:200]]
    text, typed = " ".join([sentence(rng), *words]), " ".join(rng.sample(words, rng.randint(1, 2)))
    with contextlib.suppress(query.QueryError):
        parsed = query.parse(typed)
        match = parsed.filter.match
        assert not match or _finds(match, query.indexed(text)), (typed, text)
        assert "".join(parsed.pattern.split(text)) == text
    if len(typed) <= 80 and (phrases := terms.phrases(typed)):  # recall cuts a longer word
        assert _finds(" OR ".join(phrases), terms.indexed(text)), (typed, text)
    month, day = rng.randint(1, 12), rng.randint(1, 28)
    name = dates.MONTHS[month - 1]
    said = rng.choice([f"on {day}th of {name}", f"{name} {day}, 2026", f"{month}月{day}日"])
    assert dates.named_in(f"what was it {said}?") == dates.indexed(f"2026-{month:02}-{day:02}"), (
        said
    )
    withstands(rng, rng.choice([query.indexed, terms.indexed, dates.named_in]), f"{said} {text}")


def stored_messages(rng: random.Random) -> None:
    """Search shows a message's own words, without the notes and fences around them."""
    speaker, words = rng.choice(["owner", "task"]), sentence(rng)
    quoted = f"[In reply to:]\n{as_data('the chat', sentence(rng))}\n"
    text = rng.choice([quoted, "[The owner adds this:]\n"]) + as_data("a page", words)

    def readable(text: str) -> str:
        message: Any = SimpleNamespace(speaker=speaker, text=text, place="")
        return wording.readable(message)

    assert readable(text) == words, text
    withstands(rng, readable, text, extra=[":\n{", "}]"])


def lessons(rng: random.Random) -> None:
    """Keeping a lesson in a skill, and taking it out again, leaves the skill's entries."""
    rule = f"Always NEW {sentence(rng)}"
    lesson: Any = SimpleNamespace(text=rule, outdates="")
    text = f"---\nname: a\ndescription: b\n---\n{_markdown(rng)}"
    skill = _read(rng.choice([text, text.replace("\n", "\r\n"), text.rstrip()]))
    kept = MemoryDocument.of(amending._with(skill, lesson, "2026-01-05").data)
    assert amending.holds(kept, rule), text
    assert _meaning(amending._without(kept, lesson)) == _meaning(skill), text
    assert alike(rule, rule.upper()) and not alike(rule, f"Never {rule}"), rule
    withstands(rng, lambda other: alike(rule, other), rule)


TARGETS = [memories, imports, searches, stored_messages, lessons]
