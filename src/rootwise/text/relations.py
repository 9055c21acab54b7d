"""How English speaks of the people and pets in someone's life."""

import re
from collections.abc import Iterator

from rootwise.text.dates import CALENDAR_WORDS
from rootwise.text.terms import STOP_WORDS

# Each relation, then the other words for it.
_FEMALE = """mother/mom/mum/mama/mam sister/sis daughter wife girlfriend/gf fiancée/fiancee aunt/auntie niece
    grandmother/grandma/granny/nan/nana/gran granddaughter stepmother/stepmom/stepmum stepdaughter mother-in-law
    sister-in-law daughter-in-law ex-wife"""
_MALE = """father/dad/papa brother/bro son husband/hubby boyfriend/bf fiancé/fiance uncle nephew grandson
    grandfather/grandpa/grandad/granddad stepfather/stepdad stepson father-in-law brother-in-law son-in-law
    ex-husband"""
_EITHER = """partner/spouse child/kid/baby/toddler cousin friend/buddy/pal/bestie/mate colleague/coworker/co-worker
    manager/boss/supervisor neighbour/neighbor housemate/roommate/flatmate landlord/landlady doctor/gp therapist
    mentor teacher/tutor coach ex dog/puppy/pup cat/kitten/kitty rabbit/bunny horse parrot hamster"""
RELATIONS = {word: group.split("/")[0] for group in f"{_FEMALE} {_MALE} {_EITHER}".split() for word in group.split("/")}
_PRONOUN_OF = {group.split("/")[0]: "she" for group in _FEMALE.split()}
_PRONOUN_OF |= {group.split("/")[0]: "he" for group in _MALE.split()}
# Nobody has two of these at once, so "my mother" is always the same person.
ONLY_ONE = ("mother", "father", "wife", "husband", "partner", "girlfriend", "boyfriend", "fiancée", "fiancé")

_RELATION = "|".join(sorted(RELATIONS, key=len, reverse=True))
_QUALIFIER = r"(?:(?:\d+[\w-]*|big|little|older|younger|oldest|eldest|youngest|best|old|new|good|close|twin|late) )*"
_MINE = rf"(?i:\b(?:my|our) {_QUALIFIER}(?P<relation>{_RELATION}))(?![\w-])"
_ANY_RELATION = re.compile(rf"\b(?:{_RELATION})\b", re.IGNORECASE)
_MY_RELATION = re.compile(_MINE)
_PARENT = re.compile(r"(?:^|(?<=[.!?] ))(?i:(mom|mum|dad|grandma|grandpa))\b|\b(Mom|Mum|Dad|Grandma|Grandpa)\b")
_NAME = r"(?P<name>[^\W\d_]{2,}(?:-[^\W\d_]+)?)"
# A name in lowercase needs wording that leaves no doubt. The second value says whether this wording does.
_INTRODUCTIONS = [
    (re.compile(rf"{_MINE}(?:['’]s name is|,? (?:is |who is )?(?:named|called)) {_NAME}"), True),
    (re.compile(rf"(?i:\b(?:a|an) {_QUALIFIER}(?P<relation>{_RELATION}) (?:named|called)) {_NAME}"), True),
    (re.compile(rf"\b{_NAME} \({_MINE}\)"), True),
    (re.compile(rf"{_MINE} \({_NAME}\)"), True),
    (re.compile(rf"(?:^|(?<=[.!?] )){_NAME}, {_MINE},"), True),
    (re.compile(rf"{_MINE},? {_NAME}(?= (?:is|was|has)\b)"), True),
    (re.compile(rf"{_MINE},? {_NAME}"), False),
    (re.compile(rf"\b{_NAME}(?:,| is|['’]s) {_MINE}(?!['’]s)"), False),
    (re.compile(rf"\b{_NAME}, (?i:(?:an? )?{_QUALIFIER}(?P<relation>{_RELATION})) (?:of mine|from|at)\b"), True),
]
_OPENERS = """also actually anyway btw well yes no ok okay oh hi hey today yesterday tomorrow tonight now still just
    really sadly luckily however though plus honestly sorry thanks here yeah lol never always too recently back"""
_NOT_A_NAME = STOP_WORDS | {*CALENDAR_WORDS.split(), *_OPENERS.split(), *RELATIONS}
_PRONOUN = re.compile(r"\b(?:(she|her|hers|shes)|he|him|his|hes)\b", re.IGNORECASE)


def relations_in(text: str) -> Iterator[tuple[int, str]]:
    """Where the text says "my sister" or "Dad", and the relation's usual word."""
    yield from ((match.start(), RELATIONS[match["relation"].lower()]) for match in _MY_RELATION.finditer(text))
    yield from ((match.start(), RELATIONS[(match[1] or match[2]).lower()]) for match in _PARENT.finditer(text))


def introductions(text: str) -> list[tuple[str, str]]:
    """Each relation and name that the text pairs, as in "my sister Priya" or "a dog called Rex"."""
    if not _ANY_RELATION.search(text):
        return []
    found = []
    for pattern, beyond_doubt in _INTRODUCTIONS:
        for match in pattern.finditer(text):
            name = match["name"]
            adverb = name.islower() and name.endswith("ly") and len(name) > 6
            if name.lower() not in _NOT_A_NAME and not adverb and (beyond_doubt or name.istitle()):
                found.append((RELATIONS[match["relation"].lower()], name.title()))
    return list(dict.fromkeys(found))


def first_pronoun(text: str) -> tuple[int, str] | None:
    """Where "she" or "he" first stands in any of its forms, and which it is."""
    match = _PRONOUN.search(text)
    return (match.start(), "she" if match[1] else "he") if match else None


def may_be(pronoun: str, relation: str) -> bool:
    return _PRONOUN_OF.get(relation, pronoun) == pronoun


def by_relation(text: str, relation: str, name: str, *, by_pronoun: bool) -> str:
    """The text with "my sister" for a bare name, or for "she" if that is known to mean her."""
    if any(own == relation for _, own in relations_in(text)):
        return text
    words = [re.escape(name)] if name else []
    words += ["she", "he"] if by_pronoun else []
    return re.sub(rf"\b(?:{'|'.join(words)})\b", f"my {relation}", text, count=1, flags=re.I) if words else text
