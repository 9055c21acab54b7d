"""Commands that show what is remembered."""

from typing import Annotated, Literal

import typer

from rootwise.cli import views
from rootwise.cli.app import Shell, command, warn
from rootwise.results import Context
from rootwise.text.dates import day
from rootwise.text.safety import one_line

Budget = Annotated[int, typer.Option(min=1, help="The most tokens in the context.")]
Now = Annotated[str | None, typer.Option(help="The present time, as ISO 8601.")]
Areas = Annotated[list[str] | None, typer.Option(help="A life area to leave out. May be repeated.")]
Router = Annotated[Literal["model", "local"] | None, typer.Option(help="With --llm, `local` saves the call.")]


def _show_context(shell: Shell, context: Context, wanted: str) -> None:
    if context.warning:
        warn(context.warning)
    if not context.text and not shell.as_json:
        warn(f"Nothing remembered for {shell.user!r} {wanted} and fits the budget.", "dim")
    shell.show(context, *filter(None, [context.text]))


@command()
def recall(
    shell: Shell,
    query: str,
    budget: Budget = 1500,
    now: Now = None,
    since: Annotated[str | None, typer.Option(help="Only what was said from this time on.")] = None,
    until: Annotated[str | None, typer.Option(help="Only what was said up to this time.")] = None,
    exclude_area: Areas = None,
    router: Router = None,
) -> None:
    """Print the context for a request."""
    with shell.open(router=router) as memory:
        context = memory.recall(
            query, user_id=shell.user, budget=budget, now=now, since=since, until=until, exclude_areas=exclude_area
        )
    _show_context(shell, context, "bears on that")


@command()
def profile(shell: Shell, budget: Budget = 500, exclude_area: Areas = None) -> None:
    """Print who this person is, for a system prompt."""
    with shell.open(reasoning=False) as memory:
        context = memory.profile(user_id=shell.user, budget=budget, exclude_areas=exclude_area)
    _show_context(shell, context, "describes them")


@command()
def ask(shell: Shell, query: str, budget: Budget = 1500, router: Router = None) -> None:
    """Have the model answer from memory, with citations. Needs --llm."""
    with shell.open(router=router) as memory:
        answer = memory.ask(query, user_id=shell.user, budget=budget)
    cited = [
        f"[{number}] {item.text} ({day(item.sources[0].at)}, {one_line(item.id)})"
        for number, item in enumerate(answer.citations, 1)
    ]
    shell.show(answer, answer.text, *cited)


@command()
def tree(
    shell: Shell,
    history: Annotated[bool, typer.Option("--history", help="Add superseded and pruned nodes.")] = False,
    every_leaf: Annotated[
        bool, typer.Option("--all", help="Show every leaf, not the latest five of each list.")
    ] = False,
) -> None:
    """Show the root memories, claims, patterns and leaves."""
    with shell.open(reasoning=False) as memory:
        nodes = memory.nodes(user_id=shell.user, history=history)
        stored = memory.status(user_id=shell.user).messages
    empty = f"Nothing is known about {shell.user!r} yet. Try `rootwise add` or `rootwise import`."
    if stored:
        empty = f"No lasting fact was found in {views.count(stored, 'message')}. `rootwise recall` searches the text."
    shell.show(nodes, views.forest(nodes, None if every_leaf else 5) if nodes else empty)


@command()
def messages(shell: Shell, session: Annotated[str | None, typer.Option(help="Only this conversation.")] = None) -> None:
    """List what was said, with the ids of messages and sessions."""
    with shell.open(reasoning=False) as memory:
        found = memory.messages(user_id=shell.user, session_id=session)
    rows = [(m.id, m.session_id or "-", day(m.at), f"{m.name or m.role}: {m.content}") for m in found]
    shell.show(found, *filter(None, ["\n".join("  ".join(map(one_line, row)) for row in rows)]))


@command()
def explain(shell: Shell, id: str) -> None:
    """Show the paths from a node down to dated quotes."""
    with shell.open(reasoning=False) as memory:
        explanation = memory.explain(id, user_id=shell.user)
    shell.show(explanation, str(explanation))
