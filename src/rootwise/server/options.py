"""What an operator chooses for a server."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from rootwise.errors import InputError


@dataclass(frozen=True)
class Demo:
    """A throwaway store of a fictional person. `now` is the day after her history ends."""

    name: str
    now: str
    requests: tuple[str, ...]


@dataclass(frozen=True)
class Options:
    """`default_user` is whom MCP and the proxy serve when there is no key, and the request names nobody."""

    default_user: str
    origins: tuple[str, ...] = ()
    log_requests: bool = False
    upstream: str | None = None
    upstream_key: str | None = field(default=None, repr=False)
    # The most tokens of memory that the proxy adds to a chat.
    budget: int = 800
    # The full path of the SQLite file, for hooks that look for its server.
    store: str | None = None
    demo: Demo | None = None

    def __post_init__(self) -> None:
        for origin in self.origins:
            parts = urlsplit(origin)
            if origin != f"{parts.scheme}://{parts.netloc}" or "*" in origin or not parts.netloc:
                raise InputError(f"An origin is a scheme and a host, such as https://app.example, not {origin!r}.")
        if self.upstream and not self.upstream.startswith(("http://", "https://")):
            raise InputError("--upstream must be a base URL, such as http://127.0.0.1:11434/v1.")
