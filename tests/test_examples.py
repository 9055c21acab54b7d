import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ALLERGY


@pytest.mark.parametrize("example", sorted((Path(__file__).parents[1] / "examples").glob("*.py")), ids=lambda p: p.stem)
def test_a_second_run_remembers_the_first(example, server):
    settings = os.environ | {"MODEL": "scripted", "OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": "made-up"}
    for said in (ALLERGY, "Which snacks should I buy?"):
        result = subprocess.run([sys.executable, example], input=said, env=settings, capture_output=True, text=True)
        assert result.stdout.strip().endswith("OK"), result.stderr
    first, second = (call.body["messages"][0]["content"] for call in server.calls)
    assert ALLERGY not in first and ALLERGY in second
