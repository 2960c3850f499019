"""Recognising a tool call that a model wrote into its text instead of making it.

Such a call is never run: the text may be a quotation, and nobody has asked for it to be obeyed.
A wrong guess here therefore costs only one more step, in which the model can call it an example.
"""

import json
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

CORRECTION = (
    "[You wrote a tool call as text. It was not run, and nobody has seen that reply. To use a "
    "tool, make a real tool call. If you need none, answer in words. If you were only showing "
    "what a call looks like, answer again and say in a sentence that it is an example.]"
)

MARKUP = re.compile(
    r"""
      <(?:\w+:)?(?:tool[_-]?(?:calls?|use|code)|function[_-]?calls?|tools)>
        \s*(?:[\[{<`]|[\w.-]+\s*[<({\n])                         # Hermes, Qwen, GLM, MiniMax
    | <function[=\s](?:name=)?"?[\w.-]+"?>?\s*(?:[{<]|\Z)        # Llama, Qwen Coder
    | <(?:[\w｜]+[:｜])?invoke\s+name="                           # Claude, DeepSeek
    | \[TOOL_(?:CALLS?|REQUEST)\]\s*(?:[\[{]|[\w.-]+\s*[\[{])    # Mistral
    | (?:<\|start\|>assistant\s*)?(?:<\|channel\|>)?(?:commentary|analysis)\s+to=[\w.-]+
        \s*(?:<\||json|code|\{)                                  # harmony
    | \bto=functions\.[\w.-]+\s*(?:<\||json|\{)
    | <[|｜](?:python_tag|tool[_▁]?calls?\w*(?:▁begin)?)[|｜]?>\s*(?:[\[{<]|[\w.:-]+\s*[<({])
    | <start_function_call>\s*call:                              # Gemma
    | \bfunctools\[\s*\{                                         # Phi
    """,
    re.VERBOSE | re.IGNORECASE,
)
CLOSING = re.compile(r"</[\w:｜]+>|<[|｜][\w▁]+[|｜]>")
FENCE = re.compile(r"(`{3,}|~{3,})(?:[\w-]*[ \t]*\n|json)?(.*?)(?:\1|\Z)", re.DOTALL)
CODE_SPAN = re.compile(r"`([^`\n]+)`")
JSON_START = re.compile(r"(?:\[\s*)?\{\s*[\"']")
MOST_OBJECTS = 100
"""Bounds the work on a long reply that is full of broken JSON."""

NAME_KEYS = ("name", "tool", "tool_name", "function", "function_name", "action", "recipient_name")
ARGUMENT_KEYS = ("arguments", "args", "parameters", "params", "input", "tool_input", "action_input")
WRAPPER_KEYS = ("tool_calls", "tool_call", "tool_use", "tool_uses", "function_call", "function")
BROKEN_JSON = re.compile(
    rf"""[\[{{\s]+(?:["']type["']:\s*["']\w+["'],\s*)?["'](?:{"|".join(NAME_KEYS)})["']\s*:\s*"""
    rf"""["']([\w.-]+)["']\s*,\s*["'](?:{"|".join(ARGUMENT_KEYS)})["']"""
)
NAMESPACES = r"(?:functions?\.|tools?\.|default_api\.)?"
PREVIEW_END = re.compile(
    r"(?:`{3}\w*\s*)?(?:<tool|<function|<invoke|<[|｜]|\[TOOL_|\[?\s?\{\s*\"(?:name|tool|function))"
)
LONGEST_OPENING = 200
"""How much of a call's opening may have been shown before it could be recognised."""

SHOWING = re.compile(
    r"\b(?:examples?|for instance|e\.g|looks? like|ejemplo|exemplo|exemple|beispiel|esempio)\b"
    r"(?![./-]\w)"  # not example.com
    r"|例如|例子|[範范示舉举]例|例えば|像這樣|像这样|пример|예시",
    re.IGNORECASE,
)
EXPLAINING = re.compile(
    r"\b(?:such as|would|format|syntax|schema|shape|sample|means|shows|contains|says|logged"
    r"|payload)\b|格式|語法|语法|意思",
    re.IGNORECASE,
)
"""Weaker than `SHOWING`, since these words also come up when a model announces a call."""
ANNOUNCING = re.compile(
    r"\b(?:I['’]ll|I will|I['’]m going to|I am going to|I need to|let me|let['’]s|calling)\b"
    r"|我[來来會会將将先]|[讓让]我",
    re.IGNORECASE,
)
LONGEST_LEAD_IN = 160


class _Found(NamedTuple):
    start: int
    end: int
    quoted: bool  # in a code block or a code span, as an example would be
    markup: bool = False  # in a chat template's own tags, which no honest answer needs bare


def has_call(text: str, tools: Collection[str]) -> bool:
    """Whether the text tries to call a tool, as opposed to showing or discussing a call."""
    return without_calls(text, tools) != text


def without_calls(text: str, tools: Collection[str]) -> str:
    """Return the words around any calls, or the text unchanged if it attempts none."""
    found = sorted(_find(text, tools)) if tools else []
    if not found:
        return text
    pieces, position = [], 0
    for call in found:
        pieces.append(text[position : call.start])
        position = max(position, call.end)
    pieces.append(text[position:])
    words = "\n\n".join(piece.strip() for piece in pieces if re.search(r"\w", piece))
    return words if _is_attempt(words, found) else text


def preview(text: str, shown: str = "") -> str:
    """Return a reply in progress up to where a call may be starting.

    `shown` is the last preview. It is not searched again for each piece that arrives.
    """
    start = max(len(shown) - LONGEST_OPENING, 0) if text.startswith(shown) else 0
    opening = PREVIEW_END.search(text, start)
    return text[: opening.start()] if opening else text


def _is_attempt(words: str, found: list[_Found]) -> bool:
    """Judge by the words around the calls."""
    if not words:
        return True
    announced = bool(ANNOUNCING.search(words))
    bare_markup = any(call.markup and not call.quoted for call in found)
    if SHOWING.search(words):
        return bare_markup and announced  # as in "I will save the example"
    if announced or bare_markup:
        return True
    if EXPLAINING.search(words):
        return False
    return len(words) <= LONGEST_LEAD_IN or any(not call.quoted for call in found)


def _find(text: str, tools: Collection[str]) -> Iterator[_Found]:
    for fence in FENCE.finditer(text):
        inside = fence[2].strip()
        if any(call.start == 0 for call in _find_bare(inside, tools)):
            yield _Found(*fence.span(), quoted=True)
    if (span := CODE_SPAN.fullmatch(text.strip())) and any(_find_bare(span[1], tools)):
        yield _Found(0, len(text), quoted=True)
    yield from _find_bare(_blanked(text), tools, original=text)


def _blanked(text: str) -> str:
    """Replace code blocks and spans with as many spaces, so that positions stay the same."""
    for code in (FENCE, CODE_SPAN):
        text = code.sub(lambda match: " " * len(match[0]), text)
    return text


def _find_bare(text: str, tools: Collection[str], original: str = "") -> Iterator[_Found]:
    """Find calls that begin in `text`. Their arguments may hold code, so read `original`."""
    original = original or text
    openings = (tag for tag in MARKUP.finditer(original) if text[tag.start()] != " ")
    if opening := next(openings, None):
        ends = [tag.end() for tag in CLOSING.finditer(original, opening.end())]
        closed = ends and not original[ends[-1] :].lstrip().startswith(("{", "["))
        yield _Found(opening.start(), ends[-1] if closed else len(text), False, markup=True)
    if opening := _by_name(tools).search(text):
        yield _Found(opening.start(), len(text), quoted=False)
    yield from _find_json(text, original, tools)


def _by_name(tools: Collection[str]) -> re.Pattern[str]:
    """Match a line that begins a call with the tool's name: Python, XML or ReAct style."""
    name = NAMESPACES + f"(?:{'|'.join(map(re.escape, tools))})"
    forms = (
        rf"(?:\[|print\()?{name}\(\s*(?:\w+\s*=|\{{)",
        rf"{name}:?\s*\{{\s*\"",
        rf"<{name}(?:>\s*[<{{]|\s+\w+=\")",
        rf"Action:\s*{name}\s+Action Input:",
    )
    return re.compile(rf"^(?:{'|'.join(forms)})", re.MULTILINE)


def _find_json(text: str, original: str, tools: Collection[str]) -> Iterator[_Found]:
    position = 0
    for _ in range(MOST_OBJECTS):
        if not (opening := JSON_START.search(text, position)):
            return
        start = opening.start()
        try:
            value, position = json.JSONDecoder(strict=False).raw_decode(original, start)
        except (ValueError, RecursionError):
            position = opening.end()
            if (broken := BROKEN_JSON.match(original, start)) and _is_tool(broken[1], tools):
                yield _Found(start, len(text), quoted=False)
                return
        else:
            if _is_call(value, tools):
                yield _Found(start, position, quoted=False)


def _is_call(value: object, tools: Collection[str]) -> bool:
    if isinstance(value, list):
        return any(_is_call(item, tools) for item in value if isinstance(item, dict))
    if not isinstance(value, dict):
        return False
    if any(_is_call(value.get(key), tools) for key in WRAPPER_KEYS):
        return True
    if len(value) == 1:  # {"read_file": {"path": "a"}}
        [(name, arguments)] = value.items()
        return _is_tool(name, tools) and isinstance(arguments, dict)
    if "description" in value and "parameters" in value:  # a tool's definition
        return False
    if any(key in value for key in ARGUMENT_KEYS):
        return any(_is_tool(value.get(key), tools) for key in NAME_KEYS)
    # The arguments may lie beside the name. "name" alone is too common in honest data.
    return any(_is_tool(value.get(key), tools) for key in NAME_KEYS if key != "name")


def _is_tool(name: object, tools: Collection[str]) -> bool:
    return isinstance(name, str) and re.sub(f"^{NAMESPACES}", "", name) in tools
