"""Commands that serve the memory to other programs."""

import os
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from rootwise.cli.app import Shell, app, command, extra, warn
from rootwise.cli.reading import Router
from rootwise.errors import InputError
from rootwise.integrations.discovery import announced
from rootwise.server.options import Options
from rootwise.text.dates import day
from rootwise.text.safety import one_line

if TYPE_CHECKING:
    from socket import socket

    from rootwise.memory import Memory

DEFAULT_PORT = 8642
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]
Broker = Annotated[str | None, typer.Option(envvar="ROOTWISE_BROKER", help="A redis:// URL that workers share.")]

keys = typer.Typer(help="Manage the server's API keys.", no_args_is_help=True)
app.add_typer(keys, name="keys")


def run_server(
    memory: "Memory",
    options: Options,
    host: str,
    port: int,
    *,
    browse: bool = False,
    serve: "Callable[[socket], None] | None" = None,
) -> None:
    """`serve` takes over the listening socket, in place of serving `memory` in this process."""
    with extra("server"):
        from rootwise.server import running

    with running.listen(memory, host, port) as listener, suppress(KeyboardInterrupt):
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        warn(f"Inspector at {url}/ (API under /v1, MCP at /mcp). Ctrl+C stops it.", "green")
        if browse:
            import webbrowser

            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        with announced(options.store, url) if options.store else nullcontext():
            if serve:
                serve(listener)
            else:
                running.serve(memory, options, listener)


@command()
def serve(
    shell: Shell,
    host: Annotated[str, typer.Option(help="Any address but loopback needs an API key.")] = "127.0.0.1",
    port: Port = DEFAULT_PORT,
    router: Router = None,
    broker: Broker = None,
    cache_mb: Annotated[
        int | None, typer.Option(min=1, help="Each process's memory for indexes. Default: 512.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, envvar="ROOTWISE_WORKERS", help="How many processes serve.")] = 1,
    upstream: Annotated[
        str | None, typer.Option(envvar="ROOTWISE_UPSTREAM", help="An OpenAI-compatible base URL to add memory to.")
    ] = None,
    budget: Annotated[
        int, typer.Option(min=1, help="The most tokens of memory that --upstream gets.")
    ] = Options.budget,
    origin: Annotated[
        list[str] | None, typer.Option(envvar="ROOTWISE_ORIGINS", help="A web origin that may call. May be repeated.")
    ] = None,
    log_requests: Annotated[
        bool, typer.Option("--log-requests", envvar="ROOTWISE_LOG_REQUESTS", help="Log each request, with no text.")
    ] = False,
) -> None:
    """Serve the REST API, MCP over HTTP, the inspector and, with --upstream, chat completions with memory."""
    upstream_key = os.environ.get("ROOTWISE_UPSTREAM_API_KEY")
    options = Options(
        shell.user, tuple(origin or ()), log_requests, upstream, upstream_key, budget, shell.sqlite_file()
    )
    config = shell.config(cache_bytes=cache_mb * 2**20 if cache_mb else None)
    open_memory = partial(shell.open, creating=True, router=router, broker=broker, config=config)
    with open_memory() as memory:

        def in_processes(listener: "socket") -> None:
            from rootwise.server.running import serve_in_processes

            # It has shown that the settings work, and has migrated the store.
            memory.close()
            serve_in_processes(open_memory, options, listener, workers)

        run_server(memory, options, host, port, serve=in_processes if workers > 1 else None)


@command()
def worker(
    shell: Shell,
    broker: Broker = None,
    concurrency: Annotated[int, typer.Option(min=1, help="How many users to work on at once.")] = 4,
) -> None:
    """Do the background work of the servers that share this store and broker."""
    with shell.open(creating=True, broker=broker) as memory:
        if broker:
            warn("The worker is running. Ctrl+C stops it.", "green")
        memory.work(concurrency=concurrency)


@command()
def mcp(
    shell: Shell,
    router: Router = None,
    scope: Annotated[str | None, typer.Option(help="Remember and recall in this scope.")] = None,
) -> None:
    """Serve one user's memory as MCP tools on standard input and output."""
    with extra("mcp"):
        from rootwise.mcp import build
    with shell.open(creating=True, router=router) as memory:
        build(memory, shell.user, scope).run()


@command("create", group=keys)
def create_key(
    shell: Shell,
    all_users: Annotated[bool, typer.Option("--all-users", help="Reach every user, and not only --user.")] = False,
    name: Annotated[str, typer.Option(help="What the key is for.")] = "key",
    scope: Annotated[str | None, typer.Option(help="The one scope in which it may add and recall.")] = None,
) -> None:
    """Make a key, and print its secret once."""
    if all_users and shell.user != os.environ.get("ROOTWISE_USER", Shell.user):
        raise InputError("Give --user or --all-users, not both.")
    with shell.open(reasoning=False, creating=True) as memory:
        key, secret = memory.keys.create(user_id=None if all_users else shell.user, name=name, scope=scope)
    warn(f"Key {key.id} reaches {'all users' if all_users else repr(key.user_id)}. It cannot be shown again.")
    shell.show({"id": key.id, "user_id": key.user_id, "secret": secret}, secret)


@command("list", group=keys)
def list_keys(shell: Shell) -> None:
    """List the keys."""
    with shell.open(reasoning=False) as memory:
        found = memory.keys.list()
    rows = [
        (k.id, k.name, repr(k.user_id) if k.user_id else "all users", "revoked" if k.revoked_at else day(k.created_at))
        for k in found
    ]
    shell.show(found, *("  ".join(map(one_line, row)) for row in rows))


@command("revoke", group=keys)
def revoke_key(shell: Shell, id: str) -> None:
    """Revoke a key, at once on every server."""
    with shell.open(reasoning=False) as memory:
        memory.keys.revoke(id)
    shell.show({"revoked": id}, f"Revoked {id}.")
