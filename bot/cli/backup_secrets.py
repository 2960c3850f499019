"""Finding what secret files have left in the journal and in the home's records."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from bot.home import credentials
from bot.home.home import STATE
from bot.home.secret_files import holds_git_credential, looks_secret
from bot.home.secrets import SECRET_NAME
from bot.store import scrub

RECORDS = ("runs", "digests", "mailbox", STATE)
"""The home's folders that repeat what tools returned."""

MAX_SECRET_FILE = 2_000_000
ASSIGNMENT = re.compile(r"""([\w.-]{1,100})["']?[ \t]*[=:][ \t]*(?:"([^"]*)"|'([^']*)'|(\S+))""")
NAMED_VALUE = re.compile(r"\b(?:password|passwd)[ \t]+(\S{4,})")  # as in .netrc


class SecretValues:
    """The values of the secret files that tools have read or changed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._values: set[str] = set()

    def clear_journal(self, copy: Path) -> None:
        """Learn the values from a copy of the journal, and remove them from it."""
        without_undo, files = [], set()
        for call in scrub.past_calls(copy):
            given = call.input if isinstance(call.input, dict) else {}
            path, command = str(given.get("path", "")), str(given.get("command", ""))
            if looks_secret(Path(path)) or (path and looks_secret(Path(Path(call.subject).name))):
                without_undo.append(call.id)
                files.add(Path(call.subject))
                typed = (str(given.get(key, "")) for key in ("content", "old", "new"))
                self._learn("\n".join([call.before or "", call.result, *typed]))
            elif call.approved and _names_a_secret(command):
                self._learn(call.result)
        for file in files:
            with contextlib.suppress(OSError):
                if file.is_absolute() and file.is_file() and file.stat().st_size < MAX_SECRET_FILE:
                    self._learn(file.read_text(encoding="utf-8", errors="replace"))
        scrub.scrub(copy, self._mask, without_undo)

    def are_in(self, name: Path) -> bool:
        """Whether a file of the home with an ordinary name holds a secret all the same."""
        path = self._root / name
        if holds_git_credential(path):
            return True
        if name.parts[0] not in RECORDS or not path.is_file():
            return False
        text = path.read_text(encoding="utf-8", errors="replace")
        return self._mask(text) != text

    def _learn(self, text: str) -> None:
        for line in text.splitlines():
            self._values.update(value for value in _values(line) if "[secret:" not in value)

    def _mask(self, text: str) -> str:
        found = [value for value in self._values if value in text]
        for value in sorted(found, key=len, reverse=True):
            text = text.replace(value, credentials.HIDDEN)
        return credentials.mask(text)


def _names_a_secret(command: str) -> bool:
    return any(looks_secret(Path(word)) for word in re.split(r"""[\s'"<>|;&=:]+""", command))


def _values(line: str) -> Iterator[str]:
    """Yield what may be secret in a line.

    Short values and plain words are skipped: masking `production` would garble prose.
    """
    assignments = ASSIGNMENT.findall(line)
    for name, *spellings in assignments:
        value = "".join(spellings)
        is_word = value.isalpha() and value.islower()
        has_secret_name = SECRET_NAME.search(name)
        if (has_secret_name and len(value) >= 6) or (len(value) >= 8 and not is_word):
            yield value
    yield from NAMED_VALUE.findall(line)
    if re.fullmatch(r"\s*\S{8,}\s*", line) and not any(len(each[3]) > 1 for each in assignments):
        yield line.strip()  # a token on its own, or a line of a key
