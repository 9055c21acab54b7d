"""Long-term memory for assistants that understands the user and can show why."""

# Every name loads when it is first used, so that a hook, which needs none of them, starts at once.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from rootwise.async_memory import AsyncMemory
    from rootwise.client import Client
    from rootwise.config import Config
    from rootwise.embedding import Embedder
    from rootwise.errors import InputError, ModelError, NotFoundError, RootwiseError, StoreError
    from rootwise.memory import Memory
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
    from rootwise.service.addon import AddOn

__all__ = [
    "AddOn",
    "Answer",
    "ApiKey",
    "AsyncMemory",
    "Client",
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

# The module of each name that is not in `results`.
_MODULES = {"AddOn": "service.addon", "AsyncMemory": "async_memory", "Client": "client", "Config": "config"}
_MODULES |= {"Embedder": "embedding", "Memory": "memory", "OpenAIEmbedder": "remote_embedding"}
_MODULES |= dict.fromkeys(["ApiKey", "Message", "Source"], "records")
_MODULES |= {name: "errors" for name in __all__ if name.endswith("Error")}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module 'rootwise' has no attribute {name!r}")
        return getattr(import_module(f"rootwise.{_MODULES.get(name, 'results')}"), name)


def __dir__() -> list[str]:
    return __all__
