"""Every per-user call. A field here becomes an argument in Python, in REST and on the command line."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Generic, TypeVar

from rootwise.contract.arguments import (
    Areas,
    Budget,
    Correction,
    DateOrder,
    FilePath,
    Id,
    JsonObject,
    Kind,
    LastMoment,
    Limit,
    Moment,
    NodeLevel,
    Offset,
    Option,
    OptionalId,
    Reporter,
    Seconds,
    Switch,
    Turns,
    arguments_of,
    one_of,
)
from rootwise.contract.values import moment
from rootwise.errors import InputError
from rootwise.records import Message
from rootwise.results import Answer, Context, Explanation, ImportReport, Match, Node, Person, Receipt, Status

Result = TypeVar("Result")

_Query = Annotated[Turns, "A string, or the latest messages."]
_Budget = Annotated[Budget, "The most tokens in the context."]
_SeenFrom = Annotated[OptionalId, "An app, agent or repository. What was said in any other scope is left out."]
_Progress = Annotated[Reporter, "Called with a stage's name, how much is done, and the total if it is known."]


@dataclass(frozen=True, kw_only=True)
class Request(Generic[Result]):
    """Making one checks its arguments."""

    # The method and the path under /v1.
    route: ClassVar[str]

    user_id: Annotated[Id, "Whose memory."]

    def __post_init__(self) -> None:
        for argument in arguments_of(type(self)):
            value = getattr(self, argument.name)
            if argument.kind.check and not (value is None and argument.default is None):
                object.__setattr__(self, argument.name, argument.kind.check(value, argument.name))


@dataclass(frozen=True, kw_only=True)
class AtATime(Request[Result]):
    now: Annotated[Moment, "The present time, as ISO 8601 or an epoch. Default: the clock's."] = None

    def present(self) -> datetime:
        return moment(self.now, "now") or datetime.now(UTC)


@dataclass(frozen=True, kw_only=True)
class Narrowed(AtATime[Result]):
    scope: _SeenFrom = None
    since: Annotated[Moment, "Only what was said from this time on."] = None
    until: Annotated[LastMoment, "Only what was said up to this time."] = None
    where: Annotated[JsonObject, "Only messages whose metadata has these values. A list means any of its own."] = None
    exclude_session: Annotated[OptionalId, "A session to leave out, such as the one already in the prompt."] = None
    exclude_areas: Annotated[Areas, Option("--exclude-area"), "Life areas to leave out."] = None


@dataclass(frozen=True, kw_only=True)
class Paged(Request[Result]):
    limit: Annotated[Limit, "The most to return."] = None
    offset: Annotated[Offset, "How many to skip."] = 0


@dataclass(frozen=True)
class Add(Request[Receipt]):
    """Store messages durably and searchably, then understand them."""

    route = "POST /messages"

    messages: Annotated[Turns, "A string, a message with `role` and `content`, or a list of either."]
    _: KW_ONLY
    session_id: Annotated[OptionalId, Option("--session"), "The conversation that they belong to."] = None
    at: Annotated[Moment, "When they were said, as ISO 8601 or an epoch. Default: now."] = None
    metadata: Annotated[JsonObject, "JSON values to keep with them, which `where` can select."] = None
    scope: Annotated[OptionalId, "The app, agent or repository in which alone they are to be recalled."] = None
    wait: Annotated[Switch, Option(None), "Whether to understand them now, and not in the background."] = True


@dataclass(frozen=True)
class Recall(Narrowed[Context]):
    """What bears on a request, within a token budget."""

    route = "POST /recall"

    query: _Query
    _: KW_ONLY
    budget: _Budget = 1500
    timeout: Annotated[Seconds, "The most seconds to wait for a model's routing. Then the local router does it."] = None


@dataclass(frozen=True, kw_only=True)
class Profile(Narrowed[Context]):
    """Who this person is, for a system prompt."""

    route = "POST /profile"

    budget: _Budget = 500


@dataclass(frozen=True)
class Search(Narrowed[list[Match]]):
    """The messages and nodes that match a query, best first, with no budget and no rendering."""

    route = "POST /search"

    query: _Query
    _: KW_ONLY
    limit: Annotated[Budget, "The most to return."] = 20


@dataclass(frozen=True, kw_only=True)
class ListPeople(Request[list[Person]]):
    """The people and pets in the user's life, with what is known of each."""

    route = "GET /people"

    scope: _SeenFrom = None


@dataclass(frozen=True)
class Feedback(Request[Receipt]):
    """Say whether an item bore on a request. This user's like requests then recall it, or leave it out."""

    route = "POST /feedback"

    query: _Query
    id: Annotated[Id, "The id of a node or a message."]
    _: KW_ONLY
    helpful: Annotated[Switch, Option("--helpful/--unhelpful"), "Whether it bore on the request."]


@dataclass(frozen=True)
class Ask(AtATime[Answer]):
    """Recall, then have the model answer with citations. It needs an LLM."""

    route = "POST /ask"

    query: _Query
    _: KW_ONLY
    budget: _Budget = 1500
    scope: _SeenFrom = None


@dataclass(frozen=True, kw_only=True)
class ListNodes(Paged[list[Node]]):
    """The tree's nodes, oldest first."""

    route = "GET /nodes"

    level: Annotated[NodeLevel | None, one_of(NodeLevel), "Only this level."] = None
    history: Annotated[Switch, "Whether to add superseded and pruned nodes."] = False


@dataclass(frozen=True, kw_only=True)
class ListMessages(Paged[list[Message]]):
    """The stored messages, in the order in which they were said."""

    route = "GET /messages"

    session_id: Annotated[OptionalId, Option("--session"), "Only this conversation."] = None


@dataclass(frozen=True)
class Explain(Request[Explanation]):
    """The paths from a node or message down to dated quotes, and how its confidence moved."""

    route = "GET /explain"

    id: Annotated[Id, "The id of a node or a message."]


@dataclass(frozen=True)
class GetStatus(Request[Status]):
    """Count a user's messages, nodes and pending work."""

    route = "GET /status"


@dataclass(frozen=True)
class Correct(Request[Receipt]):
    """Override a node with the user's own word. The receipt's first `created` id is the new leaf."""

    route = "POST /correct"

    id: Annotated[Id, "The id of the node that is wrong."]
    text: Annotated[Correction, "What is true, in the user's words."]


@dataclass(frozen=True, kw_only=True)
class Forget(Request[Receipt]):
    """Erase exactly one target for good, with the assistant's echoes of it and all text derived from it."""

    route = "POST /forget"

    message_id: Annotated[OptionalId, Option("--message"), "The id of a message."] = None
    node_id: Annotated[OptionalId, Option("--node"), "The id of a node."] = None
    session_id: Annotated[OptionalId, Option("--session"), "The id of a session."] = None
    scope: Annotated[OptionalId, "All that was said in this scope."] = None
    until: Annotated[LastMoment, "All that was said up to this time."] = None
    everything: Annotated[Switch, "All about this user."] = False
    dry_run: Annotated[Switch, "Only show what would go."] = False

    def __post_init__(self) -> None:
        given = self.message_id, self.node_id, self.session_id, self.scope, self.until, self.everything
        targets = [target for target in given if target is not None and target is not False]
        if not isinstance(self.everything, bool) or len(targets) != 1:
            raise InputError(
                "forget takes exactly one of message_id, node_id, session_id, scope, until and everything=True."
            )
        super().__post_init__()


@dataclass(frozen=True, kw_only=True)
class Consolidate(Request[Receipt]):
    """Finish pending work, retry failed messages, and run the offline pass."""

    route = "POST /consolidate"

    now: Annotated[Moment, "The present time, for pruning. Default: that of the latest message."] = None
    progress: _Progress = None


@dataclass(frozen=True, kw_only=True)
class Rebuild(Request[Receipt]):
    """Derive the tree again with the present reasoner. Corrections are kept, and forgotten text stays forgotten."""

    route = "POST /rebuild"

    progress: _Progress = None


@dataclass(frozen=True)
class Export(Request[list[str]]):
    """Everything about a user, as versioned JSON Lines."""

    route = "GET /export"


@dataclass(frozen=True)
class Restore(Request[Receipt]):
    """Load an export into a user who has no memory yet."""

    route = "POST /restore"

    lines: Annotated[Iterable[str] | str, Kind(None, None, None), "The lines of an export, or its open file."]


@dataclass(frozen=True)
class ImportChats(Request[ImportReport]):
    """Import and understand a chat export or notes. Importing again adds only what is new."""

    route = "POST /import"

    path: Annotated[FilePath, "A file, a folder or a zip."]
    _: KW_ONLY
    me: Annotated[OptionalId, "The user's name in a chat between people."] = None
    date_order: Annotated[DateOrder | None, one_of(DateOrder), "How to read a date such as 01/02/24."] = None
    dry_run: Annotated[Switch, "Only preview it, and estimate the model's calls. Store nothing."] = False
    wait: Annotated[Switch, Option(None), "Whether to understand it now, and not in the background."] = True
    progress: _Progress = None


@dataclass(frozen=True)
class UndoImport(Request[Receipt]):
    """Erase the messages that an import added, and all that was derived from them. They can be imported again."""

    route = "POST /undo-import"

    id: Annotated[Id, "The `id` in the import's report."]
