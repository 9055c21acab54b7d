"""Each published format, from a small file written here in its shape."""

import json

import pytest

from rootwise import InputError
from rootwise.evals.loaders import load
from rootwise.evals.loaders.longmemeval import rule_for

LOCOMO = [
    {
        "sample_id": "c1",
        "conversation": {
            "speaker_a": "Ana",
            "speaker_b": "Bo",
            "session_1_date_time": "1:56 pm on 8 May, 2023",
            "session_1": [
                {"speaker": "Ana", "dia_id": "D1:1", "text": "I keep bees.", "blip_caption": "a hive"},
                {"speaker": "Bo", "dia_id": "D1:2", "text": "I keep hens."},
            ],
            "session_2_date_time": "2:00 pm on 9 May, 2023",
        },
        "qa": [
            {"question": "Who keeps what?", "answer": 2, "evidence": ["D1:01; D:1:2", "D9:9"], "category": 1},
            {"question": "Whose goats?", "adversarial_answer": "Ana's", "evidence": ["D1:1"], "category": 5},
        ],
    }
]


def write(folder, files, encoding="utf-8"):
    for name, value in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(value, ensure_ascii=False), encoding=encoding)
    return [folder]


def gold(question):
    return [sorted(piece.turns) for piece in question.gold]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_locomo_mends_malformed_evidence_and_never_rewards_the_adversarial_answer(tmp_path, encoding):
    [history] = load("locomo", write(tmp_path, {"locomo10.json": LOCOMO}, encoding))
    assert [(turn.role, turn.content, turn.at.hour) for turn in history.turns] == [
        ("user", "I keep bees. [photo: a hive]", 13),
        ("other", "I keep hens.", 13),
    ]
    plain, adversarial = history.questions
    assert (gold(plain), plain.answer) == ([["D1:1"], ["D1:2"]], "2")
    assert not adversarial.gold and "Ana" not in adversarial.answer


def test_a_locomo_plus_cue_lies_its_gap_before_the_query(tmp_path):
    case = {"relation_type": "state", "cue_dialogue": "A: My back hurts.\nB: Rest.", "trigger_query": "A: Moving day!"}
    files = {"locomo10.json": LOCOMO, "locomo_plus.json": [case | {"time_gap": "about six weeks later"}]}
    [history] = load("locomo-plus", write(tmp_path, files))
    [question], cue = history.questions, history.turns[0]
    assert (cue.content, cue.name, question.query) == ("My back hurts.", "Ana", "Moving day!")
    assert (question.at - cue.at).days == 42 and (question.at - history.turns[-1].at).days == 7


def test_prefeval_aligns_its_folders_by_index(tmp_path):
    cases = [{"preference": f"I avoid {thing}.", "question": "Ideas?"} for thing in ("boats", "planes")]
    talk = dict.fromkeys(["query", "assistant_options", "user_selection", "assistant_acknowledgment"], "Words.")
    files = {
        "explicit_preference/travel.json": cases,
        "implicit_preference/choice-based/travel.json": [cases[0] | {"conversation": talk}],
        "implicit_preference/persona-driven/travel.json": [
            cases[0] | {"conversation": {"0": {"user": "a", "assistant": "b"}}}
        ],
        "mcq_options/travel.json": [{"classification_task_options": [right, "No."]} for right in ("Fly.", "Sail.")],
    }
    found = {history.user_id: history.questions[0] for history in load("prefeval", write(tmp_path, files))}
    assert found.keys() == {"explicit-0", "explicit-1", "choice-0", "persona-0"}
    assert found["explicit-1"].options == {"Correct": "Sail.", "Violation_1": "No."}
    assert gold(found["choice-0"]) == [["travel:2", "travel:3"]]


def test_a_realmem_query_is_asked_before_its_own_conversation(tmp_path):
    def session(uuid, *turns):
        return {"session_uuid": uuid, "current_time": "2025-12-19 (Friday)", "dialogue_turns": turns}

    asked = {"speaker": "User", "content": "And now?", "is_query": True}
    reply = {"speaker": "Assistant", "content": "Run.", "memory_session_uuids": ["a", "b"]}
    sessions = [session("a", {"speaker": "User", "content": "I train."}), session("b", asked, reply)]
    [history] = load("realmem", write(tmp_path, {"Ana_dialogues_256k.json": {"dialogues": sessions}}))
    assert [(question.after, gold(question)) for question in history.questions] == [(1, [["0:0"]])]


def test_knowme_joins_on_id(tmp_path):
    files = {
        "input/dataset1.json": [{"id": 7, "timestamp": "1896-12-21 00:42:47", "action": "I sat.", "Mind": None}],
        "question/Recall_question.json": [{"id": 1, "question": "One?"}, {"id": 2, "question": "Two?"}],
        "answer/Recall_answer.json": [{"id": 2, "answer": "b", "evidence": [7]}, {"id": 1, "answer": "a"}],
    }
    [history] = load("knowme", write(tmp_path, files))
    assert [(q.query, q.answer, gold(q)) for q in history.questions] == [("One?", "a", []), ("Two?", "b", [["7"]])]


def test_longmemeval_orders_sessions_by_date(tmp_path):
    case = {"question_id": "q", "question_type": "temporal", "question": "When?", "answer": 3}
    case |= {
        "question_date": "2023/05/30 (Tue) 23:40",
        "haystack_dates": ["2023/05/21 (Sun) 02:21", "2023/05/20 (Sat) 02:21"],
    }
    case["haystack_sessions"] = [
        [{"role": "user", "content": "b", "has_answer": True}],
        [{"role": "user", "content": "a"}],
    ]
    [history] = load("longmemeval", write(tmp_path, {"longmemeval_s.json": [case]}))
    assert [turn.content for turn in history.turns] == ["a", "b"] and gold(history.questions[0]) == [["0:0"]]


@pytest.mark.parametrize(("level", "said"), [("imlogic", "Has a bad knee."), ("imlogic-conversations", "Ouch.")])
def test_imlogic_reads_older_names_a_missing_time_and_three_options(tmp_path, level, said):
    point = {"index": 1, "memory_content": "Has a bad knee.", "timestamp": "Sep 04, 2025, 21:12:18"}
    session = {"start_time": "Sep 04, 2025, 21:00:00", "dialogue": [{"role": "user", "content": "Ouch."}]}
    options = {"Correct": "No.", "Trap_Preference": "Yes.", "Trap_Generic": "Hm."}
    item = {"memory_d": "Loves hills.", "memory_t": "Has a bad knee.", "query": "Hike?", "options": options}
    files = {"HaluMem-Medium.jsonl": {"sessions": [session | {"memory_points": [point]}]}, "qa_user01.json": [item]}
    [history] = load(level, write(tmp_path, files))
    [turn], [question] = history.turns, history.questions
    assert (turn.content, gold(question), question.at, question.options) == (said, [[turn.id]], turn.at, options)


@pytest.mark.parametrize(
    ("name", "files", "cause"),
    [
        ("locomo", {"locomo10.json": [{"sample_id": "c"}]}, "locomo10.json.*lacks 'conversation'"),
        ("locomo", {"locomo10.json": 7}, "not in the expected format"),
        ("locomo", {"locomo10.json": []}, "no locomo questions"),
        ("locomo-plus", {"locomo10.json": LOCOMO}, "Found no locomo_plus"),
        ("loco", {}, "must be one of"),
    ],
)
def test_a_wrong_file_is_named(tmp_path, name, files, cause):
    with pytest.raises(InputError, match=cause):
        load(name, write(tmp_path, files))


def test_beam(tmp_path):
    chat = tmp_path / "100K" / "1"
    (chat / "probing_questions").mkdir(parents=True)
    said = {"role": "user", "id": 0, "time_anchor": "March-15-2024", "content": "I use Flask. ->-> 1,1"}
    (chat / "chat.json").write_text(
        json.dumps([{"turns": [[said, {"role": "assistant", "id": 1, "content": "Good."}]]}])
    )
    asked = {"question": "What do I use?", "answer": "Flask", "source_chat_ids": {"original": [0], "updated": [1, 9]}}
    (chat / "probing_questions" / "probing_questions.json").write_text(json.dumps({"knowledge_update": [asked]}))
    [history] = load("beam", [tmp_path])
    assert [(turn.content, turn.at.day) for turn in history.turns] == [("I use Flask.", 15), ("Good.", 15)]
    assert [gold.turns for gold in history.questions[0].gold] == [{"0"}, {"1"}]


def test_longmemeval_marks_each_type_of_question_by_its_own_rule():
    types = "multi-session", "temporal-reasoning", "knowledge-update", "single-session-preference", "abstention"
    assert len(set(map(rule_for, types))) == len(types) and "off by one" in rule_for("temporal-reasoning")
