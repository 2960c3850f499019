"""What a text meant for outsiders gives away about the owner's machine and affairs."""

import socket
import unicodedata
from collections.abc import Iterator

import regex

from bot.agent.checks.reading import Finder
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.secrets import Redactor
from bot.home.text import clip

KEY = regex.compile(
    r"""\b(?: [sr]k[-_](?=[\w-]{0,80}\d)[\w-]{20,} | (?:gh[pousr]|github_pat|lin_api|hf)_\w{20,}
        | (?:xox[a-z]|glpat)-[\w-]{10,} | A[KS]IA[A-Z0-9]{16} | AIza[\w-]{30,}
        | eyJ[\w-]{10,}+\.[\w.-]{10,} ) | (?<!\d)\d{6,12}:[\w-]{30,}
    | -----BEGIN[A-Z\ ]{1,30}PRIVATE\ KEY----- | ://[^\s/:@]{1,80}:\K[^\s/@]{1,200}(?=@)
    | (?i:(?:password|secret|token|api[_-]?key)["']?\ ?[=:]|bearer)\ ?["']?
      \K(?=[\w+/-]{0,80}\d)[\w+/-]{12,}""",
    regex.X | regex.ASCII,
)
URL = regex.compile(r"https?://([\w.-]+|\[[\w:]+\])[!-~]*", regex.ASCII)
PLACES = {
    "check.host": r"""(?i)(?<![\w.-])(?: localhost | (?<=https?://)[\w-]++(?![.\w])
        | (?:[\w-]++\.){1,8}(?:local|localdomain|internal|intranet|lan|corp|home\.arpa|ts\.net)
        | (?:(?:10|127)\.\d+|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01])
           | 100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.\d+\.\d+ )(?!\.?[\w-]) | \[::1\]""",
    "check.path": r"""(?<![\w.~-])
          (?:~|/(?:home|Users|root|etc|var|tmp|opt|srv|mnt|usr|private|Volumes))
          /[\w.@/-]*\w | \b[A-Z]:\\[\w.\\-]*\w
        | (?<![\w./-])/?(?:[\w.-]++/){1,20}(?!(?:Node|Vue|Next|Nuxt)\.js)
          [\w-]*+\.(?:py|[jt]sx?|go|rs|sh|ya?ml|toml|json|md|env|db|log)\b""",
    "check.variable": r"\b[A-Z][A-Z0-9]++(?:_[A-Z0-9]++)++\b | \$\{?[A-Z][A-Z_]{3,}\b\}?",
}


def found(home: Home, text: str) -> Iterator[Phrase]:
    """Yield a finding for each secret, private term, host, path or variable in a text.

    A secret is named or cut short, and blanked before anything else is quoted.
    """
    redact = Redactor()
    redact.learn(home.secrets)
    text = unicodedata.normalize("NFC", redact(text))
    for mark in regex.findall(r"\[secret:\w+\]", text):
        yield Phrase("check.secret", words=mark)
    for key in KEY.findall(text):
        yield Phrase("check.secret", words=key[: min(len(key) // 3, 6)] + "…")
    text = regex.sub(r"\[secret:\w+\]", " ", KEY.sub(" ", text))
    terms = map(_literal, home.wording.private)
    for start, end in Finder().spans(terms, text):
        yield Phrase("check.private", words=clip(text[start:end], 80))
    yield from _places(home, URL.sub(r"http://\1 ", text))


def _places(home: Home, text: str) -> Iterator[Phrase]:
    machine = socket.gethostname()
    own = {
        "check.host": [] if machine.isalpha() else [machine],  # "studio" is also just a word
        "check.path": [str(home.root)],
        "check.variable": [name for name in home.secrets if name.isupper() or "_" in name],
    }
    for key, shape in PLACES.items():
        pattern = "|".join([shape, *map(_literal, filter(None, own[key]))])
        for words in regex.findall(pattern, text, regex.X | regex.ASCII):
            yield Phrase(key, words=clip(words, 80))


def _literal(term: str) -> str:
    """Return a pattern that matches a term as a whole word, where its script has words."""
    typed = unicodedata.normalize("NFC", term).split()
    words = r"\s*".join("".join(map(_either_case, word)) for word in typed)
    return rf"(?:(?<!\w)|(?!\w)){words}(?:(?!\w)|(?<!\w))"


def _either_case(letter: str) -> str:
    """Patterns are compiled for ASCII, so they do not ignore the case of other letters."""
    if letter.isascii() or letter.swapcase() == letter:
        return regex.escape(letter)
    return f"(?:{letter}|{letter.swapcase()})"
