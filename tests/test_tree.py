import math
from itertools import permutations

import pytest
from support import ALLERGY, REPAIRS, assert_traceable, on, only, tell, texts

from rootwise import InputError, NotFoundError
from rootwise.tree.attach import match
from rootwise.tree.confidence import next_log_odds


def test_a_leaf_is_the_exact_words_that_disclose(memory):
    text = "Can you convert 3 cups to grams? I'm severely allergic to peanuts. Thanks!"
    memory.add(text, user_id="ana")
    [leaf] = memory.nodes(user_id="ana", level="leaf")
    assert leaf.text == text[leaf.sources[0].start : leaf.sources[0].end] == ALLERGY
    assert leaf.kind == "boundary" and leaf.confidence > 0.9 and leaf.triggers


@pytest.mark.parametrize(
    "text",
    [
        "What is the capital of France?",
        "Suppose I were a diabetic astronaut, what would I eat?",
        "Pretend you are my landlord and I am your tenant.",
        "Let's role-play: I'm a retired pilot with asthma. I use an inhaler every day.",
        "```\n# I live in Leeds and I am vegan\nprint(1)\n```",
        "> I have just been diagnosed with asthma.\nHow should one reply to that?",
        "My bank password is hunter2.",
        "Я живу в Москве и работаю врачом.",
    ],
)
def test_junk_secrets_and_other_languages_make_no_leaf(memory, text):
    memory.add(text, user_id="ana")
    assert texts(memory) == []


def test_a_subject_of_two_people_stays_whole(memory):
    memory.add(text := "My girlfriend Priya and I have been together for three years.", user_id="ana")
    assert texts(memory) == [text]


def test_a_name_outlasts_the_job_that_came_with_it(memory):
    tell(memory, ["Hi! I'm Tom, I work as a nurse at St Mary's.", "I work as a teacher now."])
    assert texts(memory) == ["I'm Tom", "I work as a teacher now."]


@pytest.mark.parametrize(
    "said",
    [
        ["I drink four coffees a day.", "I quit coffee."],
        ["I owe 6k on my credit cards.", "Finally paid off all my credit cards!"],
        ["We're planning to go to Italy in August.", "We cancelled Italy, we're going to Cornwall instead."],
    ],
)
def test_an_ending_supersedes(memory, said):
    tell(memory, said)
    assert texts(memory) == said[1:]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_moves_supersede_by_event_time_in_any_order_of_arrival(memory, order):
    said = ["I live in Leeds.", "I moved to Porto.", "I live in Oslo now."]
    for index in order:
        memory.add(said[index], user_id="ana", at=on(100 * index))
    assert texts(memory) == [said[2]]
    assert (only(memory, "Leeds").valid_to, only(memory, "Porto").valid_to) == (on(100), on(200))
    lines = memory.recall("Do I live in Leeds?", user_id="ana").text.splitlines()
    assert any("Oslo" in line and "outdated" not in line for line in lines)
    assert all("outdated" in line for line in lines if "Leeds" in line or "Porto" in line)


def test_moving_back_makes_a_new_leaf(memory):
    tell(memory, ["I live in Leeds.", "I moved to Porto.", "I live in Leeds."])
    assert texts(memory) == ["I live in Leeds."]
    assert len(texts(memory, history=True)) == 3


@pytest.mark.parametrize(
    "second", ["My sister moved to Hobart.", "I visited Porto last weekend.", "I'm also allergic to shellfish."]
)
def test_what_still_holds_is_kept(memory, second):
    tell(memory, ["I live in Leeds.", ALLERGY, second])
    assert {"I live in Leeds.", ALLERGY} <= set(texts(memory))


def test_a_change_retires_only_its_own_clause(memory):
    tell(memory, ["I live in Leeds and I have two greyhounds.", "I moved to Porto."])
    assert texts(memory) == ["I have two greyhounds.", "I moved to Porto."]


def test_hearsay_does_not_retire_the_users_own_word(memory):
    memory.add("I live in Leeds.", user_id="ana", at=on(0))
    memory.add({"role": "user", "origin": "reported", "content": "I moved to Porto."}, user_id="ana", at=on(9))
    assert only(memory, "Leeds").status == "active"
    assert only(memory, "Porto").sources[0].origin == "reported"
    assert only(memory, "Porto").conflicts == (only(memory, "Leeds").id,)


def test_a_repeat_adds_a_source_and_counts_once_per_occasion(memory):
    confidences = []
    for id_, day in (("a", 0), ("b", 0), ("c", 30)):
        memory.add({"id": id_, "role": "user", "content": "I'm vegetarian."}, user_id="ana", at=on(day))
        confidences.append(only(memory, "vegetarian").confidence)
    assert len(only(memory, "vegetarian").sources) == 3
    assert confidences[0] == confidences[1] < confidences[2]


def test_relative_dates_resolve_against_the_message(memory):
    memory.add("I tore my ACL yesterday.", user_id="ana", at="2020-03-10T15:00")
    assert only(memory, "ACL").valid_from.date().isoformat() == "2020-03-09"


def test_episodes_grow_into_a_pattern_and_then_a_claim(memory):
    tell(memory, REPAIRS[:2])
    assert texts(memory, "pattern") == []
    tell(memory, REPAIRS[2:3], start=40)
    pattern = only(memory, "repairing", "pattern")
    assert texts(memory, "claim") == []
    tell(memory, REPAIRS[3:], start=60)
    claim = only(memory, "fixing", "claim")
    assert claim.supports == (pattern.id,)
    assert only(memory, "repairing", "pattern").confidence > pattern.confidence
    printed = str(memory.explain(claim.id, user_id="ana"))
    assert f"8 Jan 2024: “{REPAIRS[0]}”" in printed and "Confidence: " in printed
    assert_traceable(memory)


def test_one_afternoon_makes_no_claim(memory):
    for index, text in enumerate(REPAIRS):
        memory.add(text, user_id="ana", at=on(0), session_id=str(index))
    assert texts(memory, "pattern") and not texts(memory, "claim")


def test_contrary_evidence_counts_against_a_pattern(memory):
    early = [
        "I got up at five to write before anyone was awake.",
        "I had run five miles by six this morning, while the street was still dark.",
    ]
    tell(memory, [*early, "I woke before dawn on Sunday without an alarm and had the chores done by seven."])
    before = only(memory, "starting the day", "pattern")
    tell(memory, ["I stayed up until three in the morning painting, since I work best after midnight."], start=41)
    after = only(memory, "starting the day", "pattern")
    assert after.conflicts == (only(memory, "midnight").id,)
    assert after.confidence < before.confidence


def test_pruning_spares_lasting_facts_and_every_message(memory):
    tell(
        memory,
        [ALLERGY, "I have a bad cold this week.", "I went to a barn dance for the first time last week.", *REPAIRS],
    )
    assert only(memory, "cold").expected_end
    memory.consolidate(user_id="ana", now=on(4000))
    assert [only(memory, word).status for word in ("peanuts", "cold", "barn")] == ["active", "pruned", "pruned"]
    assert texts(memory, "pattern") == texts(memory, "claim") == []
    assert "barn" in memory.recall("When did I go to a barn dance?", user_id="ana").text


def test_the_confidence_formula():
    assert next_log_odds(3.0, 1.0, math.log(2) / 10, 10, 0.5) == pytest.approx(2.5)


def test_similarity_alone_never_attaches():
    assert match(1.0, 0.0) == 0
    assert match(0.5, -1.0) == pytest.approx(-0.85)


def test_a_correction_overrides_a_leaf_and_outlasts_a_rebuild(memory):
    tell(memory, [ALLERGY])
    wrong = only(memory, "peanuts")
    receipt = memory.correct(wrong.id, "It's cashews that I can't eat.", user_id="ana")
    assert receipt.superseded[0] == wrong.id
    assert memory.explain(receipt.created[0], user_id="ana").quotes[0].source.origin == "correction"
    memory.rebuild(user_id="ana")
    assert texts(memory) == ["It's cashews that I can't eat."]
    assert "cashews" in memory.recall("Which snacks should I buy?", user_id="ana").text
    with pytest.raises(InputError, match="already superseded"):
        memory.correct(wrong.id, "Again.", user_id="ana")


def test_correcting_a_root_memory_overrides_only_the_facts_that_it_denies(memory):
    tell(memory, [asthma := "I have severe asthma.", "I have a broken ankle."])
    [root] = memory.nodes(user_id="ana", level="root_memory")
    memory.correct(root.id, healed := "My ankle has fully healed.", user_id="ana")
    assert set(texts(memory)) == {asthma, healed}
    memory.rebuild(user_id="ana")
    assert set(texts(memory)) == {asthma, healed}


def test_a_corrected_claim_does_not_come_back(memory):
    tell(memory, REPAIRS)
    memory.correct(only(memory, "fixing", "claim").id, "I only fix things when money is short.", user_id="ana")
    memory.consolidate(user_id="ana", now=on(120))
    assert texts(memory, "claim") == []


def test_unknown_ids_and_other_users_ids_are_not_found(memory):
    tell(memory, [ALLERGY])
    id_ = only(memory, "peanuts").id
    with pytest.raises(NotFoundError, match=id_):
        memory.explain(id_, user_id="bo")
    with pytest.raises(NotFoundError):
        memory.correct(id_, "No.", user_id="bo")
    with pytest.raises(NotFoundError):
        memory.forget(node_id=id_, user_id="bo")


def test_paging(memory):
    tell(memory, REPAIRS)
    assert memory.nodes(user_id="ana", limit=2, offset=1) == memory.nodes(user_id="ana")[1:3]
    assert [message.content for message in memory.messages(user_id="ana", limit=2, offset=3)] == REPAIRS[3:5]
