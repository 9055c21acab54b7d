"""Fits the pair judge: `python training/train_judge.py FOLDER`, where the folder holds the people's text."""

import argparse
from pathlib import Path

import human
import numpy as np
import torch
from adapting import Adapted, Sample, Target, fit
from judge_data import JudgeData

from rootwise.models.bases import deberta_base
from rootwise.models.hub import DEBERTA
from rootwise.models.judge import RELATIONS, VERDICTS, pair_ids


def sample(tokenizer: object, label: str, first: str, second: str) -> Sample:
    ids = pair_ids(tokenizer, first, second)
    allowed = [value == label or label not in values for values in (RELATIONS, VERDICTS) for value in values]
    return Sample(ids, [0] * len(ids), [Target(0, len(ids), np.array(allowed))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("human", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--rate", type=float, default=1e-3)
    parser.add_argument("--resume", type=Path)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    data, tokenizer = JudgeData(human.load(args.human)), DEBERTA.tokenizer()
    model = Adapted(deberta_base(), [len(RELATIONS), len(VERDICTS)], rank=24, frozen=3)
    if args.resume:
        model.resume(dict(np.load(args.resume)))

    def epoch(rng):
        return [sample(tokenizer, *pair) for pair in data.epoch(rng)]

    for _ in fit(model, epoch, args.epochs, args.rate, [1.0, 1.0], tokens=768):
        np.savez_compressed(args.out, **{name: value.astype(np.float16) for name, value in model.export().items()})


if __name__ == "__main__":
    main()
