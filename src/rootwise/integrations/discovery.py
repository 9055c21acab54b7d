"""Lets a hook find the server that has its SQLite store open, by a small file beside that store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# A killed server leaves its file behind, and another may take its port. So a hook says which store it means.
STORE_HEADER = "x-rootwise-store"


@contextmanager
def announced(store: str, url: str) -> Iterator[None]:
    with open(f"{store}.server", "w", encoding="utf-8") as file:
        file.write(url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:"))
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            os.remove(f"{store}.server")


def store_name(store: str) -> str:
    """A path in a form that a header can hold."""
    return os.fsencode(store).hex()


def server_of(store: str) -> str | None:
    try:
        with open(f"{store}.server", encoding="utf-8") as file:
            return file.read()
    except OSError:
        return None
