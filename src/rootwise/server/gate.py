"""What every request passes first: the key or the loopback check, its user's turn, and the limits on its body."""

import ipaddress
import time
from collections.abc import Collection
from contextlib import nullcontext
from typing import Literal
from urllib.parse import urlsplit

from anyio.to_thread import current_default_thread_limiter
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rootwise.contract.json_shape import check_shape
from rootwise.errors import InputError, StoreError
from rootwise.integrations.discovery import STORE_HEADER, store_name
from rootwise.memory import Memory
from rootwise.records import ADMISSION_SECONDS, ApiKey
from rootwise.server.options import Options
from rootwise.server.problems import problem
from rootwise.server.turns import THREADS, Turns

MAX_BODY_BYTES = 8 * 2**20
MAX_UPLOAD_BYTES = 2**30
MAX_BODY_VALUES = 200_000
_CHECKED_ON_THE_LOOP = 2**16
_UPLOADS = ("/v1/import", "/v1/restore")
# A chat may carry images.
_LIMITS = dict.fromkeys(_UPLOADS, MAX_UPLOAD_BYTES) | {"/v1/chat/completions": 64 * 2**20}
_OPEN = ("/", "/health", "/openapi.json")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _is_local(scope: Scope, headers: Headers, origins: Collection[str]) -> bool:
    """Host defeats DNS rebinding, Origin defeats other sites' pages, and a forwarded request is not local."""
    host = headers.get("host", "")
    try:
        named = urlsplit(f"//{host}").hostname
    except ValueError:
        return False
    return (
        is_loopback((scope.get("client") or [None])[0])
        and is_loopback(named)
        and headers.get("origin", f"http://{host}") in (f"http://{host}", *origins)
        and not ("forwarded" in headers or "x-forwarded-for" in headers)
    )


def within_reach(key: ApiKey | None, what: Literal["user", "scope"], named: str | None) -> str | None:
    """The user or the scope that a request is for, on every route alike. A key that has one decides it."""
    own = key and (key.user_id if what == "user" else key.scope)
    if own and named not in (None, own):
        raise HTTPException(403, f"This key is for another {what}.")
    return own or named


async def _checked(receive: Receive) -> Receive:
    """Reads the whole body, refuses JSON that would cost too much to parse, and offers the body again."""
    parts = []
    while (message := await receive())["type"] == "http.request":
        parts.append(message.get("body", b""))
        if not message.get("more_body"):
            message = {"type": "http.request", "body": b"".join(parts)}
            break
    if len(body := message.get("body", b"")) > _CHECKED_ON_THE_LOOP:
        await run_in_threadpool(check_shape, body, MAX_BODY_VALUES)
    else:
        check_shape(body, MAX_BODY_VALUES)
    waiting = [message]

    async def again() -> Message:
        return waiting.pop() if waiting else await receive()

    return again


class Gate:
    def __init__(self, app: ASGIApp, memory: Memory, options: Options) -> None:
        self._app, self._keys, self._turns, self._options = app, memory.keys, Turns(), options
        # By secret: the live key that it belongs to, and whether the store has any keys. Valid until `_expires`.
        self._known: dict[str, tuple[ApiKey | None, bool]] = {}
        self._expires = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            current_default_thread_limiter().total_tokens = THREADS
            await self._app(scope, receive, send)
        if scope["type"] != "http":
            return
        headers, received = Headers(scope=scope), 0
        limit = _LIMITS.get(scope["path"], MAX_BODY_BYTES)
        too_large = HTTPException(413, f"The body passes the limit of {limit // 2**20:,} MiB.")

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limit:
                raise too_large
            return message

        async def hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            state = scope.setdefault("state", {})
            state["key"] = key = await self._admit(scope, headers)
            if self._options.demo and scope["path"] in _UPLOADS:
                raise HTTPException(
                    403, "The demo takes no files, since its store is thrown away. Use `rootwise serve`."
                )
            if int(headers.get("content-length", 0)) > limit:
                raise too_large
            user_id = state["user_id"] = within_reach(key, "user", Request(scope).query_params.get("user_id"))
            async with self._turns.of(user_id, scope["method"], scope["path"]) if user_id else nullcontext():
                await self._app(scope, limited if scope["path"] in _UPLOADS else await _checked(limited), hardened)
        except (HTTPException, InputError) as error:
            await problem(Request(scope), error)(scope, receive, hardened)

    async def _admit(self, scope: Scope, headers: Headers) -> ApiKey | None:
        """The request's key. It may have none if the store has none, or on a route that is open."""
        if STORE_HEADER in headers and headers[STORE_HEADER] != store_name(self._options.store or ""):
            raise HTTPException(403, "This server has another store open.")
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        key, store_has_keys = await self._look_up(secret.strip() if scheme.lower() == "bearer" else "")
        if key:
            return key
        if not store_has_keys and not _is_local(scope, headers, self._options.origins):
            raise HTTPException(403, "With no API key, this server answers only its own machine and its own pages.")
        if store_has_keys and scope["path"] not in _OPEN and not scope["path"].startswith("/static/"):
            raise HTTPException(401, "Send a valid key as `Authorization: Bearer KEY`.", {"WWW-Authenticate": "Bearer"})
        return None

    async def _look_up(self, secret: str) -> tuple[ApiKey | None, bool]:
        if (now := time.monotonic()) > self._expires:
            self._known, self._expires = {}, now + ADMISSION_SECONDS
        known = self._known
        if secret in known:
            return known[secret]
        key, store_has_keys = await run_in_threadpool(self._read, secret)
        # A refused secret is not remembered, so guesses take no memory.
        if key or not secret:
            known[secret] = key, store_has_keys
        return key, store_has_keys

    def _read(self, secret: str) -> tuple[ApiKey | None, bool]:
        try:
            key = self._keys.verify(secret)
            # Revoked keys count too, so that revoking the last one never opens the server.
            return key, bool(key or self._keys.list(limit=1))
        except StoreError as error:
            raise HTTPException(503, "The store is unavailable.") from error
