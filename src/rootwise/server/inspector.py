"""The routes that only the inspector's page calls. They are outside /v1 and the schema, and promise nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Depends, Request

from rootwise.contract import inspector, requests
from rootwise.contract.calls import send
from rootwise.memory import Memory
from rootwise.server.options import Demo, Options
from rootwise.server.routes import add_route, no_scoped_key

_USERS_OFFERED = 200


@dataclass(frozen=True)
class Setup:
    """`user` is whom to show when the address names nobody. With `one_user`, the key reaches no other."""

    user: str
    users: list[str]
    one_user: bool
    demo: Demo | None


def inspector_routes(memory: Memory, options: Options) -> APIRouter:
    router = APIRouter(prefix="/inspector", include_in_schema=False, dependencies=[Depends(no_scoped_key)])
    for request in inspector.REQUESTS:
        add_route(router, request.__name__, request, _caller(memory, request))

    @router.get("/setup")
    def setup(request: Request) -> Setup:
        if own := request.state.key and request.state.key.user_id:
            return Setup(own, [own], True, options.demo)
        users, usual = memory.users(limit=_USERS_OFFERED), options.default_user
        if users and usual not in users and not memory.messages(user_id=usual, limit=1):
            usual = users[0]
        return Setup(usual, users, False, options.demo)

    return router


def _caller(memory: Memory, request: type[requests.Request[Any]]) -> Callable[..., Any]:
    return lambda **arguments: send(memory, request(**arguments))
