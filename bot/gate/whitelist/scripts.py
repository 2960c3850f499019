"""The sed, awk and jq programs that can only read their input and print."""

import re


def _regex(delimiter: str) -> str:
    """Return a pattern that matches a sed regular expression and its closing delimiter.

    A delimiter inside brackets makes the end unclear, so only the idiom `[^/]` has one.
    """
    bracket = rf"\[\^?+\]?+(?:\[:[a-z]+:\]|[^\]\[\n{delimiter}])*+\]"
    return rf"(?:\\.|\[\^{delimiter}\]|{bracket}|[^\\\[\n{delimiter}])*+{delimiter}"


def _text(delimiter: str) -> str:
    return rf"(?:\\.|[^\\\n{delimiter}])*+{delimiter}"


_ADDRESS = rf"(?:[0-9]++(?:~[0-9]++)?+|\$|/{_regex('/')}I?+)"
_RANGE = rf"(?:{_ADDRESS}(?: *+, *+(?:{_ADDRESS}|[+~][0-9]++))?+)?+ *+!?+ *+"
_DELIMITERS = [re.escape(one) for one in "/|#,@:"]
_SUBSTITUTE = "|".join(rf"s{d}{_regex(d)}{_text(d)}[gpiI0-9]*+" for d in _DELIMITERS)
_ACTION = rf"(?:[pPdDnNgGhHxlqQ=}}]|{_SUBSTITUTE}|y/[^/\\\[\n]*+/[^/\\\[\n]*+/)"
SED = re.compile(rf"(?:[ ;\n]*+{_RANGE}(?:\{{|{_ACTION} *+(?=[;\n}}]|\Z)))*+[ ;\n]*+")

# awk and jq are searched as raw text, strings included, so that no quoting can hide a word.
AWK_REACHES_OUT = re.compile(r"system|getline|ENVIRON|ARG[CV]|SYMTAB|extension|@|\\\n")
JQ_REACHES_OUT = re.compile(r"(?<![.A-Za-z_])(env|ENV|import|include|modulemeta)(?![A-Za-z_])")


def sed(script: str) -> bool:
    """Whether a sed script only reads and prints."""
    return bool(SED.fullmatch(script))


def awk(script: str) -> bool:
    """Whether an awk program only reads and prints.

    `>` compares until the first `print`. From there on, it and `|` may redirect.
    """
    printing = script.partition("print")[2].replace("||", "")
    return not AWK_REACHES_OUT.search(script) and not re.search(r"[>|]", printing)


def jq(script: str) -> bool:
    """Whether a jq filter reads nothing but its input."""
    return not JQ_REACHES_OUT.search(script)
