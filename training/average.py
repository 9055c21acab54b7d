"""Averages weights that were trained on from the same start: `python training/average.py OUT.npz A.npz B.npz ...`.

Each run makes its own confident mistakes on unfamiliar text, and the average makes fewer.
"""

import sys

import numpy as np

if __name__ == "__main__":
    runs = [np.load(path) for path in sys.argv[2:]]
    means = {name: np.mean([run[name] for run in runs], axis=0, dtype=np.float32) for name in runs[0].files}
    np.savez_compressed(sys.argv[1], **{name: mean.astype(np.float16) for name, mean in means.items()})
