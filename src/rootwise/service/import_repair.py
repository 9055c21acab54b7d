"""Finds what an earlier import of the same file got wrong, such as the order of day and month."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from rootwise.importers.records import FIRST_RELEASE
from rootwise.records import id_key
from rootwise.service.import_reading import Checked
from rootwise.store.database import Database

# The key in a message's metadata under which the id of its import is kept.
IMPORT_KEY = "import"
_LOOKED_UP_AT_ONCE = 2000
_OPENING = 3


@dataclass
class Repairs:
    database: Database
    user_id: str
    # The ids of stored messages that were misread.
    misread: set[str] = field(default_factory=set)
    # What was forgotten while it was misread: its place, or its id and text if the file was divided otherwise.
    _forgotten_places: set[str] = field(default_factory=set)
    _forgotten_texts: defaultdict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))

    def look_through(self, name: str, items: Iterable[Checked]) -> None:
        """One file's messages and misreadings."""
        arrived: defaultdict[str, list[bool]] = defaultdict(list)
        stored: defaultdict[str, list[str]] = defaultdict(list)
        # A named person's message keeps its id when `me` changes its role.
        wanted = (item for item in items if item.misreading or item.entry.author)
        while chunk := list(islice(wanted, _LOOKED_UP_AT_ONCE)):
            with self.database.read(self.user_id) as rows:
                arrivals = rows.arrivals_with("id_key", [id_key(item.id) for item in chunk])
                keys, forgotten = {a.id_key for a in arrivals}, {a.id_key for a in arrivals if a.forgotten}
                messages = rows.messages_by_id(item.id for item in chunk if item.misreading and id_key(item.id) in keys)
            for item in chunk:
                if is_forgotten := id_key(item.id) in forgotten:
                    self._keep_forgotten(name, item)
                if item.misreading:
                    cause, found = item.misreading.cause, messages.get(item.id)
                    arrived[cause].append(id_key(item.id) in keys)
                    is_later = found and cause == FIRST_RELEASE and IMPORT_KEY in found.message.metadata
                    if found and not is_forgotten and not is_later:
                        stored[cause].append(item.id)
        for cause, ids in stored.items():
            if _was_imported(arrived[cause]):
                self.misread.update(ids)

    def leave_alone(self, ids: set[str]) -> None:
        """These are the import's own ids, so what was stored under them was read rightly."""
        self.misread -= ids
        for texts in self._forgotten_texts.values():
            for id_ in texts.keys() & ids:
                del texts[id_]

    def was_forgotten(self, name: str, item: Checked) -> bool:
        if item.entry.where in self._forgotten_places:
            return True
        text = " ".join(item.message.content.split())
        return any(text in gone or gone in text for gone in self._forgotten_texts.get(name, {}).values())

    def _keep_forgotten(self, name: str, item: Checked) -> None:
        if item.misreading and item.misreading.divided_otherwise:
            self._forgotten_texts[name][item.id] = " ".join(item.message.content.split())
        else:
            self._forgotten_places.add(item.entry.where)


def _was_imported(arrived: Sequence[bool]) -> bool:
    """A few of its lines may be another file's by chance. This file may have grown since, at either end."""
    return all(arrived[:_OPENING]) or sum(arrived) > len(arrived) / 2
