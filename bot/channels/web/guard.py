"""Signing in and out, and the checks that every request passes, whichever page it is for."""

import hmac
import re

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.channels.web import view
from bot.channels.web.hosting import LOOPBACK
from bot.channels.web.view import field, refusal, runtime
from bot.store.keys import SECONDS
from bot.store.migrate import StoreError

routes = web.RouteTableDef()
OPEN = ("/enter", "/dashboard.css", "/dashboard.js", "/drafts.js", "/dashboard.svg")
"""The sign-in page and what it loads. They are the same for every home."""
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@web.middleware
async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    rt, changes = runtime(request), request.method not in ("GET", "HEAD")
    if not _is_our_host(request):
        return web.Response(status=403, text=rt.home.say("dashboard.wrong_host"))
    if (changes or "Origin" in request.headers) and not _is_our_origin(request):
        return refusal(request, 403, "dashboard.forged")
    try:
        if request.path in OPEN:
            return await handler(request)
        if not await view.is_signed_in(request):
            return refusal(request, 401, "dashboard.signed_out")
        if changes and not await _has_token(request):
            return refusal(request, 403, "dashboard.forged")
        return await handler(request)
    except web.HTTPNotFound:
        return refusal(request, 404, "dashboard.not_found")
    except web.HTTPRequestEntityTooLarge:
        return refusal(request, 413, "dashboard.too_large")
    except StoreError as error:
        return refusal(request, 503, "dashboard.failed", error=error)


async def harden(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)


def _name(authority: str) -> str:
    return re.sub(r":\d+$", "", authority).strip("[]").lower()


def _is_our_host(request: web.Request) -> bool:
    """Return whether a request names one of our hosts, to prevent DNS rebinding.

    The port is free, since a tunnel may change it.
    """
    settings = runtime(request).home.settings.web
    public = [_name(settings.url.partition("://")[2])] if settings.url else []
    return _name(request.headers.get("Host", "")) in (*LOOPBACK, settings.host, *public)


def _is_our_origin(request: web.Request) -> bool:
    ours = f"http://{request.host}", runtime(request).home.settings.web.url
    return request.headers.get("Origin", "") in ours


async def _has_token(request: web.Request) -> bool:
    given = await field(request, "csrf")
    return given.isascii() and hmac.compare_digest(given, view.csrf(request))


@routes.get("/enter")
async def sign_in_page(request: web.Request) -> web.Response:
    """Show the sign-in page. Opening a link does not spend it: a person must press the button."""
    return view.html(request, "enter.html")


@routes.post("/enter")
async def enter(request: web.Request) -> web.Response:
    journal, key = runtime(request).journal, await field(request.clone(client_max_size=999), "key")
    async with journal.write() as tx:
        if not await tx.keys.holds("link", key):
            return refusal(request, 401, "dashboard.link_spent")
        await tx.keys.end("link", key)
        session = await tx.keys.issue("session")
    response = view.redirect("/")
    response.set_cookie(
        view.cookie_name(request),
        session,
        max_age=SECONDS["session"],
        httponly=True,
        samesite="Strict",
        secure=request.headers["Origin"].startswith("https:"),
    )
    return response


@routes.post("/leave")
async def leave(request: web.Request) -> web.Response:
    async with runtime(request).journal.write() as tx:
        await tx.keys.end("session", view.session(request))
    response = view.redirect("/")
    response.del_cookie(view.cookie_name(request))
    return response


@routes.get("/dashboard.css")
@routes.get("/dashboard.js")
@routes.get("/drafts.js")
@routes.get("/dashboard.svg")
@routes.get("/pages.css")
async def static(request: web.Request) -> web.FileResponse:
    path = view.FOLDER / "static" / request.path.removeprefix("/")
    return web.FileResponse(path, headers={"Cache-Control": "no-cache"})
