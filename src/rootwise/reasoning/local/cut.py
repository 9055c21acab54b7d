"""Chooses the words of a message that become leaves. The tagger proposes them, and the reviewer reads each alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rootwise.models.bundle import Bundle
from rootwise.models.reviewer import Review
from rootwise.records import Span
from rootwise.text.language import is_english, is_only_a_question, may_be_english, names_the_writer, points_back
from rootwise.text.secrets import holds_secret
from rootwise.text.spans import after_list_marker
from rootwise.vectors import Floats

# For each of the tagger's outputs, a row of probabilities for each clause.
Reading = Mapping[str, Floats]

_LONGEST_LEAF, _LONGEST_GAP = 400, 6
# An episode is too slight to keep for itself, unless it shows a trait this clearly and is this unlikely to be junk.
_CLEAR_TRAIT, _EPISODE_JUNK = 0.5, 0.1
# The least share of a lasting fact against junk, and its least probability beside a trivial remark.
_LEAF_THRESHOLD, _LEAST_LASTING = 0.25, 0.002
# From this smaller share, a clause is kept if the reviewer is this sure that it tells something lasting.
_DOUBTFUL, _VOUCHED = 0.005, 0.5
# A leaf this likely to be unclear takes in the clause before it, if it is then at most this likely to be.
_UNCLEAR, _CLEARED = 0.5, 0.35
# A clause is about the user if it is less likely than this to be junk.
_ABOUT_THE_USER = 0.5
# Words this likely to mean nothing alone are dropped. If only unclear, they stay where the tagger sees a lasting fact.
_MEANINGLESS, _SURELY_LASTING = 0.85, 0.15
_SURELY_A_NAME = 0.85


def gives_a_name(bundle: Bundle, reading: Reading, rows: slice, words: str) -> bool:
    """The user's name comes in so few words that the reviewer can take them for nothing, so the tagger decides."""
    name = bundle.tagger().outputs["attribute"].index("name")
    chances = reading["attribute"][rows, name] * reading["grade"][rows, 2]
    return bool(chances.max() >= _SURELY_A_NAME) and names_the_writer(words)


class Cut(NamedTuple):
    """The clauses of one leaf, their place in the text, and what the reviewer makes of them."""

    rows: slice
    span: Span
    review: Review


@dataclass(frozen=True)
class Cutter:
    """`spans` are the clauses of the text, and `reading` has a row for each."""

    bundle: Bundle
    text: str
    spans: Sequence[Span]
    reading: Reading

    def cuts(self, origin: str) -> list[Cut]:
        sure, doubtful = self._wanted(origin)
        found: list[Cut] = []
        for rows in self._runs([one or other for one, other in zip(sure, doubtful, strict=True)]):
            if (cut := self._reviewed(rows)) is None:
                continue
            if not any(sure[rows]):
                found += [cut] if cut.review.worth.lasting >= _VOUCHED else []
            elif wider := self._made_clear(cut, found[-1] if found else None):
                found = [*(other for other in found if other.rows.stop <= wider.rows.start), wider]
            elif origin == "reported" or not self._is_meaningless(cut):
                found.append(cut)
        return found

    def _wanted(self, origin: str) -> tuple[list[bool], list[bool]]:
        """The clauses that the tagger wants, and those that it doubts."""
        junk, _, lasting = self.reading["grade"].T
        none = [False] * len(junk)
        # An assistant or another system already chose these as worth keeping, though a system may hold raw chat too.
        if origin == "reported":
            return [True] * len(junk), none
        if origin == "imported":
            return list(junk < 0.5), none
        # Keeping a trivial remark does little harm, so the threshold weighs a lasting fact only against junk.
        share = lasting / (lasting + junk)
        fact = (share >= _LEAF_THRESHOLD) & (lasting >= _LEAST_LASTING)
        return list(fact | self._episodes), list(share >= _DOUBTFUL)

    @cached_property
    def _is_english(self) -> bool:
        return is_english(self.text)

    @cached_property
    def _episodes(self) -> NDArray[np.bool_]:
        shows_trait: NDArray[np.bool_] = self.reading["trait"][:, :-1].max(axis=1) >= _CLEAR_TRAIT
        return shows_trait & (self.reading["grade"][:, 0] < _EPISODE_JUNK)

    def _runs(self, wanted: Sequence[bool]) -> list[slice]:
        """The clauses of each leaf. A wanted clause takes in the one before it, if the tagger says that it must."""
        found: list[slice] = []
        for row, (start, _) in enumerate(self.spans):
            follows_leaf = bool(found) and found[-1].stop == row
            if self.reading["joins"][row, 1] >= 0.5 and self._follows_on(row):
                rows, joint = slice(found[-1].start if follows_leaf else row - 1, row + 1), self.spans[row - 1][1]
                # The rest of a sentence may qualify its start, so it comes along even if it discloses nothing.
                qualifies = follows_leaf and self.text[joint - 1].isalnum() and "\n" not in self.text[joint:start]
                if self._fits(rows) and (wanted[row] or qualifies):
                    if follows_leaf:
                        found.pop()
                    found.append(rows)
            elif wanted[row]:
                found.append(slice(row, row + 1))
        return found

    def _reviewed(self, rows: slice) -> Cut | None:
        span = after_list_marker(self.text, self.spans[rows][0][0]), self.spans[rows][-1][1]
        words = self.text[slice(*span)]
        # A name or a brand can make a few English words look foreign.
        if not (may_be_english(words) or self._is_english) or is_only_a_question(words):
            return None
        return Cut(rows, span, self.bundle.reviewer().read(words))

    def _made_clear(self, cut: Cut, previous: Cut | None) -> Cut | None:
        """An unclear leaf together with the clause or the leaf just before it, if the two make sense."""
        row = cut.rows.start
        if not self._follows_on(row) or not self._needs_more(cut):
            return None
        rows = slice(previous.rows.start if previous and previous.rows.stop == row else row - 1, cut.rows.stop)
        wider = self._reviewed(rows) if self._fits(rows) else None
        return wider if wider and wider.review.worth.meaningless <= _CLEARED else None

    def _needs_more(self, cut: Cut) -> bool:
        if cut.review.worth.unclear >= _UNCLEAR:
            return True
        # The reviewer can miss what a pointing word or an episode leans on, so a remark on the user's life comes along.
        is_episode = self._episodes[cut.rows].any() and cut.review.worth.lasting < _VOUCHED
        leans = is_episode or points_back(self.text[slice(*cut.span)])
        return bool(leans and self.reading["grade"][cut.rows.start - 1, 0] < _ABOUT_THE_USER)

    def _is_meaningless(self, cut: Cut) -> bool:
        if gives_a_name(self.bundle, self.reading, cut.rows, self.text[slice(*cut.span)]):
            return False
        telling = self.reading["grade"][cut.rows, 2].max() >= _SURELY_LASTING or self._episodes[cut.rows].any()
        worth = cut.review.worth
        return (worth.junk if telling else worth.meaningless) >= _MEANINGLESS

    def _follows_on(self, row: int) -> bool:
        """Code or a secret between or in two clauses keeps them apart, so that it stays out of a leaf."""
        if not row:
            return False
        before, after = self.spans[row - 1], self.spans[row]
        return after[0] - before[1] <= _LONGEST_GAP + 1 and not holds_secret(self.text[before[0] : after[1]])

    def _fits(self, rows: slice) -> bool:
        return self.spans[rows][-1][1] - self.spans[rows][0][0] <= _LONGEST_LEAF
