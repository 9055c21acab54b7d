"""Histories and checks that several test modules share. All people here are fictional."""

import time
import zlib
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from sqlalchemy import create_engine

from rootwise.store.schema import metadata
from rootwise.text.terms import terms

START = datetime(2024, 1, 8, 12, tzinfo=UTC)
ALLERGY = "I'm severely allergic to peanuts."
REPAIRS = [
    "I repaired my old kettle with a new switch instead of replacing it.",
    "I patched the knees of my old jeans instead of buying a new pair.",
    "I mended my old rucksack last night instead of buying a new one.",
    "I glued the broken leg of the coffee table back on, and it will last years yet.",
    "I had my worn-out boots resoled rather than throw them away.",
    "I replaced the cracked screen on my old tablet so it keeps going.",
]


def on(day):
    return START + timedelta(day)


def tell(memory, texts, user="ana", start=0, step=20):
    for index, text in enumerate(texts):
        day = start + index * step
        memory.add({"id": f"d{day}", "role": "user", "content": text}, user_id=user, session_id=f"s{day}", at=on(day))


def chat(*turns):
    return [{"role": ("user", "assistant")[index % 2], "content": turn} for index, turn in enumerate(turns)]


def contents(memory):
    return [message.content for message in memory.messages(user_id="ana")]


def texts(memory, level="leaf", user="ana", **options):
    return [node.text for node in memory.nodes(user_id=user, level=level, **options)]


def only(memory, word, level="leaf", user="ana"):
    [node] = [node for node in memory.nodes(user_id=user, level=level, history=True) if word in node.text]
    return node


@contextmanager
def connected(store):
    url = f"sqlite:///{store}" if isinstance(store, Path) else store.replace("://", "+psycopg://")
    engine = create_engine(url)
    with engine.begin() as connection:
        yield connection
    engine.dispose()


def execute(store, sql):
    with connected(store) as connection:
        connection.exec_driver_sql(sql)


def stored_bytes(store):
    """Every byte of a SQLite store's files, or every row on PostgreSQL."""
    if isinstance(store, Path):
        return b"".join(path.read_bytes() for path in store.parent.glob(f"{store.name}*")).lower()
    with connected(store) as connection:
        return str([connection.execute(table.select()).all() for table in metadata.sorted_tables]).lower().encode()


def assert_traceable(memory, user="ana"):
    said = {message.id: message for message in memory.messages(user_id=user)}
    for node in memory.nodes(user_id=user, history=True):
        assert node.sources, node
        for source in node.sources:
            assert said[source.message_id].role == "user"
            assert 0 <= source.start < source.end <= len(said[source.message_id].content)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)


class WordEmbedder:
    """Hashed words: the same vectors on every processor, which quantized inference does not promise."""

    name = "words"

    def embed(self, texts):
        vectors = np.full((len(texts), 256), 1e-3)
        for row, text in enumerate(texts):
            for term in terms(text):
                vectors[row, zlib.crc32(term.encode()) % 256] += 1
        return vectors
