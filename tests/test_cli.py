import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from support import ALLERGY
from typer.testing import CliRunner

from rootwise.cli import app


def run(*arguments, code=0, **options):
    result = CliRunner().invoke(
        app, list(map(str, arguments)), env={"COLUMNS": "200"}, catch_exceptions=False, **options
    )
    assert result.exit_code == code, result.output
    return result


def data(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def test_a_day_with_the_command(tmp_path):
    run("add", "What is the capital of France?", "--session", "quiz")
    assert "No lasting fact was found in 1 message" in run("tree").stdout
    assert "Nothing is known" in run("tree", "--user", "bo").stdout
    [id_, session, *_] = run("messages").stdout.split()
    assert id_ in run("forget", "--session", session).stdout
    leaf = data("add", ALLERGY, "--at", "2024-01-08")["created"][0]
    run("add", "-", input="I live in Leeds with my wife and our two kids [bold]now[/bold]\x1b[2J.")
    assert ALLERGY in run("recall", "What should I eat?").stdout
    assert ALLERGY in data("profile")["text"]
    tree = run("tree").stdout
    assert leaf in tree and "[bold]now[/bold]" in tree and "\x1b" not in tree
    assert f"8 Jan 2024: “{ALLERGY}”" in run("explain", leaf).stdout
    run("correct", leaf, "It is cashews.")
    run("consolidate")
    run("rebuild")
    run("export", tmp_path / "me.jsonl")
    run("restore", tmp_path / "me.jsonl", "--user", "copy")
    run("restore", "-", "--user", "piped", input=run("export").stdout)
    run("forget", "--everything", "--yes")
    run("reindex")
    assert data("users") == ["copy", "piped"]
    assert data("status", "--user", "copy")["messages"] == 3


@pytest.mark.slow
def test_after_a_download_no_network_is_needed():
    assert all(Path(file).is_file() for file in data("download")["files"])
    for text in ("I live in Leeds.", "I moved to Porto."):
        command = [sys.executable, "-m", "rootwise", "add", text, "--json"]
        done = subprocess.run(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}, capture_output=True, check=True)
    assert json.loads(done.stdout)["superseded"]


def test_import_reports_what_it_skipped(tmp_path):
    (path := tmp_path / "c.jsonl").write_text(json.dumps({"role": "user", "content": ALLERGY}) + "\n{oops\n")
    assert "would add 1 message" in run("import", path, "--dry-run").stdout
    result = run("import", path)
    assert "added 1 message, 0 already known, 1 skipped" in result.stdout and "line 2" in result.stderr


def test_ask_prints_its_citations(server):
    model = ["--llm", "openai:scripted", "--llm-base-url", f"{server.url}/v1"]
    assert "1 model call" in run("add", ALLERGY, *model).stdout
    server.script["answer"] = {"answer": "No satay [2]."}
    assert f"No satay [1].\n[1] {ALLERGY}" in run("ask", "What should I order?", *model).stdout


def test_keys_are_made_listed_and_revoked():
    key = data("keys", "create", "--user", "ana")
    run("keys", "revoke", key["id"])
    listed = run("keys", "list").stdout
    assert "'ana'  revoked" in listed and key["secret"] not in listed


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["recall", "x", "--budget", "0"], 2, "budget"),
        (["forget"], 2, "exactly one"),
        (["add", "x", "--at", "soon"], 2, "ISO 8601"),
        (["explain", "nope"], 1, "no node"),
        (["forget", "--everything", "--yes", "--user", "mee"], 1, "no user"),
        (["keys", "create", "--user", "ana", "--all-users"], 2, "not both"),
        (["import", "missing.json"], 1, "does not exist"),
        (["restore", "missing.jsonl"], 1, "Cannot read"),
    ],
)
def test_exit_codes(arguments, code, cause):
    run("add", ALLERGY)
    assert cause in run(*arguments, code=code).stderr


@pytest.mark.parametrize("command", [["tree"], ["recall", "food"], ["status"], ["keys", "list"], ["consolidate"]])
def test_a_mistyped_store_is_not_created(tmp_path, command):
    assert "no store" in run(*command, "--db", tmp_path / "typo" / "a.db", code=1).stderr
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize(("typed", "code", "left"), [("", 1, ["me"]), ("n\n", 1, ["me"]), ("y\n", 0, [])])
def test_forgetting_everything_needs_consent_also_from_a_pipe(typed, code, left):
    run("add", ALLERGY)
    run("forget", "--everything", input=typed, code=code)
    assert data("users") == left


def test_an_export_overwrites_only_an_export(tmp_path, db):
    run("add", ALLERGY, "--db", db)
    (notes := tmp_path / "notes.txt").write_text("Mine.")
    for file in (db, notes):
        before = file.read_bytes()
        assert "not a rootwise export" in run("export", file, "--db", db, code=2).stderr
        assert file.read_bytes() == before
    for _ in range(2):
        run("export", tmp_path / "me.jsonl", "--db", db)


def test_an_import_that_fails_midway_tells_what_it_stored(tmp_path):
    (notes := tmp_path / "notes.txt").write_text(ALLERGY)
    assert "added 1 message" in run("import", notes, tmp_path / "missing.txt", code=1).stdout


def test_a_future_time_is_warned_of():
    assert "in the future" in run("add", ALLERGY, "--at", "2205-01-01").stderr


def test_the_version():
    assert run("--version").stdout.strip() == version("rootwise")


def test_the_demo_recalls_what_similarity_misses():
    shown = data("demo")
    assert "ligament" in shown["context"]["text"] and "ligament" not in "".join(shown["similar"])
    assert shown["explanation"]["node"]["level"] == "claim"
    assert not Path(os.environ["ROOTWISE_DB"]).exists()


def test_json_loses_nothing_on_a_terminal_that_is_not_unicode():
    run("add", "I live in Málaga.")
    shown = CliRunner(charset="ascii").invoke(app, ["tree", "--json"]).stdout
    assert "I live in Málaga." in [node["text"] for node in json.loads(shown)]


def test_forget_shows_what_would_go(tmp_path):
    [id_] = data("add", ALLERGY)["message_ids"]
    preview = run("forget", "--message", id_, "--dry-run").stdout
    assert "Would erase" in preview and ALLERGY in preview and data("status")["messages"] == 1


def test_standard_input_is_read_as_utf8_whatever_the_code_page(db):
    settings = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-m", "rootwise", "add", "-", "--db", db]
    subprocess.run(command, input="I live in Łódź, near the café.".encode(), env=settings, check=True)
    assert data("messages", "--db", db)[0]["content"] == "I live in Łódź, near the café."


def test_search_people_and_feedback():
    [id_] = data("add", "My sister Priya lives in Leeds.", "--scope", "home")["message_ids"]
    assert id_ in run("search", "Priya", "--scope", "home").stdout and data("search", "Priya") == []
    assert run("people", "--scope", "home").stdout.startswith("Priya (sister)")
    run("feedback", "Where does Priya live?", id_, "--unhelpful")
    assert data("recall", "Where does Priya live?", "--scope", "home")["text"] == ""
