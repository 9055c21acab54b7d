"""The ms-marco MiniLM cross-encoder, run with numpy so that a baseline does not bring in torch."""

from collections.abc import Sequence

import numpy as np

from rootwise.models.hub import HubModel
from rootwise.vectors import Floats, softmax

_MODEL = HubModel(
    "cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a", "model.safetensors", 92
)
_LAYERS, _HEADS, _MAX_TOKENS = 6, 12, 256


class Reranker:
    def __init__(self) -> None:
        from safetensors.numpy import load_file

        self._weights = load_file(_MODEL.fetch(_MODEL.weights))
        self._tokenizer = _MODEL.tokenizer()
        self._tokenizer.enable_truncation(_MAX_TOKENS)

    def scores(self, query: str, texts: Sequence[str]) -> Floats:
        """The pairs are laid end to end, with no padding. Only attention sees them apart."""
        pairs = [self._tokenizer.encode(query, text) for text in texts]
        ends = np.cumsum([len(pair.ids) for pair in pairs])
        rows = {
            "word": [id_ for pair in pairs for id_ in pair.ids],
            "token_type": [side for pair in pairs for side in pair.type_ids],
            "position": [place for pair in pairs for place in range(len(pair.ids))],
        }
        parts = [self._weights[f"bert.embeddings.{table}_embeddings.weight"][ids] for table, ids in rows.items()]
        states = self._norm("bert.embeddings", np.sum(parts, axis=0))
        for layer in range(_LAYERS):
            states = self._layer(f"bert.encoder.layer.{layer}", states, ends[:-1].tolist())
        pooled = np.tanh(self._dense("bert.pooler.dense", states[[0, *ends[:-1]]]))
        return self._dense("classifier", pooled)[:, 0]

    def _layer(self, name: str, states: Floats, cuts: list[int]) -> Floats:
        parts = (self._dense(f"{name}.attention.self.{part}", states) for part in ("query", "key", "value"))
        mixed = np.concatenate([_attend(*pair) for pair in zip(*(np.split(part, cuts) for part in parts), strict=True)])
        states = self._norm(f"{name}.attention.output", states + self._dense(f"{name}.attention.output.dense", mixed))
        wide = self._dense(f"{name}.intermediate.dense", states)
        gelu = wide * (0.5 + 0.5 * np.tanh(0.7978845608 * wide * (1 + 0.044715 * wide * wide)))
        return self._norm(f"{name}.output", states + self._dense(f"{name}.output.dense", gelu))

    def _dense(self, name: str, inputs: Floats) -> Floats:
        outputs: Floats = inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        return outputs

    def _norm(self, name: str, inputs: Floats) -> Floats:
        standard = (inputs - inputs.mean(axis=1, keepdims=True)) / inputs.std(axis=1, keepdims=True)
        outputs: Floats = standard * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
        return outputs


def _attend(query: Floats, key: Floats, value: Floats) -> Floats:
    query, key, value = (part.reshape(len(part), _HEADS, -1).swapaxes(0, 1) for part in (query, key, value))
    mixed: Floats = softmax(query @ key.swapaxes(1, 2) / query.shape[2] ** 0.5) @ value
    return mixed.swapaxes(0, 1).reshape(mixed.shape[1], -1)
