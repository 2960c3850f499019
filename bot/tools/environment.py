"""The environment of a child process. The less the owner has seen of it, the less it gets."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from bot.home import proxies, terminal
from bot.home.home import Home

BASIC = re.compile(r"PATH|HOME|USER|LOGNAME|LANG|LANGUAGE|LC_[A-Z]+|TZ|TMPDIR|XDG_RUNTIME_DIR")
CERTIFICATES = re.compile(r"SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO")
TOOLCHAIN = re.compile(
    r"""\w+(_HOME|_ROOT|_DIR|_PREFIX|_VERSION|PATH) | XDG_\w+ | SHELL | EMAIL | GNUPGHOME
    | GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL) | GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)
    | VIRTUAL_ENV | CONDA_DEFAULT_ENV | NODE_ENV | RUSTUP_TOOLCHAIN | SDKROOT | CC | CXX
    | GO(ROOT|BIN|CACHE|MODCACHE|PROXY|PRIVATE|TOOLCHAIN) | (C|CPP|CXX|LD|RUST)FLAGS
    | (PIP|UV)_(EXTRA_)?INDEX_URL | (?i:npm_config_registry)""",
    re.VERBOSE,
)
"""Where tools and their files are, and who the owner is."""

AGENT = "SSH_AUTH_SOCK"
USUAL_AGENTS = ("ssh-agent.socket", "openssh_agent", "gcr/ssh", "keyring/ssh")
"""Where the agents that a Linux login starts listen, under XDG_RUNTIME_DIR."""

NEVER = re.compile(
    r"""BASH_ENV | ENV | BASH_FUNC_.* | SHELLOPTS | BASHOPTS | CDPATH | GLOBIGNORE | IFS
    | GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)
    | DISPLAY | WAYLAND_DISPLAY | SUDO_ASKPASS | SSH_ASKPASS | FORCE_COLOR | CLICOLOR_FORCE""",
    re.VERBOSE,
)
"""These make a line do something other than it says, or open a dialog that nobody will answer."""


def _editor(message: str, status: int) -> str:
    return shlex.join(["sh", "-c", f'echo "{message}" >&2; exit {status}', "editor"])


NO_EDITOR = _editor("No editor: nobody is at this terminal. Pass the text another way.", 1)
UNATTENDED = {
    "TERM": "dumb",
    "NO_COLOR": "1",
    **dict.fromkeys(("PAGER", "GIT_PAGER", "GH_PAGER", "MANPAGER", "SYSTEMD_PAGER"), "cat"),
    "AWS_PAGER": "",
    **dict.fromkeys(("EDITOR", "VISUAL", "GH_EDITOR", "KUBE_EDITOR", "SUDO_EDITOR"), NO_EDITOR),
    **dict.fromkeys(("SYSTEMD_EDITOR", "HGEDITOR", "SVN_EDITOR", "JJ_EDITOR"), NO_EDITOR),
    # Git goes on with the text that it prepared, as for a merge, and stops if there is none.
    **dict.fromkeys(
        ("GIT_EDITOR", "GIT_SEQUENCE_EDITOR"),
        _editor("No editor: nobody is at this terminal, so the text was left as it is.", 0),
    ),
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",  # empty, it also turns off core.askPass
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GH_PROMPT_DISABLED": "1",
    "DEBIAN_FRONTEND": "noninteractive",
    "APT_LISTCHANGES_FRONTEND": "none",
    "PIP_NO_INPUT": "1",
    "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
    "TF_INPUT": "0",
}


def _matching(variables: Mapping[str, str], *patterns: re.Pattern[str]) -> dict[str, str]:
    return {
        name: value
        for name, value in variables.items()
        if any(pattern.fullmatch(name) for pattern in patterns)
    }


def for_service_unit() -> dict[str, str]:
    """What the service's own process needs from the terminal that installs it."""
    lasting = _matching(os.environ, BASIC, CERTIFICATES)
    for name in ("TMPDIR", "XDG_RUNTIME_DIR"):  # each login has its own
        lasting.pop(name, None)
    return lasting | {terminal.SERVICE: "1"}


def network() -> dict[str, str]:
    """The proxies in force, with their passwords, and the certificates to trust."""
    variables = dict(os.environ)
    routes = {name: value for name, value in variables.items() if name in proxies.NAMES}
    return routes | _matching(variables, CERTIFICATES)


def minimal() -> dict[str, str]:
    """Return the variables for hooks and reading commands.

    They hold no credential, and nothing that names a program to run.
    """
    return _matching(dict(os.environ), BASIC) | UNATTENDED


def for_reading(with_network: bool) -> dict[str, str]:
    routes = network() if with_network else {}
    return minimal() | {name: value for name, value in routes.items() if "@" not in value}


def for_unasked(home: Home, with_agent: bool) -> dict[str, str]:
    """Return the variables for what a grant or a rule with `writes` lets run.

    Only those of known harmless kinds are passed on.
    """
    full = for_approved(home)
    variables = _matching(full, TOOLCHAIN) | minimal() | network()
    if with_agent and AGENT in full:
        variables[AGENT] = full[AGENT]
    return variables


def for_approved(home: Home) -> dict[str, str]:
    """The owner's terminal, without credentials or the home's secrets."""
    saved = terminal.saved(home.root)
    own = dict(os.environ)
    variables = {
        name: value
        for name, value in terminal.shareable(own | saved, home.secrets).items()
        if not NEVER.fullmatch(name) and name not in proxies.NAMES
    }
    if saved.get(AGENT) or terminal.SERVICE in own:
        variables |= _live_agent(saved, own)
    _drop_incomplete_git_config(variables)
    return variables | minimal() | network()


def _live_agent(saved: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
    """Return the variable for an ssh-agent that is listening, if there is one.

    An agent's socket often moves at each login, so the saved one may be gone.
    """
    places = [saved.get(AGENT), own.get(AGENT)]
    if runtime := own.get("XDG_RUNTIME_DIR"):
        places += [f"{runtime}/{name}" for name in USUAL_AGENTS]
    for place in places:
        if place and is_socket(place):
            return {AGENT: place}
    return {}


def is_socket(path: str) -> bool:
    try:
        return Path(path).is_socket()
    except OSError:
        return False


def _drop_incomplete_git_config(variables: dict[str, str]) -> None:
    """Turn off git's numbered settings if one lacks its value.

    Git refuses to start if one of its numbered settings was withheld as a credential.
    """
    keys = [name for name in variables if name.startswith("GIT_CONFIG_KEY_")]
    if any(name.replace("KEY", "VALUE") not in variables for name in keys):
        variables.pop("GIT_CONFIG_COUNT", None)
