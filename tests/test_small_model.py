from contextlib import suppress

import pytest
from small_model import convert, llama_server
from support import ALLERGY, assert_traceable

from rootwise import Config, Memory, ModelError
from rootwise.text.terms import terms

SAID = [ALLERGY, "What is the capital of France?"]


# On one busy core, llama.cpp writes only a few tokens a second.
@pytest.mark.timeout(900)
@pytest.mark.needs("llama-server")
def test_a_very_weak_model_ends_loses_nothing_and_invents_no_quote(db, tmp_path):
    model = convert("HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path / "model.gguf")
    config = Config(model_output_tokens=200, model_concurrency=1)
    with llama_server(model) as url, Memory(db, llm="openai:smollm", llm_base_url=url, config=config) as memory:
        with suppress(ModelError):
            memory.add(SAID, user_id="ana")
        status = memory.status(user_id="ana")
        assert [message.content for message in memory.messages(user_id="ana")] == SAID
        # Each message was put to the model, and is either understood or reported as failed.
        assert status.pending == status.failed
        assert_traceable(memory)
        for leaf in memory.nodes(user_id="ana", level="leaf"):
            [quote] = memory.explain(leaf.id, user_id="ana").quotes
            assert set(terms(leaf.text)) & set(terms(quote.text)) and "France" not in leaf.text
        assert "peanuts" in memory.recall("What did I say about peanuts?", user_id="ana", timeout=1).text
    assert Memory.check(db) == []
