"""`.env`, and keeping its values out of logs, chats and prompts."""

import io
import re
from collections.abc import Mapping

from dotenv.parser import parse_stream

from bot.home.schema import Fault, HomeError

SHARED_TOKEN = "TELEGRAM_BOT_TOKEN"
ANTHROPIC_KEY = "ANTHROPIC_API_KEY"
TOKEN_SHAPE = re.compile(r"\d+:[\w-]+", re.ASCII)
SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL", re.IGNORECASE)
MARK = "[secret:"


def parse_env(file: str, text: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for binding in parse_stream(io.StringIO(text)):
        typed = binding.original.string
        line = binding.original.line + typed[: len(typed) - len(typed.lstrip())].count("\n")
        if binding.error or (binding.key and binding.value is None):
            raise HomeError(Fault(file, line, "", "write each line as NAME=value"))
        if binding.key and binding.value:
            if binding.value[0] in "“‘":
                raise HomeError(Fault(file, line, binding.key, "remove the curly quotes"))
            values[binding.key] = binding.value
    return values


class Redactor:
    """Replaces every secret that it has ever learnt, so a rotated key stays hidden."""

    def __init__(self) -> None:
        self._secrets: dict[str, str] = {}

    def learn(self, values: Mapping[str, str]) -> None:
        found = {value: name for name, value in values.items() if _is_secret(name, value)}
        for value, name in list(found.items()):
            # A bot token turns up with its colon escaped, or cut off, in URLs and error messages.
            if TOKEN_SHAPE.fullmatch(value) and len(tail := value.partition(":")[2]) >= 16:
                found[tail] = name
        longest_first = sorted((self._secrets | found).items(), key=lambda pair: -len(pair[0]))
        self._secrets = dict(longest_first)

    def __call__(self, text: str) -> str:
        for value, name in self._secrets.items():
            if value in text:
                text = text.replace(value, f"{MARK}{name}]")
        return text


def _is_secret(name: str, value: str) -> bool:
    """Blanking a setting such as `MODE=production` would garble ordinary text."""
    if SECRET_NAME.search(name):
        return len(value) >= 6
    return len(value) >= 8 and not (value.isalpha() and value.islower())
