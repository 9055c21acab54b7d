"""OpenAI-compatible chat completions with memory: recall before the upstream's call, and remember after it."""

import json
import logging
import uuid
from collections import OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import anyio
import httpx2
from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from rootwise.contract.sdk_shapes import latest_turn
from rootwise.contract.values import identifier, optional_identifier
from rootwise.counters import count
from rootwise.errors import InputError, ModelError
from rootwise.memory import Memory
from rootwise.server.chat import Chat, Reply
from rootwise.server.gate import within_reach
from rootwise.server.options import Options

_log = logging.getLogger("rootwise")
# Only these go upstream, so that our key and the client's cookies never do.
_FORWARDED = ("accept", "openai-beta", "anthropic-beta", "http-referer", "x-title")
_NOT_RETURNED = {"connection", "content-encoding", "content-length", "date", "keep-alive", "server", "set-cookie"}
_NOT_RETURNED |= {"transfer-encoding"}
_ROUTING_SECONDS = 10
_OPEN_CONVERSATIONS = 50_000


@dataclass(frozen=True)
class _Caller:
    user_id: str
    scope: str | None
    session_id: str | None


class Proxy:
    def __init__(self, memory: Memory, options: Options) -> None:
        self._memory, self._options = memory, options
        key = {"Authorization": f"Bearer {options.upstream_key}"} if options.upstream_key else {}
        self.upstream = httpx2.AsyncClient(
            base_url=str(options.upstream),
            headers=key,
            timeout=httpx2.Timeout(600, connect=10),
            limits=httpx2.Limits(max_connections=None),
        )
        # For clients that name no session: the one that each recent conversation was given.
        self._sessions: OrderedDict[tuple[_Caller, str], str] = OrderedDict()

    def routes(self) -> APIRouter:
        router = APIRouter(prefix="/v1", include_in_schema=False)
        router.add_api_route("/chat/completions", self._complete, methods=["POST"])
        router.add_api_route("/models", self._models)
        return router

    async def _models(self, request: Request) -> Response:
        return await self._forward(request, "/models")

    async def _complete(self, request: Request) -> Response:
        raw = await request.body()
        try:
            body = dict(json.loads(raw))
        except (ValueError, TypeError) as error:
            raise InputError(f"The body must be a JSON object: {error}") from None
        caller, chat = self._caller(request, body), None
        with _chat_goes_on("read the request"):
            chat = None if request.headers.get("x-rootwise-memory") == "off" else Chat.of(body)
        if chat is None:
            return await self._forward(request, "/chat/completions", raw)
        session_id = caller.session_id or self._sessions.get((caller, chat.history_key(with_this_turn=False)))
        with _chat_goes_on("recall"):
            if context := await run_in_threadpool(self._recall, chat, caller, session_id):
                raw = chat.with_context(context)

        async def remember(received: bytes, streamed: bool) -> None:
            with _chat_goes_on("remember"):
                await self._remember(chat, Reply.of(received, streamed=streamed), caller, session_id)

        return await self._forward(request, "/chat/completions", raw, remember)

    def _caller(self, request: Request, body: dict[str, Any]) -> _Caller:
        key, headers = request.state.key, request.headers
        user_id = request.state.user_id or headers.get("x-rootwise-user") or headers.get("x-openwebui-user-id")
        within_reach(key, "user", headers.get("x-rootwise-user"))
        if not (user_id := user_id or body.get("user") or (None if key else self._options.default_user)):
            raise InputError("This key is for all users, so name one in `user` or in the header X-Rootwise-User.")
        scope = within_reach(key, "scope", headers.get("x-rootwise-scope"))
        session_id = headers.get("x-rootwise-session") or headers.get("x-openwebui-chat-id") or None
        checked = optional_identifier(scope, "The scope"), optional_identifier(session_id, "The session")
        return _Caller(identifier(user_id, "The user"), *checked)

    def _recall(self, chat: Chat, caller: _Caller, session_id: str | None) -> str:
        narrowing: dict[str, Any] = {"user_id": caller.user_id, "scope": caller.scope}
        # What this conversation has said is in the prompt already, unless the client sends only its latest turn.
        narrowing["exclude_session"] = session_id if len(chat.turns) > 1 else None
        budget = self._options.budget
        return self._memory.recall(chat.turns[-3:], budget=budget, timeout=_ROUTING_SECONDS, **narrowing).text

    async def _remember(self, chat: Chat, reply: Reply, caller: _Caller, session_id: str | None) -> None:
        # A turn is stored with the reply that ends it, so that each call of a tool loop gets the same context.
        if reply.calls_tools:
            return
        session_id = session_id or f"chat-{uuid.uuid4().hex[:12]}"
        if caller.session_id is None:
            self._sessions[caller, chat.history_key(with_this_turn=True)] = session_id
            if len(self._sessions) > _OPEN_CONVERSATIONS:
                self._sessions.popitem(last=False)
        turns = [*latest_turn(chat.turns), {"role": "assistant", "content": reply.text}]
        where: dict[str, Any] = {"user_id": caller.user_id, "session_id": session_id, "scope": caller.scope}
        await run_in_threadpool(lambda: self._memory.add(turns, wait=False, **where))

    async def _forward(
        self,
        request: Request,
        path: str,
        body: bytes | None = None,
        afterwards: Callable[[bytes, bool], Awaitable[None]] | None = None,
    ) -> Response:
        headers = {name: value for name, value in request.headers.raw if name.decode() in _FORWARDED}
        headers |= {b"content-type": b"application/json"} if body else {}
        try:
            sent = self.upstream.build_request(request.method, path, content=body, headers=headers)
            reply = await self.upstream.send(sent, stream=True)
        except httpx2.HTTPError as error:
            raise ModelError(f"The upstream did not answer ({type(error).__name__}).") from error
        return _Relayed(reply, afterwards if reply.is_success else None)


class _Relayed(StreamingResponse):
    """Passes the upstream's bytes on as they come. When they end, or the client hangs up, it calls `afterwards`."""

    def __init__(self, reply: httpx2.Response, afterwards: Callable[[bytes, bool], Awaitable[None]] | None) -> None:
        self._reply, self._afterwards, self._received = reply, afterwards, bytearray()
        headers = {name: value for name, value in reply.headers.items() if name not in _NOT_RETURNED}
        super().__init__(self._chunks(), reply.status_code, headers)

    async def _chunks(self) -> AsyncIterator[bytes]:
        async for chunk in self._reply.aiter_bytes():
            self._received += chunk
            # A client stops reading at this mark, and its next request must find the turn stored.
            if self._received[-20:].rstrip().endswith(b"data: [DONE]"):
                await self._tell()
            yield chunk
        await self._tell()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            with anyio.CancelScope(shield=True):
                await self._reply.aclose()
            await self._tell()

    async def _tell(self) -> None:
        afterwards, self._afterwards = self._afterwards, None
        if afterwards:
            with anyio.CancelScope(shield=True):
                await afterwards(bytes(self._received), "event-stream" in self._reply.headers.get("content-type", ""))


@contextmanager
def _chat_goes_on(step: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        count("proxy_failures")
        # An error's own message may quote the user.
        _log.warning(
            "The proxy could not %s (%s). The chat went on.", step, getattr(error, "code", type(error).__name__)
        )
