"""An export of rootwise itself, which holds a tree as well, and so is restored and not imported."""

from typing import Any, NoReturn

from rootwise.errors import InputError
from rootwise.importers.protocol import Fit, record_importer
from rootwise.importers.records import Options


def fit(record: dict[str, Any]) -> Fit:
    return Fit.CERTAIN if record.get("type") == "rootwise" else Fit.NO


def read(record: dict[str, Any], where: str, _: Options) -> NoReturn:
    raise InputError("This is a rootwise export. Load it with `rootwise restore`.")


IMPORTER = record_importer("rootwise", fit, read)
