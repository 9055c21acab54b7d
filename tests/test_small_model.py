from contextlib import suppress

import pytest
from small_model import convert, llama_server
from support import ALLERGY, assert_traceable, texts

from rootwise import Config, Memory, ModelError

FACTS = {"ana": ALLERGY, "bo": "I work as a nurse in Leeds."}


# On one busy core, llama.cpp writes only a few tokens a second.
@pytest.mark.timeout(900)
@pytest.mark.needs("llama-server")
def test_a_very_weak_model_finds_plain_facts_though_it_repeats_itself(db, tmp_path):
    model = convert("HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path / "model.gguf")
    config = Config(model_output_tokens=700, model_timeout=600)
    with llama_server(model) as url, Memory(db, llm="openai:smollm", llm_base_url=url, config=config) as memory:
        for user, fact in FACTS.items():
            with suppress(ModelError):
                memory.add(fact, user_id=user, at="2025-03-01")
        found = {(user, text) for user in FACTS for text in texts(memory, user=user)}
        # Its arithmetic differs a little between processors, so it need not get both.
        assert found and found <= FACTS.items()
        assert [message.content for user in FACTS for message in memory.messages(user_id=user)] == [*FACTS.values()]
        # Each message was put to the model, and is either understood or reported as failed.
        assert all(status.pending == status.failed for status in (memory.status(user_id=user) for user in FACTS))
        assert_traceable(memory)
        assert "peanuts" in memory.recall("What did I say about peanuts?", user_id="ana", timeout=1).text
    assert Memory.check(db) == []
