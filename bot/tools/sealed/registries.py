"""Which package registries a command will use, learnt from the installed tools and their settings.

The settings are read as text. Nothing that sealed work could have written is run.
"""

import configparser
import contextlib
import re
import subprocess
import sys
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bot.home import credentials
from bot.tools.sealed.hosts import LOOPBACK, Host
from bot.tools.sealed.survey import read_settings

URL = r"""["' =]+(https?://[^\s"';|&)]+)"""
PYTHON_INDEX = re.compile(
    rf"(?:index[-_]url|default[-_]index|find[-_]links|(?:^|\bpip.* )-i){URL}", re.I | re.M
)
NODE_REGISTRY = re.compile(rf"^(?![;#]).*?registry{URL}", re.I | re.M)
PYTHON_FILES = ("requirements.txt", "requirements-dev.txt", "pyproject.toml", "uv.toml")
MAX_SEARCHED = 20_000

ASK_PIP = """
import glob, os, sys
sys.path += glob.glob(os.path.dirname(os.__file__) + "/ensurepip/_bundled/pip-*.whl")
sys.path += glob.glob("/usr/share/python-wheels/pip-*.whl")
from pip._internal.models.index import PyPI
print(PyPI.simple_url, "https://" + PyPI.file_storage_domain)
"""


@dataclass(frozen=True)
class Registries:
    variables: Mapping[str, str]  # the owner's choice of registry, whose files are not inside
    groups: tuple[tuple[Host, ...], ...]  # the hosts that one installation needs together

    @property
    def loopback_ports(self) -> set[int]:
        return {host.port for group in self.groups for host in group if host.name == LOOPBACK}


def find(command: str, directory: Path, owners: Mapping[str, str]) -> Registries:
    """Read the registries that a command line, its project and the owner's settings name."""
    project_npmrc = _read(directory / ".npmrc")
    added = _from_pip_settings(owners)
    if not _npm_registry(project_npmrc) and "NPM_CONFIG_REGISTRY" not in owners:
        user_npmrc = read_settings(Path(owners.get("HOME", "/"), ".npmrc"))
        added["npm_config_registry"] = _npm_registry(user_npmrc)
    added = {
        name: value
        for name, value in added.items()
        if value and name not in owners and not _holds_login(value)
    }
    settings = "\n".join(f"{name}={value}" for name, value in {**owners, **added}.items())
    shared = [settings, command[:MAX_SEARCHED]]
    python = [*shared, *(_read(directory / name) for name in PYTHON_FILES)]
    groups = _named(PYTHON_INDEX, python), _named(NODE_REGISTRY, [*shared, project_npmrc])
    return Registries(added, groups)


def with_companions(hosts: Collection[Host], registries: Registries) -> list[Host]:
    """Return the hosts, then those that an installation from one of them goes on to. It blocks."""
    found = list(hosts)
    for group in (*registries.groups, pip_defaults()):
        if any(host in group for host in found):
            found += group
    return list(dict.fromkeys(found))


@cache
def pip_defaults() -> tuple[Host, ...]:
    """Return pip's own index and download host, or nothing if this Python has no pip."""
    argv = [sys.executable, "-I", "-c", ASK_PIP]
    try:
        asked = subprocess.run(argv, cwd="/", env={}, capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return ()
    return _hosts(asked.stdout.split())


def _read(file: Path) -> str:
    return "" if file.is_symlink() else read_settings(file)[:MAX_SEARCHED]


def _holds_login(value: str) -> bool:
    return "@" in value or credentials.holds(value, credentials.LIKELY)


def _npm_registry(npmrc: str) -> str:
    found = re.findall(rf"^\s*registry{URL}", npmrc, re.M)
    return found[-1] if found else ""


def _from_pip_settings(owners: Mapping[str, str]) -> dict[str, str]:
    home = Path(owners.get("HOME", "/"))
    folders = (
        Path("/etc"),
        home / ".pip",
        home / "Library/Application Support/pip",
        Path(owners.get("XDG_CONFIG_HOME", home / ".config"), "pip"),
    )
    settings = configparser.RawConfigParser()
    for folder in folders:
        with contextlib.suppress(configparser.Error):
            settings.read_string(read_settings(folder / "pip.conf"))
    return {
        f"PIP_{key.upper().replace('-', '_')}": " ".join(value.split())
        for section in ("global", "install")
        if settings.has_section(section)
        for key, value in settings.items(section)
        if key.replace("_", "-") in ("index-url", "extra-index-url", "trusted-host")
    }


def _named(pattern: re.Pattern[str], texts: Iterable[str]) -> tuple[Host, ...]:
    lines = [line[:1000] for text in texts for line in text.splitlines() if "://" in line]
    return _hosts(url for line in lines for url in pattern.findall(line))


def _hosts(urls: Iterable[str]) -> tuple[Host, ...]:
    hosts = []
    for url in urls:
        with contextlib.suppress(ValueError):
            hosts.append(Host.of_url(url))
    return tuple(dict.fromkeys(hosts))
