"""`rootwise serve --upstream`, with the real OpenAI SDK in front of it."""

import json
import os
import uuid
from types import SimpleNamespace
from unittest import mock

import openai
import pytest
from serving import bearer, served
from support import ALLERGY, eventually, execute
from upstream import ANSWER, Upstream

from rootwise import Memory

SNACKS = {"role": "user", "content": "Which snacks should I buy?"}
TOOLS = [{"type": "function", "function": {"name": "pantry", "parameters": {"type": "object", "properties": {}}}}]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    db, key = tmp_path_factory.mktemp("proxy") / "memory.db", {"ROOTWISE_UPSTREAM_API_KEY": "upstream-key"}
    with Upstream() as upstream, Memory(db) as memory, mock.patch.dict(os.environ, key):
        _, secret = memory.keys.create(user_id=None)
        options = "--upstream", upstream.url, "--log-requests", "--origin", "https://app.example"
        with (
            served(db, *options) as http,
            openai.OpenAI(base_url=f"{http.url}/v1", api_key=secret, max_retries=0) as sdk,
        ):
            yield SimpleNamespace(upstream=upstream, memory=memory, http=http, sdk=sdk, secret=secret)


@pytest.fixture
def proxy(running):
    """The running proxy, and a new user who has an allergy."""
    user = uuid.uuid4().hex
    running.upstream.requests.clear()
    running.memory.add(ALLERGY, user_id=user)

    def chat(*messages, model="scripted", **options):
        return running.sdk.chat.completions.create(model=model, messages=messages, **{"user": user} | options)

    def said():
        return [message.content for message in running.memory.messages(user_id=user)][1:]

    return SimpleNamespace(**vars(running), user=user, chat=chat, said=said)


def test_the_context_follows_the_latest_turn_and_all_else_passes_unchanged(proxy):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 9_000_000}}
    before = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    before.append({"role": "assistant", "content": "Hello!"})
    asked = {"role": "user", "content": [{"type": "text", "text": "Which of these snacks should I buy?"}, image]}
    reply = proxy.chat(*before, asked, extra_body={"top_k": 3})
    [(headers, body)] = proxy.upstream.requests
    assert body["messages"][:3] == before and body["top_k"] == 3 and reply.own_field == 1
    *own, added = body["messages"][3]["content"]
    assert own == asked["content"] and ALLERGY in added["text"]
    assert headers["Authorization"] == "Bearer upstream-key" and proxy.secret not in str(headers)
    assert proxy.said() == ["Which of these snacks should I buy?", ANSWER]
    assert [model.id for model in proxy.sdk.models.list()] == ["scripted"]


def test_a_streamed_tool_loop_has_one_context_and_is_remembered_once(proxy):
    [call] = next(iter(list(proxy.chat(SNACKS, tools=TOOLS, stream=True)))).choices[0].delta.tool_calls
    called = {"role": "assistant", "tool_calls": [call.model_dump()]}
    chunks = proxy.chat(
        SNACKS, called, {"role": "tool", "tool_call_id": call.id, "content": "rice"}, tools=TOOLS, stream=True
    )
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == ANSWER
    first, second = (body["messages"][0] for _, body in proxy.upstream.requests)
    assert first == second and ALLERGY in first["content"] and proxy.said() == [SNACKS["content"], ANSWER]


def test_two_messages_before_a_reply_are_both_kept(proxy):
    proxy.chat({"role": "user", "content": "I live in Leeds."}, SNACKS)
    assert proxy.said() == ["I live in Leeds.", SNACKS["content"], ANSWER]


def test_hanging_up_stops_the_upstream_and_keeps_the_turn(proxy):
    with proxy.chat({"role": "user", "content": "I live in Leeds. Never end."}, stream=True) as chunks:
        next(chunks)
    assert proxy.upstream.hung_up.wait(20)
    eventually(lambda: proxy.said()[:1] == ["I live in Leeds. Never end."])


def test_headers_name_the_session_or_turn_memory_off(proxy):
    proxy.chat({"role": "user", "content": "Which snacks are vegan?"}, extra_headers={"X-Rootwise-Memory": "off"})
    assert ALLERGY not in str(proxy.upstream.requests)
    proxy.chat(SNACKS, extra_headers={"X-Rootwise-Session": "shopping"})
    eventually(lambda: proxy.said() == [SNACKS["content"], ANSWER])
    assert len(proxy.memory.messages(user_id=proxy.user, session_id="shopping")) == 2


def test_a_conversation_keeps_one_session_and_is_not_recalled_into_itself(proxy):
    opening = {"role": "user", "content": "My locker number is 4417."}
    proxy.chat(opening)
    question = {"role": "user", "content": "What is my locker number at the gym?"}
    proxy.chat(opening, {"role": "assistant", "content": ANSWER}, question)
    proxy.chat(question)
    assert [prompt.count("4417") for prompt in proxy.upstream.prompts()] == [1, 1, 1]
    sessions = [message.session_id for message in proxy.memory.messages(user_id=proxy.user)][1:]
    assert len(set(sessions[:4])) == 1 and sessions[4] != sessions[0]


def test_an_upstream_error_passes_through_and_makes_no_memory(proxy):
    with pytest.raises(openai.RateLimitError) as raised:
        proxy.chat(SNACKS, model="busy")
    assert raised.value.code == "rate_limit" and raised.value.response.headers["retry-after"] == "7"
    assert proxy.said() == []


@pytest.mark.parametrize(
    "messages",
    [
        [{"role": "user", "content": "### Task:\nName 3 themes.\n<chat_history>\nUSER: snacks?\n</chat_history>"}],
        [
            {
                "role": "user",
                "content": "Provide a short title for the conversation.\n\nUser: Which snacks should I buy?",
            }
        ],
        [{"role": "system", "content": "You will generate a title based on the first message."}, SNACKS],
    ],
)
def test_housekeeping_calls_get_no_memory_and_make_none(proxy, messages):
    proxy.chat(*messages)
    assert proxy.upstream.requests[0][1]["messages"] == messages and proxy.said() == []


def test_a_key_reaches_only_its_own_user_and_scope(proxy):
    _, ben = proxy.memory.keys.create(user_id=f"ben-{proxy.user}")
    _, scoped = proxy.memory.keys.create(user_id=proxy.user, scope="work")
    proxy.memory.add("I never eat liquorice snacks.", user_id=proxy.user, scope="home")
    proxy.chat(SNACKS, extra_headers=bearer(ben) | {"X-OpenWebUI-User-Id": proxy.user})
    proxy.chat(SNACKS, extra_headers=bearer(scoped))
    as_ben, at_work = proxy.upstream.prompts()
    assert "peanuts" not in as_ben and "peanuts" in at_work and "liquorice" not in at_work
    assert proxy.memory.messages(user_id=proxy.user)[-1].scope == "work"
    for headers in (bearer(ben) | {"X-Rootwise-User": proxy.user}, bearer(scoped) | {"X-Rootwise-Scope": "home"}):
        with pytest.raises(openai.PermissionDeniedError):
            proxy.chat(SNACKS, extra_headers=headers)
    with pytest.raises(openai.UnprocessableEntityError, match="name one"):
        proxy.chat(SNACKS, user=openai.omit)


def test_when_memory_fails_the_chat_goes_on_and_that_is_logged_and_counted(proxy):
    execute(proxy.http.db, f"UPDATE users SET encoder = 'another' WHERE user_id = '{proxy.user}'")
    assert proxy.chat(SNACKS).choices[0].message.content == ANSWER
    metrics = proxy.http.get("/metrics", headers=bearer(proxy.secret)).text
    assert f'rootwise_proxy_failures_total{{process="{proxy.http.process.pid}"}} 2.0' in metrics
    assert "rootwise_pending_messages" in metrics and "could not recall (store_error)" in proxy.http.log.read_text()


def test_the_request_log_holds_no_user_and_no_text(proxy):
    proxy.http.post(f"/v1/search?user_id={proxy.user}", json={"query": "peanuts"}, headers=bearer(proxy.secret))
    eventually(lambda: "/v1/search" in proxy.http.log.read_text())
    log = proxy.http.log.read_text()
    assert json.loads(log.splitlines()[-1])["status"] == 200 and proxy.user not in log and "peanuts" not in log


@pytest.mark.parametrize(("origin", "allowed"), [("https://app.example", True), ("https://other.example", False)])
def test_only_named_origins_pass_a_preflight(proxy, origin, allowed):
    asking = {
        "Origin": origin,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    assert (
        proxy.http.options("/v1/recall", headers=asking).headers.get("access-control-allow-origin") == origin
    ) == allowed
