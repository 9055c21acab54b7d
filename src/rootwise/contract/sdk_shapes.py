"""Turns what SDKs and agent frameworks produce into plain messages, each with a `role` and a `content`.

Tool traffic, reasoning, images and files are passed over. A part of an unknown type is kept if it holds text.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from itertools import takewhile
from typing import Any

from rootwise.errors import InputError

Plain = dict[str, Any]

_OWN_FIELDS = ("id", "name", "at", "origin")
# Gemini's and LangChain's names for the roles.
_ROLES = {"model": "assistant", "human": "user", "ai": "assistant", "AIMessageChunk": "assistant"}
_LANGCHAIN_TYPES = ("human", "ai", "system", "AIMessageChunk")
_PYDANTIC_AI_ROLES = {"user-prompt": "user", "system-prompt": "system", "text": "assistant"}
# A part or an item is not part of the conversation if its type holds one of these words.
_NOT_SPEECH = ("tool", "function", "call", "reasoning", "thinking", "result", "mcp", "compaction", "item_reference")


def plain_messages(given: object) -> Iterator[Plain]:
    """`given` is a string, a message, a whole response, or a list of these."""
    single = isinstance(given, str) or _fields(given) is not None
    if not single and (not isinstance(given, Iterable) or isinstance(given, bytes)):
        raise InputError(f"Expected a string, a message or a list of messages, not {type(given).__name__}.")
    for place, message in enumerate(given if not single and isinstance(given, Iterable) else [given]):
        try:
            yield from plain(message)
        except InputError as error:
            raise InputError(f"Message {place}: {error}", code=error.code) from None


def plain(given: object, *, nested: bool = False) -> Iterator[Plain]:
    if isinstance(given, str):
        given = {"role": "user", "content": given}
    elif isinstance(given, tuple) and len(given) == 2 and isinstance(given[0], str):
        given = {"role": given[0], "content": given[1]}
    if (message := _fields(given)) is None:
        raise InputError(f"expected a string or a mapping with role and content, not {type(given).__name__}.")
    kind = str(message.get("type", ""))
    if "role" in message and (message["role"] is not None or "parts" not in message):
        yield _message(message, message["role"])
    elif not nested and (inner := _unwrapped(message)) is not None:
        yield from (found for item in inner for found in plain(item, nested=True))
    elif message.get("kind") in ("request", "response"):
        yield from _from_pydantic_ai(message)
    elif kind in _LANGCHAIN_TYPES:
        yield _message(message, kind)
    elif not _is_not_speech(kind):
        # Gemini takes a turn with no role as the user's.
        yield _message(message, "user" if "parts" in message else None)


def _fields(value: object) -> Mapping[str, Any] | None:
    if isinstance(value, Mapping):
        return value
    if callable(dump := getattr(value, "model_dump", None)):
        return dict(dump())
    return {field.name: getattr(value, field.name) for field in fields(value)} if is_dataclass(value) else None


def _unwrapped(whole: Mapping[str, Any]) -> list[object] | None:
    """The messages inside a whole response, or inside LangChain's stored form. Of several choices, the first."""
    for outer, inner in (("choices", "message"), ("candidates", "content")):
        if isinstance(whole.get(outer), list):
            return [own for choice in whole[outer][:1] if (own := (_fields(choice) or {}).get(inner))]
    if whole.get("object") == "response" and isinstance(whole.get("output"), list):
        return list(whole["output"])
    stored = whole.get("kwargs") if "lc" in whole else whole.get("data")
    return [stored] if isinstance(stored, Mapping) and "content" in stored else None


def _is_not_speech(kind: str) -> bool:
    return any(word in kind.lower() for word in _NOT_SPEECH)


def _message(message: Mapping[str, Any], role: object) -> Plain:
    role = _ROLES.get(role, role) if isinstance(role, str) else role
    if str(role).lower() == "user" and "content" not in message and "parts" not in message:
        raise InputError("it has no content.")
    spoken = (_fields(message.get("audio")) or {}).get("transcript")
    other = message.get("refusal") or spoken or (None if "content" in message else message.get("text"))
    texts = text_of(message.get("content")), text_of(message.get("parts")), text_of(other)
    own = {name: message[name] for name in _OWN_FIELDS if message.get(name) is not None}
    return {"role": role, "content": next(filter(None, texts), ""), **own}


def _from_pydantic_ai(message: Mapping[str, Any]) -> Iterator[Plain]:
    parts = message.get("parts")
    for part in filter(None, map(_fields, parts if isinstance(parts, list | tuple) else ())):
        if role := _PYDANTIC_AI_ROLES.get(str(part.get("part_kind"))):
            yield {"role": role, "content": text_of(part.get("content"))}


def text_of(content: object) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, Mapping) and "type" in content:
        content = [content]
    if not isinstance(content, list | tuple):
        raise InputError(f"content must be text, a list of parts or null, not {type(content).__name__}.")
    return "\n".join(filter(None, map(_text_of_part, content)))


def _text_of_part(given: object) -> str:
    if isinstance(given, str):
        return given
    if (part := _fields(given)) is not None:
        if _is_not_speech(str(part.get("type", ""))) or part.get("thought"):
            return ""
        text = part.get("content") if part.get("kind") == "text-content" else part.get("text") or part.get("refusal")
        if text is None or isinstance(text, str):
            return text or ""
    raise InputError(f"a content part must be text or a mapping whose text is a string, not {given!r:.60}.")


def followed_by(content: Any, text: str, part_type: str = "text") -> Any:
    """A message's content with more text at its end."""
    return f"{content}\n\n{text}" if isinstance(content, str) else [*content, {"type": part_type, "text": text}]


def latest_turn(turns: Sequence[Plain]) -> list[Plain]:
    """The user's messages at the end of a conversation. They may have sent several before any reply."""
    return list(takewhile(lambda turn: turn["role"] == "user", reversed(turns)))[::-1]
