import json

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
    assert "Nothing is known" in run("tree").stdout
    leaf = data("add", ALLERGY, "--at", "2024-01-08")["created"][0]
    run("add", "-", input="I live in [bold]Leeds[/bold] \x1b[2J.")
    assert ALLERGY in run("recall", "What should I eat?").stdout
    assert ALLERGY in data("profile")["text"]
    tree = run("tree").stdout
    assert leaf in tree and "[bold]Leeds[/bold]" in tree and "\x1b" not in tree
    assert f"8 Jan 2024: “{ALLERGY}”" in run("explain", leaf).stdout
    run("correct", leaf, "It is cashews.")
    run("consolidate")
    run("rebuild")
    run("export", tmp_path / "me.jsonl")
    run("restore", tmp_path / "me.jsonl", "--user", "copy")
    run("restore", "-", "--user", "piped", input=run("export").stdout)
    run("forget", "--everything")
    run("reindex")
    assert data("users") == ["copy", "piped"]
    assert data("status", "--user", "copy")["messages"] == 3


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
        (["import", "missing.json"], 1, "does not exist"),
        (["restore", "missing.jsonl"], 1, "Cannot read"),
    ],
)
def test_exit_codes(arguments, code, cause):
    assert cause in run(*arguments, code=code).stderr


def test_the_demo_recalls_what_similarity_misses():
    shown = data("demo")
    assert "ligament" in shown["context"]["text"] and "ligament" not in "".join(shown["similar"])
    assert shown["explanation"]["node"]["level"] == "claim"
    assert data("users") == []


def test_json_loses_nothing_on_a_terminal_that_is_not_unicode():
    run("add", "I live in Málaga.")
    shown = CliRunner(charset="ascii").invoke(app, ["tree", "--json"]).stdout
    assert "I live in Málaga." in [node["text"] for node in json.loads(shown)]
