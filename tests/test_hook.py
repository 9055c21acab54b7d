"""`rootwise hook`, run as its own set-up says, with the payloads that Claude Code and Codex document."""

import json
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from serving import ROOTWISE, served
from support import ALLERGY, contents, eventually

from rootwise import Memory
from rootwise.integrations.hook import repository_of
from rootwise.text.machine_prompts import typed_by_the_user

RULE = "From now on, always use tabs and never spaces."


@pytest.fixture
def repos(tmp_path):
    for name in ("shop", "blog"):
        (tmp_path / name / ".git").mkdir(parents=True)
        (tmp_path / name / "src").mkdir()
    return tmp_path / "shop", tmp_path / "blog"


def installed(*options):
    printed = subprocess.run([*ROOTWISE, "hook", "--setup", "codex", "--user", "ana", *options], capture_output=True)
    hooks = json.loads(printed.stdout)["hooks"]
    assert list(hooks) == ["SessionStart", "UserPromptSubmit", "Stop"]
    return shlex.split(hooks["Stop"][0]["hooks"][0]["command"])


def fire(command, event, cwd, session="s1", **fields):
    payload = {"session_id": session, "transcript_path": None, "cwd": str(cwd), "hook_event_name": event, **fields}
    result = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True, timeout=60)
    assert result.returncode == 0
    if not result.stdout:
        return result.stderr
    output = json.loads(result.stdout)["hookSpecificOutput"]
    assert output["hookEventName"] == event
    return output["additionalContext"]


def test_a_repositorys_rules_come_back_there_and_nowhere_else(db, repos):
    (shop, blog), hook = repos, installed("--db", db)
    with Memory(db) as memory, served(db):
        memory.add(ALLERGY, user_id="ana", at="2024-01-08")
        fire(hook, "UserPromptSubmit", shop / "src", prompt=f"<ide_selection>I am vegan.</ide_selection>{RULE}")
        fire(hook, "UserPromptSubmit", shop, prompt="<task-notification>I live in Oslo.</task-notification>")
        assert fire(hook, "Stop", shop, stop_hook_active=False, last_assistant_message="Tabs it is.") == ""
        eventually(lambda: memory.pending() == 0)
        assert contents(memory) == [ALLERGY, RULE, "Tabs it is."]
        assert RULE in fire(hook, "UserPromptSubmit", shop, "s2", prompt="Add a cart page", turn_id="t1")
        assert RULE in fire(hook, "SessionStart", shop, "s3", source="startup")
        elsewhere = fire(hook, "SessionStart", blog, "s4", source="startup")
        assert ALLERGY in elsewhere and RULE not in elsewhere
        # With a server, it loads none of the slow libraries.
        timed = [hook[0], "-X", "importtime", *hook[1:]]
        assert not {"typer", "numpy", "dataclasses"} & set(
            fire(timed, "Stop", shop, last_assistant_message="Done.").split()
        )


def test_it_uses_the_store_itself_when_the_server_at_hand_has_another(db, repos, tmp_path):
    with served(tmp_path / "other.db") as http, Memory(db) as memory:
        Path(f"{db}.server").write_text(http.url)
        fire(installed("--db", db), "UserPromptSubmit", repos[0], prompt=RULE)
        assert contents(memory) == [RULE] and http.get("/v1/users").json()["items"] == []


def test_it_never_breaks_or_holds_up_its_host(db, repos):
    db.write_text("not a database")
    hook = installed("--db", db)
    assert "rootwise hook:" in fire(hook, "UserPromptSubmit", repos[0], prompt=RULE)
    assert subprocess.run(hook, input=b"\xff{", capture_output=True).returncode == 0
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        impatient = f"from rootwise.integrations import hook; hook.DEADLINES['Stop'] = 1; hook.run('', 'ana', {url!r})"
        assert "gave up" in fire([sys.executable, "-c", impatient], "Stop", repos[0], last_assistant_message="Done.")


def test_a_worktree_has_its_repositorys_scope(repos, tmp_path):
    (tmp_path / "branch").mkdir()
    (tmp_path / "branch" / ".git").write_text(f"gitdir: {repos[0]}/.git/worktrees/branch\n")
    assert repository_of(str(tmp_path / "branch")) == repository_of(str(repos[0] / "src")) == str(repos[0])


@pytest.mark.parametrize(
    "injected",
    [
        "/clear",
        "<system-reminder>I am a teapot.</system-reminder>",
        "<environment_context>\n<cwd>/home/ana</cwd>\n</environment_context>",
        "This session is being continued from a previous conversation. I like tea.",
    ],
)
def test_what_a_harness_injects_is_not_the_users(injected):
    assert typed_by_the_user(injected) == ""
