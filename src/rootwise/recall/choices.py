"""Keeps a reply such as "the second one" together with the option that it chose."""

from collections.abc import Iterator

from rootwise.recall.index import Index
from rootwise.recall.rank import Ranking
from rootwise.records import Message, Source
from rootwise.text.questions import chosen_option

_PASSAGES_TRIED, _LEAST_VALUE, _LONGEST_REPLY = 6, 0.05, 400


def choices(index: Index, ranking: Ranking) -> Iterator[tuple[float, Source, Source]]:
    """Where a valued passage asks for options, offers them or picks one: its value, the option and the reply."""
    found: set[str] = set()
    for span in sorted(ranking.passages, key=ranking.passages.__getitem__, reverse=True)[:_PASSAGES_TRIED]:
        if ranking.passages[span] < _LEAST_VALUE:
            return
        for reply in _with_the_next_two(index, index.messages[span.message_id]):
            if reply.role != "user" or reply.id in found or len(reply.content) > _LONGEST_REPLY:
                continue
            offer = index.corpus.beside(reply.id, after=False)
            if offer and offer.role == "assistant" and (option := chosen_option(reply.content, offer.content)):
                found.add(reply.id)
                yield ranking.passages[span], offer.source(*option), reply.source(0, len(reply.content))


def _with_the_next_two(index: Index, message: Message) -> list[Message]:
    turns = [message]
    while len(turns) < 3 and (following := index.corpus.beside(turns[-1].id, after=True)):
        turns.append(following)
    return turns
