import pytest
from support import ALLERGY, REPAIRS, assert_traceable, on, only, stored_bytes, tell, texts

from rootwise import InputError, Memory, NotFoundError


@pytest.mark.parametrize("target", [{"message_id": "d0"}, {"session_id": "s0"}, {"everything": True}])
def test_the_bytes_leave_the_file_and_its_log(memory, store, target):
    tell(memory, [ALLERGY, *REPAIRS])
    with Memory(store) as other_process:
        assert "peanuts" in other_process.recall("What should I eat?", user_id="ana").text
        assert b"peanut" in stored_bytes(store)
        memory.forget(user_id="ana", **target)
        assert b"peanut" not in stored_bytes(store)
        assert "peanuts" not in other_process.recall("What should I eat?", user_id="ana").text


def test_a_leaf_takes_its_quote_and_the_reply_but_not_its_neighbours(memory, store):
    turns = [
        {"role": "user", "content": f"{ALLERGY} I live in Leeds."},
        {"role": "assistant", "content": "No peanuts then."},
        {"role": "user", "content": "Thanks."},
        {"role": "assistant", "content": "Any time."},
    ]
    memory.add(turns, user_id="ana", session_id="s")
    memory.forget(node_id=only(memory, "peanuts").id, user_id="ana")
    assert memory.add(turns, user_id="ana", session_id="s").created == ()
    assert b"peanut" not in stored_bytes(store)
    left = [message.content for message in memory.messages(user_id="ana")]
    assert left == ["[…] I live in Leeds.", "Thanks.", "Any time."]
    assert memory.explain(only(memory, "Leeds").id, user_id="ana").quotes[0].text == "I live in Leeds."


def test_a_resend_is_a_no_op_until_everything_is_forgotten(memory):
    tell(memory, [ALLERGY])
    memory.forget(message_id="d0", user_id="ana")
    tell(memory, [ALLERGY])
    assert memory.messages(user_id="ana") == []
    memory.forget(everything=True, user_id="ana")
    assert memory.users() == []
    tell(memory, [ALLERGY])
    assert texts(memory) == [ALLERGY]


def test_what_other_evidence_supports_is_rebuilt(memory):
    tell(memory, [*REPAIRS, ALLERGY, ALLERGY])
    memory.forget(message_id="d0", user_id="ana")
    memory.forget(message_id="d120", user_id="ana")
    assert len(only(memory, "repairing", "pattern").supports) == len(REPAIRS) - 1
    assert texts(memory, "claim") and texts(memory, "root_memory")
    assert [source.message_id for source in only(memory, "peanuts").sources] == ["d140"]
    assert_traceable(memory)


@pytest.mark.parametrize("level", ["pattern", "claim", "root_memory"])
def test_a_forgotten_inference_keeps_its_evidence_and_stays_away(memory, level):
    tell(memory, [*REPAIRS, ALLERGY])
    for node in memory.nodes(user_id="ana", level=level):
        memory.forget(node_id=node.id, user_id="ana")
    memory.rebuild(user_id="ana")
    memory.restore(memory.export(user_id="ana"), user_id="copy")
    memory.rebuild(user_id="copy")
    assert texts(memory, level, history=True) == texts(memory, level, user="copy") == []
    assert len(texts(memory)) == len(REPAIRS) + 1


def test_forgetting_a_change_restores_what_it_replaced(memory):
    memory.add("I live in Leeds.", user_id="ana", at=on(0))
    [moved] = memory.add("I moved to Porto.", user_id="ana", at=on(50)).message_ids
    memory.forget(message_id=moved, user_id="ana")
    assert texts(memory) == ["I live in Leeds."]


@pytest.mark.parametrize("targets", [{}, {"message_id": "d0", "everything": True}, {"everything": "no"}])
def test_exactly_one_target(memory, targets):
    with pytest.raises(InputError, match="exactly one"):
        memory.forget(user_id="ana", **targets)


@pytest.mark.parametrize("target", ["message_id", "node_id", "session_id"])
def test_an_unknown_target(memory, target):
    tell(memory, [ALLERGY])
    with pytest.raises(NotFoundError, match="nope"):
        memory.forget(user_id="ana", **{target: "nope"})
