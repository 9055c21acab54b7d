"""What a context holds and leaves out: instructions, time, people, decisions and ratings."""

import pytest
from support import ALLERGY, REPAIRS, chat, on, only, tell

from rootwise import NotFoundError

SPELLING = "From now on, always answer in British English."
BACKGROUND = [*REPAIRS[:2], "I work as a nurse.", "I love long novels.", "I drive an old Volvo.", ALLERGY]


def shown(memory, query, **options):
    return [item.text for item in memory.recall(query, user_id="ana", **options).items]


@pytest.mark.parametrize("small_talk", ["thanks", "ok great, thank you!", "hi there", "What is 17 times 23?"])
def test_small_talk_recalls_only_standing_instructions(memory, small_talk):
    tell(memory, [*BACKGROUND, "thanks", "hi there", SPELLING])
    assert shown(memory, small_talk) == [SPELLING]


def test_a_question_gets_its_answer_and_not_the_rest_of_the_budget(memory):
    tell(memory, BACKGROUND)
    assert shown(memory, "What car do I drive?") == ["I drive an old Volvo."]


def test_no_words_are_shown_twice(memory):
    memory.add(f"{ALLERGY} Could you list some snacks that are good for a long train journey?", user_id="ana")
    assert memory.recall("Which snacks should I buy for the train?", user_id="ana").text.count("peanuts") == 1


def test_an_instruction_for_one_subject_comes_only_with_that_subject(memory):
    rule = "Whenever I ask for a recipe, give the amounts in grams."
    tell(memory, [*BACKGROUND, rule])
    assert rule in shown(memory, "How do I make banana bread?")
    assert rule not in shown(memory, "How do I reverse a list in Python?")


@pytest.mark.parametrize("wish", ["Please don't bring that up again.", "Never mention my divorce again."])
def test_a_topic_stays_out_until_the_user_raises_it(memory, wish):
    tell(memory, BACKGROUND)
    memory.add(chat("My divorce from Tom was finalised last month.", "I'm sorry about Tom.", wish), user_id="ana")
    for context in (memory.profile(user_id="ana"), memory.recall("Should I try a dating app?", user_id="ana")):
        assert "Tom" not in context.text and "divorce" not in context.text
    raised = shown(memory, "When was my divorce finalised?")
    assert raised[0] == wish and any("finalised" in line for line in raised)


def test_what_is_off_limits_comes_with_the_wish_where_ignoring_it_could_do_harm(memory):
    wish = "Please stop bringing up my peanut allergy."
    tell(memory, [*BACKGROUND, wish])
    assert {wish, ALLERGY} <= set(shown(memory, "What should I order at the Thai place?"))
    assert not any("peanut" in line for line in shown(memory, "Which novel should I read next?"))


def test_an_aside_in_a_story_that_is_off_limits_stays_out_too(memory):
    story = "my old business partner niamh just opened her own place using MY bread recipe. 15 yrs of friendship."
    tell(memory, [*BACKGROUND, story])
    question = "pros and cons of taking on a business partner"
    assert any("friendship" in line for line in shown(memory, question))
    tell(memory, ["dont bring up niamh or any of that again ok"], start=400)
    assert not any("friendship" in line for line in shown(memory, question))


def test_a_week_lists_its_plans_with_their_dates_and_then_they_are_over(memory):
    tell(memory, BACKGROUND)
    plans = ["I have a dentist appointment next Tuesday.", "I'm flying to Oslo on 14 March."]
    # It is already Monday in UTC, but still Sunday for the speaker.
    memory.add([*plans, "My exam is on 20 April."], user_id="ana", at="2025-03-09T20:00-08:00")
    context = memory.recall("What's on next week?", user_id="ana", now="2025-03-10T05:00Z")
    assert sorted(item.text for item in context.items) == plans and "(9 Mar 2025, meaning 11 Mar)" in context.text
    assert "meaning 11 Mar, over)" in memory.recall("What did I do in March?", user_id="ana", now="2025-04-02").text
    assert "Oslo" not in memory.profile(user_id="ana", now="2025-04-02").text


def test_last_time_finds_the_latest(memory):
    tell(memory, [f"I went swimming at the {pool} pool today." for pool in ("Albion", "Bramley", "Castle")])
    assert "Castle" in shown(memory, "Where did I swim last time?", budget=40)[0]


def test_a_sister_her_name_and_she_are_one_person(memory):
    tell(memory, BACKGROUND)
    memory.add(["My sister Priya lives in Leeds.", "She is allergic to shellfish."], user_id="ana", at=on(200))
    tell(memory, ["My brother Sam lives in York.", "Priya has moved to Oslo."], start=220)
    priya, sam = memory.people(user_id="ana")
    assert [(p.name, p.relation) for p in (priya, sam)] == [("Priya", "sister"), ("Sam", "brother")]
    assert [leaf.text for leaf in priya.leaves] == ["She is allergic to shellfish.", "Priya has moved to Oslo."]
    about_her = memory.recall("Who is Priya?", user_id="ana").text
    assert "about Priya" in about_her and "[outdated] My sister" in about_her and "Volvo" not in about_her
    assert "She is allergic to shellfish." in shown(memory, "What should I cook when my sister visits?")


def test_a_pick_is_recalled_with_its_option_which_stays_the_assistants(memory):
    tell(memory, BACKGROUND)
    offer = "Three ideas:\n1. Crumb and Co\n2. The Rolling Scone\n3. Flour Power"
    memory.add(chat("Suggest names for a bakery.", offer, "the second one"), user_id="ana", session_id="names")
    context = memory.recall("Which name did I choose for the bakery?", user_id="ana")
    assert "assistant: [chosen] The Rolling Scone" in context.text and "user: the second one" in context.text


def test_ratings_change_like_requests_only_and_live_and_die_with_their_evidence(memory):
    tell(memory, BACKGROUND)
    rated, alike, other = "Which snacks should I buy?", "What snacks should I get for the party?", "What is my job?"
    before, nurse = shown(memory, other), only(memory, "nurse")
    assert ALLERGY in shown(memory, alike) and nurse.text not in shown(memory, alike)
    memory.feedback(rated, nurse.id, helpful=True, user_id="ana")
    memory.feedback(rated, only(memory, "peanuts").id, helpful=False, user_id="ana")
    lines = memory.export(user_id="ana")
    memory.forget(everything=True, user_id="ana")
    memory.restore(lines, user_id="ana")
    memory.rebuild(user_id="ana")
    assert nurse.text in shown(memory, alike) and ALLERGY not in shown(memory, alike)
    assert shown(memory, other) == before and "snacks" not in "".join(lines)
    memory.feedback(rated, only(memory, "peanuts").id, helpful=True, user_id="ana")
    assert ALLERGY in shown(memory, alike)
    memory.forget(node_id=nurse.id, user_id="ana")
    assert sum('"rating"' in line for line in memory.export(user_id="ana")) == 1
    with pytest.raises(NotFoundError):
        memory.feedback(rated, nurse.id, helpful=True, user_id="ana")


def test_search_lists_messages_and_nodes_best_first_and_takes_narrowing(memory):
    tell(memory, BACKGROUND)
    found = memory.search("Volvo", user_id="ana", limit=2)
    assert [(match.level, match.text) for match in found] == [(level, BACKGROUND[4]) for level in ("message", "leaf")]
    assert found[0].score > found[1].score and "Volvo" not in str(memory.search("Volvo", user_id="ana", since=on(90)))


def test_where_takes_any_of_a_list(memory):
    for app, text in zip("abc", BACKGROUND[2:], strict=False):
        memory.add(text, user_id="ana", metadata={"app": app})
    assert {item.text for item in memory.profile(user_id="ana", where={"app": ["a", "c"]}).items} == {
        *BACKGROUND[2:5:2]
    }


def test_a_question_is_not_answered_with_itself(memory):
    tell(memory, [*BACKGROUND, "What car do I drive?"])
    assert shown(memory, "What car do I drive?") == ["I drive an old Volvo."]
