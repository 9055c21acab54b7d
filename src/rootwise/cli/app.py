"""The options that commands share, and how results, progress and errors are shown."""

import inspect
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rootwise.cli.options import parameters_of
from rootwise.config import Config, settings_from
from rootwise.errors import Code, InputError, NotFoundError, RootwiseError, StoreError
from rootwise.places import default_store
from rootwise.remote_embedding import OpenAIEmbedder
from rootwise.results import Progress
from rootwise.text.safety import printable, storable

# The engine and Rich are slow to load, so commands import them only when they need them.
if TYPE_CHECKING:
    from rich.console import RenderableType

    from rootwise.memory import Memory

app = typer.Typer(
    help="Long-term memory for assistants that understands the user and can show why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
# How to give, on the command line, what an error asks for.
_HINTS: dict[Code, str] = {"speaker_needed": " Use --me NAME.", "date_order_needed": " Use --date-order."}


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("rootwise"))
        raise typer.Exit


@app.callback()
def _before_the_command(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def _option(name: str, help: str) -> Any:
    return typer.Option(f"--{name}", envvar=f"ROOTWISE_{name.upper().replace('-', '_')}", help=help)


@dataclass(frozen=True)
class Shell:
    """The shared options. Each field is an option of every command."""

    db: Annotated[str | None, _option("db", "A file or a postgresql:// URL. Default: your data folder.")] = None
    user: Annotated[str, _option("user", "Whose memory.")] = "me"
    llm: Annotated[str | None, _option("llm", "A model, as PROVIDER:MODEL. Default: none.")] = None
    llm_base_url: Annotated[str | None, _option("llm-base-url", "A compatible server for the model.")] = None
    embedder: Annotated[str | None, _option("embedder", "An OpenAI-compatible embedding model.")] = None
    embedder_base_url: Annotated[str | None, _option("embedder-base-url", "A server for the embedder.")] = None
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False

    def config(self, **settings: Any) -> Config:
        """The settings in the environment, less those that an option overrides."""
        given = {name: value for name, value in settings.items() if value is not None}
        return Config(**settings_from(os.environ) | given)

    def open(self, *, reasoning: bool = True, creating: bool = False, **options: Any) -> "Memory":
        """Commands that only read pass `reasoning=False`, and so need no key and start no model calls."""
        from rootwise.memory import Memory

        if self.db and not creating and not re.search("://|=", self.db) and not Path(self.db).expanduser().exists():
            raise StoreError(f"There is no store at {self.db}. `rootwise add` or `rootwise import` starts one.")
        if reasoning and self.llm:
            options |= {"llm": self.llm, "llm_base_url": self.llm_base_url}
        options.setdefault("config", self.config())
        return Memory(self.db, embedder=self.chosen_embedder(), **options)

    def sqlite_file(self) -> str | None:
        """The store's full path, unless it is on PostgreSQL."""
        return (
            None
            if self.db and re.search("://|=", self.db)
            else str(Path(self.db or default_store()).expanduser().resolve())
        )

    def require_user(self, memory: "Memory") -> None:
        if self.user not in memory.users():
            raise NotFoundError(f"There is no user {self.user!r}. `rootwise users` lists them.")

    def chosen_embedder(self) -> OpenAIEmbedder | None:
        name = (self.embedder or "").removeprefix("openai:")
        return OpenAIEmbedder(name, base_url=self.embedder_base_url) if name else None

    def show(self, result: object, *views: "RenderableType") -> None:
        if self.as_json:
            from pydantic_core import to_jsonable_python

            narrow = "utf" not in (sys.stdout.encoding or "").lower()
            encoded = json.dumps(to_jsonable_python(result), indent=2, ensure_ascii=narrow)
            print(re.sub("[\x7f-\x9f\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", encoded))
            return
        for view in views:
            if isinstance(view, str):
                # As it is: never as markup, and unwrapped, so that it can be piped.
                print(printable(view))
            else:
                from rich.console import Console

                Console().print(view)


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Around the import of an optional part."""
    try:
        yield
    except ImportError as error:
        raise RootwiseError(f"This needs rootwise's `{name}` extra: pip install '.[{name}]'. ({error})") from error


def warn(text: str, colour: str | None = "yellow") -> None:
    typer.secho(printable(storable(text)), fg=colour, err=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("left:"),
        bars.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    # A model may take minutes over one batch, so the estimate looks far back.
    with bars.Progress(
        *columns, console=console, transient=True, speed_estimate_period=3600, disable=not console.is_terminal
    ) as display:
        stages: dict[str, bars.TaskID] = {}

        def report(stage: str, done: int, total: int | None) -> None:
            if stage not in stages:
                stages[stage] = display.add_task(stage, total=total)
            display.update(stages[stage], completed=done, total=total)

        yield report


def command(
    name: str | None = None,
    *,
    request: type[Any] | None = None,
    reads_files: bool = False,
    group: typer.Typer = app,
) -> Callable[[Callable[..., None]], None]:
    """Register a function whose first argument is the `Shell`. Bad input is wrong usage, unless it is in a file.

    With a `request`, the command has that request's arguments too, except any that the function declares itself. The
    function gets them and `user_id` as `**arguments`.
    """

    def register(function: Callable[..., None]) -> None:
        shared = inspect.signature(Shell).parameters
        own = [p for p in inspect.signature(function).parameters.values() if p.kind is not p.VAR_KEYWORD][1:]

        @wraps(function)
        def run(**arguments: Any) -> None:
            if reconfigure := getattr(sys.stdout, "reconfigure", None):
                reconfigure(errors="replace")
            shell = Shell(**{name: arguments.pop(name) for name in shared})
            try:
                function(shell, **arguments, **{"user_id": shell.user} if request else {})
            except BrokenPipeError:
                raise
            except (RootwiseError, OSError) as error:
                code: Code = getattr(error, "code", "error")
                warn(f"Error: {error}{_HINTS.get(code, '')}", "red")
                speakers = {"speakers": error.speakers} if isinstance(error, InputError) and error.speakers else {}
                shell.show({"detail": storable(str(error)), "code": code, **speakers})
                raise typer.Exit(2 if isinstance(error, InputError) and not reads_files else 1) from error

        inherited = parameters_of(request, [parameter.name for parameter in own]) if request else []
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*inherited, *own, *shared.values())]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        group.command(name)(run)

    return register
