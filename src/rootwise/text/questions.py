"""What an English query asks for, what a request puts off limits, and how a reply picks one of several options."""

import re
from collections.abc import Sequence
from typing import Literal

from rootwise.records import Span
from rootwise.text.dates import CALENDAR_WORDS
from rootwise.text.terms import terms, words

_WHEN = re.compile(r"\s*(?:when|how long)\b", re.IGNORECASE)
_LATEST = re.compile(
    r"\b(?:last time|(?:i|we) last|latest|most recent(?:ly)?|so far|status|(?:left|remains|remaining) (?:to|before|on)"
    r"|where (?:are|were|was|am) (?:we|i) (?:with|on|at)|where did (?:we|i) (?:land|get to|end up)"
    r"|stands? (?:with|on)|things stand|leave off"
    r"|still (?:to|need|owe))\b",
    re.IGNORECASE,
)
_YOUR_WORDS = re.compile(
    r"\b(?:did you|you(?:['’]d| had)? (?:\w+ed|said|told|gave|wrote|made|sent)"
    r"|your (?:\w+ )?(?:advice|answer|suggestion|recommendation|list|idea)s?)\b",
    re.IGNORECASE,
)
_AHEAD = re.compile(r"\b(?:coming up|upcoming|ahead|on my (?:calendar|agenda|schedule)|looking forward to)\b", re.I)
_ANCHOR = re.compile(r"\b(before|after|until)\s+(?P<event>[^,.?!]{3,80})", re.IGNORECASE)
# Words that ask what happens at some time, and not about any subject.
AGENDA_TERMS = frozenset(
    terms(
        "whats happen going plan schedule calendar agenda coming up upcoming ahead anything things got look like "
        f"next this last week weekend month year today tonight tomorrow yesterday remind event busy "
        f"{CALENDAR_WORDS}"
    )
)
_SMALL_TALK_TERMS = frozenset(
    terms(
        """hi hello hey hiya morning afternoon evening night good great nice cool fine perfect lovely brilliant awesome
        ok okay yes yeah yep no nope sure right thanks thank thx ta cheers much lot please sorry bye goodbye see later
        lol haha wow oh hmm one all thats got sounds done continue go again"""
    )
)
# Words that ask about a person in general.
PERSON_TERMS = frozenset(
    terms("whos tell told know remember remind again everything anything say said latest news new")
)
# The words with which people ask that something not be spoken of.
_AVOIDING_TERMS = frozenset(
    terms(
        """please pls plz thanks thank don dont not no never ever again anymore any more stop quit avoid drop leave keep
        stay off out up alone quiet bring brought bringing mention talk speak discuss raise refer reference remind
        reminder ask say hear read comment subject topic thing stuff anything everything something rather prefer want
        wish need like mind let lets really just also now future further next time chat conversation unless until first
        myself i im id ive limits table forget back hate being used honestly okay ok actually though all going forward
        suggest suggestion reply answer done over closed chapter hard painful hurts upsetting told"""
    )
)

_PLACES = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "last": -1, "former": 1, "latter": -1}
_PLACES |= {"1st": 1, "2nd": 2, "3rd": 3, "4th": 4, "5th": 5, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_ORDINAL = "first|second|third|fourth|fifth|last|1st|2nd|3rd|4th|5th"
_CHOOSES = r"(?:go(?:ing)? (?:with|for)|take|pick|choose|prefer|like|do|try|use)"
_PICK = re.compile(
    rf"\b({_ORDINAL}) (?:one|option|choice|idea|suggestion|approach|plan)\b|\bthe (former|latter)\b"
    rf"|(?:\b(?:option|number|choice|plan) #?|#)([1-9]|[a-e]|one|two|three|four|five)\b"
    rf"|(?:^\W*|\b{_CHOOSES} )(?:the )?([1-9]|(?-i:[A-E])|{_ORDINAL})"
    r"(?=$|[.,!;]| (?:please|pls|then|sounds|it is|for))",
    re.IGNORECASE,
)
_LIST_ITEM = re.compile(r"(?:^[ \t]*[-*•]|(?:^|(?<=[\s:;*]))(?:Option )?\(?(?:[1-9]|[A-E])[.):])\**[ \t]+(?=\S)", re.M)
_LONGEST_OPTION, _SHORT_REMARK = 300, 6


def is_small_talk(text: str) -> bool:
    return (
        _SMALL_TALK_TERMS.issuperset(own := terms(text))
        and bool(own)
        and len(words(text)) <= _SHORT_REMARK
        and "?" not in text
    )


def is_only_keywords(text: str) -> bool:
    """Whether it is a word or two, as typed into a search box."""
    return len(words(text)) == len(terms(text)) <= 2


def asks_when(text: str) -> bool:
    return bool(_WHEN.match(text))


def asks_for_the_latest(text: str) -> bool:
    return bool(_LATEST.search(text))


def asks_what_was_answered(text: str) -> bool:
    """Whether it asks for the assistant's earlier words."""
    return bool(_YOUR_WORDS.search(text))


def asks_what_lies_ahead(text: str) -> bool:
    return bool(_AHEAD.search(text))


def topic_words(request: str) -> list[str]:
    """The words that name the topic in "never mention the eviction again". There are none in "don't bring that up"."""
    return [word for word in words(request) if not _AVOIDING_TERMS.issuperset(terms(word))]


def anchor_of(text: str) -> tuple[Literal["before", "after"], str] | None:
    """The event by which a query such as "where did I work before I moved" places its time, and on which side."""
    if (match := _ANCHOR.search(text)) is None or not terms(match["event"]):
        return None
    return "after" if match[1].lower() == "after" else "before", match["event"]


def without_anchor(text: str) -> str:
    """What "where did I work before I moved" asks about, less the event that only places it in time."""
    rest = _ANCHOR.sub("", text)
    return rest if terms(rest) else text


def chosen_option(reply: str, offer: str) -> Span | None:
    """The part of `offer` that a reply such as "the second one" picks. A reply that names several picks the first."""
    if (pick := _PICK.search(reply)) is None:
        return None
    label, options = next(filter(None, pick.groups())).lower(), _options(offer)
    place = int(label) if label.isdigit() else _PLACES.get(label) or ord(label) - ord("a") + 1
    if len(options) < 2 or place > len(options):
        return None
    return options[-1] if place < 0 else options[place - 1]


def _options(offer: str) -> Sequence[Span]:
    markers = list(_LIST_ITEM.finditer(offer))
    # Bullets among numbered items are their details.
    markers = [marker for marker in markers if marker[0].strip() not in "-*•"] or markers
    options = []
    for marker, end in zip(markers, [*(later.start() for later in markers[1:]), len(offer)], strict=False):
        text = offer[marker.end() : end].split("\n\n")[0][:_LONGEST_OPTION].rstrip()
        options.append((marker.end(), marker.end() + len(text)))
    return options
