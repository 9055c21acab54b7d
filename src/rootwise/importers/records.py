"""What every reader yields."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rootwise.contract.arguments import DateOrder

FIRST_RELEASE = "rootwise 0.1"
ROLES = {"user": "user", "human": "user", "me": "user", "you": "user", "system": "system", "developer": "system"}
ROLES |= dict.fromkeys(["assistant", "gpt", "chatgpt", "claude", "bard", "bing", "ai", "bot", "model"], "assistant")
ROLES |= dict.fromkeys(["tool", "function", "observation", "function_call"], "tool") | {"other": "other"}


@dataclass(frozen=True)
class Options:
    me: str | None = None
    date_order: DateOrder | None = None

    def is_me(self, name: str) -> bool:
        return self.me is not None and name.casefold().split() == self.me.casefold().split()


@dataclass(frozen=True)
class Entry:
    """One message as `add` takes it, unchecked, and where in the file it stands."""

    format: str
    where: str
    session_id: str | None
    message: dict[str, Any]
    # Who sent it, in a file that names people. The user has to be one of them.
    author: str | None = None
    scope: str | None = None
    # The file holds a copy of it for each conversation, and only the first counts.
    copied: bool = False


@dataclass(frozen=True)
class Skipped:
    where: str
    reason: str
    # For a message that is skipped since another person wrote it.
    format: str = ""
    author: str | None = None


@dataclass(frozen=True)
class UnreadDate:
    where: str
    text: str


@dataclass(frozen=True)
class LeftOut:
    """A whole file that is not read."""

    reason: str


@dataclass(frozen=True)
class Misreading:
    """What an earlier import of the same file may have stored by mistake, so that this one can take it back."""

    # Such as another date order, or `FIRST_RELEASE`.
    cause: str
    entry: Entry
    # Whether the file was divided into other messages then, so that `entry.where` locates none of today's.
    divided_otherwise: bool = False


Record = Entry | Skipped | UnreadDate | LeftOut | Misreading


def role_of(label: object) -> object:
    """The role that a format's label means. An unknown label is passed on, for `add` to name in its error."""
    return ROLES.get(str(label).strip().lower(), label)


def speaker(name: str, options: Options) -> dict[str, str]:
    """In a chat between people only the user can say which of them they are."""
    return {"role": "user" if options.is_me(name) else "other", "name": name}


def live_branch(nodes: dict[str, Any], last: object, parent_key: str) -> Iterator[tuple[str, Any]]:
    """From the first message to the current one, leaving out the branches that edits and retries abandoned."""
    if last not in nodes:
        parents = {node.get(parent_key) for node in nodes.values()}
        last = next((id_ for id_ in reversed(nodes) if id_ not in parents), None)
    path: dict[str, Any] = {}
    while isinstance(last, str) and last in nodes and last not in path:
        path[last], last = nodes[last], nodes[last].get(parent_key)
    return reversed(path.items())
