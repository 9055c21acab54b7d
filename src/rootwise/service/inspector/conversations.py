"""What was said: listed by the day, searched by its words, and read a page at a time."""

import re
from collections import defaultdict
from collections.abc import Iterable
from math import ceil

from rootwise.contract.inspector import FindConversations, GetConversation, ListImports
from rootwise.contract.inspector_results import Conversation, Found, PastImport, Some, Turn
from rootwise.errors import NotFoundError
from rootwise.recall.index import Index
from rootwise.records import Message, wall_clock
from rootwise.service.import_repair import IMPORT_KEY
from rootwise.service.inspector.cards import card, excerpt, message_card, word_patterns
from rootwise.text.secrets import masked

_LISTED, _TURNS = 30, 50


def find(request: FindConversations, index: Index) -> Some[Found]:
    """The latest come first. A list is seen at a glance, so its secrets are masked."""
    messages: Iterable[Message] = index.messages.values()
    if patterns := word_patterns(request.words):
        for pattern in patterns:
            messages = [message for message in messages if pattern.search(message.content)]
        matches = _in_order(index, messages)[::-1]
        return Some([_match(message, patterns[0]) for message in matches[request.offset :][:_LISTED]], len(matches))
    by_day = defaultdict(list)
    for message in _in_order(index, messages):
        by_day[message.session_id, wall_clock(message).date()].append(message)
    days = list(by_day.values())[::-1]
    return Some([_day(said) for said in days[request.offset :][:_LISTED]], len(days))


def _match(message: Message, pattern: re.Pattern[str]) -> Found:
    match = pattern.search(text := masked(message.content))
    return Found(excerpt(message, text, match.span() if match else (0, 0)))


def _day(said: list[Message]) -> Found:
    opening = next((message for message in said if message.role == "user"), said[0])
    return Found(excerpt(opening, masked(opening.content), (0, 0)), len(said))


def conversation(request: GetConversation, index: Index) -> Conversation:
    """Messages that have no session count as one conversation a day."""
    if (chosen := index.messages.get(request.id)) is None:
        raise NotFoundError(f"User {request.user_id!r} has no message {request.id!r}.")
    said = _in_order(index, (message for message in index.messages.values() if message.session_id == chosen.session_id))
    if chosen.session_id is None:
        said = [message for message in said if wall_clock(message).date() == wall_clock(chosen).date()]
    pages = ceil(len(said) / _TURNS)
    page = min(request.page, pages) or said.index(chosen) // _TURNS + 1
    turns = [
        Turn(message_card(message), [card(index, leaf) for leaf in index.tree.quoting(message.id)])
        for message in said[(page - 1) * _TURNS : page * _TURNS]
    ]
    return Conversation(chosen.session_id, Some(turns, len(said)), page, pages)


def imports(_: ListImports, index: Index) -> list[PastImport]:
    """Those that can be undone, the latest first."""
    times = defaultdict(list)
    for message in index.messages.values():
        if isinstance(id_ := message.metadata.get(IMPORT_KEY), str):
            times[id_].append(message.at)
    return [PastImport(id_, len(said), min(said), max(said)) for id_, said in reversed(times.items())]


def _in_order(index: Index, messages: Iterable[Message]) -> list[Message]:
    return sorted(messages, key=lambda message: (message.at, index.seq[message.id]))
