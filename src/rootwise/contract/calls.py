"""The seam between the per-user methods and whatever carries them out, in this process or elsewhere."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, cast, get_args

from rootwise.contract import requests
from rootwise.contract.arguments import arguments_of
from rootwise.contract.requests import Request, Result
from rootwise.errors import InputError

_Arguments = ParamSpec("_Arguments")

# Each request, by the name of its method.
REQUESTS: dict[str, type[Request[Any]]] = {}


def result_of(request: type[Request[Any]]) -> Any:
    """The type that a request is answered with."""
    return get_args(cast(Any, request).__orig_bases__[0])[0]


def _method(
    name: str, make: Callable[_Arguments, Request[Result]]
) -> Callable[Concatenate["Calls", _Arguments], Result]:
    """A method with the arguments and the docstring of a request."""
    request = REQUESTS[name] = cast(type[Request[Any]], make)
    known = [argument.name for argument in arguments_of(request)]

    def method(self: "Calls", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Result:
        if unknown := kwargs.keys() - known:
            raise InputError(f"Unknown keyword {min(unknown)!r}. {name} takes {', '.join(known)}.")
        return self._send(make(*args, **kwargs))

    own = [p.replace(annotation=get_args(p.annotation)[0]) for p in inspect.signature(request).parameters.values()]
    self = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    vars(method)["__signature__"] = inspect.Signature([self, *own], return_annotation=result_of(request))
    described = "".join(f"\n    {argument.name}: {argument.help}" for argument in arguments_of(request))
    method.__name__ = method.__qualname__ = name
    method.__doc__ = f"{request.__doc__}\n\nArgs:{described}"
    return method


class Calls(ABC):
    """The per-user methods. Each makes its request and sends it."""

    add = _method("add", requests.Add)
    recall = _method("recall", requests.Recall)
    profile = _method("profile", requests.Profile)
    search = _method("search", requests.Search)
    people = _method("people", requests.ListPeople)
    feedback = _method("feedback", requests.Feedback)
    ask = _method("ask", requests.Ask)
    nodes = _method("nodes", requests.ListNodes)
    messages = _method("messages", requests.ListMessages)
    explain = _method("explain", requests.Explain)
    status = _method("status", requests.GetStatus)
    correct = _method("correct", requests.Correct)
    forget = _method("forget", requests.Forget)
    consolidate = _method("consolidate", requests.Consolidate)
    rebuild = _method("rebuild", requests.Rebuild)
    export = _method("export", requests.Export)
    restore = _method("restore", requests.Restore)
    import_chats = _method("import_chats", requests.ImportChats)
    undo_import = _method("undo_import", requests.UndoImport)

    @abstractmethod
    def _send(self, request: Request[Result]) -> Result:
        """Carry out a checked request."""


def send(calls: Calls, request: Request[Result]) -> Result:
    """Carry out a request that has no public method."""
    return calls._send(request)
