"""Fits the reviewer: `python training/train_reviewer.py FOLDER`, where the folder holds the people's text."""

import corpus
import human
import numpy as np
from adapting import Adapted, Sample, Target, arguments, train
from corpus import Statement
from reviewer_data import ReviewerData

from rootwise.models.bases import deberta_base
from rootwise.models.hub import DEBERTA
from rootwise.models.reviewer import LAYERS, Worth, statement_ids
from rootwise.records import AREAS

TRAITS = [entry.heading[0] for entry in corpus.entries("train", "traits")]


def sample(tokenizer: object, statement: Statement) -> Sample:
    ids = statement_ids(tokenizer, statement.text)
    allowed = [worth in statement.worths for worth in Worth._fields]
    allowed += [statement.area in (area, None) for area in AREAS]
    allowed += [statement.trait in (trait, None) for trait in TRAITS]
    return Sample(ids, [0] * len(ids), [Target(0, len(ids), np.array(allowed))])


def main() -> None:
    args = arguments(__doc__, epochs=4, rate=1.2e-3)
    texts, tokenizer = human.load(args.human), DEBERTA.tokenizer()
    data = ReviewerData([message for _, message in human.labelled(texts, "train")], human.read_alone(texts))
    model = Adapted(deberta_base(LAYERS), [len(Worth._fields), len(AREAS), len(TRAITS)], rank=24)

    def epoch(rng):
        return [sample(tokenizer, statement) for statement in data.epoch(rng)]

    train(model, epoch, args, [1.0, 0.5, 0.6], tokens=768)


if __name__ == "__main__":
    main()
