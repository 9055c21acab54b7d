"""Fits the one network shape that every head uses."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from rootwise.reasoning.local.features import Example

Weights = dict[str, np.ndarray]
# The class number that the loss passes over.
UNKNOWN = -100
# Unit vectors have small entries, so they are scaled up for training. Export folds the scale into the weights.
_SCALE = 8.0
_TEMPERATURE = 0.08


class Network(nn.Module):
    """A linear map plus one hidden layer. As a `residual` it starts as the identity."""

    def __init__(self, inputs: int, hidden: int, outputs: int, dropout: float, *, residual: bool = False) -> None:
        super().__init__()
        self.direct, self.into = nn.Linear(inputs, outputs), nn.Linear(inputs, hidden)
        self.out = nn.Linear(hidden, outputs, bias=False)
        self.dropout, self.residual = nn.Dropout(dropout), residual
        for parameter in (self.direct.weight, self.direct.bias, self.out.weight):
            nn.init.zeros_(parameter)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        inputs = self.dropout(inputs * _SCALE)
        outputs = self.direct(inputs) + self.out(self.dropout(torch.relu(self.into(inputs))))
        return outputs + inputs if self.residual else outputs

    def export(self, name: str) -> Weights:
        direct = self.direct.weight.T + (torch.eye(self.direct.in_features) if self.residual else 0)
        parts = {"direct": direct * _SCALE, "bias": self.direct.bias, "into": self.into.weight.T * _SCALE}
        parts |= {"offset": self.into.bias, "out": self.out.weight.T}
        return {f"{name}.{part}": value.detach().numpy() for part, value in parts.items()}


def optimise(
    modules: Sequence[nn.Module], loss: Callable[[torch.Tensor], torch.Tensor], size: int, epochs: int, rate: float,
    decay: float, batch: int = 128,
) -> None:  # fmt: skip
    """Minimise a loss over shuffled batches of row numbers."""
    groups = [{"params": m.parameters(), "lr": rate * (8 if isinstance(m, nn.EmbeddingBag) else 1)} for m in modules]
    optimiser = torch.optim.AdamW(groups, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.02, epochs * -(-size // batch))
    for _ in range(epochs):
        for rows in torch.randperm(size).split(batch):
            optimiser.zero_grad()
            loss(rows).backward()
            optimiser.step()
            schedule.step()
    for module in modules:
        module.eval()


def classifier(
    name: str, examples: Sequence[Example], targets: np.ndarray, sizes: Sequence[int], *, buckets: int = 0,
    hidden: int = 96, epochs: int = 12, weights: Sequence[float] | None = None,
) -> Weights:  # fmt: skip
    """`targets` has a column of class numbers for each output, whose numbers of classes are `sizes`."""
    torch.manual_seed(0)
    dense = torch.tensor(np.stack([example.dense for example in examples]))
    classes, share = torch.tensor(targets), torch.tensor(weights or [1.0] * len(examples))
    network = Network(dense.shape[1], hidden, sum(sizes), dropout=0.25)
    words = nn.EmbeddingBag(buckets or 1, sum(sizes), mode="sum")
    nn.init.zeros_(words.weight)
    bags = [torch.tensor(example.sparse, dtype=torch.long) % (buckets or 1) for example in examples]
    lengths = torch.tensor([len(bag) for bag in bags])

    def loss(rows: torch.Tensor) -> torch.Tensor:
        logits = network(dense[rows])
        if buckets:
            flat, counts = torch.cat([bags[row] for row in rows.tolist()]), lengths[rows]
            kept = functional.dropout(torch.ones(len(flat)), 0.3)
            logits = logits + words(flat, counts.cumsum(0) - counts, kept) / counts.sqrt()[:, None]
        parts = zip(logits.split(list(sizes), dim=1), classes[rows].T, strict=True)
        return (sum(functional.cross_entropy(*part, reduction="none") for part in parts) * share[rows]).mean()

    optimise([network, words], loss, len(examples), epochs, rate=3e-3, decay=0.05)
    return network.export(name) | ({f"{name}.words": words.weight.detach().numpy()} if buckets else {})


def towers(
    names: tuple[str, str], queries: np.ndarray, targets: np.ndarray, groups: np.ndarray, distractors: np.ndarray,
    epochs: int, hidden: int, rate: float = 5e-4, batch: int = 256,
) -> Weights:  # fmt: skip
    """Two maps that bring each query near its target, and away from the distractors and from other groups' targets."""
    torch.manual_seed(0)
    asked, wanted, group, others = map(torch.tensor, (queries, targets, groups, distractors))
    maps = [Network(asked.shape[1], hidden, asked.shape[1], dropout=0.3, residual=True) for _ in names]

    def loss(rows: torch.Tensor) -> torch.Tensor:
        candidates = torch.cat([wanted[rows], others[torch.randint(len(others), (len(rows) // 2,))]])
        logits = functional.normalize(maps[0](asked[rows])) @ functional.normalize(maps[1](candidates)).T / _TEMPERATURE
        twins = (group[rows, None] == group[None, rows]) & ~torch.eye(len(rows), dtype=torch.bool)
        logits = logits.masked_fill(functional.pad(twins, (0, len(candidates) - len(rows))), -1e4)
        return functional.cross_entropy(logits, torch.arange(len(rows)))

    optimise(maps, loss, len(asked), epochs, rate=rate, decay=0.1, batch=batch)
    return maps[0].export(names[0]) | maps[1].export(names[1])
