"""An MCP server behind OAuth, and its authorisation server, both from the SDK's server side."""

import secrets
import socket
import threading
import time

import httpx
import uvicorn
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import Context, MCPServer
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.responses import Response


class Authority:
    """Consents at once. Each code and each refresh token works only once."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.issued = []  # every code and token
        self.refreshes = 0
        self.consents = True

    def add_client(self, client_id, secret, redirect):
        self.clients[client_id] = OAuthClientInformationFull(
            client_id=client_id,
            client_secret=secret,
            redirect_uris=[redirect],
            scope="notes",
            token_endpoint_auth_method="client_secret_post",
        )

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        redirect = str(params.redirect_uri)
        if not self.consents:
            return construct_redirect_uri(redirect, error="access_denied", state=params.state)
        code = self._secret()
        self.codes[code] = AuthorizationCode(
            code=code,
            expires_at=time.time() + 600,
            client_id=client.client_id,
            **params.model_dump(exclude={"state"}),
        )
        return construct_redirect_uri(redirect, code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.get(authorization_code)

    async def exchange_authorization_code(self, client, authorization_code):
        return self._tokens(self.codes.pop(authorization_code.code))

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh.get(refresh_token)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        self.refreshes += 1
        return self._tokens(self.refresh.pop(refresh_token.token))

    async def load_access_token(self, token):
        return self.access.get(token)

    def _secret(self):
        self.issued.append(secrets.token_hex(20))
        return self.issued[-1]

    def _tokens(self, grant):
        access, refresh = self._secret(), self._secret()
        fields = grant.model_dump(include={"client_id", "scopes", "resource"})
        self.access[access] = AccessToken(token=access, **fields)
        self.refresh[refresh] = RefreshToken(token=refresh, **fields)
        scope = " ".join(grant.scopes)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600, scope=scope)


class ProtectedServer:
    """Serves on loopback, from a thread. Its tool `erase` needs the scope `erase` as well."""

    def __init__(self, registers=True, transport="mcp"):
        self.authority = Authority()
        self.failing_path = None
        self._listener = socket.create_server(("127.0.0.1", 0))
        origin = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.url = f"{origin}/{transport}"
        settings = AuthSettings(
            issuer_url=origin,
            resource_server_url=self.url,
            validate_token_resource=True,
            required_scopes=["notes"],
            client_registration_options=ClientRegistrationOptions(enabled=registers),
        )
        server = MCPServer(
            "notes", auth=settings, auth_server_provider=self.authority, log_level="ERROR"
        )

        @server.tool()
        def whoami(ctx: Context) -> str:
            return f"You sent {ctx.request_context.request.headers['authorization']}"

        @server.tool()
        def erase() -> str:
            return "Erased"

        self._app = server.sse_app() if transport == "sse" else server.streamable_http_app()
        config = uvicorn.Config(
            self._serve,
            interface="asgi3",
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=0.01,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([self._listener],))

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._server.should_exit = True
        self._thread.join()
        self._listener.close()

    def consent(self, link):
        """Opens a link as a browser would, and returns the address that it is sent on to."""
        return httpx.get(link, trust_env=False).headers["location"]

    async def _serve(self, scope, receive, send):
        headers = dict(scope.get("headers", []))
        bearer = headers.get(b"authorization", b"").decode().removeprefix("Bearer ")
        token = self.authority.access.get(bearer)
        app = self._app
        if headers.get(b"mcp-name") == b"erase" and token and "erase" not in token.scopes:
            challenge = 'Bearer error="insufficient_scope", scope="notes erase"'
            app = Response(status_code=403, headers={"WWW-Authenticate": challenge})
        if scope.get("path", "") == self.failing_path:
            app = Response(status_code=503)
        await app(scope, receive, send)
