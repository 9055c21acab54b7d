"""Fits the pair judge: `python training/train_judge.py FOLDER`, where the folder holds the people's text."""

import human
import numpy as np
from adapting import Adapted, Sample, Target, arguments, train
from judge_data import JudgeData

from rootwise.models.bases import deberta_base
from rootwise.models.hub import DEBERTA
from rootwise.models.judge import OUTPUTS, pair_ids


def sample(tokenizer: object, label: str, first: str, second: str) -> Sample:
    ids = pair_ids(tokenizer, first, second)
    allowed = [value == label or label not in values for values in OUTPUTS for value in values]
    return Sample(ids, [0] * len(ids), [Target(0, len(ids), np.array(allowed))])


def main() -> None:
    args = arguments(__doc__, epochs=2, rate=1e-3)
    data, tokenizer = JudgeData(human.load(args.human)), DEBERTA.tokenizer()
    model = Adapted(deberta_base(), [len(values) for values in OUTPUTS], rank=24, frozen=3)

    def epoch(rng):
        return [sample(tokenizer, *pair) for pair in data.epoch(rng)]

    train(model, epoch, args, [1.0] * len(OUTPUTS), tokens=768)


if __name__ == "__main__":
    main()
