"""`mcpServers` in `config.yaml`, in the shape that other MCP clients use."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_serializer, model_validator

from bot.home.mcp_dialects import translated
from bot.home.mcp_oauth import OAuthSettings
from bot.home.schema import Location, Many, Strict
from bot.home.secrets import SECRET_NAME, not_set

REFERENCE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
NAME = re.compile(r"(?=.{1,32}$)[A-Za-z0-9-]+(_[A-Za-z0-9-]+)*")
"""Without `__` or a final `_`, no server's prefix begins another's."""
PUBLIC = {"HOME", "PATH", "USER"}
"""Kept out of the home's secrets, where they would be blanked from every message."""
LONGEST = 3600
PASTED = re.compile(
    r"""(?ix) (?: (?:^|[\s?&]) (?:[\w-]*(?:key|token|secret|password)=
                 | --[\w-]*(?:key|token|secret|password)\s) | \bBearer\s ) (?![-/~.]) ([^\s&]+)
        | ://[^\s:/@]+:([^\s/@]+)@"""
)
"""A value after `--api-key`, `?token=` or `Bearer`, or the password in an address."""
PLACEHOLDER = re.compile(
    r"(?i)<(your|path)[^<>]*>|/path/to/"
    r"|\byour[-_ ][\w-]*(key|token|secret|password|here|client[-_]?id)\b"
)
"""What a README puts where the reader's own value belongs."""


def prefix(server: str) -> str:
    return f"mcp__{server}__"


def usable_name(name: str) -> str:
    """A name that `NAME` accepts, made from one that it does not."""
    words = re.findall(r"[A-Za-z0-9]+", name.rpartition("/")[2])
    return "-".join(words)[:32] or "server"


def _seconds(timeout: float) -> float:
    """Return a timeout in seconds. A very large one is milliseconds, as some clients count."""
    return timeout / 1000 if timeout > LONGEST else timeout


class McpServer(Strict):
    type: Literal["stdio", "http", "sse"] | None = None
    """The transport. Without it, a `url` is tried as `http` and then as `sse`. `streamable-http` is
    read as `http`."""
    command: str = ""
    """A program that speaks MCP over stdio. Give either this or `url`."""
    args: Many[str] = ()
    """The program's arguments."""
    env: dict[str, str] = Field(default_factory=dict)
    """Variables for the program. Write a key as `${NAME}`, and keep its value in `.env`."""
    cwd: str = ""
    """The folder that the program starts in, relative to the home. The default is an empty folder
    of its own, which only `retinue backup --secrets` includes."""
    url: str = ""
    """The address of a server that speaks MCP over HTTP."""
    headers: dict[str, str] = Field(default_factory=dict)
    """Headers for each request. An entry with a key here or in its `url` never signs in with
    OAuth."""
    oauth: OAuthSettings | None = Field(None, repr=False)
    """The details of an app that you registered with the service. Most servers need none. Write
    `true` for a server that publishes no OAuth metadata, or `false` never to sign in."""
    no_oauth: bool = Field(False, alias="noOauth", repr=False)
    """Another way to write `oauth: false`."""
    disabled: bool = False
    """Stops the server and withdraws its tools."""
    timeout: Annotated[float, Field(gt=0, le=LONGEST * 1000), AfterValidator(_seconds)] = 60
    """The time limit for one call, in seconds. A number above 3600 is read as milliseconds."""

    @model_validator(mode="before")
    @classmethod
    def _as_pasted(cls, data: Any) -> Any:
        return translated(data) if isinstance(data, dict) else data

    @model_validator(mode="after")
    def _check_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a command or a url")
        if self.type and (self.type == "stdio") != bool(self.command):
            raise ValueError("type stdio goes with a command, and http or sse with a url")
        if self.url and not self.url.startswith(("http://", "https://", "${")):
            raise ValueError("write the url with http:// or https:// in front")
        has_command_keys = self.env or self.args or self.cwd
        if (self.url and has_command_keys) or (self.command and self.headers):
            raise ValueError("args, env and cwd go with a command, and headers with a url")
        if self.oauth and (self.command or "authorization" in map(str.lower, self.headers)):
            raise ValueError("oauth goes with a url that has no Authorization header")
        return self

    @field_serializer("args", "env", "url", "headers", when_used="json")
    def _hidden(self, value: Any) -> Any:
        """Hide a value when the settings are printed, since people paste keys into these fields."""
        return _mapped(value, lambda t: t if not t or REFERENCE.fullmatch(t) else "[hidden]")

    @property
    def may_use_oauth(self) -> bool:
        """Whether a refusal leads to a sign-in. Ask it of an entry that is `filled`.

        An entry with a key of its own is told that the key was refused instead.
        """
        if not self.url or self.no_oauth:
            return False
        return bool(self.oauth) or not self.pasted_secrets

    @property
    def variables(self) -> set[str]:
        """The names that it takes from `.env` or the environment."""
        return {found[1] for found in self._references()} - PUBLIC

    @property
    def pasted_secrets(self) -> dict[str, str]:
        """Keys that were typed in, where `${NAME}` belongs."""
        named = self.env | self.headers
        if self.oauth and self.oauth.client_secret:
            named["MCP_CLIENT_SECRET"] = self.oauth.client_secret
        found = {
            name: value.removeprefix("Bearer ")
            for name, value in named.items()
            if SECRET_NAME.search(name) or name.lower() == "authorization"
        }
        inline = PASTED.findall(" ".join([self.url, *self.args, *named.values()]))
        found |= {f"MCP_KEY_{n}": "".join(groups) for n, groups in enumerate(inline, 1)}
        return {name: value for name, value in found.items() if "${" not in value}

    def unfinished(self, secrets: Mapping[str, str]) -> Iterator[tuple[Location, str]]:
        """What the owner has yet to fill in: unset variables, and a README's example values."""
        if self.disabled:
            return
        for variable in self.unset(secrets):
            yield (), not_set(variable)
        texts: dict[Location, str] = {("command",): self.command, ("url",): self.url}
        texts |= {("args", number): text for number, text in enumerate(self.args)}
        texts |= {("env", name): text for name, text in self.env.items()}
        texts |= {("headers", name): text for name, text in self.headers.items()}
        texts |= {("oauth", key): text for key, text in self._oauth_texts().items()}
        for location, text in texts.items():
            if found := PLACEHOLDER.search(REFERENCE.sub("", text)):
                secret = "your own value; write a key as ${NAME}, and send /secret NAME VALUE"
                own = "the real path" if "path" in found[0].lower() else secret
                yield location, f"still holds the README's example; replace that with {own}"

    def unset(self, secrets: Mapping[str, str]) -> list[str]:
        needed = {found[1] for found in self._references() if found[2] is None}
        return sorted(needed - PUBLIC - secrets.keys())

    def filled(self, secrets: Mapping[str, str]) -> Self:
        """Return a copy with each `${NAME}` replaced by its value."""
        known = {name: os.environ.get(name, "") for name in PUBLIC} | dict(secrets)

        def fill(text: str) -> str:
            return REFERENCE.sub(lambda found: known.get(found[1]) or found[2] or "", text)

        return self.model_copy(update={key: _mapped(value, fill) for key, value in self})

    def _references(self) -> list[re.Match[str]]:
        texts = self.command, self.cwd, self.url, *self.args, *(self.env | self.headers).values()
        texts += tuple(self._oauth_texts().values())
        return [found for text in texts for found in REFERENCE.finditer(text)]

    def _oauth_texts(self) -> dict[str, str]:
        return self.oauth.texts if self.oauth else {}


def _mapped(value: Any, change: Any) -> Any:
    if isinstance(value, OAuthSettings):
        return value.model_copy(update={key: _mapped(item, change) for key, item in value})
    if isinstance(value, dict):
        return {key: change(text) for key, text in value.items()}
    if isinstance(value, tuple):
        return tuple(map(change, value))
    return change(value) if isinstance(value, str) else value
