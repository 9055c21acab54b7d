"""Builds the parts from what `Memory` was given, and says which use case answers each request, with which parts."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeVar

from rootwise.config import Config
from rootwise.contract import inspector, requests
from rootwise.contract.requests import Request
from rootwise.embedding import Embedder
from rootwise.errors import InputError, RootwiseError
from rootwise.models.bundle import Bundle
from rootwise.reasoning.llm.providers import open_model
from rootwise.reasoning.local.reasoner import LocalReasoner
from rootwise.reasoning.protocol import Reasoner
from rootwise.recall.index import Index
from rootwise.runtime.background import Background, Scheduler
from rootwise.runtime.derive import Deriver
from rootwise.runtime.encoding import Encoder
from rootwise.runtime.users import Users
from rootwise.service import archive, browse
from rootwise.service.add import Intake, add
from rootwise.service.correct import correct
from rootwise.service.feedback import feedback
from rootwise.service.forget import forget
from rootwise.service.importing import import_chats, undo_import
from rootwise.service.inspector import conversations, detail, nodes, overview
from rootwise.service.recall import Retriever, ask
from rootwise.service.rederive import consolidate, rebuild
from rootwise.service.reinstate import reinstate
from rootwise.store.database import Database, Location

_Request = TypeVar("_Request", bound=Request[Any])


@dataclass(frozen=True)
class Parts:
    """All that one process has open."""

    database: Database
    intake: Intake
    deriver: Deriver
    retriever: Retriever
    scheduler: Scheduler
    use_cases: dict[type, Callable[[Any], Any]]
    close: Callable[[], None]


def open_parts(
    db: Location,
    make_reasoner: Callable[[], Reasoner],
    encoder: Encoder,
    bundle: Bundle,
    config: Config,
    broker: str | None,
    count_tokens: Callable[[str], int],
    *,
    routes_by_model: bool,
) -> Parts:
    with ExitStack() as opened:
        reasoner = make_reasoner()
        opened.callback(reasoner.close)
        database = Database(db)
        users = Users(database, bundle, encoder.embedder.name, config.cache_bytes)
        opened.callback(users.close)
        with database.whole() as store:
            users.require_embedder(store.encoder())
        intake, deriver = Intake(users, encoder, reasoner.name), Deriver(users, reasoner, encoder)
        scheduler = _open_scheduler(broker, deriver, config)
        opened.callback(scheduler.close)
        scheduler.resume()
        router = reasoner if routes_by_model else None
        retriever = Retriever(users, bundle, encoder.embedder, router, count_tokens, config)
        use_cases = _use_cases(intake, deriver, retriever, scheduler, bundle, config)
        return Parts(database, intake, deriver, retriever, scheduler, use_cases, opened.pop_all().close)


def _use_cases(
    intake: Intake, deriver: Deriver, retriever: Retriever, scheduler: Scheduler, bundle: Bundle, config: Config
) -> dict[type, Callable[[Any], Any]]:
    users, table = deriver.users, {}

    def answer(kind: type[_Request], use_case: Callable[[_Request], object]) -> None:
        table[kind] = use_case

    def show(kind: type[_Request], view: Callable[[_Request, Index], object]) -> None:
        def with_the_index(request: _Request) -> object:
            with users.index(request.user_id) as index:
                return view(request, index)

        answer(kind, with_the_index)

    answer(requests.Add, lambda request: add(request, intake, deriver, scheduler, config))
    answer(requests.Recall, retriever.recall)
    answer(requests.Profile, retriever.profile)
    answer(requests.Search, retriever.search)
    answer(requests.Feedback, lambda request: feedback(request, users, bundle.encoder, config))
    answer(requests.ListPeople, lambda request: browse.people(request, users))
    answer(requests.Ask, lambda request: ask(request, retriever, deriver.reasoner))
    answer(requests.ListNodes, lambda request: browse.nodes(request, users))
    answer(requests.ListMessages, lambda request: browse.messages(request, users.database))
    answer(requests.Explain, lambda request: browse.explanation(request, users))
    answer(requests.GetStatus, lambda request: browse.status(request, users))
    answer(requests.Correct, lambda request: correct(request, deriver, scheduler, bundle, config))
    answer(requests.Forget, lambda request: forget(request, deriver, scheduler))
    answer(requests.Consolidate, lambda request: consolidate(request, deriver, bundle.version))
    answer(requests.Rebuild, lambda request: rebuild(request, deriver, bundle.version))
    answer(requests.Export, lambda request: archive.export(request, users.database))
    answer(requests.Restore, lambda request: archive.restore(request, intake))
    answer(requests.ImportChats, lambda request: import_chats(request, intake, deriver, scheduler, config))
    answer(requests.UndoImport, lambda request: undo_import(request, deriver, scheduler))
    answer(inspector.Reinstate, lambda request: reinstate(request, deriver, scheduler))
    show(inspector.GetOverview, overview.overview)
    show(inspector.ListPaths, nodes.paths)
    show(inspector.ListRoots, nodes.roots)
    show(inspector.ListFacts, nodes.facts)
    show(inspector.GetCards, detail.cards)
    show(inspector.GetDetail, detail.detail)
    show(inspector.FindConversations, conversations.find)
    show(inspector.GetConversation, conversations.conversation)
    show(inspector.ListImports, conversations.imports)
    return dict(table)


def checked_encoder(embedder: Embedder | None, bundle: Bundle) -> Encoder:
    embedder = embedder or bundle.encoder
    if not isinstance(getattr(embedder, "name", None), str) or not callable(getattr(embedder, "embed", None)):
        raise InputError("embedder must have a `name` string and an `embed(texts)` method.")
    return Encoder(embedder, bundle.encoder)


def open_reasoner(llm: object, base_url: str | None, api_key: str | None, bundle: Bundle, config: Config) -> Reasoner:
    if llm is None:
        if base_url is not None:
            raise InputError("llm_base_url needs an llm, such as 'openai:MODEL'.")
        return LocalReasoner(bundle)
    model = open_model(llm, base_url, api_key)
    # Imported late: the model libraries are an extra, and slow to load.
    from rootwise.reasoning.llm.reasoner import ModelReasoner

    return ModelReasoner(model, bundle, config, owns_model=isinstance(llm, str))


def _open_scheduler(broker: str | None, deriver: Deriver, config: Config) -> Scheduler:
    if broker is None:
        return Background(deriver, config.background_threads)
    try:
        from rootwise.runtime.broker import Broker
    except ImportError as error:
        raise RootwiseError(f"A broker needs rootwise's `worker` extra: pip install '.[worker]'. ({error})") from error
    try:
        return Broker(deriver, broker, config.sweep_interval)
    except ValueError:
        raise InputError("broker is not a valid URL. Use redis://HOST:PORT/NUMBER.") from None
