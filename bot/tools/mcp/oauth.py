"""The MCP SDK's OAuth client, set up for one server. It is slow to load, like `client.py`.

The SDK discovers, registers, checks PKCE and refreshes. No request waits for a person: one that
needs a sign-in fails at once, and `sign_ins.py` takes it from there.
"""

import asyncio
import time
from collections.abc import Sequence

from mcp.client.oauth import (
    AuthContext,
    AuthorizationRequiredError,
    Challenge,
    Discovery,
    OAuthApp,
    OAuthError,
    OAuthSteps,
    PendingAuthorization,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StepContext,
    StoreKey,
    UserAuth,
)

from bot.home.mcp import McpServer
from bot.home.mcp_oauth import DEFAULT_PORT, STATE_PREFIX, OAuthSettings
from bot.home.sign_in_file import SignInFile
from bot.tools.base import ToolError
from bot.tools.mcp.errors import HEADER, ServerDiagnosis, SignInWanted

LINK_SECONDS = 3 * 86400
"""How long a link works. The SDK's half hour is too short for an owner who is away."""
USER = SESSION = "owner"


class ServerAuth:
    """Signs in to one server. Its methods raise `ToolError` with a reason for the owner."""

    def __init__(self, name: str, server: McpServer, file: SignInFile) -> None:
        self._name, self._url, self._file = name, server.url, file
        self._settings = server.oauth or OAuthSettings()
        self._is_declared = server.oauth is not None
        self._issuer_key = f"issuer/{name}/{self._settings.client_id}"

    def for_requests(self, diagnosis: ServerDiagnosis) -> UserAuth:
        """Return what adds and refreshes tokens. It tells the diagnosis when a sign-in is due."""

        async def note(auth: UserAuth, challenge: Challenge | None) -> None:
            try:
                await self._check_possible(challenge)
            except OAuthError as error:
                if error.reason != "metadata_not_found":  # or it may just want a token
                    diagnosis.oauth_fault = self._explain(error)
                raise
            more = challenge.scopes if challenge and challenge.insufficient_scope else ()
            diagnosis.sign_in = SignInWanted(self._name, challenge, more)
            raise AuthorizationRequiredError

        app = OAuthApp(
            "Retinue",
            store=_Store(self._file),
            authorization_handler=note,
            server_settings=self._server_settings,
        )
        return app.auth(self._url, user_id=USER, account=self._name)

    async def start(self, challenge: Challenge | None, redirect: str) -> tuple[str, str]:
        """Begin a sign-in. Return its link, and the `state` that its redirect will carry."""
        try:
            if self._settings.client_id and not self._issuer():
                # The client's secret goes only to the first issuer that the server names.
                issuer = (await self._discover(challenge)).authorization_server.issuer
                await asyncio.to_thread(self._file.compare_and_set, self._issuer_key, None, issuer)
            request = await self._auth().start_authorization(
                challenge, session_id=SESSION, redirect_uri=redirect
            )
        except (OAuthError, ValueError) as error:
            raise ToolError(self._explain(error)) from None
        return request.url, request.state

    async def finish(self, address: str) -> None:
        """Exchange the code in a redirect's address for tokens, and store them."""
        try:
            await self._auth().finish_authorization(address, session_id=SESSION)
        except OAuthError as error:
            raise ToolError(self._explain(error)) from None

    def _auth(self) -> UserAuth:
        app = OAuthApp(
            "Retinue",
            store=_Store(self._file),
            server_settings=self._server_settings,
            steps=_Steps(),
        )
        return app.auth(self._url, user_id=USER, account=self._name)

    def _issuer(self) -> str | None:
        return self._settings.issuer or self._file.get(self._issuer_key)

    async def _server_settings(self, context: AuthContext) -> ServerSettings:
        own, client = self._settings, None
        if own.client_id and (issuer := self._issuer()):
            secret = own.client_secret or None
            client = RegisteredClient(issuer=issuer, client_id=own.client_id, client_secret=secret)
        return ServerSettings(
            client=client,
            issuer=own.issuer or None,
            scopes=own.scopes or None,
            allow_fixed_redirect_uri=bool(own.fixed_redirect),
        )

    async def _discover(self, challenge: Challenge | None) -> Discovery:
        settings = ServerSettings(issuer=self._settings.issuer or None)
        context = StepContext(server_url=self._url, challenge=challenge, settings=settings)
        return await OAuthSteps().discover(context)

    async def _check_possible(self, challenge: Challenge | None) -> None:
        """Raise unless the server offers OAuth, and we have a client id or can get one."""
        authority = (await self._discover(challenge)).authorization_server
        # With no metadata the SDK guesses the endpoints, though the server may just want a token.
        default_endpoint = f"{authority.issuer}/register"
        is_guess = authority.registration_endpoint == default_endpoint and not authority.model_extra
        if is_guess and not self._is_declared:
            raise OAuthError(reason="metadata_not_found")
        if not authority.registration_endpoint and not self._settings.client_id:
            error = PreRegistrationRequiredError()
            error.issuer = authority.issuer
            raise error

    def _explain(self, error: Exception) -> str:
        if isinstance(error, PreRegistrationRequiredError):
            redirect = self._settings.fixed_redirect or f"http://localhost:{DEFAULT_PORT}/callback"
            return (
                f"it wants a sign-in with OAuth by a registered app; register one with "
                f"{error.issuer}, with the redirect address {redirect}, and add "
                'oauth: {clientId: ID, clientSecret: "${NAME}"} to its entry. '
                f"If it also takes a token, add {HEADER} instead"
            )
        if isinstance(error, OAuthError) and error.reason == "client_issuer_mismatch":
            return f"OAuth failed: {error}. If you trust that address, set it as oauth.issuer"
        return f"OAuth failed: {error}"


class _Steps(OAuthSteps):
    async def start_authorization(
        self,
        ctx: StepContext,
        discovery: Discovery,
        client: RegisteredClient,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> PendingAuthorization:
        """Build the SDK's link, with our mark on its `state` and a longer life."""
        pending = await super().start_authorization(ctx, discovery, client, scopes, **params)
        state = STATE_PREFIX + pending.state
        url = pending.url.replace(f"state={pending.state}", f"state={state}")
        expires = time.time() + LINK_SECONDS
        return pending.model_copy(update={"url": url, "state": state, "expires_at": expires})


class _Store:
    """The SDK's `TokenStorage`, on the home's sign-in file."""

    def __init__(self, file: SignInFile) -> None:
        self._file = file

    async def get(self, key: StoreKey, /) -> str | None:
        return self._file.get(str(key))

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        seconds = LINK_SECONDS if key.kind == "pending_authorization" else ttl
        return await asyncio.to_thread(
            self._file.compare_and_set, str(key), expected, value, seconds
        )
