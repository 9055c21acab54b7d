"""Fits a low-rank adapter and a linear head to a base transformer. `rootwise.models.transformer` runs the result."""

import argparse
import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from rootwise.models.bases import WIDTH, Base

# The head starts from nothing, so it learns faster than the adapter, which must not undo what the base knows.
HEAD_RATE = 2e-3


class Target(NamedTuple):
    """A range of tokens, and which classes are right for it. An output whose classes are all right teaches nothing."""

    start: int
    end: int
    allowed: np.ndarray


class Sample(NamedTuple):
    ids: Sequence[int]
    segments: Sequence[int]
    targets: Sequence[Target]


class Adapted(nn.Module):
    """`sizes` gives each output's number of classes. The lowest `frozen` layers get no adapter, which saves time."""

    def __init__(self, base: Base, sizes: Sequence[int], rank: int, frozen: int = 0) -> None:
        super().__init__()
        self.base, self.sizes, self.bfloat16 = base, list(sizes), False
        self.linears = {name: [torch.tensor(part) for part in read()] for name, read in base.linears.items()}
        self.norms = {name: [torch.tensor(part) for part in affine] for name, affine in base.norms.items()}
        self.distances = None if base.distances is None else torch.tensor(base.distances)
        self.adapter = nn.ParameterDict()
        for name, (weight, _) in self.linears.items():
            if int(name.partition(".")[0]) >= frozen:
                self.adapter[_key(name, "in")] = torch.randn(len(weight), rank) / math.sqrt(len(weight))
                self.adapter[_key(name, "out")] = torch.zeros(rank, weight.shape[1])
        self.head = nn.Linear(2 * WIDTH, sum(sizes))

    def forward(self, samples: Sequence[Sample]) -> torch.Tensor:
        """A row of logits for each target."""
        embedded = [torch.from_numpy(self.base.embed(sample.ids, sample.segments)) for sample in samples]
        states = self._dropout(self._norm(nn.utils.rnn.pad_sequence(embedded, batch_first=True), "input"))
        places = torch.arange(states.shape[1])
        padding = torch.where(places < torch.tensor([[len(s.ids)] for s in samples]), 0.0, -1e4)[:, None, None]
        for layer in range(self.base.layers):
            attended = self._linear(self._attention(states, padding, layer), f"{layer}.mix")
            states = self._norm(states + attended, f"{layer}.attended")
            hidden = functional.gelu(self._linear(states, f"{layer}.up"))
            states = self._norm(states + self._dropout(self._linear(hidden, f"{layer}.down")), f"{layer}.output")
        rows, starts, ends = torch.tensor([(n, t.start, t.end) for n, s in enumerate(samples) for t in s.targets]).T
        sums = functional.pad(states.cumsum(dim=1), (0, 0, 1, 0))
        means = (sums[rows, ends] - sums[rows, starts]) / (ends - starts)[:, None]
        return self.head(self._dropout(torch.cat([means, states[rows, starts]], dim=1)))

    def losses(self, samples: Sequence[Sample]) -> torch.Tensor:
        """For each output, the summed surprise at its right classes."""
        with torch.autocast("cpu", torch.bfloat16, enabled=self.bfloat16):
            logits = self(samples).float()
        allowed = torch.from_numpy(np.stack([target.allowed for sample in samples for target in sample.targets]))
        parts = zip(logits.split(self.sizes, dim=1), allowed.split(self.sizes, dim=1), strict=True)
        return torch.stack([(own.logsumexp(1) - own.masked_fill(~ok, -1e4).logsumexp(1)).sum() for own, ok in parts])

    def export(self) -> dict[str, np.ndarray]:
        parts = {name.replace("_", "."): value for name, value in self.adapter.items()}
        parts |= {"head.weight": self.head.weight.T, "head.bias": self.head.bias}
        return {name: value.detach().numpy() for name, value in parts.items()}

    def resume(self, weights: dict[str, np.ndarray]) -> None:
        """Go on from what `export` gave. The head may have gained outputs since."""
        for name, own in self.export().items():
            own[..., : weights[name].shape[-1]] = weights[name]

    def _dropout(self, states: torch.Tensor) -> torch.Tensor:
        return functional.dropout(states, 0.1, self.training)

    def _norm(self, states: torch.Tensor, name: str) -> torch.Tensor:
        return functional.layer_norm(states, (WIDTH,), *self.norms[name], self.base.epsilon)

    def _linear(self, states: torch.Tensor, name: str) -> torch.Tensor:
        weight, bias = self.linears[name]
        flat = states.flatten(0, -2)
        mapped = torch.addmm(bias, flat, weight)
        if _key(name, "in") in self.adapter:
            mapped = torch.addmm(mapped, flat @ self.adapter[_key(name, "in")], self.adapter[_key(name, "out")])
        return mapped.unflatten(0, states.shape[:-1])

    def _attention(self, states: torch.Tensor, padding: torch.Tensor, layer: int) -> torch.Tensor:
        def by_head(inputs: torch.Tensor, name: str) -> torch.Tensor:
            return self._linear(inputs, f"{layer}.{name}").unflatten(-1, (self.base.heads, -1)).transpose(-2, -3)

        query, key, value = (by_head(states, name) for name in ("query", "key", "value"))
        terms = [query @ key.mT]
        if self.distances is not None:
            count, middle = states.shape[1], len(self.distances) // 2
            near = self.distances[middle - count : middle + count]
            apart = (torch.arange(count)[:, None] - torch.arange(count)).expand_as(terms[0])
            terms.append((query @ by_head(near, "key").mT).gather(3, count + apart))
            terms.append((key @ by_head(near, "query").mT).gather(3, count - apart).mT)
        shares = (sum(terms) / math.sqrt(len(terms) * query.shape[-1]) + padding).softmax(dim=-1)
        return (shares @ value).transpose(1, 2).flatten(2)


def _key(linear: str, side: str) -> str:
    # Torch allows no dot in a parameter's name.
    return f"{linear}.{side}".replace(".", "_")


def batches(samples: Sequence[Sample], tokens: int, rng: random.Random) -> list[list[Sample]]:
    """Samples of like length together, so that little is padding, in a random order."""
    found: list[list[Sample]] = [[]]
    for sample in sorted(samples, key=lambda sample: len(sample.ids) + rng.random()):
        if found[-1] and (len(found[-1]) + 1) * len(sample.ids) > tokens:
            found.append([])
        found[-1].append(sample)
    rng.shuffle(found)
    return found


def fit(
    model: Adapted, epoch: Callable[[random.Random], Sequence[Sample]], epochs: int, rate: float,
    shares: Sequence[float], tokens: int = 1024,
) -> Iterator[int]:  # fmt: skip
    """Train, and pause after each epoch. `epoch` draws the samples anew, and `shares` weighs the outputs."""
    rng = random.Random(torch.initial_seed())
    groups = [
        {"params": model.adapter.parameters(), "peak": rate},
        {"params": model.head.parameters(), "peak": HEAD_RATE},
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    for number in range(epochs):
        model.train()
        steps, started, total = batches(epoch(rng), tokens, rng), time.monotonic(), 0.0
        typical = sum(len(sample.targets) for batch in steps for sample in batch) / len(steps)
        for step, batch in enumerate(steps, 1):
            done = (number + (step - 0.5) / len(steps)) / epochs
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * min(done / 0.04, 1 - done)
            loss = model.losses(batch) @ torch.tensor(shares) / typical
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 2.0)
            optimiser.step()
            total += loss.item()
            if step % 100 == 0:
                seconds = time.monotonic() - started
                print(
                    f"Epoch {number + 1}, step {step} of {len(steps)}: {total / 100:.3f}, {seconds:.0f} s", flush=True
                )
                total = 0.0
        model.eval()
        yield number + 1


def arguments(description: str, epochs: int, rate: float) -> argparse.Namespace:
    """Reads a training script's command line, and seeds torch."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("human", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=epochs)
    parser.add_argument("--rate", type=float, default=rate)
    parser.add_argument("--resume", type=Path)
    parser.add_argument("--bfloat16", action="store_true", help="Much faster on a processor that has it.")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    torch.set_flush_denormal(True)
    return args


def train(
    model: Adapted, epoch: Callable[[random.Random], Sequence[Sample]], args: argparse.Namespace,
    shares: Sequence[float], tokens: int = 1024,
) -> None:  # fmt: skip
    """Fit as the command line says, and save after each epoch."""
    model.bfloat16 = args.bfloat16
    if args.resume:
        model.resume(dict(np.load(args.resume)))
    for _ in fit(model, epoch, args.epochs, args.rate, shares, tokens):
        np.savez_compressed(args.out, **{name: value.astype(np.float16) for name, value in model.export().items()})
