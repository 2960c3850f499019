"""`.env`, and keeping its values out of logs, chats and prompts."""

import io
import re
import unicodedata
from collections.abc import Callable, Mapping

from dotenv.parser import parse_stream

from bot.home import proxies, typo_hints
from bot.home.schema import MAX_LINES, Fault, HomeError

SHARED_TOKEN = "TELEGRAM_BOT_TOKEN"
ANTHROPIC_KEY = "ANTHROPIC_API_KEY"
TOKEN_SHAPE = re.compile(r"\d+:[\w-]+", re.ASCII)
SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL", re.IGNORECASE)
MARK = "[secret:"
LONG_WORD = re.compile(r"[!-~]{16,}")
SERVICE_TOKENS = r"""
    sk-(?=[\w-]*\d)(?=[\w-]*[A-Za-z0-9]{20})[\w-]{20,} | [sr]k_(?:live|test)_\w{16,}
    | gh[pousr]_\w{30,} | github_pat_\w{30,} | glpat-[\w-]{20,} | xox[abeprs]-[\w-]{20,}
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35} | (?:hf|npm|lin_api)_[A-Za-z0-9]{30,}
    | pypi-Ag[\w-]{30,} | eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}
"""
"""The tokens of well-known services, as alternatives for a verbose pattern."""
SECRET_SHAPES = re.compile(
    rf"""-----BEGIN[ A-Z]*PRIVATE\ KEY | (?<![\w-]) (?:{SERVICE_TOKENS})"""
    r"""
    | \d{6,12}:AA[\w-]{30,}
    | ://[^\s:/@]+:(?![$<{*])[^\s:/@]{4,}@
    | (?i:password|passwd|passphrase|secret|api[ _-]?key|token|密碼|密码) ["']?
        (?:\ ?[:=：]\ ?|\ is\ |\ ?是\ ?) ["'`]? (?![$<{~/]|[A-Z][A-Z\d]*_[A-Z\d_]+\b)
        (?=[!-~]{0,200}[A-Za-z]) (?=[!-~]{0,200}\d) (?![!-~]{0,200}://) [!-~]{8,}
    """,
    re.VERBOSE | re.ASCII,
)


def not_set(name: str) -> str:
    """Say that a variable is missing, and how to set it."""
    return f"{name} is not set; send /secret {name} VALUE in chat, or add it to .env"


def parse_env(file: str, text: str) -> dict[str, str]:
    values: dict[str, str] = {}
    if text.count("\n") > MAX_LINES:
        raise HomeError(Fault(file, 1, "", f"is past the limit of {MAX_LINES:,} lines"))
    if gap := re.search(r"[^\S\n]{200}", text):  # the parser's time grows with its square
        line = text.count("\n", 0, gap.start()) + 1
        raise HomeError(Fault(file, line, "", "has 200 spaces in a row; remove them"))
    for binding in parse_stream(io.StringIO(text)):
        typed = binding.original.string
        line = binding.original.line + typed[: len(typed) - len(typed.lstrip())].count("\n")
        if binding.error or (binding.key and binding.value is None):
            raise HomeError(
                Fault(
                    file,
                    line,
                    "",
                    "write each line as NAME=value, with a plain = and paired quotes",
                )
            )
        if binding.key and binding.value:
            if problem := _typing_mistake(binding.key, binding.value):
                raise HomeError(Fault(file, line, "", problem))
            values[binding.key] = binding.value
    return values


def _typing_mistake(name: str, value: str) -> str | None:
    """Describe what is mistyped in a line of `.env`, or return None.

    The line is not quoted, since a wrong one may have a secret where its name should be.
    """
    if typo_hints.UNSEEN.search(name + value):
        return "has an invisible character, as pasted text can; retype the line"
    if not re.fullmatch(r"[\w.-]+", name) or not unicodedata.is_normalized("NFKC", name):
        return "write each line as NAME=value, with only plain letters, digits and _ in the name"
    if value[0] in "“”„‘’＂「" or value[-1] in "”’":
        return f"remove the curly quotes from {name}"
    if proxies.is_address(name):
        try:
            proxies.cleaned(name, value)
        except proxies.ProxyError as error:
            return str(error)
    return None


class Redactor:
    """Replaces every secret that it has ever learnt, so a rotated key stays hidden."""

    def __init__(self) -> None:
        self._secrets: dict[str, tuple[str, bool]] = {}  # its name, and whether it is a LONG_WORD

    def learn(self, values: Mapping[str, str]) -> None:
        found = {value: name for name, value in values.items() if _is_secret(name, value)}
        for value, name in list(found.items()):
            # A bot token turns up with its colon escaped, or cut off, in URLs and error messages.
            if TOKEN_SHAPE.fullmatch(value) and len(tail := value.partition(":")[2]) >= 16:
                found[tail] = name
        for name, value in values.items():
            if proxies.is_address(name):
                found |= dict.fromkeys(proxies.password_forms(value), name)
        fresh = {value: (name, bool(LONG_WORD.fullmatch(value))) for value, name in found.items()}
        longest_first = sorted((self._secrets | fresh).items(), key=lambda pair: -len(pair[0]))
        self._secrets = dict(longest_first)

    def __call__(self, text: str) -> str:
        """Return the text with each secret replaced by a mask.

        Long secrets are looked for among the long words only: each bot adds a token, and prose has
        few long words.
        """
        long_words = " ".join(LONG_WORD.findall(text))
        for value, (name, is_long) in self._secrets.items():
            if value in (long_words if is_long else text):
                text = text.replace(value, f"{MARK}{name}]")
        return text


def holds_secret(text: str, redact: Callable[[str], str]) -> bool:
    """Whether a text holds a known or a recognisable secret.

    Memories and skills reach prompts, so neither may take one.
    """
    return redact(text) != text or MARK in text or bool(SECRET_SHAPES.search(text))


def _is_secret(name: str, value: str) -> bool:
    """Whether a variable's value should be masked.

    Blanking a setting such as `MODE=production` would garble ordinary text.
    """
    if name in proxies.NAMES:  # only the password in it is secret
        return False
    if SECRET_NAME.search(name):
        return len(value) >= 6
    return len(value) >= 8 and not (value.isalpha() and value.islower())
