"""`oauth` in an MCP server's entry, and the addresses that a sign-in passes through."""

import re
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import Field, field_serializer, model_validator

from bot.home.schema import Strict

DEFAULT_PORT = 8976
"""Of the callback for a client that was registered by hand, whose address cannot change."""
STATE_PREFIX = "retinue-"
"""Begins the `state` of each of our sign-ins, which tells its address from any other."""
CALLBACK_PATH = "/retinue/{issuer_hash}/callback"
OURS = re.compile(rf"[?&]state={STATE_PREFIX}|/retinue/[0-9a-f]{{32}}/callback")
ADDRESS = re.compile(r"""[^\s<>"'`\x7f-\U0010ffff]+""")
SPELLINGS = {
    "client_id": "clientId",
    "CLIENT_ID": "clientId",
    "client_secret": "clientSecret",
    "CLIENT_SECRET": "clientSecret",
    "scope": "scopes",
    "redirect_uri": "redirectUri",
    "redirectUrl": "redirectUri",
    "callback_port": "callbackPort",
}
DISCOVERED = {"authorizationUrl", "tokenUrl", "authServerMetadataUrl", "clientName", "enabled"}
"""Other clients' keys that are dropped. The server's metadata names its endpoints."""


class OAuthSettings(Strict):
    client_id: str = Field("", alias="clientId")
    """The app's id."""
    client_secret: str = Field("", alias="clientSecret")
    """The app's secret, if it has one. Write it as `${NAME}`."""
    scopes: tuple[str, ...] = ()
    """The scopes to ask for, in place of those that the server suggests."""
    callback_port: int | None = Field(None, alias="callbackPort", gt=0, lt=65536)
    """The port in the redirect address `http://localhost:8976/callback`. If it is in use, finish
    the sign-in by pasting."""
    redirect_uri: str = Field("", alias="redirectUri")
    """The whole redirect address. Unless it is `http` to a port on this machine, finish the sign-in
    by pasting."""
    issuer: str = ""
    """The authorisation server. By default, the app's secret goes only to the first one that the
    MCP server named."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.client_secret and not self.client_id:
            raise ValueError("clientSecret goes with a clientId")
        if self.redirect_uri and not self.redirect_uri.startswith(("http://", "https://", "${")):
            raise ValueError("write redirectUri with http:// or https:// in front")
        return self

    @field_serializer("client_secret", when_used="json")
    def _hidden(self, value: str) -> str:
        return "[hidden]" if value else ""

    @property
    def texts(self) -> dict[str, str]:
        """The values that may name a variable, by their key in the file."""
        return {
            "clientId": self.client_id,
            "clientSecret": self.client_secret,
            "redirectUri": self.redirect_uri,
            "issuer": self.issuer,
        }

    @property
    def fixed_redirect(self) -> str | None:
        """Where the browser is sent after a sign-in. None if Retinue may choose."""
        if self.redirect_uri:
            return self.redirect_uri
        if self.client_id or self.callback_port:
            return f"http://localhost:{self.callback_port or DEFAULT_PORT}/callback"
        return None


def translated_oauth(given: Any) -> Any:
    """Return another client's `oauth` or `auth` value in our keys, or False if it is off."""
    if str(given).lower() in ("true", "yes", "on", "oauth"):
        return {}
    if str(given).lower() in ("false", "no", "off", "none"):
        return False
    if not isinstance(given, dict):
        return given
    if str(given.get("enabled")).lower() == "false":
        return False
    own = {SPELLINGS.get(key, key): value for key, value in given.items() if key not in DISCOVERED}
    if str(own.get("type")).lower().startswith("oauth"):
        del own["type"]
    if isinstance(own.get("scopes"), str):
        own["scopes"] = own["scopes"].replace(",", " ").split()
    return own


def loopback_port(redirect: str) -> int | None:
    """Return the port at which this machine can take a redirect, if it can."""
    address = urlsplit(redirect)
    is_local = address.scheme == "http" and address.hostname in ("localhost", "127.0.0.1")
    return address.port if is_local else None


def sign_in_addresses(text: str) -> list[str]:
    """Return the addresses in a text that belong to one of our sign-ins: links and redirects."""
    if not OURS.search(text):
        return []
    return [word.rstrip(".,;)]") for word in ADDRESS.findall(text) if OURS.search(word)]


def redirect_in(text: str) -> str | None:
    """Return the address that a browser ended on after a sign-in, if the text holds one."""
    found = (address for address in sign_in_addresses(text) if "code_challenge=" not in address)
    return next(found, None)
