"""Results by key, appended to a file as they come, so that a run can resume."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

Row = dict[str, Any]


class Journal:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self.rows: dict[str, Row] = {}
        for line in path.read_bytes().split(b"\n") if path.exists() else []:
            # A run that was killed may have left half a line.
            with suppress(ValueError):
                key, row = json.loads(line)
                self.rows[key] = row

    def done(self, key: str) -> bool:
        """A failure stays on record, and is tried again by the next run."""
        return key in self.rows and "failure" not in self.rows[key]

    def put(self, key: str, row: Row) -> None:
        self.rows[key] = row
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps([key, row]))
