"""Pending work across machines, on Celery and Redis.

A task holds only a user id, and the pending marks in the database are the truth. Workers sweep those marks, so a
lost or repeated task costs only time.
"""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from kombu.exceptions import KombuError
from redis import Redis, RedisError

from rootwise.errors import RootwiseError
from rootwise.runtime.background import report, take_turn
from rootwise.runtime.derive import Deriver

_log = logging.getLogger("rootwise")
_TASK = _QUEUE = "rootwise"
_TIMEOUT = 5
# How long a user counts as queued, and so how long a task that was lost with its worker holds up the next.
_QUEUED_SWEEPS = 4


class Broker:
    def __init__(self, deriver: Deriver, url: str, sweep_interval: float) -> None:
        self._deriver, self._sweep_interval = deriver, sweep_interval
        url = _checking_certificates(url)
        timeouts = {"socket_timeout": _TIMEOUT, "socket_connect_timeout": _TIMEOUT}
        self._redis = Redis.from_url(url, **timeouts)
        self._app = Celery("rootwise", broker=url, set_as_current=False)
        self._app.conf.update(
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_transport_options=timeouts,
            task_default_queue=_QUEUE,
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
            worker_prefetch_multiplier=1,
        )
        # A slow or absent broker must not hold up the caller, whose messages are already stored.
        self._sender = ThreadPoolExecutor(1, "rootwise-broker")
        self._unsent: set[str] = set()
        self._stop = threading.Event()

    def request(self, user_id: str) -> None:
        if user_id not in self._unsent and not self._stop.is_set():
            self._unsent.add(user_id)
            self._sender.submit(self._send, user_id)

    def resume(self) -> None:
        """The workers' sweep finds what an earlier run left."""

    def close(self) -> None:
        self._stop.set()
        self._sender.shutdown()
        self._app.close()
        self._redis.close()

    def work(self, concurrency: int) -> None:
        """Run a worker until the process is told to stop."""

        def understand(user_id: str) -> None:
            self._understand(user_id)

        self._app.task(name=_TASK, shared=False)(understand)
        threading.Thread(target=self._sweep, name="rootwise-sweep", daemon=True).start()
        alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
        self._app.Worker(pool="threads", concurrency=concurrency, loglevel="WARNING", quiet=True, **alone).start()

    def _understand(self, user_id: str) -> None:
        self._redis.delete(_queued(user_id))
        try:
            # The rest goes to the back of the queue, so that a big import takes turns with other users.
            if take_turn(self._deriver, user_id):
                self.request(user_id)
        except Exception as error:
            report(user_id, error)
            self._mark_queued(user_id)

    def _mark_queued(self, user_id: str) -> bool:
        lifetime = round(1000 * _QUEUED_SWEEPS * self._sweep_interval)
        return bool(self._redis.set(_queued(user_id), 1, nx=True, px=lifetime))

    def _send(self, user_id: str) -> None:
        if user_id not in self._unsent:
            return
        self._unsent.discard(user_id)
        try:
            if self._mark_queued(user_id):
                self._app.send_task(_TASK, [user_id])
        except (RedisError, KombuError, OSError) as error:
            self._unsent.clear()
            _log.warning("The broker is out of reach, so pending work waits for a worker's sweep: %s", error)

    def _sweep(self) -> None:
        while not self._stop.is_set():
            try:
                with self._deriver.users.database.whole() as store:
                    waiting = store.waiting()
                for user_id in waiting:
                    self.request(user_id)
            except RootwiseError as error:
                _log.warning("The sweep for pending work failed: %s", error)
            self._stop.wait(self._sweep_interval)


def _checking_certificates(url: str) -> str:
    """Unless the URL says otherwise. Left to itself, Kombu accepts any certificate."""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    return parts._replace(query=urlencode({"ssl_cert_reqs": "required"} | dict(parse_qsl(parts.query)))).geturl()


def _queued(user_id: str) -> str:
    return f"rootwise:queued:{user_id}"
