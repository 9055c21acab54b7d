"""One declaration serves Python, REST and the command line, and errors and settings are the same on each."""

import dataclasses
import inspect
import json
import pickle
from typing import get_args

import pytest
from serving import served
from support import ALLERGY
from surface import commands, routes
from test_cli import data, run

from rootwise import Config, InputError, Memory
from rootwise.contract.arguments import arguments_of
from rootwise.contract.calls import REQUESTS
from rootwise.errors import Code


@pytest.mark.parametrize("name", REQUESTS)
def test_every_argument_is_on_every_surface_and_described(name):
    method, path = REQUESTS[name].route.split()
    command = commands().get({"import_chats": "import"}.get(name, name))
    for argument in arguments_of(REQUESTS[name]):
        assert argument.name in inspect.signature(getattr(Memory, name)).parameters
        assert f"{argument.name}: {argument.help}" in getattr(Memory, name).__doc__
        assert not argument.kind.rest or argument.name in routes()[f"{method} /v1{path}"]
        if command and argument.kind.cli and argument.flag and not argument.positional and argument.name != "user_id":
            assert argument.flag.partition("/")[0] in command


def test_the_command_line_narrows_as_python_does():
    run("add", ALLERGY, "--metadata", '{"app": "kitchen"}', "--session", "monday")
    found = [
        ALLERGY in data("recall", "What should I eat?", *options)["text"]
        for options in (
            ["--where", '{"app": "kitchen"}'],
            ["--where", '{"app": "gym"}'],
            ["--exclude-session", "monday"],
        )
    ]
    assert found == [True, False, False]
    assert "must be JSON" in run("recall", "Anything?", "--where", "app=gym", code=2).stderr


def test_an_error_has_the_same_code_everywhere(db, tmp_path):
    chat = tmp_path / "chat.txt"
    chat.write_text("23/03/24, 11:23 - Ana: Hello\n23/03/24, 11:24 - Bo: Hi\n")
    with Memory(db) as memory, pytest.raises(InputError) as caught:
        memory.import_chats(chat, user_id="ana")
    assert pickle.loads(pickle.dumps(caught.value)).code == "speaker_needed"
    refused = run("import", chat, "--json", code=1)
    assert json.loads(refused.stdout)["code"] == "speaker_needed" and "--me" in refused.stderr
    with served(db) as client:
        replies = [
            client.post("/v1/import?user_id=ana", content=chat.read_bytes()),
            client.get("/v1/explain?user_id=ana&id=nothing"),
            client.post("/v1/recall?user_id=ana", json={"query": 3}),
            client.post("/v1/ask?user_id=ana", json={"query": "Why?"}),
            client.get("/health", headers={"Origin": "http://elsewhere.example"}),
        ]
    codes = ["speaker_needed", "not_found", "invalid_input", "model_needed", "forbidden"]
    assert [reply.json()["code"] for reply in replies] == codes and set(codes) < set(get_args(Code))


@pytest.mark.parametrize(
    "setting",
    [
        {"cache_bytes": 0},
        {"model_attempts": 1.5},
        {"model_timeout": float("nan")},
        {"background_threads": 1000},
        {"model_json": "sometimes"},
        {"pattern_leaves": 0},
        {"leaf_threshold": 7},
    ],
    ids=str,
)
def test_a_setting_out_of_range_is_named(setting):
    with pytest.raises(InputError, match=f"Config.{next(iter(setting))} must be"):
        Config(**setting)


def test_a_retired_setting_is_accepted_with_a_warning():
    with pytest.warns(FutureWarning, match="leaf_threshold no longer has an effect"):
        assert dataclasses.replace(Config(), leaf_threshold=0.9).leaf_threshold == 0.9
    assert "leaf_threshold" not in repr(Config())


def test_commands_read_settings_from_the_environment(monkeypatch):
    monkeypatch.setenv("ROOTWISE_MAX_MESSAGE_CHARS", "10")
    assert "The limit is 10." in run("add", ALLERGY, code=2).stderr
    monkeypatch.setenv("ROOTWISE_MAX_MESSAGE_CHARS", "plenty")
    assert "ROOTWISE_MAX_MESSAGE_CHARS must be a whole number" in run("add", ALLERGY, code=2).stderr
