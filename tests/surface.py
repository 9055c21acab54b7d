"""Lists what is public, one line for each name, argument, flag and route. Run it to pin additions in surface.txt."""

import dataclasses
import inspect
import tempfile
from functools import cache
from pathlib import Path

import typer

import rootwise
from rootwise import adapters
from rootwise.cli import app
from rootwise.server.app import create_app
from rootwise.server.options import Options
from rootwise.service.keys import Keys

PINNED = Path(__file__).with_name("surface.txt")


def commands(group=None, prefix=""):
    found = {}
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            found |= commands(command, f"{name} ")
        else:
            found[prefix + name] = [option for parameter in command.params for option in parameter.opts]
    return found


@cache
def routes():
    """Each route with its query parameters and the fields of its body."""
    with tempfile.TemporaryDirectory() as folder, rootwise.Memory(Path(folder) / "memory.db") as memory:
        schema = create_app(memory, Options("me")).openapi()
    bodies = schema["components"]["schemas"]
    return {
        f"{method.upper()} {path}": [
            *(parameter["name"] for parameter in route.get("parameters", [])),
            *(
                field
                for name, body in bodies.items()
                if f"/{name}'" in str(route.get("requestBody"))
                for field in body["properties"]
            ),
        ]
        for path, methods in schema["paths"].items()
        for method, route in methods.items()
    }


def members(kind):
    if dataclasses.is_dataclass(kind):
        yield from (field.name for field in dataclasses.fields(kind))
        return
    for name, member in inspect.getmembers(kind, inspect.isfunction):
        if name[0] != "_" or (
            name == "__init__" and kind in (rootwise.Memory, rootwise.Client, rootwise.OpenAIEmbedder)
        ):
            arguments = [p for p in inspect.signature(member).parameters.values() if p.name != "self"]
            yield name
            for place, argument in enumerate(arguments):
                yield (
                    f"{name}({argument.name}=)"
                    if argument.kind is argument.KEYWORD_ONLY
                    else f"{name}({place}: {argument.name})"
                )


def surface():
    classes = {name: getattr(module, name) for module in (rootwise, adapters) for name in module.__all__}
    listed = {name: members(kind) for name, kind in (classes | {"Memory.keys": Keys}).items()}
    listed["AsyncMemory"] = (name for name in vars(rootwise.AsyncMemory) if name[0] != "_")
    listed |= routes()
    listed |= {f"rootwise {name}": options for name, options in commands().items()}
    return [f"{name}: {' '.join(part.replace(' ', '') for part in parts)}".strip() for name, parts in listed.items()]


if __name__ == "__main__":
    PINNED.write_text("\n".join(surface()) + "\n", encoding="utf-8")
