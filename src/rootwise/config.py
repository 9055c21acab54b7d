"""The limits and operational settings, in one frozen record."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from rootwise.errors import InputError
from rootwise.retired_config import RetiredConfig

Part = Literal["patterns", "claims", "paths", "root_memories", "router", "rules", "evidence"]


class _Range(NamedTuple):
    least: float
    most: float = math.inf


_Count = Annotated[int, _Range(1)]
_Seconds = Annotated[float, _Range(0.001)]


@dataclass(frozen=True, kw_only=True, repr=False)
class Config(RetiredConfig):
    """Settings for `Memory`. The command line and the server read all but `without` from `ROOTWISE_` variables.

    Args:
        max_message_chars: The longest message.
        max_batch_messages: The most messages in one `add`.
        max_batch_chars: The most characters in one `add`.
        secrets: "mask" replaces passwords, keys and card numbers before a message is stored. Contexts never show them.
        cache_bytes: The memory for users' indexes and trees. The user in hand is kept even if larger.
        sweep_interval: The seconds between a worker's looks for pending work.
        background_threads: How many users' pending work one process does at once, when there is no broker.
        model_timeout: The seconds to wait for one reply of the model.
        model_route_timeout: The same for routing, after which the local router stands in.
        model_output_tokens: The most tokens that a reply may take.
        model_attempts: How often a call is tried when the server fails or is busy.
        model_concurrency: The most calls at once.
        model_batch_messages: The most messages that one call reads.
        model_batch_chars: The most characters of messages that one call reads.
        model_consolidate_after: The new leaves that set off a consolidation.
        model_json: "schema" has the server enforce the shape of replies, and "prompt" only asks for it. "auto" tries
            the first, and changes to the second if the server rejects the request.
        model_thinks: "yes" gives every reply all of `model_output_tokens`, which a model that thinks needs. "auto"
            does so once a reply has been cut short before its JSON began.
        model_context_tokens: The server's context window, if it may cut a longer prompt silently. 0 is unknown.
        without: The parts of the method that recall leaves out, for ablations.
    """

    max_message_chars: _Count = 200_000
    max_batch_messages: _Count = 10_000
    max_batch_chars: _Count = 20_000_000
    secrets: Literal["store", "mask"] = "store"
    cache_bytes: _Count = 512 * 2**20
    sweep_interval: Annotated[float, _Range(0.001, 10**6)] = 15.0
    background_threads: Annotated[int, _Range(1, 256)] = 4
    model_timeout: _Seconds = 300.0
    model_route_timeout: _Seconds = 120.0
    model_output_tokens: _Count = 8_192
    model_attempts: _Count = 3
    model_concurrency: _Count = 4
    model_batch_messages: _Count = 20
    model_batch_chars: _Count = 12_000
    model_consolidate_after: _Count = 20
    model_json: Literal["auto", "schema", "prompt"] = "auto"
    model_thinks: Literal["auto", "yes", "no"] = "auto"
    model_context_tokens: Annotated[int, _Range(0)] = 0
    without: tuple[Part, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.without, tuple) or any(part not in get_args(Part) for part in self.without):
            raise InputError(f"Config.without must be a tuple of {', '.join(get_args(Part))}, not {self.without!r}.")
        for name, kind in SETTINGS.items():
            _check(f"Config.{name}", getattr(self, name), kind)
        for retired in fields(RetiredConfig):
            if (value := getattr(self, retired.name)) != retired.default:
                _check(f"Config.{retired.name}", value, _as_released(retired.name, retired.type))
                warnings.warn(f"Config.{retired.name} no longer has an effect.", FutureWarning, stacklevel=3)

    def __repr__(self) -> str:
        return f"Config({', '.join(f'{name}={getattr(self, name)!r}' for name in Config.__annotations__)})"


# Each setting that the environment can give, with its type.
SETTINGS: dict[str, Any] = {name: kind for name, kind in Config.__annotations__.items() if name != "without"}


def settings_from(environment: Mapping[str, str]) -> dict[str, Any]:
    """The checked values of the variables such as `ROOTWISE_CACHE_BYTES` that are set."""
    found: dict[str, Any] = {}
    for name, kind in SETTINGS.items():
        variable = f"ROOTWISE_{name.upper()}"
        if text := environment.get(variable, "").strip():
            try:
                found[name] = text if get_origin(kind) is Literal else get_args(kind)[0](text)
            except ValueError:
                found[name] = text
            _check(variable, found[name], kind)
    return found


def _as_released(name: str, number: Any) -> Any:
    if number is int:
        return _Count
    return Annotated[float, _Range(0, 1) if name.endswith("_threshold") else _Range(-math.inf)]


def _check(name: str, value: object, kind: Any) -> None:
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise InputError(f"{name} must be one of {', '.join(get_args(kind))}, not {value!r:.60}.")
        return
    number, (least, most) = get_args(kind)
    if isinstance(value, bool) or not isinstance(value, int | float) or (number is int and isinstance(value, float)):
        raise InputError(f"{name} must be {'a whole number' if number is int else 'a number'}, not {value!r:.60}.")
    if not least <= value <= most:
        allowed = f"at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be {allowed}, not {value!r:.60}.")
