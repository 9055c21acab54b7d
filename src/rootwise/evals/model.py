"""Runs many small tasks on a model, and records each result or failure as it comes."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TYPE_CHECKING, Any, Self

from rootwise.config import Config
from rootwise.errors import ModelError
from rootwise.evals.journal import Journal, Row
from rootwise.reasoning.llm.providers import open_model
from rootwise.reasoning.protocol import Meter

if TYPE_CHECKING:
    from rootwise.reasoning.llm.client import Task

# From a batch of inputs to a task whose result has a row for each, or None where the reply left one out.
Plan = Callable[[Sequence[Any]], "Task[Any, Sequence[Row | None]]"]


class Model:
    def __init__(self, llm: object, base_url: str | None, config: Config) -> None:
        model = open_model(llm, base_url)
        from rootwise.reasoning.llm.client import Client

        self._client, self._owned = Client(model, config), isinstance(llm, str)
        self._pool = ThreadPoolExecutor(config.model_concurrency)
        self.calls = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._client.close(model_too=self._owned)

    def fill(
        self,
        journal: Journal,
        inputs: Mapping[str, Any],
        plan: Plan,
        progress: Callable[[int, int], object],
        at_once: int = 1,
    ) -> None:
        """Give every key a row in the journal. One that fails gets a row that says why."""
        keys = [key for key in inputs if not journal.done(key)]
        batches = [keys[start : start + at_once] for start in range(0, len(keys), at_once)]
        running = [self._pool.submit(self._solve, batch, inputs, plan) for batch in batches]
        for done, future in enumerate(as_completed(running), 1):
            rows, calls = future.result()
            self.calls += calls
            for key, row in rows.items():
                journal.put(key, row | {"calls": calls / len(rows)})
            progress(done, len(batches))

    def _solve(self, keys: list[str], inputs: Mapping[str, Any], plan: Plan) -> tuple[dict[str, Row], int]:
        meter = Meter()
        rows: dict[str, Row] = {}
        try:
            for part, result in self._client.each([keys], lambda part: plan([inputs[key] for key in part]), meter):
                found = [{"failure": str(result)}] * len(part) if isinstance(result, ModelError) else result
                rows |= {key: row or {"failure": "the reply left it out"} for key, row in zip(part, found, strict=True)}
        except ModelError as error:
            rows = {key: {"failure": str(error)} for key in keys}
        return rows, meter.usage.calls
