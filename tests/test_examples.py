import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ALLERGY
from upstream import ANSWER, Upstream


@pytest.mark.parametrize("example", sorted((Path(__file__).parents[1] / "examples").glob("*.py")), ids=lambda p: p.stem)
@pytest.mark.slow
def test_a_second_run_remembers_the_first(example):
    with Upstream() as upstream:
        settings = os.environ | {"MODEL": "scripted", "OPENAI_BASE_URL": upstream.url, "OPENAI_API_KEY": "made-up"}
        for said in (ALLERGY, "Which snacks should I buy?"):
            result = subprocess.run([sys.executable, example], input=said, env=settings, capture_output=True, text=True)
            assert result.stdout.strip().endswith(ANSWER), result.stderr
    first, second = upstream.prompts()
    assert "<memory>" not in first and ALLERGY in second
