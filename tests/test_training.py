import gzip
import json
import random

import corpus
import human
import pytest
from play_data import PlayData
from reviewer_data import ReviewerData
from tagger_data import TaggerData, clause_tags

from rootwise.models.bundle import shipped_bundle
from rootwise.models.reviewer import Worth
from rootwise.text.terms import words


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "DATA", tmp_path)
    (tmp_path / "train").mkdir()
    (tmp_path / "labels").mkdir()
    return tmp_path


@pytest.mark.parametrize(
    ("parse", "line", "cause"),
    [
        (corpus.marked, "{{I live in Leeds::state house 2}}", "'house' is not one of"),
        (corpus.marked, "{{I live in Leeds::state home 2 =town}}", "'town' is not one of"),
        (corpus.marked, "{{I live in Leeds::state home 2}", "a mark is broken"),
        (corpus.update, "replaces | home | home | I live in Leeds", "4 field"),
        (corpus.update, "retires | - | - | one | two", "'retires' is not one of"),
        (corpus.verdict, "yes | one | two", "'yes' is not one of"),
        (corpus.alone, "vital | I live in Leeds", "'vital' is not one of"),
        (corpus.alone, "useful house | I live in Leeds", "'house' is not one of"),
        (corpus.play_turn, "pretend | I am a pirate", "'pretend' is not one of"),
        (corpus.query, "advice | what now?", "'advice' is not one of"),
        (human.label_line, "0123456789abcdef | oasst | 4 1", "not enough values"),
    ],
)
def test_a_malformed_line_stops_training_and_is_named(data, parse, line, cause):
    (data / "train" / "some.txt").write_text(f"\n{line}\n", encoding="utf-8")
    with pytest.raises(ValueError, match=rf"some\.txt, line 2: .*{cause}"):
        corpus.read("train", "some", parse)


def test_marks_label_clauses_and_say_which_belong_together():
    message = corpus.marked("Hello. {{Dad's here. Hates chilli.::preference food 2 other}} {{I'm tired::1}}")
    labels = [(tags["grade"], tags.get("joins")) for _, tags in clause_tags(message)]
    assert labels == [({0}, None), ({2}, {False}), ({2}, {True}), ({1}, {False})]


def test_labels_find_their_text_by_its_digest(data):
    row = {"text": "Hi. I live in Leeds.", "before": "Hello"}
    (data / "chat.jsonl.gz").write_bytes(gzip.compress(json.dumps(row).encode()))
    (data / "labels" / "train.txt").write_text(f"{human.digest(**row)} | chat | 4-20 state home 2 =home\n")
    [(source, message)] = human.labelled(human.load(data), "train")
    assert (source, message.before, message.marks[0].tags["attribute"]) == ("chat", "Hello", {"home"})
    with pytest.raises(LookupError, match="not among the texts"):
        list(human.labelled({}, "train"))


def test_the_labelled_splits_are_large_and_apart():
    splits = {split: corpus.read("labels", split, human.label_line) for split in ("train", "dev", "test")}
    keys = [key for rows in splits.values() for key, *_ in rows]
    assert len(keys) == len(set(keys)) > 8_000
    assert {"realtalk", "hh_helpful"}.isdisjoint(source for _, source, _ in splits["train"])


def test_every_epoch_gets_all_the_graded_text_and_the_filled_in_frames():
    data = TaggerData([corpus.Marked("Hello there", [], "Hi")], [], [])
    for seed in (0, 1):
        drawn = data.epoch(random.Random(seed))
        said = {message.text.rstrip(".") for message in drawn}
        assert all(message.text.rstrip(".") in said for message in data.graded)
        assert all(0 <= mark.start < len(message.text) for message in drawn for mark in message.marks)
    assert any("Bogota" in message.text for message in data.updated)


def test_the_reviewer_learns_every_worth_and_every_trait():
    drawn = ReviewerData([corpus.Marked("Hello there", [], "Hi")], []).epoch(random.Random(0))
    assert all(any(statement.worths == {worth} for statement in drawn) for worth in Worth._fields)
    assert {statement.trait for statement in drawn} == {None, *shipped_bundle().traits}


def test_the_judge_is_shown_play_and_earnest_about_equally_and_no_test_conversation():
    pairs = PlayData(corpus.read("train", "messages", corpus.marked)).pairs(random.Random(0))
    assert 0.35 < [label for label, *_ in pairs].count("play") / len(pairs) < 0.65
    assert {turns[-1][1] for turns in corpus.play_conversations("test")}.isdisjoint(text for _, text, _ in pairs)


def test_no_test_pair_is_trained_on():
    cases = map(json.loads, (corpus.DATA / "test" / "judgements.jsonl").read_text("utf-8").splitlines())
    tested = [[message["content"] for message in case["messages"][:2]] for case in cases]
    tested += [[row.first, row.second] for row in corpus.read("test", "updates", corpus.update)]
    trained = {str([words(row.first), words(row.second)]) for row in corpus.written_updates()}
    assert [pair for pair in tested if str(list(map(words, pair))) in trained] == []


@pytest.mark.slow
def test_the_shipped_runner_computes_what_was_trained():
    torch = pytest.importorskip("torch")
    from adapting import Adapted, Sample, Target, fit

    from rootwise.models.bases import deberta_base
    from rootwise.models.hub import DEBERTA
    from rootwise.models.judge import PairJudge, pair_ids
    from rootwise.models.transformer import Transformer

    torch.manual_seed(0)
    base, tokenizer = deberta_base(), DEBERTA.tokenizer()
    # Nonsense labels, which only the adapter and its head can have learned.
    pairs = {("Red boats sink.", "Cats sing."): 1, ("Seven pears.", "A long way from home."): 3}
    samples = []
    for (earlier, later), relation in pairs.items():
        ids = pair_ids(tokenizer, later, earlier)
        allowed = torch.tensor([column == relation or column > 3 for column in range(9)]).numpy()
        samples.append(Sample(ids, [0] * len(ids), [Target(0, len(ids), allowed)]))
    model = Adapted(base, [4, 3, 2], rank=4, frozen=6)
    list(fit(model, lambda _: samples, epochs=25, rate=3e-3, shares=[1.0] * 3))
    judge = PairJudge(tokenizer, Transformer(base, model.export()), model.export())
    assert all(judge.relation(*pair)[relation] > 0.9 for pair, relation in pairs.items())
