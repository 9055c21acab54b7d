from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from support import ALLERGY, chat, contents, on, only, texts

from rootwise import InputError


@pytest.mark.parametrize("session", [None, "s"])
def test_a_growing_transcript_adds_only_its_new_turns(memory, session):
    turns = [ALLERGY, "Noted.", "yes", "Anything else?", "yes", "Done."]
    for end in (1, 3, 5, 6, 6):
        prompt = {"role": "system", "content": f"It is turn {end}."}
        receipt = memory.add([prompt, *chat(*turns[:end])], user_id="ana", session_id=session)
    assert [text for text in contents(memory) if not text.startswith("It is")] == turns
    assert receipt.known == receipt.message_ids
    assert set(receipt.message_ids) <= {message.id for message in memory.messages(user_id="ana")}
    assert len(only(memory, "peanuts").sources) == 1


def test_a_sliding_window_is_recognised(memory):
    turns = chat("one", "two", "three", "four", "five", "six")
    memory.add(turns[:4], user_id="ana", session_id="s", at=on(0))
    memory.add(turns[2:], user_id="ana", session_id="s", at=on(1))
    assert contents(memory) == ["one", "two", "three", "four", "five", "six"]


def test_the_same_words_said_again_in_a_session_are_kept(memory):
    for turn in chat("hello", "Shall I?", "yes", "And this?", "yes"):
        memory.add(turn, user_id="ana", session_id="s")
    assert contents(memory).count("yes") == 2


def test_the_same_words_at_another_time_are_a_new_message(memory):
    for day in (0, 0, 7):
        memory.add("I went for a run.", user_id="ana", at=on(day))
    assert len(contents(memory)) == 2


def test_a_known_id_is_a_no_op_and_other_content_is_an_edit(memory):
    message = {"id": "a", "role": "user", "content": ALLERGY}
    memory.add(message, user_id="ana", at=on(0), session_id="s")
    assert memory.add(message, user_id="ana").known == ("a",)
    memory.add(message | {"content": "I'm severely allergic to shellfish."}, user_id="ana")
    [edited] = memory.messages(user_id="ana")
    assert (edited.at, edited.session_id) == (on(0), "s")
    assert texts(memory, history=True) == ["I'm severely allergic to shellfish."]
    memory.add(message, user_id="ana")
    assert texts(memory, history=True) == [ALLERGY]


def test_tool_calls_images_and_null_content_are_ordinary(memory):
    image = {"type": "image_url", "image_url": {"url": "data:,"}}
    memory.add(
        [
            {"role": "user", "content": [{"type": "text", "text": ALLERGY}, image]},
            {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
            {"role": "tool", "content": "I am a vegan pilot.", "tool_call_id": "1"},
            {"role": "user", "content": [{"type": "tool_result", "content": "I live in Oslo."}]},
        ],
        user_id="ana",
    )
    assert contents(memory) == [ALLERGY, "I am a vegan pilot."]
    assert texts(memory) == [ALLERGY]


@pytest.mark.parametrize(
    "at",
    [
        datetime(2024, 3, 1),
        datetime(2024, 3, 1, 2, tzinfo=timezone(timedelta(hours=2))),
        date(2024, 3, 1),
        "2024-03-01T00:00:00Z",
        1709251200,
        1709251200000.0,
    ],
)
def test_times_in_any_form(memory, at):
    memory.add("hello", user_id="ana", at=at)
    assert memory.messages(user_id="ana")[0].at == datetime(2024, 3, 1, tzinfo=UTC)


def test_nul_and_lone_surrogates_are_replaced(memory):
    memory.add("I live in Leeds\0 \ud83d now.", user_id="ana", metadata={"k": "\0\ud83d"})
    assert contents(memory) == ["I live in Leeds\ufffd \ufffd now."]
    assert "Leeds" in memory.recall("where do I live\0\ud83d", user_id="ana").text
    memory.restore(memory.export(user_id="ana"), user_id="copy")
    assert memory.messages(user_id="copy")[0].metadata == {"k": "\0\ufffd"}


@pytest.mark.parametrize(
    ("message", "options", "cause"),
    [
        ("x", {"user_id": " "}, "user_id"),
        ("x", {"user_id": None}, "user_id"),
        ("x", {"user_id": "a\0"}, "NUL"),
        ("x", {"at": "last Tuesday"}, "ISO 8601"),
        ("x", {"at": float("nan")}, "ISO 8601"),
        ("x", {"metadata": {"k": object()}}, "JSON"),
        ({"role": "wizard", "content": "x"}, {}, "Message 1: unknown role 'wizard'"),
        ({"role": "user"}, {}, "no content"),
        ({"role": "user", "content": 3}, {}, "content must be"),
        ({"role": "user", "content": "x", "origin": "correction"}, {}, "origin"),
        (42, {}, "not int"),
        ("x" * 200_001, {}, "limit is 200,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_its_cause_and_writes_nothing(memory, message, options, cause):
    with pytest.raises(InputError, match=cause):
        memory.add([ALLERGY, message], **{"user_id": "ana"} | options)
    assert memory.users() == []


def test_an_endless_batch_is_refused(memory):
    with pytest.raises(InputError, match=r"(10|100),000 messages"):
        memory.add(iter(lambda: "again", None), user_id="ana")


def test_only_the_user_speaks_for_the_user(memory):
    roles = ("assistant", "system", "tool", "other")
    memory.add([{"role": role, "content": f"I live in Oslo and work as a {role}."} for role in roles], user_id="ana")
    assert texts(memory) == []
    found = memory.recall("Who said they live in Oslo?", user_id="ana").items
    assert {item.sources[0].origin for item in found} == {"assistant", "other"}


def test_in_a_group_chat_the_user_is_the_one_so_named(memory):
    group = [
        {"role": "user", "name": "Ana", "content": ALLERGY},
        {"role": "user", "name": "Bo", "content": "I'm vegan."},
    ]
    memory.add(group, user_id="ana")
    assert texts(memory) == [ALLERGY]
    with pytest.raises(InputError, match="role 'other'"):
        memory.add(group, user_id="u17")


def test_a_context_fed_back_is_not_stored_again(memory):
    memory.add(ALLERGY, user_id="ana")
    context = memory.recall("What should I eat?", user_id="ana").text
    memory.add(f"{context}\nWhat should I eat?", user_id="bo")
    assert [message.content for message in memory.messages(user_id="bo")] == ["What should I eat?"]
    assert memory.nodes(user_id="bo") == []
