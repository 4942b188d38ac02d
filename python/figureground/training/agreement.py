"""How far people agree that there is a boundary, and regression towards that."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, optimize, special

from figureground import metrics
from figureground.training.datasets import Example

Doubles = NDArray[np.float64]

_SLACK = 2.5  # pixels: about how far from a person's boundary the benchmark still gives credit


def share_drawn(example: Example, where: NDArray[np.bool_]) -> Doubles:
    """At the pixels of `where`, the share of people who drew a boundary there or close by."""
    share = np.zeros(np.count_nonzero(where))
    for labels in example.segmentations:
        if (drawn := metrics.boundary_map(labels)).any():
            share += np.exp(-0.5 * (ndimage.distance_transform_edt(~drawn)[where] / _SLACK) ** 4)
    return share / len(example.segmentations)


def rising_logistic(features: Doubles, share: Doubles) -> tuple[Doubles, float]:
    """The weights w ≥ 0 and the offset b for which expit(features · w − b) fits `share` best."""
    design = np.column_stack([features, -np.ones(len(features))])

    def loss(x: Doubles) -> tuple[float, Doubles]:
        logit = design @ x
        slope = (special.expit(logit) - share) @ design / len(share)
        return np.mean(np.logaddexp(0, logit) - share * logit), slope

    start = design.any(axis=0).astype(np.float64)
    bounds = [(0, None)] * features.shape[1] + [(None, None)]
    fitted = optimize.minimize(loss, start, jac=True, bounds=bounds, tol=1e-10).x
    return fitted[:-1], float(fitted[-1])
