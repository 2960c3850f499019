"""Saying why a server failed: the HTTP status and what it wants, or what the program printed."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from http.client import responses
from pathlib import Path
from typing import TYPE_CHECKING

from bot.home.files import expand_user
from bot.home.mcp import McpServer
from bot.home.text import clip
from bot.tools.base import ToolError
from bot.tools.process import capped

if TYPE_CHECKING:
    from mcp.client.oauth import Challenge

PRINTED_LINES, PRINTED_CHARS, BODY_CHARS = 40, 500, 200
STACK_FRAME = re.compile(r'\s+(at |File "|[~^]+\s*$)')
HEADER = 'headers: {Authorization: "Bearer ${NAME}"}'


@dataclass(frozen=True)
class HttpRefusal:
    status: int
    challenge: str = ""  # WWW-Authenticate
    location: str = ""
    retry_after: str = ""
    body: str = ""


@dataclass(frozen=True)
class SignInWanted:
    server: str
    challenge: "Challenge | None"  # None if the stored tokens had lapsed, so nothing was sent
    more_scopes: tuple[str, ...]  # set if the owner is signed in, but one call needs these


class SignInNeededError(ToolError):
    """A server works, but not until the owner signs in."""


@dataclass
class ServerDiagnosis:
    """What a connection has shown so far. The SDK's own errors leave all of this out."""

    server: McpServer
    root: Path
    redact: Callable[[str], str]
    printed: deque[str] = field(default_factory=lambda: deque(maxlen=PRINTED_LINES))
    refusal: HttpRefusal | None = None  # of the latest request, if it was refused
    sign_in: SignInWanted | None = None
    oauth_fault: str = ""  # why a sign-in is not possible

    def forget_sign_in(self) -> None:
        self.sign_in, self.oauth_fault = None, ""

    def explain(self, error: BaseException) -> str:
        """One line for the owner or the model, with the remedy where one is known."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self.sign_in:
            command = f"/signin {self.sign_in.server}"
            return (
                f"it awaits the owner's sign-in; they were sent a link, and {command} gets another"
            )
        if self.oauth_fault:
            return self.redact(self.oauth_fault)
        if self.refusal and _is_oauth_failure(error):  # the refusal only began a refresh
            return self.redact(f"OAuth failed: {error}")
        if self.refusal:
            return self.redact(self._refused(self.refusal))
        if isinstance(error, FileNotFoundError | PermissionError) and self.server.command:
            return self.redact(self._not_started(error))
        said = "it timed out" if isinstance(error, TimeoutError) else str(error)
        sentences = [clip(self.redact(said), 300) or type(error).__name__]
        if printed := self._printed():
            sentences.append(f"It printed: {printed}")
            sentences += self._misplaced_files(printed)
        return ". ".join(sentence.rstrip(".") for sentence in sentences)

    def _refused(self, refusal: HttpRefusal) -> str:
        status = f"HTTP {refusal.status} {responses.get(refusal.status, '')}".strip()
        said = clip(self.redact(refusal.body or refusal.challenge), BODY_CHARS)
        text = f"{status}: {self._remedy(refusal)}"
        return f"{text}. It said: {said}" if said else text

    def _remedy(self, refusal: HttpRefusal) -> str:
        status = refusal.status
        if status == 401:
            return self._sign_in()
        if status == 403:
            scope = re.search(r'\bscope="([^"]{1,200})"', refusal.challenge)
            needed = f"the scope {scope[1]}" if scope else "access to this server"
            return f"it wants a token that has {needed}"
        if status < 400:
            return f"it has moved; set url to {clip(refusal.location, 200)}"
        if status == 429:
            wait = clip(refusal.retry_after, 40)
            return f"it wants fewer requests (Retry-After: {wait or 'not given'})"
        if status >= 500:
            return "the fault is on the server's side"
        if status in (400, 404, 405) and self.server.type:
            return f"check the url, and remove `type: {self.server.type}` to try both transports"
        if status in (404, 405):
            return "no MCP server answers at this url; it usually ends in /mcp or /sse"
        return "it refused the request"

    def _sign_in(self) -> str:
        if self.server.headers or self.server.pasted_secrets:
            return "it wants a sign-in, and refused the token given; check that it is valid"
        token = f"store one with /secret NAME VALUE, and add {HEADER} to its entry"
        if self.server.no_oauth:
            return f"it wants a sign-in; remove `oauth: false` or, to use a token, {token}"
        return f"it wants a sign-in with a token; {token}"

    def _not_started(self, error: OSError) -> str:
        command, cwd = self.server.command, self.server.cwd
        if cwd and not (self.root / expand_user(cwd)).is_dir():
            return f"its cwd, {cwd}, is not a folder"
        if isinstance(error, PermissionError):
            return f"{command} is not executable"
        return f"{command} was not found; install it, or give its full path as the command"

    def _printed(self) -> str:
        lines = [line.strip() for line in self.printed.copy() if not STACK_FRAME.match(line)]
        return capped(" ".join(filter(None, lines)), PRINTED_CHARS, self.redact).replace("\n", " ")

    def _misplaced_files(self, printed: str) -> list[str]:
        """Advice on arguments that name files in the home, where a server does not start."""
        if self.server.cwd:
            return []
        files = (path for path in self.root.glob("*") if path.name in printed)
        tops = {path.name for path in files}
        return [
            f"It starts in a folder of its own, so write {self.root / arg} for {arg}"
            for arg in self.server.args
            if arg.removeprefix("./").partition("/")[0] in tops and (self.root / arg).is_file()
        ]


def _is_oauth_failure(error: BaseException) -> bool:
    """Whether a server that offers OAuth failed at it. Call it only once the SDK is loaded."""
    from mcp.client.oauth import OAuthError

    return isinstance(error, OAuthError) and error.reason != "metadata_not_found"
