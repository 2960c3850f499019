import random
import subprocess
import sys
import time

import pytest

from bot.channels.telegram.render import render
from bot.home.text import Span
from tests.support.markup import check_rendering, covered, random_spans


def markdown(text):
    return render([Span("markdown", text)])


def styled(part):
    return [(entity["type"], covered(part.text, entity)) for entity in part.entities]


@pytest.mark.parametrize(
    "text",
    [
        "List<int> and <div>x</div> from Ann <ann@example.org> &amp; co",
        "$HOME/$USER, a || b || c, ~/a and ~/b",
        "__init__.py, __name__, snake_case_name, _private and _x_.py",
        "2 * 3 * 4, 2*3*4, x**2 + y**2, (a)*(b)*(c), f(*args, **kwargs)",
        "*.py, src/*.js, **/*.md, **/build/**, a/**/b, SELECT count(*), max(*)",
        r"C:\dir\_x, C:\*.txt, \\host\share, ^\d+\.\d+$, \[x\], a\_b",
        "3. three\n3. again\n10) ten\n    indented\n+ added",
        "[notes](docs/a.md), [x](tg://user?id=1), [dev](http://localhost:80), calls[0](x)",
        "![shot](out/shot.png) and a note[^1]\n\n[^1]: here\n[ref]: https://example.org",
        ">>> 1 + 1\n>= 3\n#hashtag",
        "**unfinished and `open and [half](https://exam",
        "use '*' or '*', 长*宽*高, .*a.*b\n* * * * * backup",
        "```python",
        ">",
    ],
)
def test_what_is_not_markup_arrives_as_typed(text):
    assert markdown(text) == [(text, [])]


@pytest.mark.parametrize(
    ("source", "text", "entities"),
    [
        ("😀 **b** *i*", "😀 b i", [("bold", "b"), ("italic", "i")]),
        ("_i_ ~~s~~", "i s", [("italic", "i"), ("strikethrough", "s")]),
        ("**注意：**这里", "注意：这里", [("bold", "注意：")]),
        ("这是**“重点”**的", "这是“重点”的", [("bold", "“重点”")]),
        ("**/stop** or **.env**", "/stop or .env", [("bold", "/stop"), ("bold", ".env")]),
        ("**run `a*b*`**", "run a*b*", [("bold", "run "), ("code", "a*b*")]),
        (r"\*plain\*", "*plain*", []),
        ("## C#\n- a\n  * b\n---", "C#\n• a\n  • b\n———", [("bold", "C#")]),
        ("> a\n> > b\nc", "a\n> b\nc", [("blockquote", "a\n> b")]),
        ("1. do\n   ```\n   if a:\n     b\n   ```", "1. do\nif a:\n  b", [("pre", "if a:\n  b")]),
        ("```\n**open", "**open", [("pre", "**open")]),
        ("```sh title=a\nls\n```", "sh title=a\nls", [("pre", "sh title=a\nls")]),
        ("````\n```\n````", "```", [("pre", "```")]),
        ('[`a`](https://e.org "tip")', 'a "tip"', [("text_link", "a")]),
        ("[a](https://e.org) b", "a b", [("text_link", "a")]),
        ("**[a](https://e.org)** b", "a b", [("text_link", "a"), ("bold", "a")]),
        ("![](https://e.org/a)", "https://e.org/a", [("text_link", "https://e.org/a")]),
        ("a\ud83d b", "a\ufffd b", []),
    ],
)
def test_markup_becomes_entities(source, text, entities):
    [part] = markdown(source)
    assert (part.text, styled(part)) == (text, entities)


def test_links_keep_their_target_and_fences_their_language():
    [part] = markdown("[a](https://e.org/x_(y)?a=1&amp;b)\n```c++\nint\n```")
    assert part.entities[0]["url"] == "https://e.org/x_(y)?a=1&amp;b"
    assert part.entities[1]["language"] == "c++"


def test_a_table_is_aligned_and_keeps_links_and_surplus_cells():
    [part] = markdown("|名字|n|\n|-|-:|\n|`a|b`|10|\n|**c**|2|[d](https://e.org)|")
    assert part.text.splitlines() == [
        "名字 |  n",
        "-----+----+------------------",
        "a|b  | 10",
        "c    |  2 | d (https://e.org)",
    ]
    assert styled(part) == [("pre", part.text)]


def test_other_styles_are_literal_and_blocks_get_their_own_lines():
    spans = [Span("bold", "*a*"), Span("pre", "`b`"), Span("diff", "-c\n"), Span("plain", "_d_")]
    [part] = render(spans)
    assert part.text == "*a*\n`b`\n-c\n_d_"
    assert styled(part) == [("bold", "*a*"), ("pre", "`b`"), ("pre", "-c")]
    assert part.entities[2]["language"] == "diff"


@pytest.mark.parametrize("text", ["", " \n\t", "\u200b\n"])
def test_nothing_to_show_makes_no_message(text):
    assert markdown(text) == []


def test_long_code_splits_between_lines_and_stays_code():
    lines = [f"    row_{n} = '中文 😀'" for n in range(600)]
    parts = markdown("```py\n" + "\n".join(lines) + "\n```")
    assert [line for part in parts for line in part.text.split("\n")] == lines
    assert len(parts) > 1 and all(styled(part) == [("pre", part.text)] for part in parts)


@pytest.mark.parametrize("unit", ["A sentence ends. ", "句子到此结束。", "word ", "👩🏽\u200d💻"])
def test_long_prose_splits_at_a_clean_place(unit):
    parts = markdown(unit * 2000)
    assert sum(part.text.count(unit.strip()) for part in parts) == 2000


def test_no_entity_is_lost_to_the_limit_of_a_hundred():
    assert [len(part.entities) for part in markdown("`a` " * 250)] == [100, 100, 50]


@pytest.mark.parametrize(
    "unit", ["[", "[a](", "> ", "- ", "*a ", "*a **b ", "`", "\\_", " ", "|a|\n|-|\n", "\n"]
)
def test_huge_or_deeply_nested_input_is_quick(unit):
    started = time.process_time()
    parts = markdown(unit * (50_000 // len(unit)) + "end")
    assert parts[-1].text.endswith("end") and time.process_time() - started < 3


def test_a_plain_reply_does_not_load_the_parser():
    script = (
        "import sys; from bot.channels.telegram.render import Span, render;"
        "render([Span('markdown', 'Done!')]); assert 'markdown_it' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_random_input_gives_valid_parts_and_loses_nothing():
    for seed in range(500):
        check_rendering(random_spans(random.Random(seed)))
