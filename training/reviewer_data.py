"""The statements that the reviewer learns from, each with what it is worth when read by itself."""

import random
from collections.abc import Sequence

import corpus
from corpus import Marked, Statement, Tags, retyped
from tagger_data import clause_tags

from rootwise.text.language import names_the_writer

_BY_WEIGHT = {1: {"passing", "minor", "useful"}, 2: {"useful", "decisive"}, 3: {"decisive"}}


class ReviewerData:
    """The arguments are outside text: labelled messages, and statements that were labelled by themselves."""

    def __init__(self, real: Sequence[Marked], alone: Sequence[Statement]) -> None:
        self.labelled = [*corpus.read("train", "alone", corpus.alone), *alone]
        self.facts = [_fact(text, tags) for text, tags in corpus.stated_facts() if tags["kind"] != {"instruction"}]
        instructions = corpus.read("train", "instructions", corpus.instruction)
        self.instructions = [Statement(text, {"instruction"}) for _, text, _ in instructions]
        notes = [corpus.note(line) for person in corpus.entries("train", "notes") for line in person.lines]
        self.notes = [Statement(decider, _BY_WEIGHT[2]) for decider, _, _ in notes]
        self.notes += [Statement(lure, {"minor", "useful"}) for _, lure, _ in notes]
        self.episodes = [
            Statement(text, {"passing", "minor", "useful"}, trait=entry.heading[0])
            for entry in corpus.entries("train", "traits")
            for text in entry.lines
        ]
        messages = [*real, *corpus.read("train", "messages", corpus.marked)]
        marks = [(m.text[mark.start : mark.end], mark.tags) for m in messages for mark in m.marks]
        self.marked = [_fact(text, tags) for text, tags in marks if _is_plain_and_useful(text, tags)]
        # Most labelled statements are leaves. Without plain junk, what the tagger lets slip would get any answer.
        idle = [m.text[slice(*span)] for m in messages for span, tags in clause_tags(m) if tags["grade"] == {0}]
        # "I am a nurse" is junk only inside a role-play, so clauses that name their writer are left out.
        self.idle = [Statement(text, {"junk"}) for text in idle if 15 < len(text) < 160 and not names_the_writer(text)]

    def epoch(self, rng: random.Random) -> list[Statement]:
        """All that was labelled for this purpose, and a fresh draw of the kinds that are rare in it."""
        updates = [row for row in corpus.framed_updates(3, rng) if row.relation == "replaces"]
        basics = [Statement(text, _BY_WEIGHT[2]) for row in updates for text in (row.first, row.second)]
        drawn = [*basics, *self.episodes, *rng.sample(self.facts, 1200), *rng.sample(self.marked, 1000)]
        drawn += [*rng.sample(self.instructions, 500), *rng.sample(self.notes, 400), *rng.sample(self.idle, 2000)]
        return [statement._replace(text=retyped(statement.text, rng)) for statement in (*self.labelled, *drawn)]


def _fact(text: str, tags: Tags) -> Statement:
    [weight], [area], [passing] = tags["weight"], tags["area"], tags["passing"]
    return Statement(text, _BY_WEIGHT[weight] | ({"passing"} if passing else set()), area)


def _is_plain_and_useful(text: str, tags: Tags) -> bool:
    return tags.get("weight", {1}) != {1} and tags["kind"] != {"instruction"} and text.startswith(("I ", "I'", "My "))
