"""Builds the engine's parts from the arguments of `Memory`."""

from typing import TYPE_CHECKING

from rootwise.config import Config
from rootwise.embedding import Embedder
from rootwise.engine.encoding import Encoder
from rootwise.engine.workspace import Workspace
from rootwise.errors import InputError, RootwiseError
from rootwise.models.bundle import Bundle, shipped_bundle
from rootwise.reasoning.llm.providers import open_model
from rootwise.reasoning.local.reasoner import LocalReasoner
from rootwise.reasoning.protocol import Reasoner
from rootwise.store.database import Database, Location

if TYPE_CHECKING:
    from rootwise.engine.broker import Broker


def assemble(
    db: Location, llm: object, base_url: str | None, embedder: Embedder | None, config: Config | None
) -> Workspace:
    """Every argument is checked before the store is opened, so that a mistake creates no file."""
    config = config or Config()
    if not isinstance(config, Config):
        raise InputError(f"config must be a rootwise.Config, not {type(config).__name__}.")
    bundle = shipped_bundle()
    embedder = embedder or bundle.encoder
    if not isinstance(getattr(embedder, "name", None), str) or not callable(getattr(embedder, "embed", None)):
        raise InputError("embedder must have a `name` string and an `embed(texts)` method.")
    reasoner = _reasoner(llm, base_url, bundle, config)
    try:
        return Workspace(Database(db), Encoder(embedder, bundle.encoder), reasoner, bundle, config)
    except BaseException:
        reasoner.close()
        raise


def open_broker(space: Workspace, url: str) -> "Broker":
    try:
        from rootwise.engine.broker import Broker
    except ImportError as error:
        raise RootwiseError(f"A broker needs rootwise's `worker` extra: pip install '.[worker]'. ({error})") from error
    try:
        return Broker(space, url)
    except ValueError:
        raise InputError("broker is not a valid URL. Use redis://HOST:PORT/NUMBER.") from None


def _reasoner(llm: object, base_url: str | None, bundle: Bundle, config: Config) -> Reasoner:
    if llm is None:
        if base_url is not None:
            raise InputError("llm_base_url needs an llm, such as 'openai:MODEL'.")
        return LocalReasoner(bundle, config)
    model = open_model(llm, base_url)
    # Imported late: the model libraries are an extra, and slow to load.
    from rootwise.reasoning.llm.reasoner import ModelReasoner

    return ModelReasoner(model, bundle, config, owns_model=isinstance(llm, str))
