"""One call's messages, and the digests by which they are known later."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from rootwise.contract.messages import Incoming
from rootwise.records import fingerprint, session_key


@dataclass(frozen=True)
class Batch:
    """`at` is the time that the caller gave, and `received` is the clock's."""

    messages: Sequence[Incoming]
    session_id: str | None
    at: datetime | None
    received: datetime
    metadata: dict[str, Any] = field(default_factory=dict)
    utc_offset: int = 0
    from_a_file: bool = False
    scope: str | None = None

    @property
    def session_key(self) -> str:
        return session_key(self.session_id, self.scope)


def digest(message: Incoming) -> str:
    return fingerprint(message.role, message.content)


def speaker(message: Incoming) -> str:
    return fingerprint("speaker", message.name or "")[:8]


def generated_id(user_id: str, seq: int, digest: str) -> str:
    return f"m_{fingerprint(user_id, seq, digest)[:12]}"
