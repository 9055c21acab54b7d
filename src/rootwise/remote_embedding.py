"""Embeddings from an OpenAI-compatible endpoint."""

import os
from collections.abc import Sequence

from rootwise.errors import ModelError

_TEXTS_PER_REQUEST = 96


class OpenAIEmbedder:
    """An `Embedder` for OpenAI or any server with its `/embeddings` route. The key defaults to `OPENAI_API_KEY`."""

    def __init__(self, model: str, *, base_url: str | None = None, api_key: str | None = None) -> None:
        self.name = f"openai:{model}"
        self._model = model
        try:
            import openai
        except ImportError as error:
            raise ModelError("OpenAIEmbedder needs rootwise's `llm` extra: pip install '.[llm]'.") from error
        key = api_key or os.environ.get("OPENAI_API_KEY")
        if not key and base_url is None:
            raise ModelError(f"{self.name} needs a key: set OPENAI_API_KEY.")
        self._client = openai.OpenAI(base_url=base_url, api_key=key or "none", timeout=60)

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        vectors = []
        for start in range(0, len(texts), _TEXTS_PER_REQUEST):
            part = list(texts[start : start + _TEXTS_PER_REQUEST])
            reply = self._client.embeddings.create(model=self._model, input=part, encoding_format="float")
            vectors += [item.embedding for item in sorted(reply.data, key=lambda item: item.index)]
        return vectors

    def close(self) -> None:
        """Release the connections."""
        self._client.close()
