"""Turns `llm="provider:name"` into a pydantic-ai model. The SDKs' own retries are off: `Client` has the policy."""

import os
from typing import TYPE_CHECKING

from rootwise.endpoints import key_for
from rootwise.errors import InputError, ModelError

if TYPE_CHECKING:
    from pydantic_ai.models import Model

PROVIDERS = ("openai", "anthropic", "google", "ollama")


def open_model(llm: object, base_url: str | None, api_key: str | None = None) -> "Model":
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
            key = key_for(base_url, api_key, "ROOTWISE_LLM_API_KEY", f"{provider.upper()}_API_KEY")
            return _named(provider, name, base_url, key)
        except UserError as error:
            raise ModelError(f"{llm} needs a key: set {provider.upper()}_API_KEY.") from error
    except ImportError as error:
        raise ModelError(f"Using a model needs rootwise's `llm` extra: pip install '.[llm]'. ({error})") from error


def _named(provider: str, name: str, base_url: str | None, key: str | None) -> "Model":
    if provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AnthropicProvider(base_url=base_url, api_key=key)
        anthropic.client.max_retries = 0
        return AnthropicModel(name, provider=anthropic)
    if provider == "google":
        from google.genai.types import HttpRetryOptions
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        google = GoogleProvider(base_url=base_url, api_key=key, retry_options=HttpRetryOptions(attempts=1))
        return GoogleModel(name, provider=google)
    # Chat completions, not the Responses API, which many compatible servers lack.
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    local = base_url or os.environ.get("OLLAMA_BASE_URL") or "http://localhost:11434/v1"
    compatible: OllamaProvider | OpenAIProvider
    if provider == "ollama":
        compatible = OllamaProvider(base_url=local, api_key=key)
    else:
        compatible = OpenAIProvider(base_url=base_url, api_key=key)
    compatible.client.max_retries = 0
    return OpenAIChatModel(name, provider=compatible)
