"""What the life cycle calls on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rootwise.config import Config
from rootwise.reasoning.protocol import Meter, Reasoner
from rootwise.records import TreeNode


@dataclass(frozen=True)
class Judges:
    """The reasoner, the thresholds and the encoder of nodes, with the meter of the operation in hand."""

    reasoner: Reasoner
    config: Config
    encode: Callable[[Sequence[TreeNode]], list[TreeNode]]
    meter: Meter = field(default_factory=Meter)
