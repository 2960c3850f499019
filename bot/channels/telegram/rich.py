"""Telegram's formatting as Markdown: the entities of a text, and the blocks of a rich message."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from textwrap import indent

from bot.store.rows import Json

RichText = str | list["RichText"] | Json

EMPHASIS = {"bold": "**", "italic": "*", "strikethrough": "~~"}
TARGETS = ("url", "email_address", "phone_number", "bank_card_number", "username")
MEDIA_BLOCKS = ("photo", "video", "animation", "audio", "voice_note")
LIST_INDENT = "    "


def with_entities(text: str, entities: list[Json]) -> str:
    """Write out the formatting that changes a text's meaning. Bold and italics do not."""
    encoded = text.encode("utf-16-le")  # offsets count UTF-16 units

    def between(start: int, end: int) -> str:
        return encoded[2 * start : 2 * end].decode("utf-16-le", "replace")

    def render(start: int, end: int) -> str:
        written = ""
        while pending and pending[-1]["offset"] < end:
            entity = pending.pop()
            begins = max(entity["offset"], start)
            ends = max(begins, min(entity["offset"] + entity["length"], end))
            written += between(start, begins)
            marked = _marked(entity, render(begins, ends))
            if entity["type"] in ("pre", "blockquote", "expandable_blockquote"):
                if written and not written.endswith("\n"):
                    written += "\n"
                if ends < end and between(ends, ends + 1) != "\n":
                    marked += "\n"
            written += marked
            start = ends
        return written + between(start, end)

    # Entities nest and never overlap, so the outer one of two is taken first.
    pending = sorted(entities, key=lambda entity: (entity["offset"], -entity["length"]))[::-1]
    return render(0, len(encoded) // 2)


def _marked(entity: Json, text: str) -> str:
    match entity["type"]:
        case "text_link":
            return f"{text} ({entity['url']})"
        case "strikethrough":
            return f"~~{text}~~"
        case "code":
            return _code(text)
        case "pre":
            return _code_block(text, entity.get("language", ""))
        case "blockquote" | "expandable_blockquote":
            return _quotation(text)
        case "text_mention":
            return f"{text} (Telegram user {entity['user']['id']})"
        case "date_time" if "unix_time" in entity:
            return f"{text} ({datetime.fromtimestamp(entity['unix_time'], UTC):%Y-%m-%d %H:%M} UTC)"
    return text


def _backticks(text: str, least: int) -> str:
    """Return a run of backticks longer than any in the text."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    ticks = _backticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"{ticks}{text}{ticks}"


def _code_block(text: str, language: str) -> str:
    fence, code = _backticks(text, 3), text.removesuffix("\n")
    return f"{fence}{language}\n{code}\n{fence}"


def _quotation(text: str) -> str:
    return indent(text, "> ", lambda _: True)


def markdown(blocks: list[Json]) -> str:
    """Flatten a rich message. A block of an unknown type keeps whatever text it has."""
    return "\n\n".join(filter(None, map(_block, blocks)))


def media_blocks(blocks: list[Json]) -> Iterator[Json]:
    """Return the blocks that hold a file, at any depth, in reading order."""
    for block in blocks:
        if block.get("type") in MEDIA_BLOCKS:
            yield block
        yield from media_blocks(block.get("blocks", []) + block.get("items", []))


def _block(block: Json) -> str:
    caption = block.get("caption", "")
    credit = block.get("credit") or (caption.get("credit") if isinstance(caption, dict) else "")
    lines = [_body(block), _inline(caption), f"— {_inline(credit)}" if credit else ""]
    return "\n".join(filter(None, lines))


def _body(block: Json) -> str:
    text = _inline(block.get("text", "")) or markdown(block.get("blocks", []))
    match block.get("type"):
        case "heading":
            return f"{'#' * block.get('size', 1)} {text}"
        case "pre":
            return _code_block(text, block.get("language", ""))
        case "divider":
            return "---"
        case "mathematical_expression":
            return f"$${block['expression']}$$"
        case "list":
            return "\n".join(map(_list_item, block["items"]))
        case "blockquote" | "pullquote":
            return _quotation(text)
        case "table":
            return _table(block["cells"])
        case "details":
            return f"{_inline(block['summary'])}\n\n{text}"
        case "map":
            return f"(map: {block['location']['latitude']}, {block['location']['longitude']})"
        case str(kind) if kind in MEDIA_BLOCKS:
            return f"({kind.replace('_', ' ')})"
    return text


def _list_item(item: Json) -> str:
    label = item.get("label", "")
    marker = label if any(character.isalnum() for character in label) else "-"
    if item.get("has_checkbox"):
        marker += " [x]" if item.get("is_checked") else " [ ]"
    return f"{marker} {indent(markdown(item['blocks']), LIST_INDENT).lstrip()}"


def _table(cells: list[list[Json]]) -> str:
    """Write a table as Markdown.

    That has no merged cells, so empty ones keep the others in their columns.
    """
    grid: dict[tuple[int, int], str] = {}
    for row, cells_of_row in enumerate(cells):
        column = 0
        for cell in cells_of_row:
            while (row, column) in grid:
                column += 1
            for down in range(min(cell.get("rowspan", 1), len(cells) - row)):
                for across in range(cell.get("colspan", 1)):
                    grid[row + down, column + across] = ""
            text = _inline(cell.get("text", ""))
            grid[row, column] = text.replace("|", r"\|").replace("\n", "<br>")
    width = max((column + 1 for _, column in grid), default=0)
    rows = [[grid.get((row, column), "") for column in range(width)] for row in range(len(cells))]
    rows.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) if grid else ""


def _inline(node: RichText) -> str:
    if isinstance(node, str):
        return node
    if isinstance(node, list):
        return "".join(map(_inline, node))
    kind, text = node.get("type", ""), _inline(node.get("text", ""))
    if kind in EMPHASIS:
        return f"{EMPHASIS[kind]}{text}{EMPHASIS[kind]}"
    match kind:
        case "custom_emoji":
            return str(node["alternative_text"])
        case "mathematical_expression":
            return f"${node['expression']}$"
        case "superscript":
            return f"^({text})"
        case "subscript":
            return f"_({text})"
        case "code" | "text_mention" | "date_time":
            return _marked(node, text)
    hidden = [node[key] for key in TARGETS if key in node and text.lstrip("@") != node[key]]
    return f"[{text}]({hidden[0]})" if hidden else text
