"""Finds the JSON object in whatever a model wrote, and checks it against a task's schema."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from rootwise.errors import ModelError
from rootwise.reasoning.protocol import Meter
from rootwise.text.safety import storable

_THINKING = re.compile(r"^.*</(?:think|thinking|reasoning)>|<(?:think|thinking|reasoning)>.*$", re.DOTALL)
_MOST_STARTS = 200


class BadReply(ModelError):
    """The model is up, but gave nothing usable for this input. A smaller batch may do better."""


class Shape(BaseModel):
    """Schemas are flat and all-required, which every provider's constrained decoding accepts."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False}, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        """Unconstrained models write null for an empty string, and labels in capitals or as numbers."""
        if not isinstance(data, dict):
            return data
        tidy = dict(data)
        for name, field in cls.model_fields.items():
            value = data.get(name)
            if field.annotation is str and name in data:
                tidy[name] = storable(value) if isinstance(value, str) else value or ""
            elif get_origin(field.annotation) is Literal and name in data:
                tidy[name] = str(value).strip().lower().replace(" ", "_")
            elif isinstance(value, list):
                tidy[name] = [storable(item) if isinstance(item, str) else item for item in value]
        return tidy


Reply = TypeVar("Reply", bound=Shape)
Thing = TypeVar("Thing")


def schema_of(shape: type[Shape], longest_lists: Mapping[str, int]) -> dict[str, Any]:
    """The JSON schema with references written out and without titles, which cost tokens and say nothing."""
    schema = shape.model_json_schema()

    def plain(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return plain(schema["$defs"][node["$ref"].rpartition("/")[2]])
        kept = {key: plain(value) for key, value in node.items() if key not in ("title", "description", "$defs")}
        return kept | {name: kept[name] | {"maxItems": most} for name, most in longest_lists.items() if name in kept}

    return dict(plain(schema))


def parse(text: str, shape: type[Reply], meter: Meter) -> Reply:
    """Reasoning blocks, code fences, chatter and an echoed schema are passed over."""
    said = text if text.lstrip().startswith("{") else _THINKING.sub("", text)
    for found in reversed(list(_objects(said))):
        for candidate in (found, found.get("properties")):
            if isinstance(candidate, dict) and (reply := _fit(candidate, shape, meter)) is not None:
                return reply
    raise BadReply("the reply held no JSON object of the expected shape")


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder, position = json.JSONDecoder(strict=False), 0
    for _ in range(_MOST_STARTS):
        if (start := text.find("{", position)) < 0:
            return
        try:
            found, position = decoder.raw_decode(text, start)
            yield found
        except (ValueError, RecursionError):
            position = start + 1


def _fit(data: dict[str, Any], shape: type[Reply], meter: Meter) -> Reply | None:
    """The reply less its malformed list items, unless a whole list is malformed."""
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        bad = {problem["loc"][:2] for problem in error.errors()}
    if any(len(place) < 2 for place in bad):
        return None
    kept = {str(name): [x for i, x in enumerate(data[str(name)]) if (name, i) not in bad] for name, _ in bad}
    if len(shape.model_fields) == 1 and not all(kept.values()):
        return None
    meter.dropped += len(bad)
    return shape.model_validate(data | kept)


def pick(things: Sequence[Thing], numbers: Iterable[int], meter: Meter) -> list[Thing]:
    """The things that numbers from 1 refer to. A number out of range is dropped."""
    wanted = list(dict.fromkeys(numbers))
    picked = [things[number - 1] for number in wanted if 1 <= number <= len(things)]
    meter.dropped += len(wanted) - len(picked)
    return picked
