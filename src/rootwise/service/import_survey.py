"""What a first reading of an import finds: who speaks, when, and what cannot be read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from rootwise.errors import InputError
from rootwise.importers.records import LeftOut, Options, Skipped, UnreadDate
from rootwise.records import fingerprint
from rootwise.results import ImportReport, Speaker, Usage
from rootwise.service.import_reading import Checked
from rootwise.text.safety import one_line, storable

_PROBLEMS_KEPT, _HOPELESS, _NAMES_LISTED = 100, 10_000, 30
_SAMPLES, _SAMPLES_A_SPEAKER, _SAMPLE_CHARS = 6, 2, 160


@dataclass
class Survey:
    options: Options
    total: int = 0
    ids: set[str] = field(default_factory=set)
    _formats: dict[str, None] = field(default_factory=dict)
    _speakers: Counter[str] = field(default_factory=Counter)
    _user_names: set[str] = field(default_factory=set)
    # For each format that names people, how many messages each has.
    _authors: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    _span: list[datetime] = field(default_factory=list)
    _undated: int = 0
    _samples: list[str] = field(default_factory=list)
    _skipped: int = 0
    _problems: list[str] = field(default_factory=list)
    _left_out: list[str] = field(default_factory=list)
    _unread_dates: list[str] = field(default_factory=list)
    # The formats with a named person's message in the user's role.
    _with_a_user: set[str] = field(default_factory=set)

    def through(self, name: str, items: Iterable[Checked | Skipped | UnreadDate | LeftOut]) -> Iterator[Checked]:
        """Counts one file, and passes its messages and misreadings on. A file with no message is left out."""
        before, skipped, problems, reason = self.total, 0, [], None
        for item in items:
            if isinstance(item, Checked):
                if not item.misreading:
                    self._count(item)
                yield item
            elif isinstance(item, UnreadDate):
                self._unread_dates.append(f"{item.where}: {item.text!r:.60}")
            elif isinstance(item, LeftOut):
                reason = item.reason
            else:
                skipped += 1
                if item.author:
                    self._authors[item.format][item.author] += 1
                if skipped <= _PROBLEMS_KEPT:
                    problems.append(_sentence(item.where, item.reason))
                if skipped > _HOPELESS and self.total == before and not item.author:
                    reason = f"none of its first {_HOPELESS:,} records is a message. {problems[0]}"
                    break
        if self.total > before:
            self._skipped += skipped
            self._problems += problems
        elif reason or not problems:
            self._left_out.append(_sentence(name, reason or "it holds no messages"))
        else:
            self._left_out.append(problems[0] + (f" {skipped - 1:,} more were skipped." if skipped > 1 else ""))

    def _count(self, item: Checked) -> None:
        message, entry = item.message, item.entry
        name = message.name or entry.author or message.role
        self.total += 1
        self.ids.add(item.id)
        self._formats[entry.format] = None
        self._speakers[name] += 1
        if message.role == "user":
            self._user_names.add(name)
        if entry.author:
            self._authors[entry.format][entry.author] += 1
            if message.role == "user":
                self._with_a_user.add(entry.format)
        if message.at:
            times = [message.at, *self._span]
            self._span = [min(times), max(times)]
        else:
            self._undated += 1
        if len(self._samples) < _SAMPLES and self._speakers[name] <= _SAMPLES_A_SPEAKER:
            self._samples.append(one_line(f"{name}: {message.content[:_SAMPLE_CHARS]}"))

    def require_user(self, source: str) -> None:
        """One app knows the user by one name, though they need not speak in each of its files."""
        me, is_me = self.options.me, self.options.is_me
        for format_, counts in self._authors.items():
            is_known = any(map(is_me, counts)) if me else len(counts) == 1 and format_ in self._with_a_user
            if not is_known:
                listed = ", ".join(f"{name!r} ({count})" for name, count in counts.most_common(_NAMES_LISTED))
                problem = f"no one is called {me!r}" if me else "several people may speak"
                text = f"In {source} ({format_}), {problem}. The speakers: {listed}. Say which one you are."
                raise _speaker_needed(text, counts)
        # With an assistant the user is beyond doubt. Other text may be a chat whose speakers were not recognised.
        in_doubt = self._user_names and not self._authors and "assistant" not in self._speakers
        if me and in_doubt and not any(map(is_me, self._speakers)):
            text = (
                f"In {source}, no one is called {me!r}. It was read as {', '.join(self._formats)}, all by one writer."
            )
            raise InputError(f"{text} If that is you, give no name.")

    def require_messages(self, source: str) -> None:
        if not self.total:
            raise InputError(storable(" ".join([f"No messages were found in {source}.", *self._left_out[:3]])))

    @property
    def import_id(self) -> str:
        """The same for the same messages, so that a resumed import is one import."""
        return f"import_{fingerprint(*sorted(self.ids))[:12]}"

    def report(self, added: int, repaired: int, usage: Usage) -> ImportReport:
        first_at, last_at = self._span or (None, None)
        return ImportReport(
            formats=tuple(self._formats),
            added=added,
            known=self.total - added,
            skipped=self._skipped,
            problems=tuple(self._problems[:_PROBLEMS_KEPT]),
            usage=usage,
            id=self.import_id,
            speakers=tuple(Speaker(name, n, name in self._user_names) for name, n in self._speakers.most_common()),
            first_at=first_at,
            last_at=last_at,
            samples=tuple(self._samples),
            left_out=tuple(self._left_out),
            unread_dates=tuple(map(storable, self._unread_dates)),
            undated=self._undated,
            repaired=repaired,
        )


def _sentence(where: str, reason: str) -> str:
    return storable(f"{where}: {reason.rstrip('.')}.")


def _speaker_needed(text: str, counts: Counter[str]) -> InputError:
    error = InputError(text, code="speaker_needed")
    error.speakers = {storable(name): count for name, count in counts.most_common()}
    return error
