from contextlib import suppress

import pytest
from small_model import convert, llama_server
from support import ALLERGY, assert_traceable, contents, texts

from rootwise import Config, Memory, ModelError

SAID = [ALLERGY, "What is the capital of France?"]


@pytest.mark.needs("llama-server")
def test_a_very_weak_model_finds_the_allergy_and_its_inventions_are_dropped(db, tmp_path):
    model = convert("HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path / "model.gguf")
    config = Config(model_output_tokens=400, model_concurrency=1)
    with llama_server(model) as url, Memory(db, llm="openai:smollm", llm_base_url=url, config=config) as memory:
        with suppress(ModelError):
            memory.add(SAID, user_id="ana")
        status = memory.status(user_id="ana")
        assert contents(memory) == SAID and status.pending == status.failed
        assert texts(memory) == [ALLERGY]
        # Whatever it made of the question was thrown away, or the question was marked as failed.
        assert status.dropped + status.failed > 0
        assert_traceable(memory)
    assert Memory.check(db) == []
