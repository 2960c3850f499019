"""A model's Markdown as a comment that loads nothing and notifies nobody."""

import re

from markdown_it import MarkdownIt

JOINER = "\u2060"
ACTIVE = re.compile(
    r"!(?=\[)"  # an image
    r"|<(?=[a-z/!?])"  # HTML
    r"|&(?=#?\w+;)"  # an entity, which could spell any of these
    r"|(?<![a-z0-9])@(?=\S)"  # a mention
    r"|linear(?=\\?\.app\S{0,200}profiles)",  # a link to a profile is a mention too
    re.IGNORECASE,
)


def inert(text: str) -> str:
    """Break each image, tag, entity and mention with an invisible character.

    Fenced code is left alone, so that it can be copied.
    """
    lines = re.split(r"\r\n?|\n", text)
    fenced: set[int] = set()
    for token in MarkdownIt("commonmark", {"html": False}).parse(text):
        if token.type == "fence" and token.level == 0 and token.map:
            fenced.update(range(token.map[0] + 1, token.map[1]))
    return "\n".join(
        line if number in fenced else ACTIVE.sub(rf"\g<0>{JOINER}", line)
        for number, line in enumerate(lines)
    )
