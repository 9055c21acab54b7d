"""Answers the hooks of Claude Code and Codex: the profile at the start, a recall for each prompt, and the turn kept.

It runs before every prompt, so with a server at hand it loads next to nothing: not even `pathlib` or `http.client`.
"""

from __future__ import annotations

import _thread
import json
import os
import socket
import sys
import time

from rootwise.integrations.discovery import STORE_HEADER, server_of, store_name
from rootwise.text.machine_prompts import typed_by_the_user

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The seconds after which each event is given up, so that the host goes on.
DEADLINES = {"SessionStart": 10, "UserPromptSubmit": 10, "Stop": 30}
_BUDGET, _ROUTING_SECONDS, _LONGEST_SCOPE = 800, 5, 256
_ROUTES = {"add": "messages", "recall": "recall", "profile": "profile"}


def run(db: str, user: str, url: str | None) -> None:
    """Reads one event from standard input. Whatever goes wrong, the host sees only a line on standard error."""
    try:
        event = json.loads(sys.stdin.buffer.read())
        if seconds := DEADLINES.get(event["hook_event_name"]):
            _thread.start_new_thread(_give_up_after, (seconds,))
            _answer(event, _Store(db, user, url))
    except Exception as error:
        print(f"rootwise hook: {type(error).__name__}: {error}", file=sys.stderr)


def _give_up_after(seconds: float) -> None:
    time.sleep(seconds)
    print(
        f"rootwise hook: gave up after {seconds} seconds. `rootwise serve` makes it quick.", file=sys.stderr, flush=True
    )
    os._exit(0)


def _answer(event: dict[str, Any], store: _Store) -> None:
    name, session, scope = event["hook_event_name"], event.get("session_id"), repository_of(event["cwd"])
    if name == "SessionStart":
        _tell_the_host(name, store.call("profile", scope=scope))
    elif name == "Stop" and (reply := event.get("last_assistant_message")):
        store.call("add", messages={"role": "assistant", "content": reply}, session_id=session, scope=scope)
    # A subagent's prompt was written by the agent, not by the user.
    elif name == "UserPromptSubmit" and not event.get("agent_id") and (prompt := typed_by_the_user(event["prompt"])):
        limits = {"budget": _BUDGET, "timeout": _ROUTING_SECONDS}
        _tell_the_host(name, store.call("recall", query=prompt, scope=scope, exclude_session=session, **limits))
        store.call("add", messages=prompt, session_id=session, scope=scope)


def _tell_the_host(event_name: str, context: str) -> None:
    if context:
        print(
            json.dumps({"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": context}}), flush=True
        )


def repository_of(folder: str) -> str:
    """The root of the repository that holds a folder, or else that folder. Worktrees share their repository's."""
    root = folder = os.path.realpath(folder)
    while not os.path.exists(git := os.path.join(root, ".git")) and os.path.dirname(root) != root:
        root = os.path.dirname(root)
    if os.path.isfile(git):
        with open(git, encoding="utf-8") as file:
            main, marker, _ = file.read().removeprefix("gitdir:").strip().partition("/.git/worktrees/")
        root = os.path.realpath(os.path.join(root, main)) if marker else root
    return (root if os.path.exists(git) else folder)[-_LONGEST_SCOPE:]


class _Store:
    """The server that was named, or else one that has the store open, or else the store itself."""

    def __init__(self, db: str, user: str, url: str | None) -> None:
        self._db, self._user, self._named = db, user, url
        self._url = url or server_of(db)
        self._opened: Any = None

    def call(self, name: str, **arguments: object) -> str:
        """Returns the text of the context, if the call gives one."""
        # The user's own clock, from which "tomorrow" counts.
        arguments["at" if name == "add" else "now"] = time.strftime("%Y-%m-%dT%H:%M:%S%z")
        if self._url and self._url.startswith("http://"):
            try:
                return self._post(self._url, name, arguments | {"wait": False} if name == "add" else arguments)
            except (ConnectionRefusedError, PermissionError):
                if self._named:
                    raise
                self._url = None
        return str(getattr(getattr(self._open(), name)(user_id=self._user, **arguments), "text", ""))

    def _open(self) -> Any:
        import rootwise

        if self._opened is None and self._named:
            self._opened = rootwise.Client(self._named)
        elif self._opened is None:
            from rootwise.config import settings_from

            config = rootwise.Config(**settings_from(os.environ))
            self._opened = rootwise.Memory(self._db, config=config)
        return self._opened

    def _post(self, url: str, name: str, arguments: dict[str, object]) -> str:
        address, _, prefix = url.removeprefix("http://").partition("/")
        host, _, port = address.rpartition(":") if address.rpartition(":")[2].isdigit() else (address, "", "80")
        user, body = "".join(f"%{byte:02x}" for byte in self._user.encode()), json.dumps(arguments)
        path = "/".join(filter(None, [prefix.strip("/").removesuffix("v1"), "v1", _ROUTES[name]]))
        key = "".join(os.environ.get("ROOTWISE_API_KEY", "").split())
        head = f"POST /{path}?user_id={user} HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {key}\r\n"
        if not self._named:
            head += f"{STORE_HEADER}: {store_name(self._db)}\r\n"
        with socket.create_connection((host.strip("[]").encode(), int(port))) as connection:  # type: ignore[arg-type]
            connection.sendall(
                f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            headers, _, reply = connection.makefile("rb").read().partition(b"\r\n\r\n")
        if (status := headers.split()[1]) != b"200":
            raise (PermissionError if status in (b"401", b"403") else OSError)(reply[:300].decode(errors="replace"))
        return str(json.loads(reply).get("text", ""))
