"""Every error that rootwise raises.

RootwiseError
├── InputError       an argument, message or file is not usable (also a ValueError)
├── NotFoundError    no such message, node or session for this user (also a LookupError)
├── StoreError       the database cannot be opened, read or written
└── ModelError       the language model or the encoder failed
"""

from typing import Literal

# Programs may rely on these, so none is ever renamed. docs/api.md says what each means.
Code = Literal[
    "error",
    "invalid_input",
    "too_large",
    "speaker_needed",
    "date_order_needed",
    "model_needed",
    "not_found",
    "store_error",
    "newer_format",
    "model_error",
    "unauthorized",
    "forbidden",
]


class RootwiseError(Exception):
    """The base of all rootwise errors. Its message is for people and may change, and its `code` is for programs."""

    code: Code = "error"
    # When an import is refused with `speaker_needed`: how many messages each of its speakers has.
    speakers: dict[str, int] | None = None

    def __init__(self, *args: object, code: Code | None = None) -> None:
        super().__init__(*args)
        if code:
            self.code = code


class InputError(RootwiseError, ValueError):
    """An argument, message or file is not usable. Nothing was written."""

    code: Code = "invalid_input"


class NotFoundError(RootwiseError, LookupError):
    """This user has no such message, node or session."""

    code: Code = "not_found"


class StoreError(RootwiseError):
    """The database cannot be opened, read or written."""

    code: Code = "store_error"


class ModelError(RootwiseError):
    """The language model or the encoder failed."""

    code: Code = "model_error"


_CLASSES: dict[str, type[RootwiseError]] = {
    "not_found": NotFoundError,
    "store_error": StoreError,
    "model_error": ModelError,
    "error": RootwiseError,
    "unauthorized": RootwiseError,
    "forbidden": RootwiseError,
}


def error_with(code: Code, message: str) -> RootwiseError:
    """The error that a server's reply stands for."""
    return _CLASSES.get(code, InputError)(message, code=code)
