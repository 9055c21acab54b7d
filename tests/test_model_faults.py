import json
import threading

import pytest
from model_server import Raw, numbered, plain_model
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel
from support import ALLERGY, REPAIRS, eventually, on, stored_bytes, tell, texts

from rootwise import InputError, Memory, ModelError, OpenAIEmbedder

PROVIDERS = [
    ("openai:scripted", "/v1", "/v1/chat/completions"),
    ("ollama:llama3", "/v1", "/v1/chat/completions"),
    ("anthropic:scripted", "", "/v1/messages"),
    ("google:scripted", "", ":generateContent"),
]


@pytest.fixture(params=PROVIDERS, ids=lambda provider: provider[0])
def provider(request, db, server, monkeypatch):
    llm, base, path = request.param
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    monkeypatch.setenv("GOOGLE_API_KEY", "made-up")
    with Memory(db, llm=llm, llm_base_url=server.url + base) as memory:
        yield memory
    assert all(path in call.path for call in server.calls)


def in_turn(*replies):
    remaining = iter(replies)
    return lambda call: next(remaining, None)


def test_each_provider_works_and_reports_its_usage(provider):
    usage = provider.add(ALLERGY, user_id="ana").usage
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (1, 100, 10)
    assert texts(provider) == [ALLERGY]


def test_each_provider_retries_once_for_each_passing_fault(provider, server):
    server.script["extract"] = in_turn(Raw(status=429, headers={"Retry-After": "0.1"}), Raw(status=503))
    assert provider.add(ALLERGY, user_id="ana").usage.calls == len(server.calls) == 3


def test_each_provider_splits_a_batch_whose_reply_is_cut(provider, server):
    server.script["extract"] = lambda call: Raw('{"leaves": [', "length") if len(numbered(call)) > 1 else None
    provider.add(REPAIRS[1:2] + REPAIRS[3:], user_id="ana")
    assert len(texts(provider)) == 4


def test_each_provider_gives_up_at_once_on_a_wrong_key(provider, server):
    server.script["*"] = Raw("bad key", status=401)
    with pytest.raises(ModelError, match=r"API key.*stored.*pending"):
        provider.add(ALLERGY, user_id="ana")
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    "wrapping",
    [
        '<think>Perhaps {"leaves": []}?</think>\n%s',
        "Here you are:\n```json\n%s\n```\nAnything else?",
        '{"type": "object", "properties": {"leaves": {"type": "array"}}}\n%s',
        '{"type": "object", "properties": %s}',
    ],
)
def test_a_wrapped_reply_is_read(modelled, server, wrapping):
    server.script["extract"] = lambda call: Raw(wrapping % json.dumps(plain_model(call)))
    assert modelled.add(ALLERGY, user_id="ana").usage.calls == 1
    assert texts(modelled) == [ALLERGY]


FAULTS = {
    "prose refusal": Raw("I cannot help with that."),
    "filtered": Raw("", "content_filter"),
    "empty": Raw(""),
    "only the schema": Raw('{"type": "object", "properties": {"leaves": {"type": "array"}}}'),
    "malformed items": Raw('{"leaves": [{"message": "first"}]}'),
    "always cut": Raw('{"leaves": [{', "length"),
    "overflow": Raw("maximum context length exceeded", status=400, code="context_length_exceeded"),
    "rejected": Raw("no", status=400),
    "server error": Raw("boom", status=500),
}


@pytest.mark.parametrize("fault", [*FAULTS, "long wait", "hang"])
def test_a_failure_is_reported_and_the_next_consolidate_finishes_the_work(db, server, fault):
    others = {
        "long wait": Raw(status=429, headers={"Retry-After": 3600}),
        "hang": lambda _: server.release.wait() and None,
    }
    server.script["*"] = (FAULTS | others)[fault]
    with server.memory(db, model_timeout=1.0 if fault == "hang" else 60, model_attempts=2) as memory:
        with pytest.raises(ModelError, match="stored and the work is pending"):
            memory.add(ALLERGY, user_id="ana")
        assert memory.status(user_id="ana").pending == 1 and len(server.calls) <= 4
        assert "peanuts" in memory.recall("What did I say about peanuts?", user_id="ana").text
    server.script.clear()
    with server.memory(db) as memory:
        assert memory.consolidate(user_id="ana").pending == 0
        assert texts(memory, history=True) == [ALLERGY]


@pytest.mark.parametrize("fault", ["prose refusal", "overflow", "rejected", "server error"])
def test_one_message_that_always_fails_blocks_no_other(db, server, fault):
    server.script["extract"] = lambda call: (
        FAULTS[fault] if any("kettle" in text for _, text in numbered(call)) else None
    )
    with server.memory(db, model_attempts=1) as memory:
        with pytest.raises(ModelError, match="1 message"):
            memory.add([REPAIRS[0], REPAIRS[1], REPAIRS[3]], user_id="ana")
        assert memory.add(ALLERGY, user_id="ana").pending == memory.status(user_id="ana").failed == 1
        assert texts(memory) == [REPAIRS[1], REPAIRS[3], ALLERGY]


def test_a_failed_validation_leaves_no_half_placed_leaf(modelled, server):
    tell(modelled, ["I live in Leeds."])
    server.script["validate"] = FAULTS["prose refusal"]
    with pytest.raises(ModelError):
        tell(modelled, ["I live in Porto."], start=9)
    assert texts(modelled) == ["I live in Leeds."]


def test_a_failed_consolidation_keeps_the_leaves_and_is_not_retried_on_every_add(db, server):
    server.script["distil"] = FAULTS["prose refusal"]
    with server.memory(db, model_consolidate_after=2) as memory:
        with pytest.raises(ModelError, match="no usable reply"):
            memory.add(REPAIRS[3:5], user_id="ana")
        assert memory.add(ALLERGY, user_id="ana").usage.calls <= 2
        assert len(texts(memory)) == 3


def test_a_server_that_refuses_schemas_gets_plain_requests(modelled, server):
    refusal = Raw("response_format is not supported", status=400)
    server.script["*"] = lambda call: refusal if "response_format" in call.body else None
    modelled.add(ALLERGY, user_id="ana")
    assert texts(modelled) == [ALLERGY]


def test_a_model_that_thinks_past_the_limit_gets_more_room(modelled, server):
    server.script["extract"] = in_turn(Raw("<think>Let me see", "length"))
    modelled.add(ALLERGY, user_id="ana")
    first, second = (call.body.get("max_completion_tokens") or call.body["max_tokens"] for call in server.calls)
    assert first < second and texts(modelled) == [ALLERGY]


def test_a_prompt_that_ollama_cut_silently_is_split(db, server):
    server.script["extract"] = lambda call: (
        Raw('{"leaves": []}', prompt_tokens=4096) if len(numbered(call)) > 1 else None
    )
    with Memory(db, llm="ollama:llama3", llm_base_url=f"{server.url}/v1") as memory:
        memory.add(REPAIRS[3:5], user_id="ana")
        assert len(texts(memory)) == 2


@pytest.mark.parametrize("fault", ["server error", "prose refusal", "hang"])
def test_when_routing_fails_the_local_router_stands_in(modelled, server, fault):
    tell(modelled, [ALLERGY])
    server.script["route"] = FAULTS.get(fault, lambda _: server.release.wait() and None)
    context = modelled.recall("What should I eat?", user_id="ana", timeout=1)
    assert context.degraded and "local router" in context.warning and ALLERGY in context.text
    assert context.usage.calls == 1


def test_a_forget_during_a_slow_call_is_not_undone(modelled, server, db):
    asked = threading.Event()

    def slow(call):
        asked.set()
        server.release.wait()

    server.script["extract"] = slow
    receipt = modelled.add([ALLERGY, "I live in Leeds."], user_id="ana", wait=False)
    assert asked.wait(30) and modelled.status(user_id="ana").pending == 2
    modelled.forget(message_id=receipt.message_ids[0], user_id="ana")
    server.release.set()
    eventually(lambda: not modelled.status(user_id="ana").pending)
    assert texts(modelled, history=True) == ["I live in Leeds."]
    assert b"peanut" not in stored_bytes(db)


def test_pending_work_resumes_after_a_restart_with_the_same_kind_of_reasoner(db, server):
    server.script["*"] = lambda _: server.release.wait() and None
    with server.memory(db) as memory:
        memory.add(ALLERGY, user_id="ana", at=on(0), wait=False)
    with Memory(db) as local:
        local.recall("Hello?", user_id="ana")
    server.script.clear()
    with server.memory(db) as memory:
        eventually(lambda: texts(memory) == [ALLERGY])
        assert memory.nodes(user_id="ana")[0].area == "personal"


def test_a_model_object(db):
    model = FunctionModel(lambda messages, info: ModelResponse([TextPart('{"leaves": []}')]))
    with Memory(db, llm=model) as memory:
        assert memory.add(ALLERGY, user_id="ana").usage.calls == 1


def test_embeddings_from_a_compatible_server(db, server):
    embedder = OpenAIEmbedder("words", base_url=f"{server.url}/v1")
    with Memory(db, embedder=embedder) as memory:
        tell(memory, REPAIRS)
        assert "boots" in memory.recall("When were my boots resoled?", user_id="ana", budget=60).text
        assert memory.status(user_id="ana").encoder == "openai:words"
    embedder.close()


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"llm": "gpt-5"}, InputError, "PROVIDER:MODEL"),
        ({"llm": "openai:scripted"}, ModelError, "OPENAI_API_KEY"),
        ({"llm": "openai:x", "llm_base_url": "localhost"}, InputError, "http"),
        ({"router": "model"}, InputError, "needs an llm"),
    ],
)
def test_a_mistaken_model_setting_creates_no_file(db, options, error, cause):
    with pytest.raises(error, match=cause):
        Memory(db, **options)
    assert not db.exists()


def test_a_servers_ways_can_be_set_instead_of_found_out(db, server):
    with server.memory(db, model_json="prompt", model_thinks="yes", model_output_tokens=7000) as memory:
        memory.add(ALLERGY, user_id="ana")
    [body] = [call.body for call in server.calls]
    assert "response_format" not in body and 7000 in body.values()


def test_background_work_for_one_user_does_not_wait_for_anothers(modelled, server):
    server.script["extract"] = lambda call: server.release.wait(60) and None if "slow" in str(call.data) else None
    modelled.add("I am slow.", user_id="bo", wait=False)
    modelled.add(ALLERGY, user_id="ana", wait=False)
    eventually(lambda: texts(modelled) == [ALLERGY])
    assert modelled.status(user_id="bo").pending == 1
