"""Assembles the application."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from mcp.server.transport_security import TransportSecuritySettings
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from rootwise import mcp
from rootwise.errors import RootwiseError
from rootwise.memory import Memory
from rootwise.server.gate import Gate
from rootwise.server.inspector import inspector_routes
from rootwise.server.metrics import EngineMetrics, Metrics
from rootwise.server.options import Options
from rootwise.server.problems import problem
from rootwise.server.proxy import Proxy
from rootwise.server.routes import api

_STATIC = Path(__file__).with_name("static")


def create_app(memory: Memory, options: Options) -> FastAPI:
    # Or else the MCP library would set up a handler that wraps lines.
    logging.basicConfig(format="%(levelname)s %(name)s: %(message)s")
    tools, registry = mcp.build(memory, options.default_user), CollectorRegistry()
    registry.register(EngineMetrics(memory))
    proxy = Proxy(memory, options) if options.upstream else None

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with tools.session_manager.run(), proxy.upstream if proxy else nullcontext():
            yield

    # The gate does the checks of Host and Origin, for every route alike.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    over_http = tools.streamable_http_app(stateless_http=True, json_response=True, transport_security=unchecked)
    # FastAPI's documentation pages load scripts from a CDN, so they are off.
    app = FastAPI(
        title="rootwise",
        version=version("rootwise"),
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.include_router(api(memory))
    app.include_router(inspector_routes(memory, options))
    if proxy:
        app.include_router(proxy.routes())
    app.router.routes.extend(over_http.routes)
    app.mount("/static", StaticFiles(directory=_STATIC))
    for error in (RootwiseError, RequestValidationError, HTTPException):
        app.add_exception_handler(error, problem)
    app.add_middleware(Gate, memory=memory, options=options)
    if options.origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=options.origins, allow_methods=["GET", "POST"], allow_headers=["*"]
        )
    app.add_middleware(Metrics, registry=registry, log=options.log_requests)

    @app.get("/", include_in_schema=False)
    def inspector() -> Response:
        return FileResponse(_STATIC / "index.html")

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers only if the store does, since the gate reads it at least twice a second."""
        return {"status": "ok"}

    @app.get("/metrics", include_in_schema=False)
    def metrics(request: Request) -> Response:
        if (key := request.state.key) and (key.user_id or key.scope):
            raise HTTPException(403, "Metrics need a key for all users.")
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return app
