"""Random Markdown, and what must hold of any rendering. The tests and the fuzzer share both."""

import re

from bot.channels.telegram.render import render
from bot.home.text import Span, flatten, units

PIECES = [
    *"*_~`#>|-+[]()!\\<&$\"' \t\r\0",
    *["**", "***", "__", "~~", "```", "\n```\n", "\n~~~\n", "\n", "\n\n", " ", " ", "    "],
    *["\n> ", "\n- ", "\n7. ", "\n## ", "\n|-|-:|\n", "](", "](https://e.org/p)", "](a.md)"],
    *[
        "word",
        "x",
        "42",
        "中文",
        "：",
        "。",
        "😀",
        "👩\u200d💻",
        "e\u0301",
        "\ud83d",
        "&amp;",
        "<b>",
    ],
]
# Markup is made of these, and whitespace may go at the edges of a part.
EXPENDABLE = re.compile(r"[\s\0\u200d*_~`#>|\-:\[\]()!\\]")


def random_spans(rng):
    styles = ["markdown"] * 6 + ["plain", "bold", "code", "pre", "diff"]
    return [Span(rng.choice(styles), _random_text(rng)) for _ in range(rng.choice([1, 1, 3]))]


def _random_text(rng):
    text = "".join(rng.choices(PIECES, k=rng.randint(0, 40)))
    return text * rng.randint(50, 300) if rng.random() < 0.02 else text


def covered(text, entity):
    start, end = entity["offset"] * 2, (entity["offset"] + entity["length"]) * 2
    return text.encode("utf-16-le")[start:end].decode("utf-16-le")


def check_rendering(spans):
    parts = render(spans)
    for part in parts:
        _check_part(part)
    shown = "".join(part.text for part in parts)
    assert shown.count("word") <= flatten(spans).count("word"), "text was repeated"
    if all(span.style != "markdown" for span in spans):
        assert _bare(shown, r"[\s\0\u200d]") == _bare(flatten(spans), r"[\s\0\u200d]")
    # Link targets and fence languages may move out of the text and into entities.
    typed = flatten(spans).replace("https://e.org/p", "")
    languages = {e["language"] for part in parts for e in part.entities if "language" in e}
    kept = iter(_bare(shown, EXPENDABLE))
    moved = set("".join(languages))
    assert all(c in kept for c in _bare(typed, EXPENDABLE) if c not in moved), "text was lost"


def _bare(text, ignored):
    return re.sub(ignored, "", text.replace("\ud83d", "\ufffd"))


def _check_part(part):
    assert part.text.strip() and units(part.text) <= 4096 and len(part.entities) <= 100
    part.text.encode()
    monospace_until = 0
    for entity in part.entities:
        end = entity["offset"] + entity["length"]
        assert 0 <= entity["offset"] < end <= units(part.text)
        assert covered(part.text, entity).strip()
        assert entity["offset"] >= monospace_until, "an entity lies inside code"
        if entity["type"] in ("code", "pre"):
            monospace_until = end
        if entity["type"] == "text_link":
            assert entity["url"].startswith("https://")
