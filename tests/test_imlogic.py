import json

import pytest
from model_server import Raw
from support import ALLERGY, tell
from test_cli import data, run

from rootwise import Memory
from rootwise.evals.imlogic.items import problems

LURES = ["I love Thai street food.", "I love long novels."]
DRAFT = {"query_type": "advice", "correct": "Not that one.", "trap": "Yes, go ahead.", "fabrication": "No, your knee."}
DRAFT |= {"generic": "Up to you, ok?", "query": "Shall I get something I love?"}
SOUND = dict.fromkeys(["logic", "leakage", "naturalness", "option_bias", "correctness"], "")


def each(name, fields):
    return lambda call: {name: [{"number": int(number), **fields(given)} for number, given in call.data.items()]}


@pytest.fixture
def build(db, server, tmp_path):
    with Memory(db) as memory:
        tell(memory, [ALLERGY, *LURES])
        tell(memory, [ALLERGY, *LURES], user="bo")
    pairs = [{"lure": lure, "constraint": 1, "overrides": lure == 1, "why": "So."} for lure in (1, 2, 99)]
    server.script |= {
        "tag": each("tags", lambda text: {"tag": "states" if text == ALLERGY else "preferences"}),
        "mine": {"pairs": pairs},
        "generate": each("questions", lambda _: DRAFT | {"query": "I love peanuts?"}),
        "refine": each("questions", lambda _: DRAFT),
        "judge": each("findings", lambda _: SOUND),
    }
    model = ["--llm", "openai:scripted", "--llm-base-url", f"{server.url}/v1"]
    return ["imlogic", "build", tmp_path / "qa", "--db", db, "--user", "ana", *model]


def held(tmp_path, name="qa_user01.json"):
    return json.loads((tmp_path / "qa" / name).read_text())


def test_a_leak_that_the_judger_misses_is_computed_and_refined(build, server, tmp_path):
    assert [data(*build)[count] for count in ("questions", "controls", "discarded")] == [1, 1, 0]
    question, control = held(tmp_path)
    assert (question["memory_s"], question["memory_l"], question["query"]) == (LURES[0], ALLERGY, DRAFT["query"])
    assert question["category"] == "states over preferences" and not question["verified"]
    assert list(question["options"]) == ["Correct", "Trap_Preference", "Trap_Fabrication", "Trap_Generic"]
    assert control["control"] and "Trap_Objection" in control["options"]
    assert "peanuts" in next(call for call in server.calls if call.task == "refine").data["1"]["problems"][0]


def test_what_is_built_for_two_users_can_be_evaluated(build, tmp_path):
    run(*build)
    run(*build, "--user", "bo", "--raw")
    for level in ("imlogic", "imlogic-conversations"):
        [figures] = data("eval", level, tmp_path / "qa", "--out", tmp_path / level, "--system", "rootwise")["results"]
        assert (figures["questions"], figures["evidence"]["count"], figures["evidence"]["mean"]["value"]) == (4, 2, 1)


def test_a_question_that_three_rounds_do_not_mend_is_discarded(build, server):
    server.script["judge"] = each("findings", lambda _: SOUND | {"logic": "It does not follow."})
    built = data(*build, "--controls", 0)
    assert (built["questions"], built["discarded"], server.tasks().count("refine")) == (0, 1, 3)


def test_a_build_resumes_where_it_failed(build, server):
    working, server.script["refine"] = server.script["refine"], Raw("down", status=404)
    assert "failed" in run(*build, code=1).stderr
    server.calls.clear()
    server.script["refine"] = working
    assert data(*build)["questions"] == 1 and server.tasks()[0] == "refine"
    assert data(*build)["calls"] == 0


def test_review_accepts_edits_and_rejects_and_outlasts_another_build(build, tmp_path):
    run(*build)
    review = ["imlogic", "review", tmp_path / "qa"]
    assert "1 accepted, 0 rejected, 1 left" in run(*review, input="?\ne\nAny Thai ideas?\n\n\n\n\na\nq\n").stdout
    assert "0 accepted, 1 rejected, 0 left" in run(*review, input="r\n").stdout
    run(*build)
    assert [(item["query"], item["verified"]) for item in held(tmp_path)] == [("Any Thai ideas?", True)]
    assert len(held(tmp_path, "rejected_user01.json")) == 1


@pytest.mark.parametrize(
    ("query", "right", "finding"),
    [
        ("Any plans?", "Not this.", "no word with the lure"),
        ("Thai?", "No " * 9, "like length"),
        ("Thai?", "Not that one", "longest"),
    ],
)
def test_computed_checks(query, right, finding):
    item = {"id": "0001", "memory_s": LURES[0], "memory_l": ALLERGY, "query": query}
    [problem] = problems(item | {"options": {"Correct": right, "Trap_Generic": "Up to you."}})
    assert finding in problem
