import re
import subprocess
import sys
from pathlib import Path

import pytest
from serving import ROOTWISE, bearer, served
from support import ALLERGY, REPAIRS, eventually, only, stored_bytes, tell

from rootwise import Memory

ANA = {"user_id": "ana"}


@pytest.fixture
def client(store):
    with served(store) as running:
        yield running


def test_the_contract_end_to_end_with_no_text_in_the_logs(client):
    def post(path, **body):
        return client.post(f"/v1/{path}", params=ANA, json=body).raise_for_status().json()

    def get(path, **query):
        return client.get(f"/v1/{path}", params=ANA | query).raise_for_status()

    assert post("messages", messages=[ALLERGY, *REPAIRS], wait=False)["pending"] == 7
    eventually(lambda: get("status").json()["pending"] == 0)
    context = post("recall", query="Which snacks should I buy?", budget=100)
    assert ALLERGY in context["text"] and ALLERGY in post("profile")["text"]
    pages = [get("messages", limit=4, offset=offset).json() for offset in (0, 4)]
    assert [(len(page["items"]), page["next_offset"]) for page in pages] == [(4, 4), (3, None)]
    [leaf] = [node["id"] for node in get("nodes", level="leaf").json()["items"] if node["text"] == ALLERGY]
    assert get("explain", id=leaf).json()["quotes"][0]["text"] == ALLERGY
    assert leaf in post("correct", id=leaf, text="It is cashews.")["superseded"]
    assert post("consolidate")["pending"] == post("rebuild")["pending"] == 0
    copy = client.post("/v1/restore", params={"user_id": "a/b"}, content=get("export").content)
    assert len(copy.json()["message_ids"]) == 8
    assert "--data-binary" in client.post("/v1/import", params=ANA, files={"file": b"I keep bees."}).json()["detail"]
    assert client.post("/v1/import", params=ANA | {"filename": "../n.md"}, content=b"I keep bees.").json()["added"] == 1
    post("forget", everything=True)
    assert get("users").json()["items"] == ["a/b"]
    assert 'route="/v1/recall",status="200"' in client.get("/metrics").text
    assert client.post("/v1/messages", params=ANA, json={"mesages": ALLERGY}).status_code == 422
    assert client.get("/v1/explain", params=ANA | {"id": "nope"}).status_code == 404
    assert "peanut" not in client.log.read_text()


def test_with_no_key_only_its_own_machine_and_pages_are_served(client):
    assert client.get("/health", headers={"Origin": client.url}).json() == {"status": "ok"}
    for headers in ({"Host": "evil.example"}, {"Origin": "http://evil.example"}, {"X-Forwarded-For": "192.0.2.1"}):
        assert client.get("/v1/users", headers=headers).status_code == 403
        assert client.post("/mcp", headers=headers).status_code == 403


def test_another_address_is_refused_until_a_key_exists(db):
    result = subprocess.run(
        [*ROOTWISE, "serve", "--db", db, "--host", "0.0.0.0"], capture_output=True, text=True, timeout=60
    )
    assert result.returncode == 1 and "rootwise keys create" in result.stderr


def test_bodies_have_a_limit_with_or_without_a_length(client):
    body = b" " * (8 * 2**20 + 1)
    for content in (body, iter([body])):
        reply = client.post("/v1/messages", params=ANA, content=content, headers={"Content-Type": "application/json"})
        assert reply.status_code == 413 and "8 MiB" in reply.text


def test_on_every_route_a_key_reaches_only_its_own_user(memory, client, store):
    tell(memory, [ALLERGY])
    before, leaf = memory.export(user_id="ana"), only(memory, "peanuts").id
    key, secret = memory.keys.create(user_id="bo")
    assert secret.lower().encode()[-40:] not in stored_bytes(store)
    bodies = {"messages": {"messages": "Hi"}, "recall": {"query": "peanuts"}, "ask": {"query": "peanuts"}}
    bodies |= {"correct": {"id": leaf, "text": "No."}, "forget": {"node_id": leaf}}
    paths = client.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path] if path.startswith("/v1")]
    assert len(routes) >= 16
    for method, path in routes:
        request = {"method": method, "url": path, "json": bodies.get(path[4:], {})}
        assert client.request(**request, params=ANA).status_code == 401
        theirs = client.request(**request, params=ANA | {"id": leaf}, headers=bearer(secret))
        assert theirs.status_code == 403 or theirs.json()["items"] == ["bo"]
        assert "allergic" not in client.request(**request, params={"id": leaf}, headers=bearer(secret)).text
    assert memory.export(user_id="ana") == before
    assert client.get("/metrics", headers=bearer(secret)).status_code == 403
    assert client.get("/v1/users", headers=bearer(secret[:-1] + "!")).status_code == 401
    memory.keys.revoke(key.id)
    assert client.get("/v1/users", headers=bearer(secret)).status_code == client.get("/v1/users").status_code == 401
    assert "ana" in client.get("/v1/users", headers=bearer(memory.keys.create(user_id=None)[1])).json()["items"]


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(memory, client, tmp_path):
    tell(memory, [ALLERGY, *REPAIRS])
    secret = memory.keys.create(user_id=None)[1]
    (tmp_path / "schemathesis.toml").write_text('[parameters]\nuser_id = "ana"\n')
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{client.url}/openapi.json", "--seed", "1"]
    command += ["-H", f"Authorization: Bearer {secret}", "--max-examples", "25", "--phases", "coverage,fuzzing"]
    command += ["--checks", "not_a_server_error,response_schema_conformance", "--suppress-health-check", "all"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stdout + client.log.read_text()


@pytest.mark.slow
def test_several_processes_serve_one_store_and_a_revoked_key_stops_at_once_on_all(db):
    with Memory(db) as memory, served(db, "--workers", "2") as client:
        key, secret = memory.keys.create(user_id=None)
        # A new connection each time, so that both processes get some.
        headers, processes = bearer(secret) | {"Connection": "close"}, set()
        assert client.post("/v1/messages", params=ANA, json={"messages": ALLERGY}, headers=headers).json()["created"]

        def both_have_answered():
            assert client.get("/v1/status", params=ANA, headers=headers).json()["messages"] == 1
            processes.update(re.findall(r'process="(\d+)"', client.get("/metrics", headers=headers).text))
            return len(processes) == 2

        eventually(both_have_answered)
        memory.keys.revoke(key.id)
        assert {client.get("/v1/status", params=ANA, headers=headers).status_code for _ in range(20)} == {401}
