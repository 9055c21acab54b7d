"""One module for each published format."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from rootwise.errors import InputError
from rootwise.evals.cases import History
from rootwise.evals.loaders import beam, imlogic, knowme, locomo, longmemeval, prefeval, realmem, suite

LOADERS: dict[str, Callable[[Sequence[Path]], Iterable[History]]] = {
    "imlogic": imlogic.memory_level,
    "imlogic-conversations": imlogic.conversation_level,
    "locomo": locomo.load,
    "locomo-plus": locomo.load_plus,
    "prefeval": prefeval.load,
    "realmem": realmem.load,
    "knowme": knowme.load,
    "longmemeval": longmemeval.load,
    "beam": beam.load,
    "suite": suite.load,
}


def load(name: str, paths: Sequence[Path]) -> list[History]:
    if name not in LOADERS:
        raise InputError(f"The data set must be one of {', '.join(LOADERS)}, not {name!r:.60}.")
    histories = [history for history in LOADERS[name](paths) if history.questions]
    if not histories:
        raise InputError(f"Found no {name} questions in {', '.join(map(str, paths))}.")
    if len({history.user_id for history in histories}) < len(histories):
        raise InputError("Two histories have the same id. Give each file once.")
    return histories
