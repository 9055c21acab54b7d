import inspect
import os
import shutil

import pytest
from model_server import ModelServer
from services import Postgres
from serving import served

from rootwise import Client, Memory


def pytest_addoption(parser):
    parser.addoption("--through-client", action="store_true", help="Run the tests of per-user calls through Client.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    def only_calls_memory(item):
        own = inspect.signature(item.function).parameters
        on_sqlite = "memory" in own and "store" in item.fixturenames and item.callspec.params["store"] == "sqlite"
        return on_sqlite and not {"store", "db", "monkeypatch"} & {*own} and not item.get_closest_marker("in_process")

    # Whatever needs PostgreSQL, Redis, Chromium, llama.cpp or Node is slow.
    for item in items:
        if item.get_closest_marker("needs"):
            item.add_marker(pytest.mark.slow)
    if config.getoption("--through-client"):
        items[:] = filter(only_calls_memory, items)


def pytest_runtest_setup(item):
    """A test that needs a program is skipped without it, except in CI, which must install them all."""
    for mark in item.iter_markers("needs"):
        if missing := [program for program in mark.args if not shutil.which(program)]:
            (pytest.fail if os.environ.get("ROOTWISE_FULL_TESTS") else pytest.skip)(f"{missing[0]} is not installed")


@pytest.fixture(autouse=True)
def no_real_settings(monkeypatch, tmp_path):
    """No test may reach a real provider or the developer's own store."""
    for provider in ("OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI", "OLLAMA"):
        monkeypatch.delenv(f"{provider}_API_KEY", raising=False)
        monkeypatch.delenv(f"{provider}_BASE_URL", raising=False)
    for setting in (
        "USER",
        "LLM",
        "LLM_BASE_URL",
        "EMBEDDER",
        "EMBEDDER_BASE_URL",
        "LLM_API_KEY",
        "EMBEDDER_API_KEY",
        "API_KEY",
    ):
        monkeypatch.delenv(f"ROOTWISE_{setting}", raising=False)
    monkeypatch.setenv("ROOTWISE_DB", str(tmp_path / "default.db"))


@pytest.fixture
def db(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.needs("pg_ctl"))])
def store(request, db):
    """An empty store of each kind."""
    return db if request.param == "sqlite" else request.getfixturevalue("postgres").database()


@pytest.fixture(scope="session")
def remote(tmp_path_factory):
    with served(tmp_path_factory.mktemp("remote") / "memory.db") as http, Client(http.url) as client:
        yield client


@pytest.fixture
def memory(store, request):
    """With --through-client, a `Client` of a real server, wherever the test needs no more than that."""
    if not request.config.getoption("--through-client"):
        with Memory(store) as opened:
            yield opened
        return
    client = request.getfixturevalue("remote")
    yield client
    for user_id in client.users():
        client.forget(everything=True, user_id=user_id)


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def modelled(db, server):
    with server.memory(db) as opened:
        yield opened
