import pytest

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
