"""Commands that show what is remembered."""

from typing import Annotated, Any, Literal

import typer

from rootwise.cli import views
from rootwise.cli.app import Shell, command, warn
from rootwise.contract import requests
from rootwise.results import Context
from rootwise.text.dates import day
from rootwise.text.safety import one_line

_NO_MATCH = "Nothing matches. What was said in a scope is searched only with --scope."
Router = Annotated[Literal["model", "local"] | None, typer.Option(help="With --llm, `local` saves the call.")]


def _show_context(shell: Shell, context: Context, wanted: str) -> None:
    if context.warning:
        warn(context.warning)
    if not context.text and not shell.as_json:
        warn(f"Nothing remembered for {shell.user!r} {wanted} and fits the budget.", None)
    shell.show(context, *filter(None, [context.text]))


@command(request=requests.Recall)
def recall(shell: Shell, router: Router = None, **arguments: Any) -> None:
    """Print the context for a request."""
    with shell.open(router=router) as memory:
        _show_context(shell, memory.recall(**arguments), "bears on that")


@command(request=requests.Profile)
def profile(shell: Shell, **arguments: Any) -> None:
    """Print who this person is, for a system prompt."""
    with shell.open(reasoning=False) as memory:
        _show_context(shell, memory.profile(**arguments), "describes them")


@command(request=requests.Search)
def search(shell: Shell, **arguments: Any) -> None:
    """List the messages and nodes that match a query, best first."""
    with shell.open(reasoning=False) as memory:
        found = memory.search(**arguments)
    rows = [
        (
            f"{match.score:.3f}",
            match.id,
            day(match.sources[0].at),
            ("[outdated] " if match.outdated else "") + match.text,
        )
        for match in found
    ]
    shell.show(found, "\n".join("  ".join(map(one_line, row)) for row in rows) or _NO_MATCH)


@command(request=requests.ListPeople)
def people(shell: Shell, **arguments: Any) -> None:
    """List the people and pets in the user's life, with what is known of each."""
    with shell.open(reasoning=False) as memory:
        found = memory.people(**arguments)
    lines = []
    for person in found:
        lines.append(one_line(f"{person.name} ({person.relation})" if person.name else person.relation.capitalize()))
        lines += [f"  {one_line(leaf.text)} ({day(leaf.sources[0].at)})" for leaf in person.leaves]
    shell.show(found, "\n".join(lines) or "Nobody is known yet.")


@command(request=requests.Ask)
def ask(shell: Shell, router: Router = None, **arguments: Any) -> None:
    """Have the model answer from memory, with citations. Needs --llm."""
    with shell.open(router=router) as memory:
        answer = memory.ask(**arguments)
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
    from rootwise.cli.forest import forest

    with shell.open(reasoning=False) as memory:
        nodes = memory.nodes(user_id=shell.user, history=history)
        stored = memory.status(user_id=shell.user).messages
    empty = f"Nothing is known about {shell.user!r} yet. Try `rootwise add` or `rootwise import`."
    if stored:
        empty = f"No lasting fact was found in {views.count(stored, 'message')}. `rootwise recall` searches the text."
    shell.show(nodes, forest(nodes, None if every_leaf else 5) if nodes else empty)


@command(request=requests.ListMessages)
def messages(shell: Shell, **arguments: Any) -> None:
    """List what was said, with the ids of messages and sessions."""
    with shell.open(reasoning=False) as memory:
        found = memory.messages(**arguments)
    rows = [(m.id, m.session_id or "-", day(m.at), f"{m.name or m.role}: {m.content}") for m in found]
    shell.show(found, *filter(None, ["\n".join("  ".join(map(one_line, row)) for row in rows)]))


@command(request=requests.Explain)
def explain(shell: Shell, **arguments: Any) -> None:
    """Show the paths from a node down to dated quotes."""
    with shell.open(reasoning=False) as memory:
        explanation = memory.explain(**arguments)
    shell.show(explanation, str(explanation))
