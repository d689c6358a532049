"""Made-up tables on which boosting can go wrong. Each function gives training and test rows.

Run as a script, it writes them to the folder named, for reference/make_hard_scores.R.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit


def many_classes(seed):
    """Sixty classes, the rarest with a sixtieth of the commonest one's rows."""
    rng, shares = np.random.default_rng(seed), 1 / np.arange(1, 61)
    centres, y = 1.5 * rng.normal(size=(60, 5)), rng.choice(60, 4000, p=shares / shares.sum())
    data = pd.DataFrame(centres[y] + rng.normal(size=(4000, 5)), columns=[*"abcde"])
    data["y"] = [f"c{code}" for code in y]
    return data[:2000], data[2000:]


def few_positives(seed):
    """About 30 in 10,000 rows."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(40_000, 5)), columns=[*"abcde"])
    data["y"] = 1 * (rng.random(len(data)) < expit(2 * data.a + data.b - 8.1))
    return data[:10_000], data[10_000:]


def rare_category(seed):
    """About 6% positive, and a category of six levels is the only signal."""
    rng = np.random.default_rng(seed)
    data, codes = (
        pd.DataFrame(rng.normal(size=(5400, 4)), columns=[*"abcd"]),
        rng.integers(6, size=5400),
    )
    data["kind"] = np.array([*"pqrstu"])[codes]
    data["y"] = 1 * (rng.random(len(data)) < np.array([1, 1, 1, 1, 16, 16])[codes] / 100)
    return data[:400], data[400:]


SEEDS = {many_classes: range(2), few_positives: range(5), rare_category: range(10)}

if __name__ == "__main__":
    for make, seeds in SEEDS.items():
        for seed in seeds:
            both = pd.concat(make(seed), keys=[True, False], names=["train", None])
            both.reset_index(0).to_csv(f"{sys.argv[1]}/{make.__name__}-{seed}.csv", index=False)
