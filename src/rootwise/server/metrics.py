"""Prometheus metrics and the request log. Both name routes by template, and hold no user and no text."""

import json
import os
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rootwise.counters import Name, counted
from rootwise.memory import Memory

_COUNTERS: dict[Name, str] = {
    "index_hits": "Reads that found the user's index in the cache.",
    "index_loads": "Reads that loaded some or all of it from the store.",
    "context_tokens": "Tokens in the contexts that were returned.",
    "model_input_tokens": "Tokens sent to the reasoner's model.",
    "model_output_tokens": "Tokens that it wrote.",
    "proxy_failures": "Times that memory failed and a chat went on without it.",
}


class EngineMetrics(Collector):
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("rootwise_pending_messages", "Messages not yet understood.", self._memory.pending())
        for name, meaning in _COUNTERS.items():
            counter = CounterMetricFamily(f"rootwise_{name}", meaning, labels=["process"])
            counter.add_metric([str(os.getpid())], counted(name))
            yield counter


class Metrics:
    """Each process counts apart."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry, *, log: bool) -> None:
        self._app, self._log = app, log
        self._seconds = Histogram(
            "rootwise_request_seconds", "Time to answer.", ["route", "status", "process"], registry=registry
        )
        ProcessCollector(registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, watched)
        finally:
            if scope["type"] == "http":
                self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", "other")
        self._seconds.labels(route, status, os.getpid()).observe(seconds)
        if self._log and route != "/health":
            key = scope.get("state", {}).get("key")
            entry = {"at": datetime.now(UTC).isoformat(timespec="milliseconds"), "method": scope["method"]}
            entry |= {"route": route, "status": status, "ms": round(1000 * seconds, 1), "key": key and key.id}
            sys.stderr.write(json.dumps(entry) + "\n")
