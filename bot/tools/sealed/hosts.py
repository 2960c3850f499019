"""A host and port, as the proxy checks them and a card names them."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Self

import httpx

from bot.home.web_settings import Address
from bot.tools.web import http

NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z][a-z0-9_-]{0,62}")
"""The last part starts with a letter, or a resolver could read the name as an address."""
MAX_NAME = 253
LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Host:
    name: str  # lower-case ASCII, or an address in its usual form
    port: int

    @classmethod
    def of_url(cls, text: str) -> Self:
        """Return the host of an HTTP or HTTPS URL, or raise ValueError."""
        try:
            url = httpx.URL(text)
        except httpx.InvalidURL as error:
            raise ValueError(str(error)) from None
        name, port = http.host_of(url).lower().removesuffix("."), http.port_of(url)
        if addresses := http.literal(url):
            name = str(addresses[0])
        elif len(name) > MAX_NAME or not NAME.fullmatch(name):
            raise ValueError("not a host's name or address")
        if url.scheme not in ("http", "https") or not 0 < port < 65536 or "%" in name:
            raise ValueError("not an HTTP address")
        return cls(LOOPBACK if name == "localhost" else name, port)

    @classmethod
    def parse(cls, authority: str) -> Self:
        """Read `name:port`, or raise ValueError."""
        if not re.fullmatch(r"[^/@?#\s]+:[1-9]\d*", authority):
            raise ValueError("not a host and a port")
        return cls.of_url(f"https://{authority}")

    @property
    def address(self) -> Address | None:
        """Its address, if it is named by one."""
        try:
            return ip_address(self.name)
        except ValueError:
            return None

    @property
    def is_private_address(self) -> bool:
        return self.address is not None and not http.is_public(self.address)

    def __str__(self) -> str:
        return f"[{self.name}]:{self.port}" if ":" in self.name else f"{self.name}:{self.port}"
