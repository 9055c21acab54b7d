"""Reads and extends the bodies of OpenAI-compatible chat completions."""

import json
from dataclasses import dataclass
from typing import Any

from rootwise.contract.sdk_shapes import Plain, followed_by, latest_turn, plain_messages, text_of
from rootwise.records import fingerprint
from rootwise.text.machine_prompts import is_housekeeping

# Open WebUI puts a user's question inside this when it adds documents.
_QUERY_TAGS = "<user_query>", "</user_query>"


@dataclass(frozen=True)
class Chat:
    """`turns` are the messages with text up to the user's latest, which is at `place` in the body's own list."""

    body: dict[str, Any]
    turns: list[Plain]
    place: int

    @classmethod
    def of(cls, body: dict[str, Any]) -> "Chat | None":
        """None if the request holds no turn of the user's, as when a client asks for a title."""
        messages = body["messages"]
        place = max((place for place, message in enumerate(messages) if message.get("role") == "user"), default=-1)
        said = [message for message in plain_messages(messages[: place + 1]) if message["content"]]
        turns = [{"role": m["role"], "content": m["content"]} for m in said if m["role"] in ("user", "assistant")]
        # A system prompt may offer titles as one of many skills, so it counts only in a call with a single turn.
        prompts = [message["content"] for message in (said if len(turns) == 1 else turns[-1:])]
        if not turns or turns[-1]["role"] != "user" or any(map(is_housekeeping, prompts)):
            return None
        _, opened, rest = turns[-1]["content"].rpartition(_QUERY_TAGS[0])
        if opened and _QUERY_TAGS[1] in rest:
            turns[-1]["content"] = rest.partition(_QUERY_TAGS[1])[0].strip()
        return cls(body, turns, place)

    def with_context(self, context: str) -> bytes:
        """The context follows the user's latest words, so that all before it stays in the upstream's prompt cache."""
        messages = list(self.body["messages"])
        content = followed_by(messages[self.place]["content"], context)
        messages[self.place] = messages[self.place] | {"content": content}
        return json.dumps(self.body | {"messages": messages}).encode()

    def history_key(self, *, with_this_turn: bool) -> str:
        """The same for each request that continues a conversation from the same point."""
        turns = self.turns if with_this_turn else self.turns[: -len(latest_turn(self.turns))]
        return fingerprint(*(turn["content"] for turn in turns if turn["role"] == "user"))


@dataclass(frozen=True)
class Reply:
    text: str
    calls_tools: bool

    @classmethod
    def of(cls, body: bytes, *, streamed: bool) -> "Reply":
        """The first choice, or as much of it as had come when the stream ended."""
        lines = [line[5:] for line in body.split(b"\n")[:-1] if line.startswith(b"data:")] if streamed else [body]
        events = [json.loads(line) for line in lines if line.strip() != b"[DONE]"]
        choices = [choice for event in events for choice in event.get("choices") or () if not choice.get("index")]
        parts = [choice.get("delta") or choice.get("message") or {} for choice in choices]
        return cls("".join(text_of(part.get("content")) for part in parts), any(p.get("tool_calls") for p in parts))
