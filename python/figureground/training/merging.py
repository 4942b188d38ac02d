"""Fits the merge classifier of `regroup`."""

import numpy as np
from scipy import optimize, special

from figureground._base.types import Floats
from figureground.training.agreement import Doubles

_HIDDEN, _SAMPLES = 12, 40_000
_DECAY, _LINEAR_DECAY = 2e-3, 1e-4


def fit_merging(samples: Doubles) -> Floats:
    """From rows of `core.border_samples` to `Cues.merge_weights`.

    It is logistic regression plus a heavily damped hidden layer, so it strays little on pictures
    unlike those that it saw.
    """
    random = np.random.default_rng(0)
    lengths = samples[:, -1].astype(np.float64)
    drawn = samples[random.choice(len(samples), _SAMPLES, p=lengths / lengths.sum())]
    features, share = drawn[:, :-2].astype(np.float64), drawn[:, -2]
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-2
    x = np.column_stack([(features - mean) / deviation, np.ones(_SAMPLES)])
    hidden_size = _HIDDEN * x.shape[1]
    decay = np.repeat((_DECAY, _LINEAR_DECAY, _DECAY), (hidden_size, x.shape[1], _HIDDEN))

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        rows, mix = weights[:-_HIDDEN].reshape(_HIDDEN + 1, -1), weights[-_HIDDEN:]
        hidden = np.maximum(x @ rows[:-1].T, 0)
        logit = x @ rows[-1] + hidden @ mix
        error = (special.expit(logit) - share) / _SAMPLES
        slope = np.r_[
            (((hidden > 0) * mix * error[:, None]).T @ x).ravel(), error @ x, error @ hidden
        ]
        entropy = np.mean(np.logaddexp(0, logit) - share * logit)
        return entropy + decay @ weights**2 / 2, slope + decay * weights

    start = random.normal(0, 0.15, len(decay))
    fitted = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 150}).x
    rows = fitted[:-_HIDDEN].reshape(_HIDDEN + 1, -1)  # a view: fold the scaling in
    rows[:, :-1] /= deviation
    rows[:, -1] -= rows[:, :-1] @ mean
    return fitted.astype(np.float32)
