"""What a forget and a correction do to the other places where the thing is told."""

import sqlite3
import threading
from contextlib import closing

import pytest
from support import ALLERGY, REPAIRS, chat, connected, contents, on, only, stored_bytes, tell, texts

from rootwise import Memory

CONVERSATION = chat(
    ALLERGY,
    "That sounds frightening. Do you carry an injector?",
    "What is the capital of Thailand?",
    "It is Bangkok. Since you're allergic to peanuts, be careful with the satay there.",
    "How many legs does a spider have?",
    "Eight.",
)


def target(memory, kind):
    leaf = only(memory, "peanuts")
    return {"node_id": leaf.id} if kind == "leaf" else {"message_id": leaf.sources[0].message_id}


@pytest.mark.parametrize("session", [None, "s"])
@pytest.mark.parametrize("kind", ["leaf", "message"])
def test_echoes_go_and_nothing_unrelated_does(memory, store, kind, session):
    summary = {"role": "system", "content": "Be brief. The user has a peanut allergy."}
    memory.add([*CONVERSATION, summary], user_id="ana", session_id=session)
    memory.forget(**target(memory, kind), user_id="ana")
    assert b"peanut" not in stored_bytes(store)
    kept = [turn["content"] for turn in CONVERSATION[4:]]
    assert contents(memory) == ["What is the capital of Thailand?", "It is Bangkok. […]", *kept, "Be brief. […]"]


@pytest.mark.parametrize("kind", ["leaf", "message"])
def test_a_reply_of_years_later_is_no_echo(memory, kind):
    memory.add(ALLERGY, user_id="ana", at=on(0))
    memory.add({"role": "assistant", "content": "Your train leaves at noon."}, user_id="ana", at=on(700))
    memory.forget(**target(memory, kind), user_id="ana")
    assert contents(memory) == ["Your train leaves at noon."]


def test_a_much_later_reply_that_shares_an_everyday_word_is_no_echo(memory):
    memory.add("I let three full trains go past and waited for an empty one.", user_id="ana", at=on(0))
    later = chat("I moved to Bristol last weekend.", "Congratulations; do the bed first and the rest can wait.")
    later += chat("Any commuting tips?", "You once waited while three full trains went past, so travel early.")
    memory.add(later, user_id="ana", at=on(60))
    memory.forget(message_id=memory.messages(user_id="ana")[0].id, user_id="ana")
    assert contents(memory) == [turn["content"] for turn in later[:3]]


def test_a_reply_keeps_its_answer_to_the_rest_of_the_message(memory):
    turns = chat(f"{ALLERGY} What is the capital of Peru?", "Noted, no peanuts for you. The capital of Peru is Lima.")
    memory.add(turns, user_id="ana", session_id="s")
    memory.forget(**target(memory, "leaf"), user_id="ana")
    assert contents(memory) == ["[…] What is the capital of Peru?", "[…] The capital of Peru is Lima."]


def test_a_dry_run_shows_all_that_the_forget_then_does(memory):
    memory.add(CONVERSATION, user_id="ana", session_id="s")
    other = chat("Any snack ideas?", "With your peanut allergy, try fruit.", "And a drink?", "Tea.")
    mention = memory.add(other, user_id="ana", session_id="t").message_ids[1]
    before, aim = memory.export(user_id="ana"), target(memory, "leaf")
    preview = memory.forget(**aim, user_id="ana", dry_run=True)
    assert memory.forget(everything=True, user_id="ana", dry_run=True).removed
    assert memory.export(user_id="ana") == before
    assert [quote.text[:12] for quote in preview.quotes] == ["I'm severely", "That sounds ", "Since you're"]
    receipt = memory.forget(**aim, user_id="ana")
    assert (receipt.removed, receipt.mentions, receipt.quotes) == (preview.removed, (mention,), ())


def test_the_receipt_says_what_holds_again(memory):
    tell(memory, ["I live in Leeds.", "I moved to Porto."])
    assert memory.forget(message_id="d20", user_id="ana").restored == (only(memory, "Leeds").id,)


def test_after_a_correction_nobodys_words_show_the_old_fact_as_true(memory):
    memory.add(chat("I'm allergic to cashews.", "Since you're allergic to cashews, skip it."), user_id="ana", at=on(0))
    friend = {"role": "other", "name": "Bo", "content": "Remember that Ana can't eat cashews."}
    memory.add([friend, "My cashew allergy is quite severe."], user_id="ana", session_id="t", at=on(9))
    wrong = next(leaf for leaf in memory.nodes(user_id="ana", level="leaf") if leaf.text.startswith("I'm"))
    memory.correct(wrong.id, "I'm allergic to almonds, not cashews.", user_id="ana")
    memory.add({"role": "assistant", "content": "As you're allergic to almonds, skip the tart."}, user_id="ana")
    for _ in range(2):
        lines = memory.recall("What did you tell me about cashews and my allergy?", user_id="ana").text.splitlines()
        marked = [line for line in lines if "outdated]" in line]
        assert marked == [line for line in lines if "cashew" in line and "almond" not in line] and len(marked) >= 3
        memory.rebuild(user_id="ana")


def test_forgetting_a_correction_does_not_bring_the_wrong_fact_back(memory):
    tell(memory, [ALLERGY])
    [correction] = memory.correct(only(memory, "peanuts").id, "It is sesame.", user_id="ana").message_ids
    memory.forget(message_id=correction, user_id="ana")
    assert texts(memory) == []
    memory.rebuild(user_id="ana")
    assert texts(memory) == []
    tell(memory, [ALLERGY], start=5000)
    assert texts(memory) == [ALLERGY]


def test_forgetting_a_repeat_of_a_correction_leaves_the_correction(memory):
    tell(memory, ["I have a cat."])
    memory.correct(only(memory, "cat").id, ALLERGY, user_id="ana")
    memory.forget(message_id=memory.add(ALLERGY, user_id="ana").message_ids[0], user_id="ana")
    assert texts(memory) == [ALLERGY]


def test_a_correction_changes_one_thing_in_an_old_history(memory):
    tell(memory, [*REPAIRS, "I sprained my ankle, so no running for six weeks.", "I live in Leeds."], step=3)
    before = texts(memory)
    memory.correct(only(memory, "Leeds").id, "I live in York.", user_id="ana")
    memory.consolidate(user_id="ana")
    assert texts(memory) == [*before[:-1], "I live in York."]


def test_forgetting_everything_takes_the_users_keys(memory, store):
    tell(memory, [ALLERGY], user="zebedee")
    secret, other = (memory.keys.create(user_id=user, name=f"{user}'s phone")[1] for user in ("zebedee", "bo"))
    memory.forget(everything=True, user_id="zebedee")
    assert memory.keys.verify(secret) is None and memory.keys.verify(other)
    assert b"zebedee" not in stored_bytes(store)


@pytest.mark.needs("pg_ctl")
def test_postgresql_keeps_no_sample_of_text_or_users_for_its_planner(postgres):
    with Memory(store := postgres.database()) as memory, connected(store) as connection:
        tell(memory, [ALLERGY, *REPAIRS], user="zebedee")
        connection.exec_driver_sql("ANALYZE")
        sampled = connection.exec_driver_sql("SELECT attname FROM pg_stats WHERE schemaname = 'public'").scalars().all()
    assert "seq" in sampled and {"body", "user_id"}.isdisjoint(sampled)


def test_others_write_on_while_a_forget_waits_for_a_long_read(db):
    with Memory(db) as memory, closing(sqlite3.connect(db, isolation_level=None)) as reader:
        tell(memory, [ALLERGY])
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM messages").fetchall()
        forgetting = threading.Thread(target=lambda: memory.forget(message_id="d0", user_id="ana"))
        forgetting.start()
        while contents(memory):
            pass
        tell(memory, REPAIRS[:2], user="bo")
        assert forgetting.is_alive()
        reader.execute("COMMIT")
        forgetting.join()
        assert b"peanut" not in stored_bytes(db)
