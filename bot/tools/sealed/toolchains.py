"""The folders that programs need in order to run. A sandbox shows these, read-only."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from bot.tools.environment import CERTIFICATES
from bot.tools.sealed.survey import read_settings


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


SYSTEM = _names(
    """
    usr bin sbin lib lib32 lib64 libx32 nix/store gnu/store run/current-system/sw
    sys/devices/system/cpu sys/fs/cgroup
    opt/homebrew opt/local home/linuxbrew/.linuxbrew
    System/Library System/Cryptexes System/Volumes/Preboot/Cryptexes Library/Apple
    Library/Developer Library/Frameworks Library/Java Applications/Xcode.app
    private/var/db/timezone private/var/db/dyld private/var/select
    """
)
SETTINGS = _names(
    """
    alternatives ca-certificates crypto-policies debian_version fonts group hosts java* ld.so.*
    locale.alias localtime lsb-release magic maven/m2.conf maven/logging mime.types nsswitch.conf
    os-release passwd perl php pki/ca-trust pki/java pki/tls/cert.pem pki/tls/certs
    pki/tls/openssl.cnf protocols python3* services shells ssl/cert.pem ssl/certs ssl/openssl.cnf
    terminfo timezone
    """
)
"""What is shown of /etc, where the rest may hold passwords."""

SYSTEM_DATA = _names(
    "/usr/local/var /usr/src/app /opt/homebrew/var /opt/local/var /home/linuxbrew/.linuxbrew/var"
)
"""Databases, sockets and applications that lie among the system's programs."""

IN_HOME = _names(
    """
    .pyenv .nvm .rbenv .nodenv .goenv .asdf .volta .fnm .rustup .cargo/bin .deno/bin .bun/bin
    .sdkman/candidates .ghcup go/bin .local/bin .local/lib .local/pipx/venvs
    .local/share/pipx/venvs .local/share/uv/python .local/share/uv/tools .local/share/fnm
    .local/share/mise/installs .local/share/mise/shims .local/share/virtualenvs .virtualenvs
    .cache/pypoetry/virtualenvs .cache/ms-playwright .conda/envs miniconda3 miniforge3 anaconda3
    .tool-versions .config/mise/config.toml .config/git/ignore .config/git/attributes
    """
)
"""Version managers and what they installed. Tokens lie beside some, such as `.cargo/bin`."""

ROOTS = _names(
    "PYENV_ROOT NVM_DIR RBENV_ROOT ASDF_DATA_DIR RUSTUP_HOME VOLTA_HOME JAVA_HOME GOROOT"
)
RUNTIMES = _names("python3 python node ruby perl php java go rustc gcc clang erl git")
INSTALLED = _names("bin lib lib64 libexec include pyvenv.cfg conda-meta ssl")


def system() -> list[Path]:
    folders = [Path("/", name) for name in SYSTEM]
    settings = [path for pattern in SETTINGS for path in Path("/etc").glob(pattern)]
    return [path for path in folders + settings if os.access(path, os.F_OK)]


def program_folders(variables: Mapping[str, str]) -> list[Path]:
    """Return the folders of `PATH` that are there for programs alone."""
    folders = map(Path, variables.get("PATH", "").split(os.pathsep))
    return [one for one in folders if one.is_absolute() and one.name in ("bin", "sbin", "shims")]


def owners(variables: Mapping[str, str], user_home: Path) -> list[Path]:
    """Return the toolchains that the owner's variables and home folder point to."""
    found = [user_home / name for name in IN_HOME]
    for name, value in variables.items():
        if name in ROOTS or CERTIFICATES.fullmatch(name):
            found.append(Path(value))
    for folder in program_folders(variables):
        found.append(folder)
        if folder.parent != user_home and any(os.access(folder / n, os.X_OK) for n in RUNTIMES):
            found += _installation(folder.parent)
    found += _installation(Path(sys.base_prefix))  # the runner's interpreter
    found.append(Path(sys.executable).resolve())
    return [
        path
        for path in found
        if path.is_absolute()
        and os.access(path, os.F_OK)
        and not user_home.resolve().is_relative_to(path.resolve())
    ]


def behind(dependencies: Iterable[Path]) -> list[Path]:
    """Return what a project's dependencies need from outside it: link targets and interpreters.

    Sealed work can rewrite these pointers, so one is followed only to a thing of the right kind.
    """
    found = []
    for folder in dependencies:
        real = folder.resolve()
        if real.name == "node_modules":
            found.append(real)
        elif (real / "pyvenv.cfg").is_file():
            found += _installation(real)
            found += _interpreter(real)
    return found


def _interpreter(environment: Path) -> list[Path]:
    prefixes = [Path(os.path.realpath(environment / "bin/python")).parent.parent]
    for line in read_settings(environment / "pyvenv.cfg").splitlines():
        name, _, value = line.partition("=")
        if name.strip() == "home" and value.strip().startswith("/"):
            prefixes.append(Path(os.path.normpath(value.strip())).parent)
    pythons = [prefix for prefix in prefixes if any(prefix.glob("lib/python3*/os.py"))]
    return [path for prefix in pythons for path in _installation(prefix)]


def _installation(prefix: Path) -> list[Path]:
    """Return a prefix's programs and libraries, without a link that leads out of it."""
    parts = [prefix / name for name in INSTALLED if os.access(prefix / name, os.F_OK)]
    return [part for part in parts if part.resolve().is_relative_to(prefix.resolve())]
