"""The environment of a sealed command."""

import os
from collections.abc import Mapping
from pathlib import Path

from bot.home import credentials, proxies
from bot.home.home import Home
from bot.tools import environment

OUTSIDE = ("XDG_RUNTIME_DIR", "XDG_CACHE_HOME", "GNUPGHOME", "GIT_CONFIG_GLOBAL")
"""These name places that are not in the sandbox."""

LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0"

CACHE_VARIABLES = {
    "XDG_CACHE_HOME": ".cache",
    "PIP_CACHE_DIR": ".cache/pip",
    "UV_CACHE_DIR": ".cache/uv",
    "GOCACHE": ".cache/go-build",
    "GOMODCACHE": "go/pkg/mod",
    "GRADLE_USER_HOME": ".gradle",
    "YARN_CACHE_FOLDER": ".cache/yarn",
    "npm_config_cache": ".npm",
}


def of_owner(home: Home) -> dict[str, str]:
    """Return the owner's variables that say where tools are, without any credential or proxy."""
    return {
        name: value
        for name, value in environment.for_unasked(home, with_agent=False).items()
        if name not in proxies.NAMES
        and name not in OUTSIDE
        and not credentials.holds(value, credentials.LIKELY)
    }


def inside(
    owners: Mapping[str, str], *, programs: Path, temporary: Path, caches: Path, proxy_port: int
) -> dict[str, str]:
    """Return the owner's variables, pointed at the sandbox's proxy, caches and own programs."""
    proxy = f"http://127.0.0.1:{proxy_port}"
    routes = {"http_proxy": proxy, "https_proxy": proxy, "all_proxy": proxy, "no_proxy": LOOPBACK}
    return {
        **owners,
        **routes,
        **{name.upper(): value for name, value in routes.items()},
        **{name: str(caches / folder) for name, folder in CACHE_VARIABLES.items()},
        "NODE_USE_ENV_PROXY": "1",
        "UV_LINK_MODE": "copy",  # the cache is another mount, so hard links to it fail
        "TMPDIR": str(temporary),
        "PATH": f"{programs}{os.pathsep}{owners.get('PATH', os.defpath)}",
    }
