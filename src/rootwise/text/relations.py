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
    mentor teacher/tutor coach ex"""
_PETS = """dog/puppy/pup/beagle/collie/spaniel/terrier/retriever/labrador/poodle/greyhound/dachshund/pug/husky/corgi
    cat/kitten/kitty/tabby rabbit/bunny horse/pony parrot hamster"""
_GROUPS = [group.split("/") for group in f"{_FEMALE} {_MALE} {_EITHER} {_PETS}".split()]
RELATIONS = {word: group[0] for group in _GROUPS for word in group}
_PET = "|".join(_PETS.replace("/", " ").split())
_PRONOUN_OF = {group.split("/")[0]: "she" for group in _FEMALE.split()}
_PRONOUN_OF |= {group.split("/")[0]: "he" for group in _MALE.split()}
# Nobody has two of these at once, so "my mother" is always the same person.
PARTNERS = ("partner", "wife", "husband", "girlfriend", "boyfriend", "fiancée", "fiancé")
ONLY_ONE = ("mother", "father", *PARTNERS)

_RELATION = "|".join(sorted(RELATIONS, key=len, reverse=True))
_QUALIFIER = r"(?:(?:\d+[\w-]*|big|little|older|younger|oldest|eldest|youngest|best|old|new|good|close|twin|late"
_QUALIFIER += r"|work|school|uni|college|childhood|rescue) )*"
_MINE = rf"(?i:\b(?:my|our) {_QUALIFIER}(?P<relation>{_RELATION}))(?![\w-])"
_ANY_RELATION = re.compile(rf"\b(?:{_RELATION})\b", re.IGNORECASE)
# "My sisters job" has lost its apostrophe.
_MY_RELATION = re.compile(_MINE.replace("(?![", "s?(?!["))
_PARENT = re.compile(r"(?:^|(?<=[.!?] ))(?i:(mom|mum|dad|grandma|grandpa))\b|\b(Mom|Mum|Dad|Grandma|Grandpa)\b")
_NAME = r"(?P<name>[^\W\d_]{2,}(?:-[^\W\d_]+)?)"
# A name in lowercase needs wording that leaves no doubt. The second value says whether this wording does.
_INTRODUCTIONS = [
    (re.compile(rf"{_MINE}(?:['’]s name is|,? (?:is |who is )?(?:named|called)) {_NAME}"), True),
    (re.compile(rf"(?i:\b(?:a|an) {_QUALIFIER}(?P<relation>{_RELATION}) (?:named|called)) {_NAME}"), True),
    (re.compile(rf"\b{_NAME} \({_MINE}\)"), True),
    (re.compile(rf"{_MINE} \({_NAME}\)"), True),
    (re.compile(rf"(?:^|(?<=[.!?] )){_NAME}, {_MINE},"), True),
    (re.compile(rf"(?s){_MINE}(?:(?!\b(?:[Mm]y|our) ).){{0,80}}?\b(?i:his|her) name(?:['’]?s| is) {_NAME}"), True),
    (re.compile(rf"{_MINE},? {_NAME}"), False),
    (re.compile(rf"\b{_NAME}(?:,| is|['’]s) {_MINE}(?!['’]s)"), False),
    (re.compile(rf"\b{_NAME} is (?:an?|our|my) (?:[\w-]+ ){{0,4}}?(?P<relation>{_PET})\b(?! (?:person|lover))"), False),
    (re.compile(rf"\b{_NAME}, (?i:(?:an? )?{_QUALIFIER}(?P<relation>{_RELATION})) (?:of mine|from|at)\b"), True),
]
_OPENERS = """also actually anyway btw well yes no ok okay oh hi hey today yesterday tomorrow tonight now still just
    really sadly luckily however though plus honestly sorry thanks here yeah lol never always too recently back"""
_NOT_A_NAME = STOP_WORDS | {*CALENDAR_WORDS.split(), *_OPENERS.split(), *RELATIONS}
# With no capitals to go by, a name is a word between the relation and a verb, that is not itself a verb or part of a
# phrase such as "dog food".
_AUXILIARY = r"(?:is|was|has|had|does|did|ca|could|would|wo|should)(?:n['’]?t)?|can|will"
_IRREGULAR = """ate became began bit bought broke brought came caught chose drank drew drove fell felt flew forgot found
    gave got grew hit hurt kept knew left lent let lost made met paid put quit ran read rang said sat saw sent set sold
    spent stole swam taught thought threw told took went woke won wore wrote"""
_VERB = rf"(?:{_AUXILIARY}|{'|'.join(_IRREGULAR.split())}|\w+(?:[^s]s|ed))"
_LOWERCASE_NAME = re.compile(rf"{_MINE},? (?!(?:{_VERB}|\w+(?:ing|er)|\w{{5,}}ly)\b){_NAME},? (?:who|{_VERB})\b")
_IN_A_PHRASE = """food bed bowl lead leash collar litter hair fur flap door toy walk park bite cam job role position
    salary account appointment visit group care class licence license monitor seat car bottle formula room only even
    often might must may almost once first then very really hardly rarely barely mostly lately daily all both"""
_NOT_A_NAME |= set(_IN_A_PHRASE.split())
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
    uncapitalised = not re.search(r"\b[A-Z][a-z]", text[1:])
    for pattern, beyond_doubt in [*_INTRODUCTIONS, (_LOWERCASE_NAME, uncapitalised)]:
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
