"""Fits the small maps and writes the catalogue: `python training/train_maps.py`. It takes a few minutes."""

import json
import random
from collections.abc import Sequence
from functools import partial

import corpus
import numpy as np
import torch
from fitting import Weights, classifier, probe, towers
from play_data import PlayData

from rootwise.models.bundle import WEIGHTS
from rootwise.models.encoder import MiniLM
from rootwise.models.maps import QUERY_TYPES, Maps, hashed_words, pair_features
from rootwise.vectors import best, unit

# Raise it when a rebuild with the new weights would give users a better tree.
BUNDLE_VERSION = 2

MESSAGES = corpus.read("train", "disclosure", partial(corpus.marked, read_tags=corpus.ungraded_tags))
BEARS = corpus.read("train", "bears", corpus.bears)
CIRCUMSTANCES, TRAITS, TOPICS, SITUATIONS = (
    corpus.entries("train", name) for name in ("circumstances", "traits", "topics", "situations")
)
NOTES = [list(map(corpus.note, person.lines)) for person in corpus.entries("train", "notes")]
INSTRUCTIONS = corpus.read("train", "instructions", corpus.instruction)
DISCLOSED = [(message.text[mark.start : mark.end], mark.tags) for message in MESSAGES for mark in message.marks]
ON_TOPICS = [line for topic in TOPICS for line in topic.lines]

_encoder = MiniLM()
_vectors: dict[str, np.ndarray] = {}


def embed(texts: Sequence[str]) -> np.ndarray:
    if new := list(dict.fromkeys(text for text in texts if text not in _vectors)):
        _vectors.update(zip(new, _encoder.embed(new), strict=True))
    return np.stack([_vectors[text] for text in texts])


def sample(items: Sequence, count: int) -> list:
    return random.Random(0).sample(items, min(count, len(items)))


def query() -> Weights:
    typed = [(text, kind) for kind, text in corpus.read("train", "queries", corpus.query)]
    for kind, text in corpus.read("train", "routing", corpus.query):
        # A message that picks up an earlier thread needs both what was said and what bears on it.
        typed += [(text, each) for each in (("fact", "request", "request") if kind == "resumes" else (kind,))]
    typed += [(text, "request") for text in sample([text for *_, requests in BEARS for text in requests], 2500)]
    typed += [(text, "request") for text in sample([text for entry in CIRCUMSTANCES for text in entry.questions], 800)]
    typed += [
        (text, "request") for text in sample([text for own in NOTES for *_, asked in own for text in asked], 1200)
    ]
    typed += [(text, "request") for entry in SITUATIONS for text in entry.lines]
    searches = corpus.read("train", "messages-searches", corpus.marked)
    typed += [(message.text, "neutral") for message in searches if not message.marks]
    typed += [(text, "character") for trait in TRAITS for text in trait.questions]
    shares = [0.4 if kind == "request" else 1.0 for _, kind in typed]
    texts, classes = [text for text, _ in typed], [QUERY_TYPES.index(kind) for _, kind in typed]
    return classifier("query", embed(texts), list(map(hashed_words, texts)), classes, shares)


def change() -> Weights:
    rng = random.Random(0)
    rows = [*corpus.written_updates(), *corpus.framed_updates(2, rng)]
    pairs = [(row.first, row.second, row.relation == "replaces") for row in rows if row.relation != "conflicts"]
    # Most pairs in a long history are merely alike, as these near neighbours are.
    texts = [m.text[mark.start : mark.end] for m in corpus.read("train", "messages", corpus.marked) for mark in m.marks]
    texts = list(dict.fromkeys(texts + [statement.text for statement in corpus.read("train", "alone", corpus.alone)]))
    vectors = embed(texts)
    for text, vector in zip(texts, vectors, strict=True):
        # The very nearest may really be a change.
        pairs.append((texts[rng.choice(best(vectors @ vector, 13)[3:])], text, False))
    earlier, later, replaces = zip(*pairs, strict=True)
    features, classes = pair_features(embed(earlier), embed(later)), list(map(int, replaces))
    return classifier("change", features, list(map(hashed_words, later)), classes, [1.0] * len(pairs))


def play() -> Weights:
    played, texts = zip(*PlayData(corpus.read("train", "messages", corpus.marked)).turns(random.Random(0)), strict=True)
    return classifier("play", embed(texts), list(map(hashed_words, texts)), list(map(int, played)), [1.0] * len(texts))


def bearing() -> Weights:
    rng, pairs, rivals = random.Random(0), [], []
    # A deciding note must beat its own lure, and the same person's other likings.
    for person in NOTES:
        for decider, lure, asked in person:
            pairs += [(request, decider, decider) for request in asked * 4]
            rivals += [own for own in (lure, lure, rng.choice(person)[1], rng.choice(person)[1]) for _ in asked]
    # The link from a taste or an experience is fainter than that from a hard fact, so it is shown more often.
    for tags, fact, asked in BEARS:
        pairs += [(request, fact, fact) for request in asked * (1 if tags["weight"] == {3} else 2)]
    for entry in CIRCUMSTANCES:
        pairs += [
            (request, fact, entry.heading[0]) for request in entry.questions for fact in rng.sample(entry.lines, 2)
        ]
    pairs += [(request, text, text) for _, text, asked in INSTRUCTIONS for request in asked * 2]
    requests, facts, groups = zip(*pairs, strict=True)
    # Small talk and anecdotes resemble many messages and bear on none.
    lures = [*(text for text, tags in DISCLOSED if tags["weight"] == {1}), *ON_TOPICS]
    lures += [message.text for message in MESSAGES if "!" in message.text and len(message.marks) < 2]
    return towers(
        ("request", "fact"),
        embed(requests),
        embed(facts),
        np.unique(groups, return_inverse=True)[1],
        embed(lures),
        12,
        hidden=512,
        rate=1e-3,
        batch=512,
        rivals=embed(rivals),
        idle=embed([text for kind, text in corpus.read("train", "queries", corpus.query) if kind == "neutral"]),
    )


def character() -> Weights:
    """A question asks about a dimension, so episodes of both its poles answer it."""
    rng, pairs = random.Random(0), []
    for trait in TRAITS:
        poles = [other for other in TRAITS if other.heading[0] in trait.heading[:2]]
        asked = [*(question for pole in poles for question in pole.questions), *trait.heading[4:]]
        pairs += [(rng.choice(asked), line, TRAITS.index(poles[0])) for line in trait.lines for _ in range(3)]
    questions, episodes, groups = zip(*pairs, strict=True)
    others = embed([*(text for text, _ in DISCLOSED), *ON_TOPICS])
    return towers(("question", "episode"), embed(questions), embed(episodes), np.array(groups), others, 10, hidden=64)


def traits() -> Weights:
    lines, classes = zip(*((line, number) for number, trait in enumerate(TRAITS) for line in trait.lines), strict=True)
    return probe("trait", embed(lines), classes)


def catalogue() -> dict[str, object]:
    ids = {entry.heading[0] for entry in TRAITS}
    traits = {
        id_: {"opposite": opposite if opposite in ids else None, "kind": kind, "pattern": pattern, "claim": claim}
        for id_, opposite, kind, _, pattern, claim in (entry.heading for entry in TRAITS)
    }
    topics = {entry.heading[0]: entry.heading[1] for entry in TOPICS}
    situations = [entry.heading[0] for entry in SITUATIONS]
    return {"version": BUNDLE_VERSION, "traits": traits, "topics": topics, "situations": situations}


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    weights: Weights = {}
    model = Maps(weights)
    for step in (query, change, play, bearing, character, traits):
        print("Fitting", step.__name__, flush=True)
        weights |= step()
    weights["topics"] = unit([embed([*topic.lines, *[topic.heading[0]] * 2]).mean(axis=0) for topic in TOPICS])
    weights["situations"] = unit([model.request(embed([*s.lines, *s.heading])).mean(axis=0) for s in SITUATIONS])
    np.savez_compressed(WEIGHTS / "maps.npz", **{name: value.astype(np.float16) for name, value in weights.items()})
    (WEIGHTS / "catalogue.json").write_text(
        json.dumps(catalogue(), indent=1, ensure_ascii=False) + "\n", encoding="utf-8"
    )


if __name__ == "__main__":
    main()
