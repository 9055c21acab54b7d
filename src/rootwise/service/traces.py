"""Finds where else some of the user's words live on: in the assistant's echoes, and in other messages."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import islice

from rootwise.models.encoder import MiniLM
from rootwise.reasoning.local.echoes import Fact, echoes_in
from rootwise.records import PEOPLE, IndexedMessage, Message, Span
from rootwise.service.cutting import Cut, without
from rootwise.store.queries import UserRows
from rootwise.text.language import speaks_of_self
from rootwise.text.spans import clauses, sentences
from rootwise.text.terms import hashed_term, terms, words

_SAME_SITTING = timedelta(hours=6)
# So many messages after a fact are read for echoes in other words.
_NEARBY = 40
# Bounds on the work. Mentions are looked for by a fact's rarest terms.
_MOST_FACTS, _TERMS_SOUGHT, _MOST_COMPARED, _MOST_MENTIONS = 20, 2, 20, 100


def facts_in(cuts: Collection[Cut], encoder: MiniLM) -> list[Fact]:
    """What the words to be cut tell, leaving aside impersonal questions if there is anything else."""
    quotes = [cut.stored.message.content[slice(*span)] for cut in cuts for span in cut.spans if _by_a_person(cut)]
    parts = dict.fromkeys(quote[slice(*span)] for quote in quotes for span in clauses(quote) or sentences(quote))
    told = [part for part in parts if speaks_of_self(part)] + [part for part in parts if not part.endswith("?")]
    with_terms = (part for part in dict.fromkeys(told or parts) if terms(part))
    return [Fact(part, encoder) for part in islice(with_terms, _MOST_FACTS)]


def _by_a_person(cut: Cut) -> bool:
    return cut.stored.message.role in PEOPLE


def echoes_of(rows: UserRows, cuts: Mapping[str, Cut], encoder: MiniLM) -> dict[str, Cut]:
    """The parts of later replies, summaries and tool results in the same conversation that tell of what is cut."""
    found: dict[str, Cut] = {}
    for cut in filter(_by_a_person, cuts.values()):
        for stored, spans in _echoes(rows, cut, cuts, facts_in([cut], encoder)):
            earlier = found[stored.message.id].spans if stored.message.id in found else ()
            found[stored.message.id] = Cut.of(stored, [*earlier, *spans])
    return found


def _echoes(
    rows: UserRows, cut: Cut, cuts: Mapping[str, Cut], facts: Sequence[Fact]
) -> Iterator[tuple[IndexedMessage, list[Span]]]:
    def what_stays(message: Message) -> str:
        return without(message.content, cuts[message.id].spans) if message.id in cuts else message.content

    said = cut.stored.message
    later = rows.session(said.session_id, cut.stored.seq)
    # What has no scope is recalled, and so may be echoed, in any.
    later = [stored for stored in later if said.scope in (None, stored.message.scope)]
    people = [said, *rows.earlier(cut.stored, _NEARBY), *(stored.message for stored in later)]
    elsewhere = {term for message in people if message.role in PEOPLE for term in terms(what_stays(message))}
    # What the user has said since the last reply, and whether the cut words were part of it.
    request, answered, direct = what_stays(said), False, True
    for distance, stored in enumerate(later):
        message = stored.message
        same_sitting = abs(message.at - said.at) < _SAME_SITTING
        if message.role in PEOPLE:
            direct = direct and not answered
            request, answered = what_stays(message) if answered else f"{request} {what_stays(message)}", False
            continue
        answered = answered or message.role != "system"
        nearby = distance < _NEARBY and (same_sitting or said.session_id is not None)
        if direct and nearby and message.role != "system" and not words(request):
            yield stored, [(0, len(message.content))]
        elif spans := list(echoes_in(message.content, facts, request, elsewhere, nearby=nearby)):
            yield stored, spans


def mentions_of(rows: UserRows, facts: Sequence[Fact]) -> list[str]:
    """The ids of the messages that tell of any of the facts."""
    sought = {term for fact in facts for term in (*fact.telling, *fact.terms[:_TERMS_SOUGHT])}
    holding = rows.messages_with_terms([hashed_term(term) for term in sought])
    found: dict[str, int] = {}
    for fact in facts:
        sharing = [
            (shared, stored, sentence)
            for stored in holding
            for sentence in _sentences_that_share(stored.message.content, fact)
            if (shared := fact.shared_terms(sentence))
        ]
        sharing.sort(key=lambda entry: -len(entry[0]))
        for place, (shared, stored, sentence) in enumerate(sharing):
            if (place < _MOST_COMPARED or shared & fact.telling) and fact.is_mentioned_in(sentence):
                found[stored.message.id] = stored.seq
    return sorted(found, key=found.__getitem__)[:_MOST_MENTIONS]


def _sentences_that_share(text: str, fact: Fact) -> list[str]:
    shared = fact.shared_terms(text)
    return [text[slice(*span)] for span in sentences(text)] if len(shared) > 1 or shared & fact.telling else []
