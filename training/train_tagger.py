"""Fits the tagger: `python training/train_tagger.py FOLDER`, where the folder holds the people's text."""

import gzip
import json
from collections.abc import Mapping, Sequence

import corpus
import human
import numpy as np
from adapting import Adapted, Sample, Target, arguments, train
from tagger_data import TaggerData, clause_tags

from rootwise.models.bases import minilm_base
from rootwise.models.hub import MINILM
from rootwise.models.tagger import outputs, windows

SHARES = {"grade": 2.0, "joins": 0.7, "trait": 1.0, "attribute": 0.8, "weight": 0.5, "emotion": 0.2}
SHARES |= {"kind": 1.2, "applies": 2.0}


def samples(tokenizer: object, message: corpus.Marked, classes: Mapping[str, Sequence[object]]) -> list[Sample]:
    labelled = clause_tags(message)
    allowed = iter(
        np.array([name not in tags or value in tags[name] for name, values in classes.items() for value in values])
        for _, tags in labelled
    )
    return [
        Sample(window.ids, window.segments, [Target(*tokens, next(allowed)) for tokens in window.clauses])
        for window in windows(tokenizer, message.text, [span for span, _ in labelled], message.before)
    ]


def main() -> None:
    args = arguments(__doc__, epochs=4, rate=6e-4)
    texts = human.load(args.human)
    labelled = list(human.labelled(texts, "train"))
    real = [message for _, message in labelled]
    replies = [line for source, message in labelled if source not in human.CHATS for line in message.before.split("\n")]
    rows = gzip.decompress((args.human / "oasst_non_english.jsonl.gz").read_bytes()).splitlines()
    data = TaggerData(real, [json.loads(row)["text"] for row in rows], replies)
    classes = outputs([entry.heading[0] for entry in corpus.entries("train", "traits")])
    tokenizer = MINILM.tokenizer()
    model = Adapted(minilm_base(), [len(values) for values in classes.values()], rank=48)

    def epoch(rng):
        return [sample for message in data.epoch(rng) for sample in samples(tokenizer, message, classes)]

    train(model, epoch, args, [SHARES.get(name, 0.4) for name in classes])


if __name__ == "__main__":
    main()
