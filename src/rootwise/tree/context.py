"""What the life cycle calls on."""

from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from rootwise.nodes import AnyNode
from rootwise.reasoning.protocol import Meter, Reasoner

_Node = TypeVar("_Node", bound=AnyNode)


class NodeEncoder(Protocol):
    def nodes(self, batch: list[_Node]) -> list[_Node]:
        """The nodes with their vectors."""


@dataclass(frozen=True)
class ReasoningContext:
    """The reasoner and the encoder, with the meter of the operation in hand."""

    reasoner: Reasoner
    encoder: NodeEncoder
    meter: Meter = field(default_factory=Meter)
