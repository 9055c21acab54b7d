"""`Client`: the per-user calls of `Memory`, carried out by a server."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any, Self

import httpx2
import msgspec

from rootwise.contract import requests
from rootwise.contract.arguments import sent_by_client
from rootwise.contract.calls import Calls, result_of
from rootwise.contract.requests import Request, Result
from rootwise.contract.sdk_shapes import plain_messages
from rootwise.contract.values import whole_number
from rootwise.errors import InputError, RootwiseError, StoreError, error_with
from rootwise.text.dates import in_its_zone

_PAGE = 1000
# The server sets the real limit. This one stops an endless iterator before it fills the memory.
_MOST_MESSAGES = 100_000
# With a model, an import may rightly take hours.
_TIMEOUT = httpx2.Timeout(None, connect=10)


class Client(Calls):
    """Talks to `rootwise serve`. It loads no model, and is safe to share across threads.

    Args:
        url: The server, such as "http://127.0.0.1:8642".
        api_key: A key from `rootwise keys create`. Default: `ROOTWISE_API_KEY`.
    """

    def __init__(self, url: str, *, api_key: str | None = None) -> None:
        if not isinstance(url, str) or not url.startswith(("http://", "https://")):
            raise InputError("url must start with http:// or https://.")
        key = (api_key or os.environ.get("ROOTWISE_API_KEY", "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError("api_key is not a key from `rootwise keys create`.")
        base, headers = f"{url.rstrip('/').removesuffix('/v1')}/v1", {"Authorization": f"Bearer {key}"} if key else {}
        self._http = httpx2.Client(base_url=base, headers=headers, timeout=_TIMEOUT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the connections."""
        self._http.close()

    def users(self, *, limit: int | None = None, offset: int = 0) -> list[str]:
        """The ids of the users whom the key may reach, in order.

        Args:
            limit: The most to return.
            offset: How many to skip.
        """
        limit = None if limit is None else whole_number(limit, "limit", 0)
        return self._pages("/users", {}, limit, whole_number(offset, "offset", 0))

    def _send(self, request: Request[Result]) -> Result:
        method, path = request.route.split()
        values = {argument.name: _sent(request, argument.name) for argument in sent_by_client(type(request))}
        values, user = (
            {name: value for name, value in values.items() if value is not None},
            {"user_id": request.user_id},
        )
        found: Any
        if isinstance(request, requests.Paged):
            found = self._pages(path, values | user, request.limit, request.offset)
        elif isinstance(request, requests.Export):
            found = [f"{line}\n" for line in self._call(method, path, user).text.split("\n")[:-1]]
        elif isinstance(request, requests.Restore):
            found = self._call(method, path, user, _encoded(request.lines)).json()
        elif isinstance(request, requests.ImportChats):
            found = self._upload(path, values | user, Path(request.path).expanduser())
        elif method == "GET":
            found = self._call(method, path, values | user).json()
        else:
            found = self._call(method, path, user, json.dumps(values, default=_as_json).encode()).json()
        result: Result = msgspec.convert(found, result_of(type(request)))
        return result

    def _pages(self, path: str, query: dict[str, Any], limit: int | None, offset: int | None) -> list[Any]:
        items: list[Any] = []
        while offset is not None and (limit is None or len(items) < limit):
            size = _PAGE if limit is None else min(_PAGE, limit - len(items))
            page = self._call("GET", path, query | {"limit": size, "offset": offset}).json()
            items, offset = items + page["items"], page["next_offset"]
        return items

    def _upload(self, route: str, query: dict[str, Any], path: Path) -> Any:
        with ExitStack() as opened:
            try:
                if path.is_dir():
                    folder = opened.enter_context(tempfile.TemporaryDirectory())
                    path = Path(shutil.make_archive(f"{folder}/{path.resolve().name}", "zip", path))
                file = opened.enter_context(path.open("rb"))
            except OSError as error:
                raise InputError(f"{path} cannot be read: {error.strerror}.") from error
            return self._call("POST", route, query | {"filename": path.name}, file).json()

    def _call(self, method: str, path: str, query: dict[str, Any], body: Any = None) -> httpx2.Response:
        headers = {"Content-Type": "application/json" if isinstance(body, bytes) else "application/octet-stream"}
        if self._http.is_closed:
            raise StoreError("This Client is closed.")
        try:
            reply = self._http.request(method, path, params=query, content=body, headers=headers)
        except httpx2.HTTPError as error:
            raise StoreError(f"The server at {self._http.base_url.netloc.decode()} did not answer: {error}") from error
        if reply.is_success:
            return reply
        try:
            problem = reply.json()
            refusal = error_with(problem["code"], problem["detail"])
            refusal.speakers = problem.get("speakers")
            raise refusal
        except RootwiseError:
            raise
        except (ValueError, KeyError, TypeError):
            raise StoreError(f"The server answered {reply.status_code} {reply.reason_phrase}.") from None


def _sent(request: Request[Any], name: str) -> object:
    value = getattr(request, name)
    if name not in ("messages", "query"):
        return value
    messages = list(islice(plain_messages(value), _MOST_MESSAGES + 1))
    if len(messages) > _MOST_MESSAGES:
        raise InputError(f"A Client sends at most {_MOST_MESSAGES:,} messages in one call.")
    return messages


def _as_json(value: object) -> str:
    if not isinstance(value, date):
        raise InputError(f"A value of type {type(value).__name__} cannot be sent.")
    return in_its_zone(value).isoformat()


def _encoded(lines: Iterable[str | bytes] | str | bytes) -> Iterator[bytes]:
    if not isinstance(lines, Iterable):
        raise InputError(f"restore takes the lines of an export, not {type(lines).__name__}.")
    parts = [lines] if isinstance(lines, str | bytes) else lines
    return (
        (part if isinstance(part, bytes) else str(part).encode(errors="replace")).rstrip() + b"\n" for part in parts
    )
