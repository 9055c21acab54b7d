"""Reads the two base transformers into one form, which training adapts and `transformer.py` runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rootwise.models.hub import DEBERTA, MINILM
from rootwise.vectors import Floats

WIDTH = 384


class Affine(NamedTuple):
    """A linear map, whose weight has a row for each input, or the scale and shift of a layer norm."""

    weight: Floats
    bias: Floats


@dataclass(frozen=True)
class Base:
    """`linears` and `norms` are named like "3.query". `distances` embeds how far apart two tokens are, if used.

    Each of `linears` is read when it is called, so that they need not all be in memory at full precision.
    """

    layers: int
    heads: int
    epsilon: float
    embed: Callable[[Sequence[int], Sequence[int]], Floats]
    linears: Mapping[str, Callable[[], Affine]]
    norms: Mapping[str, Affine]
    distances: Floats | None = None


_SHARED_LINEARS = {"mix": "attention.output.dense", "up": "intermediate.dense", "down": "output.dense"}
_NORMS = {"attended": "attention.output.LayerNorm", "output": "output.LayerNorm"}
_PROJECTIONS = ("query", "key", "value")


def minilm_base() -> Base:
    """The encoder's own quantized file serves, so the tagger costs no second download."""
    import onnx

    graph = onnx.load(MINILM.fetch(MINILM.weights)).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    matrices = {node.name: node.input[1] for node in graph.node if node.op_type == "MatMulInteger"}

    def restored(name: str, rows: Sequence[int] | slice = slice(None)) -> Floats:
        name = name.removesuffix("_quantized")
        steps = stored[f"{name}_quantized"][rows].astype(np.float32) - stored[f"{name}_zero_point"]
        values: Floats = steps * stored[f"{name}_scale"]
        return values

    def linear(path: str) -> Affine:
        node = f"/{path.replace('.', '/').replace('layer/', 'layer.')}/MatMul_quant"
        return Affine(restored(matrices[node]), stored[f"{path}.bias"])

    def embed(ids: Sequence[int], segments: Sequence[int]) -> Floats:
        words = restored("embeddings.word_embeddings.weight", ids)
        places = restored("embeddings.position_embeddings.weight", slice(len(ids)))
        return words + places + restored("embeddings.token_type_embeddings.weight", segments)

    names = {name: f"attention.self.{name}" for name in _PROJECTIONS} | _SHARED_LINEARS
    linears = {key: partial(linear, path) for key, path in _by_layer(6, names).items()}
    return Base(6, 12, 1e-12, embed, linears, _norms(6, stored.__getitem__))


def deberta_base(layers: int = 12) -> Base:
    """`layers` is how many of the lowest to keep."""
    from safetensors import safe_open

    def opened() -> Any:
        return safe_open(DEBERTA.fetch(DEBERTA.weights), "np")

    # The file is opened for each tensor, so that its pages leave memory again.
    def stored(name: str) -> Floats:
        values: Floats = opened().get_tensor(f"deberta.{name}")
        return values

    def linear(path: str) -> Affine:
        return Affine(stored(f"{path}.weight").T, stored(f"{path}.bias"))

    # Two thirds of the file is this table. It stays on disk, and only the rows in use are read.
    words = opened().get_slice("deberta.embeddings.word_embeddings.weight")

    def embed(ids: Sequence[int], segments: Sequence[int]) -> Floats:
        return np.concatenate([words[id_ : id_ + 1] for id_ in ids])

    names = {name: f"attention.self.{name}_proj" for name in _PROJECTIONS} | _SHARED_LINEARS
    linears = {key: partial(linear, path) for key, path in _by_layer(layers, names).items()}
    distances = stored("encoder.rel_embeddings.weight")
    distances = (distances - distances.mean(1, keepdims=True)) / distances.std(1, keepdims=True)
    distances = distances * stored("encoder.LayerNorm.weight") + stored("encoder.LayerNorm.bias")
    return Base(layers, 6, 1e-7, embed, linears, _norms(layers, stored), distances)


def _by_layer(layers: int, paths: Mapping[str, str]) -> dict[str, str]:
    return {f"{n}.{name}": f"encoder.layer.{n}.{path}" for n in range(layers) for name, path in paths.items()}


def _norms(layers: int, stored: Callable[[str], Floats]) -> dict[str, Affine]:
    paths = {"input": "embeddings.LayerNorm"} | _by_layer(layers, _NORMS)
    return {key: Affine(stored(f"{path}.weight"), stored(f"{path}.bias")) for key, path in paths.items()}
