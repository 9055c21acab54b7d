"""What every reader yields."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from rootwise.contract.arguments import DateOrder
from rootwise.errors import InputError

ROLES = {"user": "user", "human": "user", "me": "user", "you": "user", "system": "system", "developer": "system"}
ROLES |= dict.fromkeys(["assistant", "gpt", "chatgpt", "claude", "bard", "bing", "ai", "bot", "model"], "assistant")
ROLES |= dict.fromkeys(["tool", "function", "observation", "function_call"], "tool") | {"other": "other"}


@dataclass(frozen=True)
class Options:
    me: str | None = None
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class Entry:
    """One message as `add` takes it, unchecked, and where in the file it stands."""

    format: str
    where: str
    session_id: str | None
    message: dict[str, Any]


@dataclass(frozen=True)
class Skipped:
    where: str
    reason: str


Record = Entry | Skipped


def role_of(label: object) -> object:
    """The role that a format's label means. An unknown label is passed on, for `add` to name in its error."""
    return ROLES.get(str(label).strip().lower(), label)


def speaker(name: str, options: Options) -> dict[str, str]:
    return {"role": "user" if _plain(name) == _plain(options.me or "") else "other", "name": name}


def require_me(names: Iterable[str], options: Options, where: str) -> None:
    """In a chat between people only the user can say which of them they are."""
    counts = Counter(names)
    if counts and _plain(options.me or "") not in map(_plain, counts):
        listed = ", ".join(f"{name!r} ({count})" for name, count in counts.most_common(30))
        problem = f"no one is called {options.me!r}" if options.me else "several people may speak"
        raise InputError(
            f"In {where}, {problem}. The speakers: {listed}. Say which one you are.", code="speaker_needed"
        )


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())


def live_branch(nodes: dict[str, Any], last: object, parent_key: str) -> Iterator[tuple[str, Any]]:
    """From the first message to the current one, leaving out the branches that edits and retries abandoned."""
    if last not in nodes:
        parents = {node.get(parent_key) for node in nodes.values()}
        last = next((id_ for id_ in reversed(nodes) if id_ not in parents), None)
    path: dict[str, Any] = {}
    while isinstance(last, str) and last in nodes and last not in path:
        path[last], last = nodes[last], nodes[last].get(parent_key)
    return reversed(path.items())
