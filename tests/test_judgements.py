"""What the local reasoner makes of messages that it was not trained on."""

import json
from collections import Counter
from datetime import UTC, datetime

import corpus
import pytest
from support import chat, on, only, tell, texts

from rootwise import Memory
from rootwise.cli.demo import HISTORY
from rootwise.text.phrases import shared_subjects

CASES = [json.loads(line) for line in (corpus.DATA / "test" / "judgements.jsonl").read_text("utf-8").splitlines()]
LONG_AFTER = datetime(2026, 9, 1, tzinfo=UTC)


@pytest.fixture
def memory(db):
    with Memory(db) as opened:
        yield opened


def judged_as_expected(memory, user, case):
    ids = [
        memory.add(message, user_id=user, session_id=str(number)).message_ids
        for number, message in enumerate(case["messages"])
    ]
    leaves = memory.nodes(user_id=user, level="leaf", history=True)
    first = [leaf for leaf in leaves if leaf.sources[0].message_id in ids[0]]
    match case["expect"]:
        case "superseded":
            return bool(first) and all(leaf.status == "superseded" and len(leaf.sources) == 1 for leaf in first)
        case "kept":
            return bool(first) and all(leaf.status == "active" for leaf in first)
        case "over":
            return bool(first) and all(leaf.expected_end and leaf.expected_end < LONG_AFTER for leaf in first)
        case "last adds nothing":
            return not any(source.message_id in ids[-1] for leaf in leaves for source in leaf.sources)
        case expected:
            return bool(leaves) == {"leaf": True, "no leaf": False}[expected]


def test_nine_in_ten_hard_cases_and_every_denial_are_judged_rightly(memory):
    missed = [case for number, case in enumerate(CASES) if not judged_as_expected(memory, str(number), case)]
    assert len(missed) <= len(CASES) / 10, missed
    assert not Counter(case["kind"] for case in missed)["denial"], missed


def test_a_denial_is_no_repeat(memory):
    tell(memory, ["I'm pregnant.", "I'm not pregnant."])
    assert texts(memory) == ["I'm not pregnant."]


def test_an_abbreviation_does_not_tie_two_facts_together(memory):
    tell(memory, ["I live in the U.S. I'm allergic to penicillin.", "I moved to Porto."])
    assert texts(memory) == ["I'm allergic to penicillin.", "I moved to Porto."]


def test_parts_of_one_message_do_not_retire_each_other(memory):
    tell(memory, ["I GOT THE JOB. senior PM, 92k, start 1 Feb. accepted this morning and handed in my notice"])
    assert texts(memory) and texts(memory) == texts(memory, history=True)


@pytest.mark.parametrize(
    "later",
    [
        "help me word a post for the support group, 1 year clean.",
        "I have been a teetotal Rechabite since Easter and signed the pledge, and there are subscriptions.",
        "add a line for my folder, the bond i signed with the company that pays my fees, 3 yrs at their plant after",
    ],
)
def test_news_from_another_part_of_life_retires_nothing(memory, later):
    tell(memory, ["i have photosensitive epilepsy and had two seizures this year", "I gave up my licence.", later])
    assert len(texts(memory)) >= 2 and texts(memory) == texts(memory, history=True)


@pytest.mark.parametrize(
    "said",
    [
        ["I've had bad migraines for years.", "My head felt clear all afternoon, no pain at all!"],
        ["I have chronic knee pain.", "My knee felt great on this morning's walk, no pain at all!"],
    ],
)
def test_a_good_day_ends_no_illness(memory, said):
    tell(memory, said)
    assert said[0] in texts(memory)


def test_a_moved_date_leaves_the_role_standing(memory):
    tell(memory, ["im maid of honour", "wedding got moved"])
    assert all(node.status == "active" for node in memory.nodes(user_id="ana", level="leaf", history=True))


def test_a_dropped_subject_stays_with_its_person(memory):
    tell(memory, ["Dad's coming over. Hates spicy food. Diabetic too."])
    assert texts(memory) and all("Dad" in text for text in texts(memory))


def test_an_everyday_pin_is_no_secret(memory):
    tell(memory, ["I'm allergic to nickel so my brooch pin is plastic", "I bank with Norvik and my pin is 4821."])
    assert only(memory, "nickel") and not any("4821" in text for text in texts(memory))


@pytest.mark.parametrize("text", ["Vivo a Roma da tre anni", "Soy vegana", "Ik woon al jaren in Gent met mijn vrouw."])
def test_other_languages_make_no_leaf(memory, text):
    tell(memory, [text])
    assert texts(memory) == []


def test_a_retirement_ends_the_job(memory):
    tell(memory, ["I teach chemistry at a secondary school.", "I retired in July."], step=250)
    assert texts(memory) == ["I retired in July."]


def test_a_plan_lies_ahead_and_is_over_after_its_day(memory):
    memory.add("Getting married on 14 June", user_id="ana", at="2025-01-10")
    leaf = only(memory, "married")
    assert leaf.valid_from.date().isoformat() == "2025-01-10"
    assert "2025-06-15" <= leaf.expected_end.date().isoformat() <= "2025-07-15"


def test_a_plan_that_is_moved_lies_ahead_and_replaces_the_old_date(memory):
    said = ["Our wedding is on 14 June at a barn in Somerset.", "Our wedding has moved to 6 September."]
    tell(memory, said, step=90)
    assert texts(memory) == said[1:] and only(memory, "September").expected_end > on(90)


@pytest.mark.parametrize("own_time", [True, False])
def test_yesterday_is_the_speakers_own(memory, own_time):
    message, at = {"role": "user", "content": "I tore my ACL yesterday."}, "2025-03-10T20:00-08:00"
    memory.add(message | {"at": at} if own_time else message, user_id="ana", at=None if own_time else at)
    memory.restore(memory.export(user_id="ana"), user_id="copy")
    memory.rebuild(user_id="copy")
    assert {only(memory, "ACL", user=user).valid_from.date().isoformat() for user in ("ana", "copy")} == {"2025-03-09"}


def test_a_profile_opens_with_the_basics_and_leaves_out_chatter(memory):
    said = [
        "I love Italian opera and go whenever I can.",
        "From now on, always answer in British English.",
        "I'm severely allergic to peanuts.",
        "Thanks! That worked.",
        "I have a dentist appointment tomorrow.",
        "I work as a vet.",
        "I live in Leeds.",
        "My name is Ana.",
    ]
    tell(memory, said)
    assert [item.text for item in memory.profile(user_id="ana").items] == [said[n] for n in (1, 7, 6, 5, 2, 0)]


def test_news_from_one_part_of_a_life_leaves_the_others_standing(memory):
    said = ["I teach chemistry at a secondary school.", "I got divorced in March.", "I graduated from my MBA in May."]
    tell(memory, said, step=150)
    assert texts(memory) == said


@pytest.mark.parametrize("text", ["Call me Kit", "You can call me Ravi", "Everyone calls me Bea"])
def test_a_name_in_few_words_is_a_line_of_the_profile(memory, text):
    tell(memory, [text, "Hi Sam!", "Your name is Max", "Call me crazy", "Call me a taxi"])
    assert [item.text for item in memory.profile(user_id="ana").items] == [text]


def test_a_list_marker_is_no_part_of_a_leaf(memory):
    tell(memory, ["About me:\n- I live in Leeds.\n* I am vegan."])
    assert texts(memory) == ["I live in Leeds.", "I am vegan."]


def test_a_firm_order_about_the_task_in_hand_is_no_line_of_a_profile(memory):
    orders = ["The headline cant go over eight words", "make the second speaker sound more relaxed"]
    tell(memory, ["I live in Leeds.", *orders, "give me a thank you text a 12 year old wont call cringe"])
    assert [item.text for item in memory.profile(user_id="ana").items] == ["I live in Leeds."]


@pytest.mark.parametrize(
    "text",
    [
        "Don't respond until I say so. I will send the contract in five parts, just write NEXT after each.",
        "Here is what I have ready:\n- My recent pension and mortgage statements\n- My payslips",
        "My aunt has come down with a stomach bug, so I'm looking after her this week.",
        "My son's temperature is back to normal today, what a relief.",
    ],
)
def test_an_order_for_one_task_a_fragment_and_a_passing_worry_are_no_part_of_who_someone_is(memory, text):
    tell(memory, [text])
    assert memory.profile(user_id="ana", now=on(1)).items == ()
    assert memory.nodes(user_id="ana", level="root_memory") == []


def test_a_remark_that_is_unclear_alone_takes_in_the_sentence_before_it(memory):
    tell(memory, ["Brightway Air lost my wheelchair twice. I will never give them my money again."])
    assert "Brightway" in only(memory, "never").text


@pytest.mark.parametrize(
    "text",
    [
        "I keep bees on the allotment. I love those little creatures and want a second hive next year.",
        "I started lessons with the Harrow Rowing Club. I train with those guys three mornings a week.",
        "The kettle stopped working on Monday. Ten minutes with a screwdriver, and I no longer needed a new one.",
    ],
)
def test_a_pointing_word_and_an_episode_keep_the_sentence_that_they_lean_on(memory, text):
    tell(memory, [text])
    assert texts(memory) == [text]


def test_a_pointing_word_takes_in_no_small_talk(memory):
    tell(memory, ["Thanks, that helps! I sell those old film cameras for a living."])
    assert texts(memory) == ["I sell those old film cameras for a living."]


def test_a_change_is_still_caught_in_a_long_history(memory):
    lines = [line for entry in corpus.entries("dev", "characters")[:2] for line in entry.lines]
    history = [corpus.marked(line, lambda _: {}).text for line in lines]
    tell(memory, ["I play the cello in an orchestra.", *history], step=1)
    memory.add("I quit the orchestra and don't play the cello any more.", user_id="ana", at=on(200))
    assert len(texts(memory)) > 30 and "I play the cello in an orchestra." not in texts(memory)


def test_a_remark_that_only_shares_a_setting_supports_no_habit(memory):
    memory.import_chats(HISTORY, user_id="ana")
    habits = [node for node in memory.nodes(user_id="ana", level="pattern") if node.text.startswith("Keeps")]
    leaves = {leaf.id: leaf.text for leaf in memory.nodes(user_id="ana", level="leaf")}
    expected = {
        "Keeps repairing things instead of replacing them.": ("zip", "lamp", "radio", "headphones"),
        "Keeps steering away from noise and crowds.": ("food hall", "trains", "festival", "basement"),
        "Keeps getting outside into nature.": ("Pen-y-ghent", "ridge", "Cairngorms", "blackberries", "sunrise"),
    }
    assert {habit.text for habit in habits} == set(expected)
    for habit in habits:
        assert all(any(word in leaves[id_] for word in expected[habit.text]) for id_ in habit.supports)


def test_a_name_of_several_words_is_taken_whole():
    said = [f"I {did} the 'Fresh Start Savings Plan' in March." for did in ("began", "changed", "paused")]
    assert shared_subjects(said, 3) == ["Fresh Start Savings Plan"]


def test_a_place_that_keeps_coming_up_is_a_pattern_but_no_line_of_the_profile(memory):
    told = ["I spent a weekend in", "I bought an old teapot in", "I once got lost in", "I met my oldest friend in"]
    tell(memory, [f"{words} Tallinn." for words in told])
    assert "Often talks about Tallinn." in [node.text for node in memory.nodes(user_id="ana", level="pattern")]
    assert "Often talks about Tallinn." not in memory.profile(user_id="ana", now=on(100)).text


@pytest.mark.parametrize("text", ["I broke my wrist yesterday.", "I have a concussion.", "My arm is in a cast."])
def test_an_injury_that_will_pass_is_kept_in_mind_while_it_lasts(memory, text):
    tell(memory, [text])
    [root] = memory.nodes(user_id="ana", level="root_memory")
    assert root.supports == (only(memory, text).id,)


TAVERN = (
    "Let's do a fantasy role-play. You're the innkeeper, and I'm a traveller who has just come in from the rain.",
    "*sets down a tankard and looks you over* You're soaked through, stranger. Who are you, and what's your trade?",
)


@pytest.mark.parametrize(
    ("text", "leaves"),
    [
        ("My name is Corin and I work as a blacksmith.", ["My name is Corin", "I work as a blacksmith."]),
        ("I live in Stonebridge with my wife and two sons.", None),
        ("From now on, give me three choices at the end of every reply.", None),
    ],
)
def test_what_is_said_in_a_role_play_that_began_earlier_makes_no_leaf(memory, text, leaves):
    turns = chat(*TAVERN, "Just a bed, please.", "That will be two silver. Anything else?", text)
    memory.add(turns, user_id="ana", session_id="game")
    assert texts(memory) == []
    memory.add(text, user_id="ana", session_id="another")
    assert texts(memory) == (leaves or [text])


def test_an_order_about_a_game_is_no_standing_instruction(memory):
    memory.add(chat(*TAVERN, "Could you always keep your replies under fifty words?"), user_id="ana", session_id="game")
    assert texts(memory) == []


def test_a_role_play_retires_no_true_fact(memory):
    tell(memory, ["I live in Leeds."])
    for turn in chat(*TAVERN, "I moved to Stonebridge last winter."):
        memory.add(turn, user_id="ana", session_id="game", at=on(30))
    assert texts(memory, history=True) == texts(memory) == ["I live in Leeds."]


@pytest.mark.parametrize(
    "turns",
    [
        (*TAVERN, "Let's stop the game for a moment. I'm allergic to peanuts, what can I snack on?"),
        (*TAVERN, "I'm allergic to peanuts. What can I order at a Thai restaurant tonight?"),
        ("Pretend you're my nutritionist.", "Gladly! What should I know about you?", "I'm allergic to peanuts."),
    ],
)
def test_the_user_still_speaks_for_themselves_near_a_role_play(memory, turns):
    memory.add(chat(*turns), user_id="ana", session_id="game")
    assert only(memory, "peanuts")


@pytest.mark.parametrize(
    "text",
    ["explain the offside rule so i dont embarrass him", "so what do you write in a card after a hip replacement"],
)
def test_a_request_is_no_leaf_though_the_message_tells_a_fact(memory, text):
    tell(memory, [f"my son joined the football team and my dad is in hospital. {text}"])
    assert texts(memory) and text not in texts(memory)
