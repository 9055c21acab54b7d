"""What the inspector's page asks of the server: pages, searches, keys, and bringing back a fact."""

import pytest
from fastapi.testclient import TestClient
from model_server import leaf, numbered
from serving import bearer
from support import ALLERGY, chat, on, only, tell, texts

from rootwise import InputError, Memory, NotFoundError
from rootwise.contract import inspector
from rootwise.contract.calls import send
from rootwise.server.app import create_app
from rootwise.server.options import Options

LEEDS, PORTO, OSLO = "I live in Leeds.", "I moved to Porto.", "I moved to Oslo."


def reinstate(memory, word):
    send(memory, inspector.Reinstate(user_id="ana", id=only(memory, word).id))


def test_a_reinstated_fact_holds_beside_the_other_after_a_rebuild_and_a_restore(memory, store, tmp_path):
    tell(memory, [LEEDS, PORTO])
    assert texts(memory) == [PORTO]
    reinstate(memory, "Leeds")
    context = memory.recall("Where do I live?", user_id="ana").text
    assert LEEDS in context and "outdated" not in context
    memory.rebuild(user_id="ana")
    assert texts(memory) == [LEEDS, PORTO] and Memory.check(store) == []
    with Memory(tmp_path / "restored.db") as restored:
        restored.restore(memory.export(user_id="ana"), user_id="ana")
        restored.rebuild(user_id="ana")
        assert texts(restored) == [LEEDS, PORTO]


@pytest.mark.in_process
def test_only_what_is_said_afterwards_replaces_a_reinstated_fact(memory):
    tell(memory, [LEEDS, PORTO, OSLO])
    reinstate(memory, "Leeds")
    memory.rebuild(user_id="ana")
    assert texts(memory) == [LEEDS, OSLO]
    memory.add("I moved to Rome.", user_id="ana")
    assert LEEDS not in texts(memory)


def test_saying_either_fact_again_retires_neither(db):
    with Memory(db) as memory:
        tell(memory, [LEEDS, PORTO])
        reinstate(memory, "Leeds")
        for text in (LEEDS, PORTO):
            memory.add(text, user_id="ana")
            assert texts(memory) == [LEEDS, PORTO]


@pytest.mark.parametrize("correction_is_forgotten", [False, True])
def test_a_corrected_fact_can_be_reinstated(db, correction_is_forgotten):
    with Memory(db) as memory:
        tell(memory, [ALLERGY])
        receipt = memory.correct(only(memory, "peanuts").id, "I'm allergic to cashews.", user_id="ana")
        if correction_is_forgotten:
            memory.forget(message_id=receipt.message_ids[0], user_id="ana")
        reinstate(memory, "peanuts")
        memory.rebuild(user_id="ana")
        assert ALLERGY in texts(memory) and len(texts(memory)) == (1 if correction_is_forgotten else 2)
        with pytest.raises(InputError, match="Nothing has replaced"):
            reinstate(memory, "peanuts")
        with pytest.raises(NotFoundError):
            send(memory, inspector.Reinstate(user_id="bo", id=only(memory, "peanuts").id))


def test_a_reinstated_fact_outlasts_a_cut_in_its_message(db):
    with Memory(db) as memory:
        tell(memory, [f"{ALLERGY} {LEEDS}", PORTO])
        reinstate(memory, "Leeds")
        memory.forget(node_id=only(memory, "peanuts").id, user_id="ana")
        memory.rebuild(user_id="ana")
        assert only(memory, "Leeds").status == only(memory, "Porto").status == "active"


def test_long_lists_are_paged_and_searched_by_the_server(modelled, server):
    server.script["extract"] = lambda call: {"leaves": [leaf(number, text) for number, text in numbered(call)]}
    said = [f"I own red stamp number {number}." for number in range(60)]
    modelled.add(said, user_id="ana", session_id="stamps", at=on(0))
    modelled.add(chat("My password is hunter2-Xy9, keep it.", "Noted."), user_id="ana", at=on(1))

    def ask(request, **arguments):
        return send(modelled, request(user_id="ana", **arguments))

    first, second = ask(inspector.ListFacts), ask(inspector.ListFacts, offset=40)
    assert [card.text for card in first.items + second.items] == said[::-1] and len(first.items) == 40
    assert [card.text for card in ask(inspector.ListFacts, words="59 STAM").items] == [said[59]]
    assert ask(inspector.ListFacts, words="tamp").total == ask(inspector.ListFacts, words="(").total == 0
    days = ask(inspector.FindConversations).items
    assert [day.messages for day in days] == [2, 60] and "hunter2" not in str(days)
    [found] = ask(inspector.FindConversations, words="55 red").items
    opened = ask(inspector.GetConversation, id=found.excerpt.id)
    assert (opened.page, opened.pages, opened.turns.total) == (2, 2, 60)
    assert [turn.facts[0].text for turn in opened.turns.items] == said[50:]


def test_every_route_obeys_a_key_for_one_user_and_refuses_one_for_a_scope(db):
    with Memory(db) as memory, TestClient(create_app(memory, Options("me"))) as http:
        tell(memory, [ALLERGY])
        tell(memory, [LEEDS], user="bo")
        own, scoped = (bearer(memory.keys.create(user_id="ana", scope=scope)[1]) for scope in (None, "app"))
        for route in ["GET /setup", *(request.route for request in inspector.REQUESTS)]:
            method, path = route.replace(" ", " /inspector").split()
            assert http.request(method, f"{path}?user_id=ana").status_code == 401
            assert http.request(method, f"{path}?user_id=bo", headers=own).status_code == 403
            assert http.request(method, path, headers=scoped).status_code == 403
        assert http.get("/inspector/setup", headers=own).json()["users"] == ["ana"]
        assert [card["text"] for card in http.post("/inspector/facts", headers=own).json()["items"]] == [ALLERGY]
        others = only(memory, "Leeds", user="bo").id
        assert LEEDS not in http.get(f"/inspector/detail?id={others}", headers=own).text
        assert http.post("/inspector/cards", json={"ids": [1]}, headers=own).status_code == 422
        assert "/inspector" not in http.get("/openapi.json").text
