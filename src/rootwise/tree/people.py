"""The people and pets in the user's life. "My sister", "Priya" and "she" come out as one person."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from rootwise.nodes import SOMEONE_ELSE, THE_USER, Leaf, Someone
from rootwise.text.relations import ONLY_ONE, PARTNERS, first_pronoun, may_be, relations_in

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?")


def _one_word(relation: str) -> str:
    return "partner" if relation in PARTNERS else relation


class People:
    """Made from pairs of a relation and a name, oldest first."""

    def __init__(self, introduced: Iterable[tuple[str, str]]) -> None:
        self.named = {name.casefold(): Someone(relation, name) for relation, name in introduced}
        self._by_relation: defaultdict[str, list[Someone]] = defaultdict(list)
        for someone in self.named.values():
            self._by_relation[_one_word(someone.relation)].append(someone)

    def including(self, introduced: Iterable[tuple[str, str]]) -> "People":
        new = list(introduced)
        return People([*((p.relation, p.name) for p in self.named.values()), *new]) if new else self

    def mentioned(self, text: str) -> list[tuple[int, Someone]]:
        """Whom the text names, by name or by relation, and where."""
        words = _WORD.finditer(text) if self.named else ()
        found = [(word.start(), self.named[key]) for word in words if (key := word[0].casefold()) in self.named]
        by_name = {_one_word(someone.relation) for _, someone in found}
        for place, relation in relations_in(text):
            known = self._by_relation.get(_one_word(relation), [])
            if _one_word(relation) in by_name:
                continue
            if (len(known) == 1 and Someone(relation).is_one_person) or (known and relation in ONLY_ONE):
                found.append((place, known[-1]))
            else:
                found.append((place, Someone(relation)))
        return sorted(found, key=lambda pair: pair[0])

    def antecedent(self, quote: str, before: Sequence[str]) -> Someone | None:
        """Whom "she" or "he" means in a quote that has not named anyone yet. `before` is what was said, in order."""
        if (pronoun := first_pronoun(quote)) is None or self.mentioned(quote[: pronoun[0]]):
            return None
        for text in reversed(before):
            if fitting := {someone for _, someone in self.mentioned(text) if may_be(pronoun[1], someone.relation)}:
                return fitting.pop() if len(fitting) == 1 else None
        return None

    def in_leaf(self, leaf: Leaf) -> list[Someone]:
        """Everyone whom a leaf tells of, its subject first."""
        subject = "" if leaf.subject in (THE_USER, SOMEONE_ELSE) else leaf.subject
        return list(dict.fromkeys(someone for text in (subject, leaf.text) for _, someone in self.mentioned(text)))

    def subject_of(self, leaf: Leaf) -> Someone | None:
        """Whom a leaf is about, if that is someone else, and it is clear who."""
        found = self.in_leaf(leaf) if leaf.subject != THE_USER else []
        return found[0] if found and found[0].is_one_person else None
