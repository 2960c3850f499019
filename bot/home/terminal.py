"""The variables of the owner's terminal, and the copy of them that the installed service uses."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from bot.home import proxies
from bot.home.files import write_atomically
from bot.home.home import STATE
from bot.home.secrets import SECRET_NAME, SECRET_SHAPES

SERVICE = "RETINUE_SERVICE"
"""Set by the service's units, which have no terminal behind them."""

CREDENTIAL_NAME = re.compile(
    r"(^|_)(AUTH|AUTHORIZATION|BEARER|COOKIES?|CREDS?|DSN|JWT|MNEMONIC|PAT|PW|WEBHOOK)(_|$)"
    r"|_PWD$|_SESSION$|^OP_SESSION_|CONNECTION_?STRING",
    re.IGNORECASE,
)
NOT_CREDENTIAL = re.compile(r"SSH_AUTH_SOCK|GIT_CONFIG_KEY_\d+|PYTHON_KEYRING_BACKEND")
CREDENTIAL_VALUE = re.compile(
    r"://[^\s/@:]*:[^\s/@]+@|https?://[\w-]{16,}@|\b(bearer|basic) [\w+/=.-]{8,}", re.IGNORECASE
)
OF_THE_SESSION = re.compile(
    r"""RETINUE_\w+ | _ | PWD | OLDPWD | SHLVL | COLUMNS | LINES | COLORTERM | TERM\w* | TMUX\w*
    | STY | PS\d | PROMPT_COMMAND | VSCODE_\w+ | SSH_(TTY|CLIENT|CONNECTION) | GPG_TTY
    | INVOCATION_ID | JOURNAL_STREAM | NOTIFY_SOCKET | XPC_\w+""",
    re.VERBOSE,
)
"""What describes one terminal window or one process, and is wrong for any other."""


def is_credential(name: str, value: str) -> bool:
    """Whether a variable's name or value marks it as a credential. A key file's path is not one."""
    if CREDENTIAL_VALUE.search(value) or SECRET_SHAPES.search(value):
        return True
    if NOT_CREDENTIAL.fullmatch(name) or value.lower() in ("", "0", "1", "true", "false"):
        return False
    named = SECRET_NAME.search(name) or CREDENTIAL_NAME.search(name)
    return bool(named) and not (value.startswith("/") and os.path.lexists(value))


def shareable(environ: Mapping[str, str], secrets: Mapping[str, str]) -> dict[str, str]:
    """The proxies, and each variable that is not a credential or one of the home's secrets."""
    keys = [value for name, value in secrets.items() if is_credential(name, value)]

    def is_secret(name: str, value: str) -> bool:
        copied = any(key in value for key in keys if len(key) >= 8)
        return name in secrets or copied or is_credential(name, value)

    return {
        name: value
        for name, value in environ.items()
        if name in proxies.NAMES or not (OF_THE_SESSION.fullmatch(name) or is_secret(name, value))
    }


def _file(root: Path) -> Path:
    return root / STATE / "terminal.json"


def save(root: Path, secrets: Mapping[str, str]) -> None:
    """Keep this terminal's variables for the service. A proxy's password may be among them."""
    variables = shareable(proxies.as_started(os.environ), secrets)
    write_atomically(_file(root), json.dumps(variables, indent=1).encode(), 0o600)


def forget(root: Path) -> None:
    _file(root).unlink(missing_ok=True)


def saved(root: Path, environ: Mapping[str, str] = os.environ) -> dict[str, str]:
    """What `save` kept, if this process is the installed service or its watchdog."""
    if SERVICE not in environ:
        return {}
    try:
        return dict(json.loads(_file(root).read_bytes()))
    except (OSError, ValueError):
        return {}
