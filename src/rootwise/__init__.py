"""Long-term memory for assistants that understands the user and can show why."""

from importlib import import_module
from typing import TYPE_CHECKING

from rootwise.config import Config
from rootwise.errors import InputError, ModelError, NotFoundError, RootwiseError, StoreError
from rootwise.records import ApiKey, Message, Source
from rootwise.remote_embedding import OpenAIEmbedder
from rootwise.results import (
    Answer,
    Context,
    Explanation,
    ImportReport,
    Item,
    Match,
    Node,
    Person,
    Receipt,
    Status,
    Usage,
)

if TYPE_CHECKING:
    from rootwise.async_memory import AsyncMemory
    from rootwise.embedding import Embedder
    from rootwise.memory import Memory
    from rootwise.service.addon import AddOn

# These bring in numpy and SQLAlchemy, which code that only needs the records or errors should not pay for.
_LATE = {"AddOn": "service.addon", "AsyncMemory": "async_memory", "Embedder": "embedding", "Memory": "memory"}

__all__ = [
    "AddOn",
    "Answer",
    "ApiKey",
    "AsyncMemory",
    "Config",
    "Context",
    "Embedder",
    "Explanation",
    "ImportReport",
    "InputError",
    "Item",
    "Match",
    "Memory",
    "Message",
    "ModelError",
    "Node",
    "NotFoundError",
    "OpenAIEmbedder",
    "Person",
    "Receipt",
    "RootwiseError",
    "Source",
    "Status",
    "StoreError",
    "Usage",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LATE:
            raise AttributeError(f"module 'rootwise' has no attribute {name!r}")
        return getattr(import_module(f"rootwise.{_LATE[name]}"), name)


def __dir__() -> list[str]:
    return __all__
