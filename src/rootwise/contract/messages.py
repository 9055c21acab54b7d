"""Checks the messages of a call."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from rootwise.config import Config
from rootwise.contract.sdk_shapes import Plain, plain, plain_messages
from rootwise.contract.values import moment, optional_identifier
from rootwise.errors import InputError
from rootwise.records import SECOND_HAND, Role
from rootwise.text.dates import utc_offset
from rootwise.text.safety import storable, without_context
from rootwise.text.secrets import masked

# The last two stand for an SDK's own objects.
Messages = str | Mapping[str, Any] | Iterable[Any] | object

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "other": "other", "system": "system"}
_ROLES |= {"developer": "system", "tool": "tool", "function": "tool"}
# The OpenAI Agents SDK puts this on every reply that has no id of its own.
_PLACEHOLDER_ID = "__fake_id__"


@dataclass(frozen=True)
class Incoming:
    """A checked message that is not stored yet. `at` is its own time, if it gave one."""

    role: Role
    content: str
    origin: str
    id: str | None = None
    name: str | None = None
    at: datetime | None = None
    utc_offset: int = 0


def parse_messages(messages: object, user_id: str, config: Config) -> list[Incoming]:
    """The messages that hold text. Images and tool calls have none, and are passed over."""
    parsed = [message for message in _parse_all(messages, config) if message.content.strip()]
    contents: dict[str, str] = {}
    for message in parsed:
        if message.id and contents.setdefault(message.id, message.content) != message.content:
            raise InputError(f"The id {message.id!r} is on two different messages in one batch.")
    return _tell_speakers_apart(parsed, user_id)


def parse_query(query: object, config: Config) -> str:
    """The text to search for: the user's latest turn, after the turn before it if it is too short to stand alone."""
    turns = [m for m in _parse_all(query, config) if m.role not in ("system", "tool") and m.content.strip()]
    if not turns:
        raise InputError("The query holds no text. For a context with no query, use profile().")
    last = max((index for index, turn in enumerate(turns) if turn.role == "user"), default=len(turns) - 1)
    text = turns[last].content
    if len(text) < 30:
        text = " ".join([*(turn.content[-300:] for turn in turns[max(0, last - 2) : last]), text])
    return text


def _parse_all(messages: object, config: Config) -> list[Incoming]:
    parsed, size = [], 0
    for index, message in enumerate(plain_messages(messages)):
        try:
            parsed.append(_checked(message, config))
        except InputError as error:
            raise InputError(f"Message {index}: {error}", code=error.code) from None
        size += len(parsed[-1].content)
        if index >= config.max_batch_messages or size > config.max_batch_chars:
            raise InputError(
                f"The batch passes the limit of {config.max_batch_messages:,} messages or "
                f"{config.max_batch_chars:,} characters. Send it in parts.",
                code="too_large",
            )
    return parsed


def parse_message(message: object, config: Config) -> Incoming:
    """One message. One that holds no text comes back empty."""
    return _checked(next(plain(message), {"role": "tool", "content": ""}), config)


def as_stored(text: str, config: Config) -> str:
    return masked(text) if config.secrets == "mask" else text


def _checked(message: Plain, config: Config) -> Incoming:
    role = _ROLES.get(str(message.get("role")).lower())
    if role is None:
        raise InputError(f"unknown role {message.get('role')!r:.60}. Use one of {', '.join(_ROLES)}.")
    content = message["content"]
    if len(content) > config.max_message_chars:
        raise InputError(
            f"it has {len(content):,} characters. The limit is {config.max_message_chars:,}.", code="too_large"
        )
    origin = message.get("origin") or role
    if origin != role and (role != "user" or origin not in SECOND_HAND):
        raise InputError(f"origin {origin!r:.60} is not allowed. A user message may be {' or '.join(SECOND_HAND)}.")
    return Incoming(
        role=role,
        content=as_stored(storable(without_context(content)), config),
        origin=origin,
        id=None if message.get("id") == _PLACEHOLDER_ID else optional_identifier(message.get("id"), "id"),
        name=optional_identifier(message.get("name") or None, "name"),
        at=moment(message.get("at"), "at"),
        utc_offset=utc_offset(message.get("at")),
    )


def _tell_speakers_apart(messages: list[Incoming], user_id: str) -> list[Incoming]:
    """Group chats give every person the role `user`. The one named like the user id is the user."""
    names = {message.name.casefold() for message in messages if message.role == "user" and message.name}
    if len(names) < 2:
        return messages
    if user_id.casefold() not in names:
        raise InputError(
            f"Several people speak with the role 'user' ({', '.join(sorted(names)):.200}), and none is named "
            f"{user_id!r}. Give the role 'other' to everyone but the user.",
            code="speaker_needed",
        )
    return [
        replace(message, role="other", origin="other")
        if message.role == "user" and message.name and message.name.casefold() != user_id.casefold()
        else message
        for message in messages
    ]
