"""Memory files, and importing into them."""

import random

from benchmarks.fuzz.harness import mutated, sentence, withstands
from bot.home.secrets import Redactor
from bot.memory import patch
from bot.memory.document import SECTIONS, MemoryDocument
from bot.memory.importing import imported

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


TARGETS = [memories, imports]
