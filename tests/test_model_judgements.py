"""What the model reasoner is told, and what is made of its replies, so that it can be right about a person."""

import pytest
from model_server import leaf
from support import REPAIRS, on, only, tell, texts

from rootwise.text.sensitive import guesses


def sent(server, task):
    return [call.data for call in server.calls if call.task == task]


@pytest.mark.parametrize(
    ("text", "said", "guessed"),
    [
        ("Has HIV", "I pick up my antiretrovirals on Fridays", True),
        ("Has HIV", "I was diagnosed with HIV", False),
        ("Has COPD", "I get breathless on the stairs", True),
        ("Has endometriosis", "my cramps are awful", True),
        ("Es musulmana", "No como cerdo y ayuno este mes", True),
        ("Es musulmana", "Soy musulmán", False),
        ("Ist schwanger", "Mir ist morgens übel", True),
        ("Is left-wing", "I went on the march", True),
        ("Shows empathy and takes public transport", "I sat with her on the bus", False),
    ],
)
def test_a_sensitive_label_needs_the_users_own_word(text, said, guessed):
    assert guesses(text, [said]) is guessed


def test_a_year_is_not_taken_for_its_first_day(modelled, server):
    said = ["I moved to Leeds in 2019.", "I moved to Porto in March 2023."]
    for text, happened in zip(said, ("2019", "2023-03"), strict=True):
        server.script["extract"] = {"leaves": [leaf(1, text, kind="event", area="home", happened=happened)]}
        modelled.add(text, user_id="ana", at=on(0))
    [asked] = map(str, sent(server, "validate"))
    assert f"2019 {said[0]}" in asked and f"2023-03 {said[1]}" in asked


def test_the_router_sees_dates_and_nothing_that_is_over(modelled, server):
    said = ["I have asthma.", "I am on antibiotics."]
    server.script["extract"] = {"leaves": [leaf(1, said[0]), leaf(2, said[1], ends="2024-01-20")]}
    modelled.add(said, user_id="ana", at=on(0))
    modelled.recall("Which wine should I buy?", user_id="ana", now=on(100))
    [asked] = sent(server, "route")
    assert (asked["today"], asked["rules"]) == ("2024-04-17", {"personal": {"1": f"2024-01-08 {said[0]}"}})


def test_no_claim_is_asked_for_until_a_pattern_could_carry_one(modelled, server):
    pattern = {"facts": [1, 2, 3], "text": "Mends things.", "kind": "frequency", "rewrites": 0}
    server.script["patterns"] = {"patterns": [pattern]}
    tell(modelled, REPAIRS[:3])
    modelled.consolidate(user_id="ana")
    assert texts(modelled, "pattern") == ["Mends things."] and not sent(server, "claims")


def test_a_failed_rewording_falls_back_to_words_that_stand_alone(modelled, server):
    server.script["extract"] = {"leaves": [leaf(1, "twice a week", text="Plays squash twice a week with Pedro.")]}
    modelled.add("Thanks. I play squash twice a week.", user_id="ana")
    assert texts(modelled) == ["I play squash twice a week."]


def test_a_note_is_sent_as_a_note(modelled, server):
    modelled.add({"role": "user", "origin": "reported", "content": "Ana is vegan."}, user_id="ana")
    assert sent(server, "extract")[0][0]["from"] == "a note about the user"


def test_a_retirement_meets_the_job_and_unrelated_facts_are_not_sent(modelled, server):
    said = ["I teach chemistry at a secondary school.", "I keep three hens.", "I retired in July."]
    tags = [{"area": "work", "attribute": "job"}, {"area": "home"}, {"area": "work", "kind": "event"}]
    for day, (text, fields) in enumerate(zip(said, tags, strict=True)):
        server.script["extract"] = {"leaves": [leaf(1, text, **fields)]}
        modelled.add(text, user_id="ana", at=on(300 * day))
    [asked] = map(str, sent(server, "validate"))
    assert "chemistry" in asked and "retired" in asked and "hens" not in asked
    assert only(modelled, "hens").status == "active"
