"""Chooses the API key that goes to a server."""

import logging
import os
from urllib.parse import urlsplit

_PROVIDER_HOSTS = ("api.openai.com", "api.anthropic.com", "generativelanguage.googleapis.com")


def key_for(base_url: str | None, given: str | None, own_variable: str, provider_variable: str) -> str | None:
    """The endpoint's own key wins. The provider's key stands in, with a warning if it goes to another server."""
    if own := given or os.environ.get(own_variable):
        return own
    borrowed = os.environ.get(provider_variable)
    if borrowed and base_url and (host := urlsplit(base_url).hostname) not in _PROVIDER_HOSTS:
        logging.getLogger("rootwise").warning(
            "%s is being sent to %s. Set %s to that server's own key, or to 'none' if it needs none.",
            provider_variable,
            host,
            own_variable,
        )
    return borrowed
