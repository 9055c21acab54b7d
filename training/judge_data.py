"""The pairs that the judge learns from. Each is a label, the first input and the second."""

import random

import corpus
import human
from play_data import PlayData

from rootwise.reasoning.local.sentences import topic_pattern

Pair = tuple[str, str, str]
_UNRELATED_PAIRS, _LONGEST_MESSAGE = 2000, 230


class JudgeData:
    """`texts` are people's messages by digest, from which the real rivals and verdicts are quoted."""

    def __init__(self, texts: dict[str, tuple[str, str]]) -> None:
        self.updates = corpus.written_updates()
        self.rivals = [
            row._replace(first=human.quoted(texts, row.first), second=human.quoted(texts, row.second))
            for row in corpus.read("labels", "rivals", corpus.update)
        ]
        self.verdicts = corpus.read("train", "verdicts", corpus.verdict)
        for label, reference, sentence in corpus.read("labels", "verdicts", corpus.verdict):
            self.verdicts.append((label, human.quoted(texts, reference), sentence))
        messages = corpus.read("train", "messages", corpus.marked)
        marks = [(m.text[mark.start : mark.end], mark.tags) for m in messages for mark in m.marks]
        weighty = [(text, tags) for text, tags in marks if tags.get("weight", {1}) != {1}]
        self.facts = [(text, tags["area"]) for text, tags in weighty if tags["kind"] != {"event"}]
        self.changes = [(text, tags["area"]) for text, tags in weighty if tags["kind"] == {"event"}]
        # A leaf can be a whole run-on message, or tell a fact obliquely.
        whole = [(m.text, m.marks[0].tags) for m in messages if len(m.marks) == 1 and len(m.text) < _LONGEST_MESSAGE]
        self.statements = [(text, tags["area"]) for text, tags in whole + corpus.stated_facts() if "area" in tags]
        self.traits = {entry.heading[0]: entry for entry in corpus.entries("train", "traits")}
        self.topics = corpus.entries("train", "topics")
        self.play = PlayData(messages)

    def epoch(self, rng: random.Random) -> list[Pair]:
        updates = [*self.updates, *self.rivals, *corpus.framed_updates(3, rng)]
        # The same words again are a repeat. Without these, two near-identical statements would mostly be a change.
        updates += [row._replace(relation="repeats", second=row.first.lower()) for row in rng.sample(self.updates, 150)]
        updates += self._unrelated(rng)
        pairs = [(row.relation, corpus.retyped(row.second, rng), corpus.retyped(row.first, rng)) for row in updates]
        return pairs + self.verdicts + self._catalogued(rng) + self.play.pairs(rng)

    def _unrelated(self, rng: random.Random) -> list[corpus.Update]:
        """A change in one part of a life beside a fact from another. Without these, any news would retire any fact."""
        drawn = [
            (rng.choice(earlier), rng.choice(later))
            for earlier, later in ((self.facts, self.changes), (self.statements, self.statements))
            for _ in range(_UNRELATED_PAIRS)
        ]
        return [
            corpus.Update("adds", "-", "-", first, second)
            for (first, first_area), (second, second_area) in drawn
            if first_area != second_area
        ]

    def _catalogued(self, rng: random.Random) -> list[Pair]:
        pairs, traits = [], list(self.traits.values())
        for trait in traits:
            sentence, opposite = trait.heading[4], self.traits.get(trait.heading[1])
            pairs += [("supports", line, sentence) for line in rng.sample(trait.lines, 36)]
            pairs += [("opposes", line, sentence) for line in rng.sample(opposite.lines, 16)] if opposite else []
            others = [other for other in rng.sample(traits, 4) if other not in (trait, opposite)]
            pairs += [("unrelated", rng.choice(other.lines), sentence) for other in others]
        return pairs + [("supports", rng.choice(topic.lines), topic_pattern(topic.heading[0])) for topic in self.topics]
