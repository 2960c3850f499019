"""`web` in `config.yaml`: what personas may reach, and where the dashboard is served."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_network
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from bot.home.field_types import Count, Url, Variable
from bot.home.schema import Many, Strict

Address = IPv4Address | IPv6Address
NAME = re.compile(r"(?=.*[a-z])[\w-]+(\.[\w-]+)*")
ORIGIN = re.compile(r"(https?)://(\[[\da-f:.]+\]|[a-z\d_.-]+)(:\d{1,5})?")


def _split_port(entry: str) -> tuple[str, int | None]:
    ported = re.fullmatch(r"(\[.+\]|[^:]+):(\d+)", entry)
    host, port = (ported[1], int(ported[2])) if ported else (entry, None)
    return host.strip("[]").rstrip(".").lower(), port


def _host_or_network(entry: str) -> str:
    try:
        if not NAME.fullmatch(host := _split_port(entry)[0]):
            ip_network(host, strict=False)
    except ValueError:
        examples = "nas.local, 127.0.0.1:4000 or 192.168.1.0/24"
        raise ValueError(f"write {entry} as a host or network, such as {examples}") from None
    return entry


def _origin(url: str) -> str:
    """Validate the dashboard's address, and return it as a browser writes it in `Origin`."""
    if not (parts := ORIGIN.fullmatch(url.lower())):
        raise ValueError("write only a host and a port, such as http://my-server:8765")
    usual = {"http": ":80", "https": ":443"}[parts[1]]
    return parts[0].removesuffix(usual)


def _host(host: str) -> str:
    if not re.fullmatch(r"[\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*", bare := host.strip("[]").lower()):
        raise ValueError(
            "write only an address or a name, such as 127.0.0.1; `port` is its own key"
        )
    return bare


Engine = Literal["off", "searxng", "brave", "anthropic"]


class Web(Strict):
    enabled: bool = False
    """Whether `retinue run` also serves the dashboard."""
    host: Annotated[str, AfterValidator(_host)] = "127.0.0.1"
    """The address that the dashboard listens on. `0.0.0.0` and `::` need `url` too."""
    port: Annotated[int, Field(ge=0, le=65535)] = 8765
    """The dashboard's port. 0 takes any free port."""
    url: Annotated[Url, AfterValidator(_origin)] | None = None
    """The dashboard's address in sign-in links, if it is not `host` and `port`. It has no path."""
    search: Annotated[Engine, BeforeValidator(lambda typed: str(typed).lower())] = "off"
    """The engine behind `web_search`. With `off`, personas do not have that tool."""
    search_url: Url | None = None
    """The engine's address, which may be private. SearXNG needs it, and Brave has a default."""
    key_env: Variable = "BRAVE_API_KEY"
    """The variable in `.env` that holds Brave's key."""
    model: Annotated[str, Field(pattern=r"^anthropic/.+")] = "anthropic/cheap"
    """The Anthropic model that searches when `search` is `anthropic`."""
    private: Many[Annotated[str, AfterValidator(_host_or_network)]] = ()
    """Private hosts, addresses and networks that may be reached, each with an optional port."""
    seconds: Count = 30
    """The time limit for one fetch or search, including redirects and parsing."""
    max_bytes: Annotated[int, Field(ge=1000)] = 3_000_000
    """The most bytes of one download, after decompression. The rest is cut off, with a note."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.search == "searxng" and not self.search_url:
            raise ValueError("add search_url, the address of your SearXNG")
        if self.search_url and "search" not in self.model_fields_set:
            raise ValueError("search_url needs `search: searxng` or `search: brave` beside it")
        if self.host in ("0.0.0.0", "::") and not self.url:
            raise ValueError("add url, the address that you will open the dashboard at")
        return self

    @property
    def variables(self) -> set[str]:
        """The names that it takes from `.env` or the environment."""
        return {self.key_env} if self.search == "brave" else set()

    def lists(self, host: str, address: Address, port: int) -> bool:
        """Whether `private` names the host, or covers the address that it has."""
        places = (place for place, only in map(_split_port, self.private) if only in (None, port))
        return any(
            place == host.rstrip(".")
            if NAME.fullmatch(place)
            else address in ip_network(place, strict=False)
            for place in places
        )
