"""Fits the one network shape that all the small maps use."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

Weights = dict[str, np.ndarray]
_BUCKETS = 2**14
# Unit vectors have small entries, so they are scaled up for training. Export folds the scale into the weights.
_SCALE = 8.0
_TEMPERATURE = 0.08
_BAR, _FACTS_IN_A_HISTORY = 0.3, 40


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


def probe(name: str, vectors: np.ndarray, classes: Sequence[int]) -> Weights:
    """A linear classifier over each text's vector."""
    torch.manual_seed(0)
    dense, targets = torch.tensor(vectors) * _SCALE, torch.tensor(classes)
    linear = nn.Linear(dense.shape[1], max(classes) + 1)
    optimise(
        [linear], lambda rows: functional.cross_entropy(linear(dense[rows]), targets[rows]), len(dense), 20, 3e-3, 0.3
    )
    return {f"{name}.direct": linear.weight.detach().numpy().T * _SCALE, f"{name}.bias": linear.bias.detach().numpy()}


def classifier(
    name: str, vectors: np.ndarray, hashes: Sequence[Sequence[int]], classes: Sequence[int], shares: Sequence[float]
) -> Weights:
    """A network over each text's vector, plus a weight for each of its hashed words. `shares` weighs the texts."""
    torch.manual_seed(0)
    dense, targets, share = torch.tensor(vectors), torch.tensor(classes), torch.tensor(shares)
    network = Network(dense.shape[1], 64, max(classes) + 1, dropout=0.25)
    words = nn.EmbeddingBag(_BUCKETS, max(classes) + 1, mode="sum")
    nn.init.zeros_(words.weight)
    bags = [torch.tensor(own, dtype=torch.long) % _BUCKETS for own in hashes]
    lengths = torch.tensor([len(bag) for bag in bags])

    def loss(rows: torch.Tensor) -> torch.Tensor:
        logits = network(dense[rows])
        flat, counts = torch.cat([bags[row] for row in rows.tolist()]), lengths[rows]
        kept = functional.dropout(torch.ones(len(flat)), 0.3)
        logits = logits + words(flat, counts.cumsum(0) - counts, kept) / counts.sqrt()[:, None]
        return (functional.cross_entropy(logits, targets[rows], reduction="none") * share[rows]).mean()

    optimise([network, words], loss, len(classes), 12, rate=3e-3, decay=0.05)
    return network.export(name) | {f"{name}.words": words.weight.detach().numpy()}


def towers(
    names: tuple[str, str], queries: np.ndarray, targets: np.ndarray, groups: np.ndarray, distractors: np.ndarray,
    epochs: int, hidden: int, rate: float = 5e-4, batch: int = 256, rivals: np.ndarray | None = None,
    idle: np.ndarray | None = None,
) -> Weights:  # fmt: skip
    """Two maps that bring each query near its target, and away from the distractors and from other groups' targets.

    `rivals` has a row for each of the first queries: what resembles that query, and is not its target. With
    `idle` queries, which have no target, it also learns an absolute scale: only a target should pass `_BAR`.
    """
    torch.manual_seed(0)
    asked, wanted, group, others = map(torch.tensor, (queries, targets, groups, distractors))
    near_misses = torch.tensor(targets[:0] if rivals is None else rivals)
    maps = [Network(asked.shape[1], hidden, asked.shape[1], dropout=0.3, residual=True) for _ in names]

    def loss(rows: torch.Tensor) -> torch.Tensor:
        drawn = others[torch.randint(len(others), (len(rows) // 2,))]
        candidates = torch.cat([wanted[rows], near_misses[rows[rows < len(near_misses)]], drawn])
        mapped = functional.normalize(maps[1](candidates))
        logits = functional.normalize(maps[0](asked[rows])) @ mapped.T / _TEMPERATURE
        twins = (group[rows, None] == group[None, rows]) & ~torch.eye(len(rows), dtype=torch.bool)
        logits = logits.masked_fill(functional.pad(twins, (0, len(candidates) - len(rows))), -1e4)
        ranking = functional.cross_entropy(logits, torch.arange(len(rows)))
        if idle is None:
            return ranking
        unwanted = functional.normalize(maps[0](torch.tensor(idle)[torch.randint(len(idle), (48,))])) @ mapped.T
        over = logits - _BAR / _TEMPERATURE
        missed = functional.softplus(-over.diagonal()).mean()
        passed = functional.softplus(over.masked_fill(torch.eye(*over.shape, dtype=torch.bool), -1e4)).mean()
        passed = passed + functional.softplus((unwanted - _BAR) / _TEMPERATURE).mean() / 2
        return ranking + missed + _FACTS_IN_A_HISTORY * passed

    optimise(maps, loss, len(asked), epochs, rate=rate, decay=0.1, batch=batch)
    return maps[0].export(names[0]) | maps[1].export(names[1])
