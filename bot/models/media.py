"""Pictures and PDFs on their way into a request."""

import base64
from pathlib import Path

from bot.store.rows import File

PDF = "application/pdf"


def encoded(file: File) -> str | None:
    try:
        return base64.b64encode(Path(file["path"]).read_bytes()).decode()
    except OSError:
        return None


def gone(file: File) -> str:
    return f"[The file {file['name']} is no longer stored.]"


def pdf_text(file: File) -> str:
    """For providers that take no PDF."""
    return f"[This model cannot read the PDF {file['name']}.]"
