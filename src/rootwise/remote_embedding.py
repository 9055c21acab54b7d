"""Embeddings from an OpenAI-compatible endpoint."""

import os
from collections.abc import Sequence
from typing import Any

from rootwise.endpoints import key_for
from rootwise.errors import ModelError

# The most that Hugging Face's embedding server takes by default.
_TEXTS_PER_REQUEST = 32


class OpenAIEmbedder:
    """An `Embedder` for OpenAI or any server with its `/embeddings` route.

    Args:
        model: The model's name at that server.
        base_url: The server. Default: OpenAI.
        api_key: Its key. Default: `ROOTWISE_EMBEDDER_API_KEY`, or else `OPENAI_API_KEY`.
    """

    def __init__(self, model: str, *, base_url: str | None = None, api_key: str | None = None) -> None:
        self.name = f"openai:{model}"
        self._model, self._base_url = model, base_url
        self._key = key_for(base_url, api_key, "ROOTWISE_EMBEDDER_API_KEY", "OPENAI_API_KEY")
        if not self._key and base_url is None:
            raise ModelError(f"{self.name} needs a key: set OPENAI_API_KEY.")
        # By process, since a forked child must not share its parent's connections.
        self._clients: dict[int, Any] = {}
        self._client()

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        vectors = []
        for start in range(0, len(texts), _TEXTS_PER_REQUEST):
            # The SDK's own method adds an `encoding_format`, and servers disagree on its values.
            body = {"model": self._model, "input": list(texts[start : start + _TEXTS_PER_REQUEST])}
            items = self._client().post("/embeddings", body=body, cast_to=object)["data"]
            # Gemini leaves out an index of 0.
            vectors += [item["embedding"] for item in sorted(items, key=lambda item: item.get("index") or 0)]
        return vectors

    def close(self) -> None:
        """Release the connections."""
        self._client().close()

    def _client(self) -> Any:
        if os.getpid() not in self._clients:
            try:
                import openai
            except ImportError as error:
                raise ModelError("OpenAIEmbedder needs rootwise's `llm` extra: pip install '.[llm]'.") from error
            self._clients[os.getpid()] = openai.OpenAI(base_url=self._base_url, api_key=self._key or "none", timeout=60)
        return self._clients[os.getpid()]
