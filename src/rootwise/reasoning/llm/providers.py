"""Turns `llm="provider:name"` into a pydantic-ai model. The SDKs' own retries are off: `Client` has the policy."""

import os
from typing import TYPE_CHECKING

from rootwise.errors import InputError, ModelError

if TYPE_CHECKING:
    from pydantic_ai.models import Model

PROVIDERS = ("openai", "anthropic", "google", "ollama")


def open_model(llm: object, base_url: str | None) -> "Model":
    try:
        from pydantic_ai.exceptions import UserError
        from pydantic_ai.models import Model

        if isinstance(llm, Model):
            if base_url is not None:
                raise InputError("llm_base_url cannot be used with a model object. Set it on the model's provider.")
            return llm
        provider, _, name = llm.partition(":") if isinstance(llm, str) else ("", "", "")
        if provider not in PROVIDERS or not name.strip():
            raise InputError(f"llm must be PROVIDER:MODEL with one of {', '.join(PROVIDERS)}, not {llm!r:.60}.")
        if base_url is not None and not str(base_url).startswith(("http://", "https://")):
            raise InputError(f"llm_base_url must start with http:// or https://, not {base_url!r:.60}.")
        try:
            return _named(provider, name, base_url)
        except UserError as error:
            raise ModelError(f"{llm} needs a key: set {provider.upper()}_API_KEY.") from error
    except ImportError as error:
        raise ModelError(f"Using a model needs rootwise's `llm` extra: pip install '.[llm]'. ({error})") from error


def _named(provider: str, name: str, base_url: str | None) -> "Model":
    if provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AnthropicProvider(base_url=base_url)
        anthropic.client.max_retries = 0
        return AnthropicModel(name, provider=anthropic)
    if provider == "google":
        from google.genai.types import HttpRetryOptions
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(name, provider=GoogleProvider(base_url=base_url, retry_options=HttpRetryOptions(attempts=1)))
    # Chat completions, not the Responses API, which many compatible servers lack.
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    local = base_url or os.environ.get("OLLAMA_BASE_URL") or "http://localhost:11434/v1"
    compatible = OllamaProvider(base_url=local) if provider == "ollama" else OpenAIProvider(base_url=base_url)
    compatible.client.max_retries = 0
    return OpenAIChatModel(name, provider=compatible)
