"""Makes command-line parameters from the arguments of a request."""

import inspect
import json
from collections.abc import Collection
from typing import Annotated, Any

import typer

from rootwise.contract.arguments import Argument, arguments_of


def parameters_of(request: type[Any], left_out: Collection[str]) -> list[inspect.Parameter]:
    offered = [a for a in arguments_of(request) if a.kind.cli and a.flag and a.name not in ("user_id", *left_out)]
    return [_parameter(argument) for argument in offered]


def _parameter(argument: Argument) -> inspect.Parameter:
    kind = argument.kind.cli
    if argument.positional:
        declared = typer.Argument(help=argument.help)
    elif kind is dict:
        kind, declared = Any, typer.Option(argument.flag, help=argument.help, parser=_json, metavar="JSON")
    else:
        repeats = " May be repeated." if kind == list[str] else ""
        declared = typer.Option(argument.flag, help=argument.help + repeats)
    default = inspect.Parameter.empty if argument.required else argument.default
    annotation = Annotated[kind, declared]  # type: ignore[valid-type]
    return inspect.Parameter(argument.name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise typer.BadParameter(f"""it must be JSON, such as '{{"app": "chat"}}' ({error})""") from error
