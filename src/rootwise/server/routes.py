"""The contract under /v1. Queries travel in bodies, so that no access log holds them."""

import inspect
import re
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.security import HTTPBearer
from pydantic import TypeAdapter
from starlette.exceptions import HTTPException

from rootwise.contract import requests
from rootwise.contract.arguments import arguments_of, sent_by_client
from rootwise.contract.calls import REQUESTS, result_of
from rootwise.errors import InputError
from rootwise.importers.files import on_disk
from rootwise.memory import Memory
from rootwise.server.bodies import Page, Problem, body_model, json_type, page
from rootwise.server.gate import within_reach

_PROBLEMS: dict[int | str, dict[str, Any]] = {
    code: {"model": Problem} for code in (400, 401, 403, 404, 413, 422, 502, 503)
}
_RAW_BODY = {
    "requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
}
_JSON_LINES = "application/x-ndjson"
_PAGE_SIZE = 100
_Limit = Annotated[int, Query(ge=1, le=5000, description="The most to return.")]
_Offset = Annotated[int, Query(ge=0, le=2**40, description="How many to skip.")]
# For each request whose body is a file, the arguments that the file makes.
_UPLOADS: dict[type, Callable[[Path], dict[str, object]]] = {
    requests.ImportChats: lambda path: {"path": path},
    requests.Restore: lambda path: {"lines": (line for _, line in on_disk(path, path.name).lines())},
}


async def _user(
    request: Request, user_id: Annotated[str | None, Query(description="Not needed with a key for one user.")] = None
) -> str:
    chosen: str | None = request.state.user_id
    if chosen is None:
        raise InputError("Give user_id in the query string.")
    return chosen


async def no_scoped_key(request: Request) -> None:
    if request.state.key and request.state.key.scope:
        raise HTTPException(403, "This key is for one scope, and this call would reach them all.")


async def _upload(request: Request, filename: Annotated[str, Query(max_length=200)] = "upload") -> AsyncIterator[Path]:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise InputError("The body must be the file itself, not a form. With curl, use --data-binary @FILE.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / (re.sub(r"[^\w .-]", "_", filename).strip(" .")[-60:] or "upload")
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        yield path


def api(memory: Memory) -> APIRouter:
    # The gate checks the key. This only tells OpenAPI about it.
    router = APIRouter(prefix="/v1", responses=_PROBLEMS, dependencies=[Depends(HTTPBearer(auto_error=False))])
    for name, request in REQUESTS.items():
        add_route(router, name, request, getattr(memory, name))

    @router.get("/users")
    def users(request: Request, limit: _Limit = _PAGE_SIZE, offset: _Offset = 0) -> Page[str]:
        """The users that the key may reach."""
        if own := request.state.key and request.state.key.user_id:
            return page([own][offset:], limit, offset)
        if request.state.key and request.state.key.scope:
            raise HTTPException(403, "This key is for one scope, so it cannot list the users.")
        return page(memory.users(limit=limit + 1, offset=offset), limit, offset)

    return router


def add_route(router: APIRouter, name: str, request: type[requests.Request[Any]], call: Callable[..., Any]) -> None:
    paged, result = issubclass(request, requests.Paged), result_of(request)
    reply: Any = Page.__class_getitem__(get_args(result)) if paged else result  # type: ignore[attr-defined]
    encoder, scoped = TypeAdapter(reply), _takes_a_scope(request)

    def endpoint(http: Request, body: Any = None, file: Path | None = None, **arguments: Any) -> Response:
        arguments |= _UPLOADS[request](file) if file else dict(body or ())
        # For a forget the scope is the target, so it is never filled in.
        if request is requests.Forget and not arguments.get("scope") and http.state.key and http.state.key.scope:
            raise HTTPException(403, "This key is for one scope, and can forget only that, by its name.")
        if scoped:
            arguments["scope"] = within_reach(http.state.key, "scope", arguments.get("scope"))
        if paged:
            limit, offset = arguments["limit"], arguments["offset"]
            found = page(call(**arguments | {"limit": limit + 1}), limit, offset)
        else:
            found = call(**arguments)
        if request is requests.Export:
            return Response("".join(map(str, found)), media_type=_JSON_LINES)  # type: ignore[call-overload]
        return Response(encoder.dump_json(found), media_type="application/json")

    vars(endpoint)["__signature__"] = inspect.Signature(list(_parameters(request)))
    described: dict[str, Any] = {"response_model": reply, "openapi_extra": _RAW_BODY if request in _UPLOADS else None}
    if request is requests.Export:
        described = {"response_class": Response, "responses": {200: {"content": {_JSON_LINES: {}}}}}
    method, path = request.route.split()
    described |= {"name": name, "description": request.__doc__}
    checks = [] if scoped else [Depends(no_scoped_key)]
    router.add_api_route(path, endpoint, methods=[method], dependencies=checks, **described)


def _takes_a_scope(request: type[requests.Request[Any]]) -> bool:
    return any(argument.name == "scope" for argument in arguments_of(request))


def _parameters(request: type[requests.Request[Any]]) -> Iterator[inspect.Parameter]:
    """The arguments are a JSON body, unless there is no body or it is a file. Then they are in the query string."""

    def parameter(name: str, annotation: Any, default: object = inspect.Parameter.empty) -> inspect.Parameter:
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)

    yield parameter("http", Request)
    yield parameter("user_id", Annotated[str, Depends(_user)])
    arguments = sent_by_client(request)
    if request in _UPLOADS:
        yield parameter("file", Annotated[Path, Depends(_upload)])
    elif request.route.startswith("POST") and arguments:
        model = body_model(request.__name__, arguments)
        yield parameter("body", model) if any(a.required for a in arguments) else parameter("body", model | None, None)
        return
    if issubclass(request, requests.Paged):
        yield from (parameter("limit", _Limit, _PAGE_SIZE), parameter("offset", _Offset, 0))
        arguments = [argument for argument in arguments if argument.name not in ("limit", "offset")]
    for argument in arguments:
        annotation = Annotated[json_type(argument), Query(description=argument.help)]  # type: ignore[valid-type]
        yield parameter(argument.name, annotation, inspect.Parameter.empty if argument.required else argument.default)
