"""Tells when a server has silently dropped part of a prompt. It says so only by the count of tokens that it read."""

from collections.abc import Sequence

_OLLAMA_WINDOWS = tuple(2**power for power in range(11, 18))


def windows_of(provider: str, setting: int) -> Sequence[int]:
    """The sizes that the server's context window may have."""
    if setting:
        return (setting,)
    return _OLLAMA_WINDOWS if provider == "ollama" else ()


def was_cut(tokens_read: int, most_tokens_sent: int, windows: Sequence[int]) -> bool:
    """Older releases of Ollama cut a prompt to the whole window, and newer ones to just over half of it."""
    return any(
        window <= tokens_read <= window + 2 or (most_tokens_sent > window and 0 < tokens_read - window // 2 <= 4)
        for window in windows
    )
