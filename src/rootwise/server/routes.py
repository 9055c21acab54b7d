"""The contract under /v1. Queries travel in bodies, so that no access log holds them."""

import re
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.security import HTTPBearer

from rootwise.errors import InputError
from rootwise.importers.files import on_disk
from rootwise.memory import Memory
from rootwise.records import Message
from rootwise.results import Answer, Context, Explanation, ImportReport, Node, Receipt, Status
from rootwise.server import bodies
from rootwise.server.bodies import Page, Problem, page

_PROBLEMS: dict[int | str, dict[str, Any]] = {
    code: {"model": Problem} for code in (400, 401, 403, 404, 413, 422, 502, 503)
}
_RAW_BODY = {
    "requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
}
# The gate checks the key. This only tells OpenAPI about it.
router = APIRouter(prefix="/v1", responses=_PROBLEMS, dependencies=[Depends(HTTPBearer(auto_error=False))])


async def _memory(request: Request) -> Memory:
    memory: Memory = request.app.state.memory
    return memory


async def _user(
    request: Request, user_id: Annotated[str | None, Query(description="Not needed with a key for one user.")] = None
) -> str:
    scope: str | None = request.state.key_user
    if scope is not None and user_id not in (None, scope):
        raise HTTPException(403, "This key is for another user.")
    if (chosen := scope or user_id) is None:
        raise HTTPException(422, "Give user_id in the query string.")
    return chosen


async def _upload(request: Request, filename: Annotated[str, Query(max_length=200)] = "upload") -> AsyncIterator[Path]:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise InputError("The body must be the file itself, not a form. With curl, use --data-binary @FILE.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / (re.sub(r"[^\w .-]", "_", filename).strip(" .")[-60:] or "upload")
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        yield path


Store = Annotated[Memory, Depends(_memory)]
User = Annotated[str, Depends(_user)]
Upload = Annotated[Path, Depends(_upload)]
Limit = Annotated[int, Query(ge=1, le=5000)]
Offset = Annotated[int, Query(ge=0, le=2**40)]


@router.post("/messages")
def add(memory: Store, user: User, body: bodies.Add) -> Receipt:
    """Store messages, then understand them: now, or with `wait` false in the background."""
    return memory.add(**dict(body), user_id=user)


@router.get("/messages")
def messages(
    memory: Store, user: User, session_id: str | None = None, limit: Limit = 100, offset: Offset = 0
) -> Page[Message]:
    return page(memory.messages(user_id=user, session_id=session_id, limit=limit + 1, offset=offset), limit, offset)


@router.post("/recall")
def recall(memory: Store, user: User, body: bodies.Recall) -> Context:
    """What bears on a query, within a token budget."""
    return memory.recall(**dict(body), user_id=user)


@router.post("/profile")
def profile(memory: Store, user: User, body: bodies.Profile | None = None) -> Context:
    """Who this person is, for a system prompt."""
    return memory.profile(**dict(body or ()), user_id=user)


@router.post("/ask")
def ask(memory: Store, user: User, body: bodies.Ask) -> Answer:
    """An answer with citations. The server needs a model."""
    return memory.ask(**dict(body), user_id=user)


@router.get("/nodes")
def nodes(
    memory: Store,
    user: User,
    level: Literal["leaf", "pattern", "claim", "root_memory"] | None = None,
    history: bool = False,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Page[Node]:
    return page(memory.nodes(user_id=user, level=level, history=history, limit=limit + 1, offset=offset), limit, offset)


@router.get("/explain")
def explain(memory: Store, user: User, id: str) -> Explanation:
    """The paths from a node or message down to dated quotes."""
    return memory.explain(id, user_id=user)


@router.post("/correct")
def correct(memory: Store, user: User, body: bodies.Correct) -> Receipt:
    return memory.correct(**dict(body), user_id=user)


@router.post("/forget")
def forget(memory: Store, user: User, body: bodies.Forget) -> Receipt:
    """Erase exactly one target and all text derived from it."""
    return memory.forget(**dict(body), user_id=user)


@router.post("/consolidate")
def consolidate(memory: Store, user: User, body: bodies.Consolidate | None = None) -> Receipt:
    return memory.consolidate(**dict(body or ()), user_id=user)


@router.post("/rebuild")
def rebuild(memory: Store, user: User) -> Receipt:
    return memory.rebuild(user_id=user)


@router.get("/export", response_class=Response, responses={200: {"content": {"application/x-ndjson": {}}}})
def export(memory: Store, user: User) -> Response:
    return Response("".join(memory.export(user_id=user)), media_type="application/x-ndjson")


@router.post("/restore", openapi_extra=_RAW_BODY)
def restore(memory: Store, user: User, file: Upload) -> Receipt:
    """The body is an export."""
    return memory.restore((line for _, line in on_disk(file, file.name).lines()), user_id=user)


@router.post("/import", openapi_extra=_RAW_BODY)
def import_chats(
    memory: Store,
    user: User,
    file: Upload,
    me: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    dry_run: bool = False,
) -> ImportReport:
    """The body is a chat export, a zip of one, or notes."""
    return memory.import_chats(file, user_id=user, me=me, date_order=date_order, dry_run=dry_run)


@router.get("/status")
def status(memory: Store, user: User) -> Status:
    return memory.status(user_id=user)


@router.get("/users")
def users(memory: Store, request: Request, limit: Limit = 100, offset: Offset = 0) -> Page[str]:
    """The users that the key may reach."""
    if own := request.state.key_user:
        return page([own][offset:], limit, offset)
    return page(memory.users(limit=limit + 1, offset=offset), limit, offset)
