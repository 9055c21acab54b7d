"""Listens on a socket, with one process or several."""

import socket
from collections.abc import Callable
from functools import partial

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from rootwise.errors import RootwiseError
from rootwise.memory import Memory
from rootwise.server.app import create_app
from rootwise.server.gate import is_loopback
from rootwise.server.options import Options


def listen(memory: Memory, host: str, port: int) -> socket.socket:
    if not is_loopback(host) and all(key.revoked_at for key in memory.keys.list()):
        raise RootwiseError(f"Serving on {host} needs an API key. Make one with `rootwise keys create`.")
    listener = socket.create_server(
        (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
    )
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(memory: Memory, options: Options, listener: socket.socket) -> None:
    uvicorn.Server(_config(partial(create_app, memory, options), 1)).run([listener])


def serve_in_processes(
    open_memory: Callable[[], Memory], options: Options, listener: socket.socket, count: int
) -> None:
    """Each process calls `open_memory`, which must be picklable. One that dies is started again."""
    config = _config(partial(_own_app, open_memory, options), count)
    Multiprocess(config, sockets=[listener]).run()


def _own_app(open_memory: Callable[[], Memory], options: Options) -> FastAPI:
    return create_app(open_memory(), options)


def _config(make_app: Callable[[], FastAPI], workers: int) -> uvicorn.Config:
    return uvicorn.Config(
        make_app, factory=True, workers=workers, log_level="warning", proxy_headers=False, ws="none",
        # Loading the models can keep a busy process from answering its supervisor for a while.
        timeout_worker_healthcheck=60,
    )  # fmt: skip
