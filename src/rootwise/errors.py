"""Every error that rootwise raises.

RootwiseError
├── InputError       an argument, message or file is not usable (also a ValueError)
├── NotFoundError    no such message, node or session for this user (also a LookupError)
├── StoreError       the database cannot be opened, read or written
└── ModelError       the language model or the encoder failed
"""


class RootwiseError(Exception):
    """The base of all rootwise errors."""


class InputError(RootwiseError, ValueError):
    """An argument, message or file is not usable. Nothing was written."""


class NotFoundError(RootwiseError, LookupError):
    """This user has no such message, node or session."""


class StoreError(RootwiseError):
    """The database cannot be opened, read or written."""


class ModelError(RootwiseError):
    """The language model or the encoder failed."""
