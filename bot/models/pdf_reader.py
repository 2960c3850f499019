"""A program that prints a PDF's text as JSON: `pdf_reader.py FILE MAX_PAGES`.

A small PDF can unpack to gigabytes, so it is read in a process with limits of its own.
"""

import contextlib
import json
import resource
import sys

MAX_MEMORY_BYTES = 400_000_000
MAX_TEXT_CHARS = 20_000_000
SECONDS = 120
DAMAGED, LOCKED, TOO_MANY_PAGES = 1, 3, 4
"""Exit statuses. An uncaught error, such as running out of memory, also gives 1."""


def main(path: str, max_pages: int) -> int:
    with contextlib.suppress(ValueError, OSError):  # macOS refuses, and a lower limit may be set
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    import pypdf

    try:
        reader = pypdf.PdfReader(path)
        if len(reader.pages) > max_pages:
            return TOO_MANY_PAGES
        pages = [page.extract_text() for page in reader.pages]
    except pypdf.errors.FileNotDecryptedError:
        return LOCKED
    if sum(map(len, pages)) > MAX_TEXT_CHARS:
        return DAMAGED
    json.dump([pages, reader.is_encrypted], sys.stdout)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2])))
