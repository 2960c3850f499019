"""Proxy settings: read from the shell and `.env`, and handed to every HTTP client.

The HTTP libraries all read the process environment, but each accepts fewer spellings than people
use, and sends loopback traffic to the proxy. So `export` writes one cleaned form that all accept.
"""

import base64
import os
import re
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from urllib.parse import quote, unquote

SCHEMES = ("http", "https", "all")
NAMES = frozenset(
    name for kind in (*SCHEMES, "no") for name in (f"{kind}_proxy", f"{kind.upper()}_PROXY")
)
LOOPBACK = ("localhost", ".localhost", "127.0.0.1", "127.0.0.0/8", "::1", "0.0.0.0")
PROTOCOLS = {
    "http": "http",
    "https": "https",
    "socks": "socks5h",  # as GNOME writes it
    "socks5": "socks5",
    "socks5h": "socks5h",
}
SOCKS_PORT = 1080
MAX_CHARS = 4000
ADDRESS = re.compile(
    r"(?:(?P<protocol>\w+)://)?(?:(?P<user>[^:]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::(?P<port>\d{1,5}))?/?",
    re.ASCII,
)
HOST_AND_PORT = re.compile(r"[\w-][\w.-]*(:\d{1,5})?", re.ASCII)
URL_HOST = re.compile(r"://(?:[^\s/@]*@)?(\[[0-9A-Fa-f:]+\]|[\d.]+)")


class ProxyError(ValueError):
    """A proxy's address cannot be used. The text never quotes it, since it may hold a password."""


@dataclass(frozen=True)
class Proxies:
    urls: Mapping[str, str] = field(default_factory=dict)  # by one of SCHEMES
    bypass: tuple[str, ...] = ()  # the entries of NO_PROXY

    def route(self, scheme: str, host: str, port: int) -> str | None:
        """The proxy for a host's name or address, or None for a direct connection."""
        if any(_covers(entry, host, port) for entry in (*LOOPBACK, *self.bypass)):
            return None
        return self.urls.get(scheme) or self.urls.get("all")


def read(*sources: Mapping[str, str]) -> Proxies:
    """Return the proxies that the sources set.

    The first source that sets a proxy wins, and lower case wins within it, as in curl. The NO_PROXY
    lists of all sources count.
    """
    urls: dict[str, str] = {}
    bypass: list[str] = []
    for source in sources:
        for scheme in SCHEMES:
            for name in (f"{scheme}_proxy", f"{scheme.upper()}_PROXY"):
                if scheme not in urls and source.get(name, "").strip():
                    urls[scheme] = cleaned(name, source[name])
        for name in ("no_proxy", "NO_PROXY"):
            bypass += re.findall(r"[^\s,;]+", source.get(name, "").lower())
    return Proxies(urls, tuple(dict.fromkeys(bypass)))


def is_address(name: str) -> bool:
    """Whether the variable holds a proxy's address."""
    return name in NAMES and name.lower() != "no_proxy"


def cleaned(name: str, typed: str) -> str:
    """The address with a protocol that the libraries know, and its credentials escaped."""
    found = len(typed) <= MAX_CHARS and ADDRESS.fullmatch(typed.strip())
    if not found or int(found["port"] or 0) > 65535 or _is_mistyped_ip(found["host"]):
        raise ProxyError(f"{name} is not an address; write it like http://127.0.0.1:7890")
    protocol = PROTOCOLS.get((found["protocol"] or "http").lower())
    if not protocol:
        raise ProxyError(f"{name} must begin with http://, https://, socks5:// or socks5h://")
    login = ""
    if found["user"]:
        login = f"{_escaped(found['user'])}:{_escaped(found['password'] or '')}@"
    port = found["port"] or (SOCKS_PORT if protocol.startswith("socks") else None)
    return f"{protocol}://{login}{found['host']}" + (f":{port}" if port else "")


def _is_mistyped_ip(host: str) -> bool:
    looks_like_one = host.startswith("[") or re.fullmatch(r"\d+(\.\d+){3}", host)
    network = _network(host)
    return bool(looks_like_one) and (not network or host.startswith("[") != (network.version == 6))


def _escaped(text: str) -> str:
    return quote(unquote(text), safe="")


def password_forms(typed: str) -> set[str]:
    """Each way in which the password of a proxy's address can turn up in text."""
    found = ADDRESS.fullmatch(typed.strip())
    if not found:
        return {typed} if "@" in typed else set()
    if not (password := found["password"]):
        return set()
    forms = {password, unquote(password), _escaped(password)}
    basic = base64.b64encode(f"{unquote(found['user'])}:{unquote(password)}".encode()).decode()
    # Blanking a very short password wherever it occurs would garble ordinary text.
    return {form if len(form) >= 6 else f":{form}@" for form in forms} | {basic}


def _network(entry: str) -> IPv4Network | IPv6Network | None:
    try:
        return ip_network(entry.replace("[", "").replace("]", ""), strict=False)
    except ValueError:
        return None


def _covers(entry: str, host: str, port: int) -> bool:
    """Whether an entry of NO_PROXY names the host."""
    host = host.lower().strip("[]").rstrip(".")
    if entry == "*":
        return True
    if network := _network(entry):
        try:
            return ip_address(host) in network
        except ValueError:
            return False
    name, _, only_port = entry.lstrip("*.").partition(":")
    return only_port in ("", str(port)) and (host == name or host.endswith(f".{name}"))


def _variables(proxies: Proxies, hosts: Iterable[str]) -> dict[str, str]:
    variables: dict[str, str] = {}
    general = proxies.urls.get("all", "")
    for scheme in SCHEMES:
        # Many programs, Claude Code among them, do not read ALL_PROXY.
        if url := proxies.urls.get(scheme) or (general if general.startswith("http") else ""):
            variables[f"{scheme}_proxy"] = variables[f"{scheme.upper()}_PROXY"] = url
    if not variables and not proxies.bypass:
        return {}
    entries = [*proxies.bypass, *LOOPBACK]
    # httpx does not match ranges, so each configured address inside one is listed by itself.
    entries += [host for host in hosts if any(_covers(entry, host, 0) for entry in entries)]
    # Python prefers the lower-case list, and httpx fails on an entry that it cannot parse.
    plain = [form for entry in entries for form in _plain_forms(entry)]
    variables["NO_PROXY"] = "*" if "*" in entries else ",".join(dict.fromkeys(entries))
    variables["no_proxy"] = "*" if "*" in entries else ",".join(dict.fromkeys(plain))
    return variables


def _plain_forms(entry: str) -> list[str]:
    if network := _network(entry):
        if network.num_addresses == 1:
            return [str(network.network_address)]
        return [str(network)] if network.version == 4 else []
    name = entry.lstrip("*.")  # without the dot, httpx covers the domain and its subdomains
    if not HOST_AND_PORT.fullmatch(name):
        return []
    return [name, entry.lstrip("*")] if entry.lstrip("*").startswith(".") else [name]


_replaced: dict[str, tuple[str | None, str | None]] = {}
"""For each variable that `export` changed: what the shell had set, and what was put there."""
_lock = threading.RLock()


def as_started(environ: Mapping[str, str]) -> dict[str, str]:
    """The environment without the changes that `export` made."""
    with _lock:
        original = dict(environ)
        if environ is not os.environ:
            return original
        for name, (before, after) in _replaced.items():
            if original.get(name) == after:
                original.pop(name, None)
                if before is not None:
                    original[name] = before
        return original


def export(proxies: Proxies, configuration: str) -> None:
    """Put the proxies into the process environment. `configuration` is text that holds URLs."""
    variables = _variables(proxies, URL_HOST.findall(configuration))
    with _lock:
        original = as_started(os.environ)
        for name in NAMES:
            _replaced[name] = original.get(name), variables.get(name)
            if name in variables:
                os.environ[name] = variables[name]
            else:
                os.environ.pop(name, None)
