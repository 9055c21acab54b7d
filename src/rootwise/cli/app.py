"""The options that commands share, and how results, progress and errors are shown."""

import inspect
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic_core import to_jsonable_python
from rich import progress as bars
from rich.console import Console, RenderableType
from rich.text import Text

from rootwise.errors import InputError, NotFoundError, RootwiseError, StoreError
from rootwise.memory import Memory
from rootwise.remote_embedding import OpenAIEmbedder
from rootwise.results import Progress
from rootwise.text.safety import printable, storable

app = typer.Typer(
    help="Long-term memory for assistants that understands the user and can show why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("rootwise"))
        raise typer.Exit


@app.callback()
def _before_the_command(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def _option(name: str, help: str) -> Any:
    return typer.Option(
        f"--{name}", envvar=f"ROOTWISE_{name.upper().replace('-', '_')}", help=help, rich_help_panel="Shared"
    )


@dataclass(frozen=True)
class Shell:
    """The shared options. Each field is an option of every command."""

    db: Annotated[str | None, _option("db", "A file or a postgresql:// URL. Default: your data folder.")] = None
    user: Annotated[str, _option("user", "Whose memory.")] = "me"
    llm: Annotated[str | None, _option("llm", "A model, as PROVIDER:MODEL. Default: none.")] = None
    llm_base_url: Annotated[str | None, _option("llm-base-url", "A compatible server for the model.")] = None
    embedder: Annotated[str | None, _option("embedder", "An OpenAI-compatible embedding model.")] = None
    embedder_base_url: Annotated[str | None, _option("embedder-base-url", "A server for the embedder.")] = None
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.", rich_help_panel="Shared")] = False

    def open(self, *, reasoning: bool = True, creating: bool = False, **options: Any) -> Memory:
        """Commands that only read pass `reasoning=False`, and so need no key and start no model calls."""
        if self.db and not creating and "://" not in self.db and not Path(self.db).expanduser().exists():
            raise StoreError(f"There is no store at {self.db}. `rootwise add` or `rootwise import` starts one.")
        if reasoning and self.llm:
            options |= {"llm": self.llm, "llm_base_url": self.llm_base_url}
        return Memory(self.db, embedder=self.chosen_embedder(), **options)

    def require_user(self, memory: Memory) -> None:
        if self.user not in memory.users():
            raise NotFoundError(f"There is no user {self.user!r}. `rootwise users` lists them.")

    def chosen_embedder(self) -> OpenAIEmbedder | None:
        name = (self.embedder or "").removeprefix("openai:")
        return OpenAIEmbedder(name, base_url=self.embedder_base_url) if name else None

    def show(self, result: object, *views: RenderableType) -> None:
        if self.as_json:
            narrow = "utf" not in (sys.stdout.encoding or "").lower()
            encoded = json.dumps(to_jsonable_python(result), indent=2, ensure_ascii=narrow)
            print(re.sub("[\x7f-\x9f\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", encoded))
            return
        for view in views:
            # A string is printed as it is: never as markup, and unwrapped, so that it can be piped.
            Console().print(Text(printable(view)) if isinstance(view, str) else view, soft_wrap=isinstance(view, str))


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Around the import of an optional part."""
    try:
        yield
    except ImportError as error:
        raise RootwiseError(f"This needs rootwise's `{name}` extra: pip install '.[{name}]'. ({error})") from error


def warn(text: str, style: str = "yellow") -> None:
    Console(stderr=True).print(Text(printable(storable(text)), style), soft_wrap=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    columns = (
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as display:
        stages: dict[str, bars.TaskID] = {}

        def report(stage: str, done: int, total: int | None) -> None:
            if stage not in stages:
                stages[stage] = display.add_task(stage, total=total)
            display.update(stages[stage], completed=done, total=total)

        yield report


def command(
    name: str | None = None, *, reads_files: bool = False, group: typer.Typer = app
) -> Callable[[Callable[..., None]], None]:
    """Register a function whose first argument is the `Shell`. Bad input is wrong usage, unless it is in a file."""

    def register(function: Callable[..., None]) -> None:
        shared = inspect.signature(Shell).parameters

        @wraps(function)
        def run(**arguments: Any) -> None:
            if reconfigure := getattr(sys.stdout, "reconfigure", None):
                reconfigure(errors="replace")
            try:
                function(Shell(**{name: arguments.pop(name) for name in shared}), **arguments)
            except BrokenPipeError:
                raise
            except (RootwiseError, OSError) as error:
                warn(f"Error: {error}", "red")
                raise typer.Exit(2 if isinstance(error, InputError) and not reads_files else 1) from error

        parameters = [*list(inspect.signature(function).parameters.values())[1:], *shared.values()]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        group.command(name)(run)

    return register
