"""What the logs of coding agents share."""

from typing import Any

from rootwise.text.machine_prompts import typed_by_the_user


def said(role: str, content: Any) -> str:
    """A message's text, less tool calls, their results, reasoning, and what the agent put into the user's turn."""
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    texts = [part["text"] for part in parts if part.get("type") in ("text", "input_text", "output_text")]
    if role == "user":
        is_tool_result = any(part.get("type") == "tool_result" for part in parts)
        texts = [] if is_tool_result else list(map(typed_by_the_user, texts))
    return "\n".join(filter(None, texts))
