"""A memory's text as the blocks that its page draws: headings, list items and paragraphs."""

import textwrap
from typing import Literal, NamedTuple

from bot.memory.document import BULLET, MARK, Entry, MemoryDocument, Shape, split

DEEPEST = 4


class Block(NamedTuple):
    kind: Literal["heading", "item", "text"]
    markdown: str
    depth: int = 0  # a heading's level, or how many list items it stands under
    number: str = ""  # of an item in a numbered list
    source: str = ""  # its outside origin


def blocks(text: str) -> list[Block]:
    """Read the text as a persona's memory is read, so that the page shows the same structure."""
    found: list[Block] = []
    end = -1
    for entry in MemoryDocument(split(text)).blocks:
        block = _block(entry)
        if entry.start == end and _continues(found[-1], block):
            above = found.pop()
            block = block._replace(markdown=f"{above.markdown}\n{block.markdown}")
        found.append(block)
        end = entry.end
    return found


def _continues(above: Block, block: Block) -> bool:
    """Return whether adjoining lines belong together, as the rows of a table do."""
    return above.kind == block.kind == "text" and above.depth == block.depth and not above.source


def _block(entry: Entry) -> Block:
    if entry.shape is Shape.HEADING:
        heading = entry.parents[-1]
        return Block("heading", heading.written, heading.depth)
    depth = min(DEEPEST, sum(parent.shape is Shape.BULLET for parent in entry.parents))
    if entry.shape is Shape.FENCE:
        return Block("text", textwrap.dedent(entry.written), depth)
    text, source = entry.text, ""
    if mark := MARK.search(text):
        text, source = text[: mark.start()], mark[1]
    text = "\n".join(line.strip() for line in text.split("\n"))
    if not (bullet := BULLET.match(text)):
        return Block("text", text, depth, source=source)
    number = bullet[0].strip() if text[0].isdigit() else ""
    return Block("item", text[bullet.end() :], depth, number, source)
