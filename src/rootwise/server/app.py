"""Assembles the application, and runs it."""

import socket
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from mcp.server.transport_security import TransportSecuritySettings
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from rootwise import mcp
from rootwise.errors import InputError, ModelError, NotFoundError, RootwiseError
from rootwise.memory import Memory
from rootwise.server.gate import Gate, is_loopback
from rootwise.server.metrics import Metrics
from rootwise.server.routes import router
from rootwise.text.safety import storable

_STATIC = Path(__file__).with_name("static")
_STATUS = {InputError: 422, NotFoundError: 404, ModelError: 502}


def _problem(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # FastAPI's own reply echoes the input, which may be private or impossible to encode.
        causes = [f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()[:3]]
        if request.method == "POST" and "json" not in request.headers.get("content-type", "json"):
            causes.append("A JSON body needs the header Content-Type: application/json")
        return JSONResponse({"detail": storable("; ".join(causes))}, 422)
    status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 503)
    return JSONResponse({"detail": storable(str(error))}, status)


def create_app(memory: Memory, default_user: str) -> FastAPI:
    """`default_user` is whom MCP serves when no key names a user."""
    tools, registry = mcp.build(memory, default_user), CollectorRegistry()
    # The gate does the checks of Host and Origin, for every route alike.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    over_http = tools.streamable_http_app(stateless_http=True, json_response=True, transport_security=unchecked)
    # FastAPI's documentation pages load scripts from a CDN, so they are off.
    app = FastAPI(
        title="rootwise",
        version=version("rootwise"),
        docs_url=None,
        redoc_url=None,
        lifespan=lambda _: tools.session_manager.run(),
    )
    app.state.memory = memory
    app.include_router(router)
    app.router.routes.extend(over_http.routes)
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_exception_handler(RootwiseError, _problem)
    app.add_exception_handler(RequestValidationError, _problem)
    app.add_middleware(Gate, memory=memory)
    app.add_middleware(Metrics, registry=registry)

    @app.get("/", include_in_schema=False)
    def inspector() -> Response:
        return FileResponse(_STATIC / "index.html")

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers only if the store does, since the gate reads it on every request."""
        return {"status": "ok"}

    @app.get("/metrics", include_in_schema=False)
    def metrics(request: Request) -> Response:
        if request.state.key_user:
            raise HTTPException(403, "Metrics need a key for all users.")
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return app


def serve(memory: Memory, default_user: str, host: str, port: int, listening: Callable[[str], object]) -> None:
    if not is_loopback(host) and all(key.revoked_at for key in memory.keys.list()):
        raise RootwiseError(f"Serving on {host} needs an API key. Make one with `rootwise keys create`.")
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    with socket.create_server((host, port), family=family, backlog=1024) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(create_app(memory, default_user), log_level="warning", proxy_headers=False, ws="none")
        listening(f"http://{shown}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])
