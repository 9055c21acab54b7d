import pytest
from support import stored_bytes

from rootwise import Memory
from rootwise.text.relations import introductions


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("My sister Priya lives in Leeds.", [("sister", "Priya")]),
        ("my wife aoife works nights", [("wife", "Aoife")]),
        ("Tom, my manager, is away.", [("manager", "Tom")]),
        ("I need a card for my mum. Her name's Rosa.", [("mother", "Rosa")]),
        ("Pickle is our three year old spaniel.", [("dog", "Pickle")]),
        ("my dog ate socks", []),
        ("my cat food is gone", []),
        ("my brother never calls", []),
        ("I rang my dad Tuesday.", []),
        ("Sam is a dog person.", []),
    ],
)
def test_a_name_is_paired_with_a_relation_only_where_the_words_do_so(text, found):
    assert introductions(text) == found


def test_a_forgotten_name_leaves_the_facts_that_only_said_she(db):
    with Memory(db) as memory:
        memory.add("My sister Priya lives in Pune.", user_id="ana", session_id="one", at="2024-01-08")
        memory.add("My sister called. She is allergic to shellfish.", user_id="ana", session_id="two", at="2024-02-08")
        memory.forget(session_id="one", user_id="ana")
        assert "shellfish" in memory.recall("What is my sister allergic to?", user_id="ana").text
        assert b"priya" not in stored_bytes(db)
