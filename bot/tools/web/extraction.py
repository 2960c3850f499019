"""A page's bytes as readable text.

This file runs as a process of its own: odd markup can keep a parser busy for minutes, and a thread
cannot be stopped.
"""

import asyncio
import contextlib
import sys
from subprocess import DEVNULL, PIPE

HTML = ("text/html", "application/xhtml+xml")


async def readable(body: bytes, kind: str, charset: str, url: str) -> str | None:
    """Return a page's text, or None if it could not be parsed."""
    command = sys.executable, "-P", __file__, kind, charset, url
    child = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    try:
        text, _ = await child.communicate(body)
    except asyncio.CancelledError:
        with contextlib.suppress(ProcessLookupError):
            child.kill()
        await child.wait()
        raise
    return None if child.returncode else text.decode()


def _article(page: str | bytes, url: str) -> str | None:
    """Return a page's title and main text, or None for a fragment or mislabelled plain text."""
    import trafilatura

    if (tree := trafilatura.load_html(page)) is None:
        return None
    title = " ".join(tree.findtext(".//title", "").split())
    text = trafilatura.extract(tree, url, output_format="markdown", include_links=True)
    return "\n\n".join(filter(None, [title and f"Title: {title}", text]))


def _main(kind: str, charset: str, url: str) -> None:
    """Decode by the HTTP header's charset. Without one, trafilatura gets a page's bytes."""
    body = sys.stdin.buffer.read()
    try:
        text = body.decode(charset, "replace")
    except LookupError:  # the header names none, or an unknown one
        text, charset = body.decode(errors="replace"), ""
    text = text.removeprefix("\ufeff")
    if kind in HTML and (article := _article(text if charset else body, url)) is not None:
        text = article
    sys.stdout.buffer.write(text.encode(errors="replace"))


if __name__ == "__main__":
    _main(*sys.argv[1:])
