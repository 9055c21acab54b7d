"""The TypeScript client and the Vercel AI SDK, under Node. `make typescript` builds what they need."""

import os
import subprocess
from pathlib import Path

import pytest
from serving import served
from support import ALLERGY, contents, eventually
from upstream import ANSWER, Upstream

from rootwise import Memory

PACKAGE = Path(__file__).parents[1] / "clients" / "typescript"
pytestmark = [
    pytest.mark.needs("node"),
    pytest.mark.skipif(
        not (PACKAGE / "dist").exists() and not os.environ.get("ROOTWISE_FULL_TESTS"), reason="not built"
    ),
]


def node(script, *arguments):
    result = subprocess.run(
        ["node", PACKAGE / "test" / script, *arguments], capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr


def test_the_client(db):
    with Memory(db) as memory, served(db) as http:
        node("client.mjs", http.url, memory.keys.create(user_id="ana")[1])
        assert memory.users() == ["ana"] and contents(memory) == []


def test_the_vercel_ai_sdk_through_the_proxy(db):
    with Memory(db) as memory, Upstream() as upstream, served(db, "--upstream", upstream.url, "--user", "ana") as http:
        memory.add(ALLERGY, user_id="ana")
        node("vercel.mjs", http.url)
        assert upstream.hung_up.wait(20) and [ALLERGY in prompt for prompt in upstream.prompts()[:2]] == [True, True]
        eventually(
            lambda: contents(memory)[1:4] == ["Which snacks should I buy?", ANSWER, "I live in Leeds. Never end."]
        )
