"""Rebuilds the local reasoner's weights and catalogue from `data/train`. Seeded, and a few minutes on a CPU."""

import json
import random
from collections.abc import Iterator, Mapping, Sequence

import corpus
import numpy as np
import torch
from fitting import UNKNOWN, Weights, classifier, towers

from rootwise.embedding import minilm
from rootwise.reasoning.local import features
from rootwise.reasoning.local.features import Example
from rootwise.reasoning.local.heads import CATALOGUE, LABELS, WEIGHTS, Heads
from rootwise.text.spans import clauses
from rootwise.vectors import best, unit

MESSAGES = [corpus.marked(line) for line in corpus.lines("train", "disclosure")]
BEARS = [row for row in corpus.rows("train", "bears", 3) if corpus.tags(row[0])]
CIRCUMSTANCES = [entry for entry in corpus.entries("train", "circumstances") if corpus.tags(entry.heading[-1])]
STATED, IMPLIED = (
    [row for row in corpus.rows("train", name, 5) if row[0] in LABELS["relation"]["relation"]]
    for name in ("updates", "implied")
)
FRAMED = corpus.framed_updates(16)
PLAIN_UPDATES, UPDATES = [*STATED, *FRAMED], [*STATED, *IMPLIED, *FRAMED]
QUERIES = [row for row in corpus.rows("train", "queries", 2) if row[0] in LABELS["query"]["type"]]
TRAITS, TOPICS, SITUATIONS = (corpus.entries("train", name) for name in ("traits", "topics", "situations"))
DISCLOSED = [
    (m.text[mark.start : mark.end], tags) for m in MESSAGES for mark in m.marks if (tags := corpus.tags(mark.label))
]
EPISODES = [line for trait in TRAITS for line in trait.lines]
ON_TOPICS = [line for topic in TOPICS for line in topic.lines]

_vectors: dict[str, np.ndarray] = {}


def embed(texts: Sequence[str]) -> np.ndarray:
    if new := list(dict.fromkeys(text for text in texts if text not in _vectors)):
        _vectors.update(zip(new, minilm().embed(new), strict=True))
    return np.stack([_vectors[text] for text in texts])


def statements(texts: Sequence[str]) -> list[Example]:
    return list(map(features.statement, texts, embed(texts)))


def sample(items: Sequence, count: int) -> list:
    return random.Random(0).sample(items, min(count, len(items)))


def fit(head: str, examples: Sequence[Example], labels: Sequence[Mapping[str, object]], **options) -> Weights:
    outputs = LABELS[head]
    targets = np.array(
        [
            [values.index(label[name]) if name in label else UNKNOWN for name, values in outputs.items()]
            for label in labels
        ]
    )
    return classifier(head, examples, targets, [len(values) for values in outputs.values()], **options)


def run_together(facts: Sequence[str], asks: Sequence[str], count: int) -> Iterator[corpus.Marked]:
    """Messages of several plain facts and questions. Without them, only pasted text would hold a run of facts."""
    rng, short = random.Random(0), [fact.rstrip(".!") for fact in facts if len(fact) < 70 and len(clauses(fact)) == 1]
    for _ in range(count):
        parts = [f"{{{{{fact}::}}}}" for fact in rng.sample(short, rng.choice([1, 2, 2, 3, 4]))]
        text = "".join(part + rng.choice([". ", ". ", " and ", ", and ", "\n"]) for part in parts[:-1]) + parts[-1]
        text, ask = text + rng.choice([".", ".", ""]), rng.choice(asks)
        if len(parts) == 1 or rng.random() < 0.3:
            text = rng.choice([f"{text.rstrip('.')}. {ask}", f"{ask.rstrip('.?')}? {text}"])
        yield corpus.marked(text.replace("::}}", "::fact}}"))


def disclosure() -> Weights:
    def whole(text: str) -> corpus.Marked:
        return corpus.Marked(text, [corpus.Mark(0, len(text), "")])

    facts = [*sample([row[1] for row in BEARS], 900), *sample(EPISODES, 900), *sample(ON_TOPICS, 300)]
    facts += sample([text for row in PLAIN_UPDATES for text in row[3:5]], 600)
    asks = [text for kind, text, *_ in QUERIES if kind != "request"]
    asks = [*sample(asks, 700), *(line for entry in SITUATIONS for line in entry.lines if " my " not in line)]
    runs = run_together(
        [*(text for row in PLAIN_UPDATES for text in row[3:5]), *facts, *(t for t, _ in DISCLOSED)], asks, 1200
    )
    examples, labels = [], []
    for text, marks in (*MESSAGES, *runs, *map(whole, facts), *(corpus.Marked(text, []) for text in asks)):
        if spans := clauses(text):
            examples += features.clause_examples(text, spans)
            for start, end in spans:
                shared = [(min(end, mark.end) - max(start, mark.start), mark.end - mark.start) for mark in marks]
                labels.append({"discloses": any(both >= min(size, end - start) / 2 for both, size in shared)})
    return fit("disclosure", examples, labels, buckets=2**16, hidden=128)


def tags() -> Weights:
    tagged = [*DISCLOSED, *((row[1], corpus.tags(row[0])) for row in BEARS)]
    tagged += [(text, corpus.tags(entry.heading[-1])) for entry in CIRCUMSTANCES for text in entry.lines]
    # An episode is colour by itself. It gains weight only as part of a pattern.
    tagged += [(text, {"weight": 1}) for text in sample(EPISODES, 1500)]
    # At run time a fact often comes with the rest of its clause.
    for text, marks in MESSAGES:
        for start, end in clauses(text):
            inside = [mark for mark in marks if start <= mark.start and mark.end <= end]
            if len(inside) == 1 and end - start > inside[0].end - inside[0].start + 10 and corpus.tags(inside[0].label):
                tagged.append((text[start:end], corpus.tags(inside[0].label)))
    return fit("tags", statements([text for text, _ in tagged]), [label for _, label in tagged], buckets=2**13)


def attribute() -> Weights:
    known = LABELS["attribute"]["attribute"]
    named = {row[3 + side]: row[1 + side] if row[1 + side] in known else "none" for row in UPDATES for side in (0, 1)}
    # Anecdotes give no attribute, and real histories are full of them.
    anecdotes = [text for text, tags in DISCLOSED if tags["weight"] == 1 or tags["area"] in ("health", "leisure")]
    named = dict.fromkeys([*anecdotes, *sample(EPISODES, 1200)], "none") | named
    return fit("attribute", statements(list(named)), [{"attribute": value} for value in named.values()], buckets=2**13)


def relation(model: Heads) -> Weights:
    pairs = [(row[3], row[4], row[0]) for row in UPDATES]
    # In a real history nearly every close pair simply adds, so close pairs of unrelated statements teach that.
    pool = [*(text for text, _ in DISCLOSED), *ON_TOPICS, *EPISODES, *(row[1] for row in BEARS)]
    chances = model.classify("attribute", statements(pool))["attribute"]
    vectors = embed(pool)
    for row in sample(range(len(pool)), 4000):
        similarities = vectors @ vectors[row]
        near = [other for other in best(similarities, 6) if similarities[other] < 0.7]
        if near and chances[row, 1:] @ chances[other := random.Random(row).choice(near), 1:] < 0.3:
            pairs.append((pool[other], pool[row], "adds"))
    texts = list(dict.fromkeys(text for pair in pairs for text in pair[:2]))
    attributes = dict(zip(texts, model.classify("attribute", statements(texts))["attribute"], strict=True))
    examples = [features.pair(a, b, tuple(embed([a, b])), (attributes[a], attributes[b])) for a, b, _ in pairs]
    return fit("relation", examples, [{"relation": label} for *_, label in pairs], buckets=2**15, hidden=64)


def query() -> Weights:
    typed = [(text, kind) for kind, text, *_ in QUERIES]
    for kind, text, *_ in corpus.rows("train", "routing", 2):
        # A message that picks up an earlier thread needs both what was said and what bears on it.
        typed += [(text, each) for each in (("fact", "request", "request") if kind == "resumes" else (kind,))]
    typed += [(text, "request") for text in sample([text for row in BEARS for text in row[2:]], 2500)]
    typed += [(text, "request") for text in sample([text for entry in CIRCUMSTANCES for text in entry.questions], 800)]
    typed += [(text, "request") for entry in SITUATIONS for text in entry.lines]
    typed += [(text, "character") for trait in TRAITS for text in trait.questions]
    shares = [0.4 if kind == "request" else 1.0 for _, kind in typed]
    examples, labels = statements([text for text, _ in typed]), [{"type": kind} for _, kind in typed]
    return fit("query", examples, labels, buckets=2**14, hidden=64, weights=shares)


def bearing() -> Weights:
    # The link from a taste or an experience is fainter than that from a hard fact, so it is shown more often.
    times = [1 if corpus.tags(row[0])["weight"] == 3 else 2 for row in BEARS]
    pairs = [(request, row[1], group) for group, row in enumerate(BEARS) for request in row[2:] * times[group]]
    rng = random.Random(0)
    for group, entry in enumerate(CIRCUMSTANCES, len(BEARS)):
        pairs += [(request, fact, group) for request in entry.questions for fact in rng.sample(entry.lines, 2)]
    requests, facts, groups = zip(*pairs, strict=True)
    # Small talk and anecdotes resemble many messages and bear on none.
    lures = [*(text for text, tags in DISCLOSED if tags["weight"] == 1), *ON_TOPICS]
    lures += [text for text, marks in MESSAGES if "!" in text and len(marks) < 2]
    return towers(
        ("request", "fact"),
        embed(requests),
        embed(facts),
        np.array(groups),
        embed(lures),
        12,
        hidden=512,
        rate=1e-3,
        batch=512,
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


def trait() -> Weights:
    plain = [*(text for text, _ in DISCLOSED), *ON_TOPICS]
    classes = [number for number, entry in enumerate(TRAITS) for _ in entry.lines] + [len(TRAITS)] * len(plain)
    shares = [1.0] * len(EPISODES) + [0.3] * len(plain)
    return classifier(
        "trait", statements(EPISODES + plain), np.array(classes)[:, None], [len(TRAITS) + 1], weights=shares, epochs=20
    )


def catalogue() -> dict[str, object]:
    ids = {entry.heading[0] for entry in TRAITS}
    traits = {
        id_: {"opposite": opposite if opposite in ids else None, "kind": kind, "pattern": pattern, "claim": claim}
        for id_, opposite, kind, _, pattern, claim in (entry.heading for entry in TRAITS)
    }
    topics = {entry.heading[0]: entry.heading[1] for entry in TOPICS}
    return {"traits": traits, "topics": topics, "situations": [entry.heading[0] for entry in SITUATIONS]}


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    weights: Weights = {}
    model = Heads(weights, catalogue())
    for step in (disclosure, tags, attribute, query, bearing, character, trait):
        print("Fitting", step.__name__, flush=True)
        weights |= step()
    weights |= relation(model)
    weights["topics"] = unit([embed([*topic.lines, *[topic.heading[0]] * 2]).mean(axis=0) for topic in TOPICS])
    weights["situations"] = unit([model.request(embed([*s.lines, *s.heading])).mean(axis=0) for s in SITUATIONS])
    np.savez_compressed(WEIGHTS, **{name: value.astype(np.float16) for name, value in weights.items()})
    CATALOGUE.write_text(json.dumps(catalogue(), indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    print(f"Wrote {WEIGHTS.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
