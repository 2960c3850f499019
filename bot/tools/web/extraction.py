"""A page's bytes as readable text.

This file runs as a process of its own: odd markup can keep a parser busy for minutes, and a thread
cannot be stopped.
"""

import asyncio
import contextlib
import re
import sys
from subprocess import DEVNULL, PIPE

HTML = ("text/html", "application/xhtml+xml")
DECLARED = re.compile(rb"""<(?:meta|\?xml)[^>]+(?:charset|encoding)=["']?([\w-]+)""", re.IGNORECASE)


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


def _decoded(body: bytes, charset: str) -> str:
    declared = DECLARED.search(body[:2048])
    try:
        return body.decode(charset or (declared[1].decode() if declared else "utf-8"), "replace")
    except LookupError:
        return body.decode("utf-8", "replace")


def _article(html: str, url: str) -> str:
    import trafilatura

    if (tree := trafilatura.load_html(html)) is None:
        return html  # a fragment, or plain text under the wrong label
    title = " ".join(tree.findtext(".//title", "").split())
    text = trafilatura.extract(tree, url, output_format="markdown", include_links=True)
    return "\n\n".join(filter(None, [title and f"Title: {title}", text]))


def _main(kind: str, charset: str, url: str) -> None:
    text = _decoded(sys.stdin.buffer.read(), charset).removeprefix("\ufeff")
    text = _article(text, url) if kind in HTML else text
    sys.stdout.buffer.write(text.encode("utf-8", "replace"))


if __name__ == "__main__":
    _main(*sys.argv[1:])
