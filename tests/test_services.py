"""Providers, embedders, brokers and database addresses, each against a loopback server that answers as they do."""

import logging
import subprocess

import pytest
from model_server import Raw, numbered
from services import Redis, free_port
from support import ALLERGY, REPAIRS, eventually, on, texts

from rootwise import Memory, ModelError, OpenAIEmbedder


@pytest.mark.parametrize("own", ["argument", "variable", None])
def test_an_endpoints_own_key_wins_and_a_borrowed_one_is_warned_of(db, server, monkeypatch, caplog, own):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    if own == "variable":
        monkeypatch.setenv("ROOTWISE_LLM_API_KEY", "own")
        monkeypatch.setenv("ROOTWISE_EMBEDDER_API_KEY", "own")
    url, key = f"{server.url}/v1", "own" if own == "argument" else None
    embedder = OpenAIEmbedder("words", base_url=url, api_key=key)
    with Memory(db, llm="openai:m", llm_base_url=url, llm_api_key=key, embedder=embedder) as memory:
        memory.add(ALLERGY, user_id="ana")
    embedder.close()
    sent = {value for name, value in server.calls[0].headers.items() if name.lower() == "authorization"}
    assert sent == server.embedder_keys == {"Bearer own" if own else "Bearer for-openai"}
    assert caplog.text.count("OPENAI_API_KEY is being sent to 127.0.0.1") == (0 if own else 2)


def test_an_input_that_openrouter_flags_blocks_no_other(modelled, server):
    flagged = Raw("Your input was flagged", status=403)
    server.script["extract"] = lambda call: flagged if "kettle" in str(call.data) else None
    modelled.add(REPAIRS[0], user_id="ana", wait=False, at=on(0))
    eventually(lambda: modelled.status(user_id="ana").failed)
    modelled.add(ALLERGY, user_id="ana", at=on(1))
    assert texts(modelled) == [ALLERGY]


@pytest.mark.parametrize("fault", [Raw("forbidden", status=403), Raw("", "error")], ids=["403", "broken off"])
def test_a_fault_of_the_server_marks_no_message_as_failed(modelled, server, fault):
    server.script["*"] = fault
    with pytest.raises(ModelError, match="pending"):
        modelled.add(REPAIRS[3:], user_id="ana")
    assert modelled.status(user_id="ana").failed == 0 and len(server.calls) <= 4


def test_a_reply_that_was_broken_off_is_asked_for_again(modelled, server):
    server.script["extract"] = lambda _: Raw('{"leaves": []}', "error") if len(server.calls) == 1 else None
    modelled.add(ALLERGY, user_id="ana")
    assert texts(modelled) == [ALLERGY]


@pytest.mark.parametrize(("read", "padding", "calls"), [(2051, " So it goes." * 310, 3), (2045, "", 1), (2051, "", 1)])
def test_ollama_cuts_a_long_prompt_to_half_its_window(db, server, read, padding, calls):
    server.script["extract"] = lambda call: Raw('{"leaves": []}', prompt_tokens=read if len(numbered(call)) > 2 else 99)
    with Memory(db, llm="ollama:llama3", llm_base_url=f"{server.url}/v1") as memory:
        memory.add([text + padding for text in REPAIRS[3:]], user_id="ana")
    assert server.tasks().count("extract") == calls


def vllm(call):
    asked = call.body.get("max_completion_tokens") or call.body.get("max_tokens") or 0
    refusal = f"This model's maximum context length is 2048 tokens. However, you requested {asked + 900} tokens."
    return Raw(refusal, status=400) if asked + 900 > 2048 else None


def mistral(call):
    return Raw("Extra inputs are not permitted", status=422) if "max_completion_tokens" in call.body else None


@pytest.mark.parametrize("answer", [vllm, mistral])
def test_a_server_that_refuses_the_limit_on_replies_is_soon_asked_without_one(modelled, server, answer):
    server.script["*"] = answer
    modelled.add(ALLERGY, user_id="ana")
    assert modelled.add("I keep bees.", user_id="bo").usage.calls == 1
    assert texts(modelled) == [ALLERGY] and "response_format" in server.calls[-1].body


def test_a_known_window_bounds_the_reply(db, server):
    with server.memory(db, model_context_tokens=2048, model_thinks="yes") as memory:
        server.script["*"] = vllm
        assert memory.add(ALLERGY, user_id="ana").usage.calls == 1


def test_gemma_has_no_json_mode(db, server):
    refusal = Raw("JSON mode is not enabled for models/gemma-3-27b-it", status=400)
    server.script["*"] = lambda call: refusal if "responseMimeType" in call.body["generationConfig"] else None
    with Memory(db, llm="google:gemma-3-27b-it", llm_base_url=server.url, llm_api_key="made-up") as memory:
        memory.add(ALLERGY, user_id="ana")
        assert texts(memory) == [ALLERGY]


def test_many_embeddings_keep_their_order_on_the_strictest_server(server):
    embedder, said = OpenAIEmbedder("words", base_url=f"{server.url}/v1"), [f"word{number}" for number in range(70)]
    assert embedder.embed(said) == [embedder.embed([text])[0] for text in said]
    embedder.close()


@pytest.mark.needs("redis-server", "openssl")
@pytest.mark.parametrize("trusted", [True, False])
def test_a_brokers_certificate_is_checked(db, tmp_path, caplog, trusted):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run([*make, "-subj", "/CN=t", "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    tls = ["--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    url = f"rediss://127.0.0.1:{port}/0" + f"?ssl_ca_certs={certificate}" * trusted
    with Redis(*tls) as redis, caplog.at_level(logging.WARNING):
        with Memory(db, broker=url) as memory:
            memory.add(ALLERGY, user_id="ana", wait=False)
        assert redis.client.llen("rootwise") == trusted
    assert "insecure" not in caplog.text and ("certificate verify failed" in caplog.text) != trusted


@pytest.mark.needs("pg_ctl")
@pytest.mark.parametrize("form", ["keywords", "two hosts"])
def test_every_address_that_libpq_reads(postgres, tmp_path, monkeypatch, form):
    monkeypatch.chdir(tmp_path)
    name = (url := postgres.database()).rpartition("/")[2]
    keywords = f"host=127.0.0.1 port={postgres.port} user=rootwise password=hush dbname={name}"
    with Memory(keywords if form == "keywords" else url.replace("@", f"@127.0.0.1:{postgres.port},")) as memory:
        memory.add(ALLERGY, user_id="ana")
    with Memory(url) as memory:
        assert texts(memory) == [ALLERGY] and not list(tmp_path.iterdir())
