"""Which messages are the same saying, and which are the same words said again."""

import json

import pytest
from support import ALLERGY, chat, contents, on, stored_bytes, texts

from rootwise import Memory

MIGRAINE = "I had a migraine today."
pytestmark = pytest.mark.parametrize("session", [None, "s"])


@pytest.fixture
def memory(db):
    with Memory(db) as opened:
        yield opened


@pytest.mark.parametrize("timed", [True, False])
def test_a_move_back_to_an_old_city(memory, session, timed):
    for year, text in enumerate(["I live in Leeds.", "I moved to Porto.", "I live in Leeds."]):
        memory.add(chat(text, "Noted."), user_id="ana", session_id=session, at=on(400 * year) if timed else None)
    assert len(contents(memory)) == 6 and texts(memory) == ["I live in Leeds."]


@pytest.mark.parametrize("day", [[MIGRAINE], [MIGRAINE, "Noted."], [MIGRAINE, "Noted.", "Thanks", "Any time."]])
def test_the_same_complaint_on_each_day(memory, session, day):
    for number in range(30):
        for _ in range(2):
            memory.add(chat(*day), user_id="ana", session_id=session, at=on(number))
    assert contents(memory) == day * 30


@pytest.mark.parametrize("window", [4, 6, 100])
def test_a_window_over_days_that_are_all_alike(memory, session, window):
    for number in range(1, 9):
        memory.add(chat(*[MIGRAINE, "Noted."] * number)[-window:], user_id="ana", session_id=session, at=on(number))
    assert contents(memory) == [MIGRAINE, "Noted."] * 8


def test_two_speakers_say_the_same_words(memory, session):
    for name in ("Bo", "Cy"):
        memory.add({"role": "other", "name": name, "content": "Me too!"}, user_id="ana", session_id=session)
    assert [message.name for message in memory.messages(user_id="ana")] == ["Bo", "Cy"]


@pytest.mark.parametrize("role", ["system", "assistant", "user"])
def test_a_rolling_summary_before_a_window(memory, session, role):
    turns = chat(*(f"Turn {number}" for number in range(60)))
    for end in range(2, 61, 2):
        summary = {"role": role, "content": f"Summary up to {end}"}
        memory.add([summary, *turns[:end][-6:]], user_id="ana", session_id=session)
    assert [text for text in contents(memory) if text.startswith("Turn")] == [turn["content"] for turn in turns]


@pytest.mark.parametrize("earlier", [[], ["Hello", "Hi."]])
def test_a_regenerated_reply_adds_only_itself(memory, session, earlier):
    for turns in ([ALLERGY, "Noted."], [ALLERGY, "Understood."], [ALLERGY, "Understood.", "Thanks", "Welcome."]):
        memory.add(chat(*earlier, *turns), user_id="ana", session_id=session)
    assert contents(memory) == [*earlier, ALLERGY, "Noted.", "Understood.", "Thanks", "Welcome."]


def test_a_turn_sent_before_its_reply_and_again_with_it(memory, session):
    memory.add(chat(ALLERGY), user_id="ana", session_id=session, at="2024-01-08T12:00:00")
    memory.add(chat(ALLERGY, "Noted."), user_id="ana", session_id=session, at="2024-01-08T12:00:05")
    assert contents(memory) == [ALLERGY, "Noted."]


def test_an_id_of_another_session_erases_nothing(memory, session):
    def say(text, session):
        return memory.add({"id": "1", "role": "user", "content": text}, user_id="ana", session_id=session)

    say(ALLERGY, session)
    [second] = say("I live in Leeds.", "t").message_ids
    assert say("I live in Leeds.", "t").known == (second,) != ("1",)
    say("I live in Porto.", "t")
    assert contents(memory) == [ALLERGY, "I live in Porto."]


def test_the_placeholder_id_of_the_agents_sdk_is_no_id(memory, session):
    replies = [{"id": "__fake_id__", "role": "assistant", "content": text} for text in ("One.", "Two.", "Three.")]
    memory.add(replies[:2], user_id="ana", session_id=session)
    memory.add(replies[2], user_id="ana", session_id=session)
    assert contents(memory) == ["One.", "Two.", "Three."]


def test_an_edit_keeps_the_speaker_and_the_origin(memory, session):
    first = {"id": "a", "role": "user", "name": "Ana", "origin": "reported", "content": "Lives in Leeds"}
    memory.add(first, user_id="ana", session_id=session)
    memory.add({"id": "a", "role": "user", "content": "Lives in York"}, user_id="ana")
    [edited] = memory.messages(user_id="ana")
    assert (edited.name, edited.origin, edited.session_id) == ("Ana", "reported", session)


def test_what_was_forgotten_returns_by_no_resend_but_may_be_said_anew(memory, db, session, tmp_path):
    turns = ["Hello", "Hi.", ALLERGY, "I will leave out peanuts.", "What is a noun?", "A naming word."]
    for start in (0, 2, 4):
        ids = memory.add(chat(*turns[start:][:2]), user_id="ana", session_id=session).message_ids
        if start == 2:
            target = ids[0]
    memory.forget(message_id=target, user_id="ana")
    (path := tmp_path / "chat.json").write_text(json.dumps({"id": "elsewhere", "messages": chat(*turns)}))
    for resent in (turns[2:4], ["Hello", "Hey.", *turns[2:]], [*turns[:3], "No peanuts, then.", *turns[4:]]):
        memory.add(chat(*resent), user_id="ana", session_id=session)
    memory.import_chats(path, user_id="ana")
    assert b"peanut" not in stored_bytes(db)
    memory.add(ALLERGY, user_id="ana", session_id="later")
    assert texts(memory) == [ALLERGY]
