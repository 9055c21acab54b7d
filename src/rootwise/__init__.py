"""Long-term memory for assistants that understands the user and can show why."""

from rootwise.async_memory import AsyncMemory
from rootwise.config import Config
from rootwise.embedding import Embedder
from rootwise.errors import InputError, ModelError, NotFoundError, RootwiseError, StoreError
from rootwise.memory import Memory
from rootwise.records import Message, Source
from rootwise.remote_embedding import OpenAIEmbedder
from rootwise.results import Answer, Context, Explanation, ImportReport, Item, Node, Receipt, Status, Usage

__all__ = [
    "Answer",
    "AsyncMemory",
    "Config",
    "Context",
    "Embedder",
    "Explanation",
    "ImportReport",
    "InputError",
    "Item",
    "Memory",
    "Message",
    "ModelError",
    "Node",
    "NotFoundError",
    "OpenAIEmbedder",
    "Receipt",
    "RootwiseError",
    "Source",
    "Status",
    "StoreError",
    "Usage",
]
