import pytest
from serving import bearer, served
from support import ALLERGY, REPAIRS, contents, on, texts

from rootwise import Client, Memory, NotFoundError, RootwiseError


def everything_shown(memory, scope):
    queries = "Where do I live?", "What is this person's attitude to throwing things away?", "What snacks should I buy?"
    shown = [memory.recall(query, user_id="ana", scope=scope).text for query in queries]
    shown += [match.text for query in queries for match in memory.search(query, user_id="ana", scope=scope)]
    return " ".join(
        [*shown, memory.profile(user_id="ana", scope=scope).text, str(memory.people(user_id="ana", scope=scope))]
    )


def test_what_is_said_in_a_scope_stays_there_and_retires_nothing_outside(memory):
    memory.add(["I live in Leeds.", ALLERGY], user_id="ana", at=on(0))
    for day, text in enumerate(["I moved to Porto.", "My sister Priya lives in Oslo.", *REPAIRS], 1):
        memory.add(text, user_id="ana", at=on(20 * day), scope="game")
    assert "I live in Leeds." in texts(memory)
    assert {node.scope for node in memory.nodes(user_id="ana", level="claim")} == {"game"}
    inside = everything_shown(memory, "game")
    assert all(word in inside for word in ("Porto", "peanuts", "kettle", "Priya", "repair"))
    for scope in (None, "work"):
        outside = everything_shown(memory, scope)
        assert "Leeds" in outside and not any(word in outside for word in ("Porto", "kettle", "Priya", "repair"))


def test_a_scope_cannot_edit_or_swallow_anothers_message(memory):
    for scope, text in ((None, ALLERGY), ("a", "I live in Leeds."), ("b", "I live in Leeds.")):
        memory.add({"id": "one-id-for-all-of-them", "role": "user", "content": text}, user_id="ana", scope=scope)
        memory.add("Thanks.", user_id="ana", scope=scope)
    assert [message.scope for message in memory.messages(user_id="ana")] == [None, None, "a", "a", "b", "b"]


def test_an_id_never_carries_text_from_one_scope_to_another(memory):
    def add(text, scope):
        memory.add({"id": "1", "role": "user", "content": text}, user_id="ana", scope=scope)

    add("First.", "a")
    memory.forget(scope="a", user_id="ana")
    for text, scope in (("Shared.", None), ("Private.", "a")):
        add(text, scope)
    assert [(m.content, m.scope) for m in memory.messages(user_id="ana")] == [("Shared.", None), ("Private.", "a")]


def test_a_scope_outlasts_a_correction_an_export_and_a_rebuild_and_can_be_forgotten(memory):
    memory.add(ALLERGY, user_id="old")
    leaf = memory.add("I live in Leeds.", user_id="old", scope="game").created[0]
    memory.correct(leaf, "I live in York.", user_id="old")
    memory.restore(memory.export(user_id="old"), user_id="ana")
    memory.rebuild(user_id="ana")
    assert "York" in everything_shown(memory, "game") and "York" not in everything_shown(memory, None)
    memory.forget(scope="game", user_id="ana")
    assert contents(memory) == texts(memory, history=True) == [ALLERGY]
    with pytest.raises(NotFoundError):
        memory.forget(scope="game", user_id="ana")


def test_retention_forgets_what_was_said_up_to_a_time(memory):
    memory.add(ALLERGY, user_id="ana", at="2023-05-01T18:00")
    memory.add("I live in Leeds.", user_id="ana", at="2023-05-02")
    assert memory.forget(until="2023-04-30", user_id="ana").removed == ()
    memory.forget(until="2023-05-01", user_id="ana")
    assert contents(memory) == texts(memory, history=True) == ["I live in Leeds."]


def test_a_key_for_one_scope_reaches_no_other_by_any_route(db):
    with Memory(db) as memory, served(db) as http:
        [private] = memory.add("I live in Leeds.", user_id="ana", scope="home").message_ids
        _, secret = memory.keys.create(user_id="ana", scope="work")
        with Client(http.url, api_key=secret) as client:
            client.add(ALLERGY, user_id="ana")
            assert "Leeds" not in everything_shown(client, None) and "peanuts" in everything_shown(client, None)
            with pytest.raises(RootwiseError) as raised:
                client.recall("Where do I live?", user_id="ana", scope="home")
            assert raised.value.code == "forbidden"
        bodies = [{}, {"message_id": private}, {"everything": True}, {"until": "2999-01-01"}, {"id": private}]
        routes = [(m, path) for path, methods in http.get("/openapi.json").json()["paths"].items() for m in methods]
        for method, path in routes:
            for body in bodies:
                reply = http.request(method, path, params={"id": private}, json=body, headers=bearer(secret))
                assert "Leeds" not in reply.text, path
        for tool in ("explain", "forget"):
            call = {
                "jsonrpc": "2.0",
                "id": 1,
                "method": "tools/call",
                "params": {"name": tool, "arguments": {"id": private}},
            }
            reply = http.post(
                "/mcp", json=call, headers=bearer(secret) | {"Accept": "application/json, text/event-stream"}
            )
            assert "has no node or message" in reply.text
        assert contents(memory) == ["I live in Leeds.", ALLERGY]
