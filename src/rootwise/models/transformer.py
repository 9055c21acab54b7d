"""Runs a base model with our low-rank adapter merged in, as an 8-bit ONNX graph that is built on first use."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rootwise.forks import no_fork
from rootwise.models.bases import WIDTH, Affine, Base
from rootwise.models.sessions import open_session
from rootwise.vectors import Floats

# Weights use seven of their eight bits, because processors without VNNI overflow on the full range.
_LARGEST_STEP = 63
# DeBERTa has a vector of its own for each distance up to this. Longer inputs are not supported.
EXACT_DISTANCE = 128


class Transformer:
    """`adapter` holds two thin matrices for each linear map that training changed, such as "3.query.in" and ".out"."""

    def __init__(self, base: Base, adapter: Mapping[str, Floats]) -> None:
        self._embed = base.embed
        self._session = open_session(_Graph(base, adapter).model())

    def states(self, ids: Sequence[int], segments: Sequence[int]) -> Floats:
        """A vector for each token."""
        with no_fork:
            states: Floats = self._session.run(None, {"embedded": self._embed(ids, segments)})[0]
        return states

    def summary(self, ids: Sequence[int]) -> Floats:
        """One vector for a whole input: the mean of its tokens, and then its first."""
        states = self.states(ids, [0] * len(ids))
        return np.concatenate([states.mean(axis=0), states[0]])


class _Graph:
    """Each method adds the nodes of one step, and returns the name of its result."""

    def __init__(self, base: Base, adapter: Mapping[str, Floats]) -> None:
        from onnx import helper

        self._base, self._adapter = base, adapter
        operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        # The graph grows in place, since the library's helpers would copy every weight twice.
        empty = helper.make_graph([], "transformer", [], [])
        self._model = helper.make_model(empty, opset_imports=operators, ir_version=9)

    def model(self) -> bytes:
        from onnx import TensorProto, helper

        states = self._norm("embedded", "input")
        if self._base.distances is not None:
            self._measure_distances()
        for layer in range(self._base.layers):
            attended = self._linear(self._attention(states, layer), f"{layer}.mix")
            states = self._norm(self._op("Add", attended, states), f"{layer}.attended")
            hidden = self._op("Gelu", self._linear(states, f"{layer}.up"))
            states = self._norm(self._op("Add", self._linear(hidden, f"{layer}.down"), states), f"{layer}.output")
        first, last = (helper.make_tensor_value_info(n, TensorProto.FLOAT, ["n", WIDTH]) for n in ("embedded", states))
        self._model.graph.input.append(first)
        self._model.graph.output.append(last)
        return bytes(self._model.SerializeToString())

    def _op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        from onnx import helper, numpy_helper

        names, nodes, constants = [], self._model.graph.node, self._model.graph.initializer
        for value in inputs:
            if not isinstance(value, str):
                constants.append(numpy_helper.from_array(value, f"constant{len(constants)}"))
            names.append(value if isinstance(value, str) else constants[-1].name)
        result = f"step{len(nodes)}"
        nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def _norm(self, states: str, name: str) -> str:
        return self._op("LayerNormalization", states, *self._base.norms[name], epsilon=self._base.epsilon)

    def _merged(self, name: str) -> Affine:
        weight, bias = self._base.linears[name]()
        if f"{name}.in" in self._adapter:
            weight = weight + self._adapter[f"{name}.in"] @ self._adapter[f"{name}.out"]
        return Affine(weight, bias)

    def _linear(self, states: str, name: str) -> str:
        weight, bias = self._merged(name)
        scales = np.abs(weight).max(axis=0) / _LARGEST_STEP
        steps = np.rint(weight / scales).astype(np.int8)
        return self._op("DynamicQuantizeMatMul", states, steps, scales, "", bias, domain="com.microsoft")

    def _attention(self, states: str, layer: int) -> str:
        heads = self._base.heads

        def by_head(name: str) -> str:
            split = self._op("Reshape", self._linear(states, f"{layer}.{name}"), np.array([-1, heads, WIDTH // heads]))
            return self._op("Transpose", split, perm=[1, 0, 2])

        query, key, value = map(by_head, ("query", "key", "value"))
        terms = [self._op("MatMul", query, self._op("Transpose", key, perm=[0, 2, 1]))]
        if self._base.distances is not None:
            terms.append(self._against_distances(query, f"{layer}.key", self._ahead))
            behind = self._against_distances(key, f"{layer}.query", self._behind)
            terms.append(self._op("Transpose", behind, perm=[0, 2, 1]))
        scale = np.array(1 / math.sqrt(len(terms) * WIDTH // heads), np.float32)
        shares = self._op("Softmax", self._op("Mul", self._op("Sum", *terms), scale))
        mixed = self._op("Transpose", self._op("MatMul", shares, value), perm=[1, 0, 2])
        return self._op("Reshape", mixed, np.array([-1, WIDTH]))

    def _measure_distances(self) -> None:
        """For each two tokens, the column of their distance among the 2n distances that n tokens can have."""
        count = self._op("Shape", "embedded", end=1)
        middle = np.array([EXACT_DISTANCE])
        self._window = self._op("Sub", middle, count), self._op("Add", middle, count)
        places = self._op("Range", np.array(0), self._op("Squeeze", count), np.array(1))
        apart = self._op("Sub", self._op("Unsqueeze", places, np.array([1])), places)
        for_each_head = np.array([self._base.heads, 1, 1])
        self._ahead = self._op("Expand", self._op("Add", count, apart), for_each_head)
        self._behind = self._op("Expand", self._op("Sub", count, apart), for_each_head)

    def _against_distances(self, tokens: str, projection: str, columns: str) -> str:
        """DeBERTa's attention from content to relative position. Projecting the positions once makes it cheap."""
        assert self._base.distances is not None
        weight, bias = self._merged(projection)
        middle = len(self._base.distances) // 2
        exact = self._base.distances[middle - EXACT_DISTANCE : middle + EXACT_DISTANCE]
        table = (exact @ weight + bias).reshape(len(exact), self._base.heads, -1).transpose(1, 2, 0)
        near = self._op("Slice", np.ascontiguousarray(table), *self._window, np.array([2]))
        return self._op("GatherElements", self._op("MatMul", tokens, near), columns, axis=2)
