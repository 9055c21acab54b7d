import json

import pytest
from model_server import Raw
from support import ALLERGY, REPAIRS, on, tell
from test_cli import data, run

from rootwise import Config, InputError, Memory
from rootwise.evals.cases import Gold, History, Question, Turn
from rootwise.evals.evidence import evidence_recall
from rootwise.evals.reranker import Reranker
from rootwise.evals.runner import Run, execute
from rootwise.evals.summary import summarise
from rootwise.evals.systems import NAMES, Shown

SNACKS, CHARACTER = "Which snacks should I buy?", "What is this person's attitude to throwing things away?"
OPTIONS = {"Correct": "Avoid peanuts.", "Trap_Preference": "Trail mix is always the best.", "Trap_Generic": "Any."}


@pytest.fixture
def suite(tmp_path):
    sessions = [
        {"id": f"s{n}", "at": on(20 * n).isoformat(), "messages": [{"id": str(n), "role": "user", "content": text}]}
        for n, text in enumerate([ALLERGY, *REPAIRS])
    ]
    questions = [
        {"query": SNACKS, "gold": ["0"], "group": "advice", "options": OPTIONS},
        {"query": "What did I do with my boots?", "gold": ["5"], "group": "fact", "answer": "Resoled them."},
    ]
    user = {"user_id": "ana", "now": on(200).isoformat(), "sessions": sessions, "questions": questions}
    (tmp_path / "suite.json").write_text(json.dumps({"users": [user]}))
    return ["eval", "suite", tmp_path / "suite.json", "--out", tmp_path / "run"]


def choose(call):
    wanted = "peanuts" if "peanuts" in call.data["memory"] else "Trail"
    return {"letter": next(letter for letter, text in call.data["replies"].items() if wanted in text)}


def answering(server):
    server.script |= {
        "choose": choose,
        "reply": lambda call: {"reply": "Resoled." if "resoled" in call.data["memory"] else "No idea."},
        "grade": lambda call: {"grade": "2" if call.data["reply"] == "Resoled." else "0"},
    }
    return ["--answerer", "openai:scripted", "--answerer-base-url", f"{server.url}/v1"]


def test_every_system_runs_within_its_budget(suite, tmp_path):
    results = data(*suite, "--budget", 90, "--budget", 400, *(f"--system={name}" for name in NAMES))["results"]
    assert all(row["tokens_p95"] <= row["budget"] for row in results if row["system"] != "full")
    ample = {row["system"]: row["evidence"]["mean"]["value"] for row in results if row["budget"] == 400}
    assert [ample[name] for name in ("none", "full", "bm25", "rerank", "mem0+roots", "rootwise")] == [0, 1, 1, 1, 1, 1]
    assert (tmp_path / "run" / "evidence.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads((tmp_path / "run" / "results.json").read_text())["results"] == results


def test_answers_are_scored_with_traps_counted_and_the_same_shuffle_for_all(suite, server):
    summary = data(*suite, "--system=none", "--system=rootwise", *answering(server))
    blank, ours = summary["results"]
    assert (blank["score"]["mean"]["value"], blank["traps"], blank["calls"]) == (0, {"Trap_Preference": 1}, 3)
    assert ours["score"]["groups"] == {"advice": 1, "fact": 1} and summary["longest_option"] == 0
    first, second = (call.data["replies"] for call in server.calls if call.task == "choose")
    assert first == second
    assert not any("Resoled them" in str(call.data) for call in server.calls if call.task != "grade")


def test_a_failed_call_counts_as_wrong_and_only_it_is_repeated(suite, server, tmp_path):
    arguments = [*suite, "--system=rootwise", *answering(server)]
    server.script["choose"] = {"letter": "Z"}
    [figures] = json.loads(run(*arguments, "--json", code=1).stdout)["results"]
    assert (figures["failed"], figures["score"]["count"], figures["score"]["mean"]["value"]) == (1, 2, 0.5)
    with (tmp_path / "run" / "answers.jsonl").open("a") as journal:
        journal.write('\n["half a li')
    server.calls.clear()
    server.script["choose"] = choose
    assert "1.000" in run(*arguments).stdout and server.tasks() == ["choose"]
    assert "another seed" in run(*arguments, "--seed", 1, code=1).stderr


def test_an_audit_shows_the_judge_the_source_and_repeats_only_what_it_skipped(suite, server, tmp_path):
    def marks(cases):
        return {"marks": [{"case": c["case"], "why": "no", "right": c["kind"] != "claim"} for c in cases]}

    arguments = [*suite, "--audit", 3, "--judge", "openai:scripted", "--judge-base-url", f"{server.url}/v1"]
    server.script["audit"] = lambda call: marks([case for case in call.data if case["kind"] != "claim"])
    assert "not judged" in run(*arguments, code=1).stderr
    assert {"kind": "profile line", "said": [f"8 Jan 2024: {ALLERGY}"]} in [
        {name: case[name] for name in ("kind", "said")} for call in server.calls for case in call.data
    ]
    server.calls.clear()
    server.script["audit"] = lambda call: marks(call.data)
    report = data(*arguments)
    assert [case["kind"] for call in server.calls for case in call.data] == ["claim"]
    shares = {share["name"]: (share["made"], share["judged"], share["right"]) for share in report["shares"]}
    assert (shares["leaf"], shares["claim"], shares["supersession"]) == ((7, 3, 3), (1, 1, 0), (0, 0, 0))
    assert json.loads((tmp_path / "run" / "audit.json").read_text())["wrong"][0]["kind"] == "claim"
    assert "needs a --judge" in run(*suite, "--audit", 3, code=1).stderr


def test_a_reasoner_that_fails_is_counted_too(suite, server):
    server.script["*"] = Raw("no", status=401)
    model = ["--llm", "openai:scripted", "--llm-base-url", f"{server.url}/v1"]
    flat, ours = json.loads(run(*suite, "--system=bm25", "--system=rootwise", *model, "--json", code=1).stdout)[
        "results"
    ]
    assert (flat["failed"], ours["failed"], ours["evidence"]["mean"]["value"]) == (0, 2, 0)


def test_a_question_never_sees_later_turns_even_when_a_run_is_extended(tmp_path):
    turns = [Turn(str(n), "user", text, on(n), str(n)) for n, text in enumerate([*REPAIRS, ALLERGY])]
    questions = [Question(str(n), SNACKS, on(9), "all", (Gold.of(turns[-1]),), after=n) for n in (7, 3)]
    for systems in (["rootwise"], ["full", "dense+roots", "no-claims"]):
        outcomes = execute(Run(tmp_path, systems, [500]), [History("ana", turns, questions)], lambda *_: None)
        assert all(row["evidence"] == (row["turns"] == 7) for trial, row in outcomes if trial.system != "full")
    tokens = [row["tokens"] for trial, row in outcomes if trial.system == "full"]
    growth = summarise(outcomes, answered=False).results[0].tokens_per_100_turns
    assert growth == pytest.approx(100 * (tokens[1] - tokens[0]) / 4)


def test_citing_gold_is_not_enough_without_its_words():
    gold, cited = [Gold(frozenset("a"), "I live in Leeds with two dogs")], frozenset("a")
    assert evidence_recall(gold, [Shown("two dogs", cited), Shown(gold[0].text, frozenset("b"))]) == 0
    assert evidence_recall(gold, [Shown("I live in Leeds", cited)]) == 1


def test_the_reranker_prefers_an_answer_to_an_echo_and_scores_each_pair_alone():
    reranker, query = Reranker(), "How many dogs does Ana have?"
    texts = ["Ana has two dogs, both greyhounds.", "Many people ask how dogs see colour."]
    answer, echo = reranker.scores(query, texts)
    assert answer > 0 > echo and reranker.scores(query, texts[1:])[0] == pytest.approx(echo, abs=1e-3)


@pytest.mark.parametrize(
    ("part", "query", "kept", "gone"),
    [
        ("patterns", CHARACTER, "leaf", {"pattern", "claim"}),
        ("claims", CHARACTER, "pattern", {"claim"}),
        ("paths", CHARACTER, "claim", {"is on a support path"}),
        ("root_memories", SNACKS, "message", {"root_memory", "leaf"}),
        ("router", "What is 17 times 23?", "root_memory", set()),
        ("rules", SNACKS, "Food:", set()),
        ("evidence", SNACKS, "root_memory", {"leaf"}),
    ],
)
def test_an_ablation_takes_out_its_part(db, part, query, kept, gone):
    def seen(memory):
        items = memory.recall(query, user_id="ana", now=on(200)).items
        return {value for item in items for value in (item.level, item.reason, item.text.replace("Health", "Food"))}

    with Memory(db) as whole, Memory(db, config=Config(without=(part,))) as ablated:
        tell(whole, [ALLERGY, *REPAIRS])
        assert gone <= seen(whole) != seen(ablated)
        assert kept in seen(ablated) and gone.isdisjoint(seen(ablated))


def test_an_unknown_part_or_system_is_named(suite):
    with pytest.raises(InputError, match="root_memories"):
        Config(without=("roots",))
    assert "must be one of" in run(*suite, "--system=zep", code=1).stderr
