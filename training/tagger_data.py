"""The messages that the tagger learns from, and the labels of their clauses."""

import random
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import get_args

import corpus
from corpus import Mark, Marked, Tags

from rootwise.models.tagger import NOTE
from rootwise.records import LeafKind, Span
from rootwise.text.language import names_the_writer
from rootwise.text.spans import clauses

_FIRST_PERSON = re.compile(r"\b(?:i|im|my|we|our)\b", re.IGNORECASE)
# Whatever is not marked as a standing instruction is none, so that a one-off order is never taken for one.
_NO_INSTRUCTION: Tags = {"kind": set(get_args(LeafKind)) - {"instruction"}}
# What tells nothing lasting is never decisive. Untaught, the weight of unfamiliar text would be arbitrary.
_SLIGHT: Tags = {"weight": {1}}
_NO_TRAIT: Tags = {"trait": {"none"}}


def clause_tags(message: Marked) -> list[tuple[Span, Tags]]:
    """A clause takes the tags of the weightiest mark that it shares enough with."""
    labelled, previous = [], None
    for start, end in clauses(message.text):
        meeting = [
            m for m in message.marks if min(end, m.end) - max(start, m.start) >= min(m.end - m.start, end - start) / 2
        ]
        mark = max(meeting, key=lambda m: (min(m.tags["grade"]), max(m.tags.get("weight", {0}))), default=None)
        if mark:
            tags = {"joins": {previous in meeting}} | mark.tags
        elif _FIRST_PERSON.search(message.text, start, end):
            tags = {"grade": set(message.rest)} | _NO_TRAIT
        else:
            tags = {"grade": {0}} | _NO_TRAIT
        labelled.append(((start, end), _NO_INSTRUCTION | ({} if 2 in tags["grade"] else _SLIGHT) | tags))
        previous = meeting[-1] if meeting else None
    return labelled


def whole(text: str, tags: Tags) -> Marked:
    return Marked(text, [Mark(0, len(text), tags)])


def run_together(parts: Sequence[Marked], rng: random.Random) -> Marked:
    """Several messages as one, since people often say unrelated things in one breath."""
    text, marks = "", []
    for part in parts:
        if text and text[-1] not in "?!" and re.match(r"(?:I|My)\b", part.text) and rng.random() < 0.25:
            text = text.rstrip(".") + rng.choice([" and ", ", and ", ", but "])
        elif text:
            text += "." * text[-1].isalnum() + rng.choice("    \n")
        marks += [Mark(m.start + len(text), m.end + len(text), m.tags) for m in part.marks]
        text += part.text
    return Marked(text, marks, parts[0].before)


class TaggerData:
    """The arguments are outside text: labelled messages, messages in other languages, and assistants' replies.

    The last two must make no leaf.
    """

    def __init__(self, real: Sequence[Marked], foreign: Sequence[str], replies: Sequence[str]) -> None:
        self.real, self.foreign = real, [Marked(text[:200], []) for text in foreign]
        self.graded = corpus.read("train", "messages", corpus.marked)
        ungraded = corpus.read("train", "disclosure", partial(corpus.marked, read_tags=corpus.ungraded_tags))
        self.ungraded = [message._replace(rest=frozenset({0, 1})) for message in ungraded]
        self.facts = [whole(text, tags) for text, tags in corpus.stated_facts()]
        self.topical = [
            whole(text, {"grade": {1, 2}, "area": {entry.heading[1]}})
            for entry in corpus.entries("train", "topics")
            for text in entry.lines
        ]
        self.episodes = [
            whole(text, {"grade": {1, 2}, "trait": {entry.heading[0]}, "weight": {1, 2}})
            for entry in corpus.entries("train", "traits")
            for text in entry.lines
        ]
        lasting = corpus.tags("instruction personal 3")
        self.instructions = [
            whole(text, lasting | {"applies": {applies}})
            for applies, text, _ in corpus.read("train", "instructions", corpus.instruction)
        ]
        notes = [corpus.note(line) for person in corpus.entries("train", "notes") for line in person.lines]
        self.notes = [whole(text, {"grade": {2}})._replace(before=NOTE) for note in notes for text in note[:2]]
        self.updated = list(_updated_statements())
        queries = corpus.read("train", "queries", corpus.query)
        self.asks = [Marked(text, []) for kind, text in queries if kind != "request"]
        # A clause of a reply or a request that does not name its writer needs no label: it tells nothing about them.
        requests = [text for entry in corpus.entries("train", "circumstances") for text in entry.questions]
        requests += [text for entry in corpus.entries("train", "situations") for text in entry.lines]
        requests += [text for _, _, own in corpus.read("train", "instructions", corpus.instruction) for text in own]
        self.impersonal = [_impersonal_clauses(texts) for texts in (replies, requests)]
        self.befores = [message.before for message in real if message.before]

    def epoch(self, rng: random.Random) -> list[Marked]:
        """All the text that was graded by the rubric, and a fresh draw of the rest."""

        def some(messages: Sequence[Marked], count: int) -> list[Marked]:
            return rng.sample(messages, min(count, len(messages)))

        plain = [*self.real, *self.graded, *some(self.ungraded, 2500), *some(self.foreign, 250)]
        plain += some(self.notes, 300)
        plain += [Marked(text, []) for texts in self.impersonal for text in some(texts, 2000)]
        loose = [*some(self.facts, 2500), *some(self.topical, 700), *some(self.updated, 3500), *some(self.asks, 700)]
        # Any of these may happen to show a trait, so only some are said to show none.
        plain, loose = ([_without_trait(m) if rng.random() < 0.4 else m for m in part] for part in (plain, loose))
        loose += [*self.episodes, *self.instructions]
        rng.shuffle(loose)
        while loose:
            plain.append(
                run_together([loose.pop() for _ in range(min(len(loose), rng.choice([1, 1, 1, 2, 2, 3])))], rng)
            )
        return [self._in_another_setting(message, rng) for message in plain]

    def _in_another_setting(self, message: Marked, rng: random.Random) -> Marked:
        """Whether there is a turn before, or a closing full stop, must not give away the kind of text."""
        if message.before == NOTE:
            return message
        if rng.random() < 0.15:
            message = message._replace(text=message.text.removesuffix("."))
        if rng.random() < 0.03:
            return message._replace(before=NOTE)
        if message.before:
            return message._replace(before="") if rng.random() < 0.35 else message
        return message._replace(before=rng.choice(self.befores)) if rng.random() < 0.15 else message


def _impersonal_clauses(texts: Sequence[str]) -> list[str]:
    found = (text[slice(*span)] for text in texts if not names_the_writer(text) for span in clauses(text))
    return [clause for clause in dict.fromkeys(found) if len(clause) < 200]


def _without_trait(message: Marked) -> Marked:
    return message._replace(marks=[mark._replace(tags=_NO_TRAIT | mark.tags) for mark in message.marks])


def _updated_statements() -> Iterator[Marked]:
    """Both sides of a change must become leaves, or the pair judge never meets them."""
    rows = [*corpus.read("train", "updates", corpus.update), *corpus.framed_updates(2, random.Random(0))]
    for row in (*rows, *corpus.read("train", "implied", corpus.update)):
        for text, attribute in ((row.first, row.first_attribute), (row.second, row.second_attribute)):
            grade = {2} if row.relation in ("replaces", "repeats") or attribute != "-" else {1, 2}
            yield whole(text, {"grade": grade, "attribute": {"none", "household"} if attribute == "-" else {attribute}})
    for row in corpus.read("train", "denials", corpus.update):
        if row.relation == "replaces":
            yield from (whole(text, {"grade": {2}}) for text in (row.first, row.second))
