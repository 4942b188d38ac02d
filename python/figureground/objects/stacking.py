"""Which object hides which, by Angular Embedding of the objects and their ground."""

import numpy as np

from figureground._base.native import core
from figureground._base.types import Floats, Labels
from figureground.graphs.embedding import angular_embedding
from figureground.graphs.graph import Graph

_REACH = 3  # pixels from a border, at which the depth of each side is read
_LEAST_CONTACT = 4  # pixels of border
_TYPICAL_STEP, _FULL_STEP = 0.05, 0.3  # radians: of the scene's nearness, and of this embedding
_ANCHOR = 0.3  # the tie to an object's own nearness, beside a long border's 1


def stacked(
    labels: Labels, count: int, nearness: Floats
) -> tuple[list[int], list[tuple[int, int]]]:
    """The labels from back to front, and the pairs of them that touch."""
    area, total = core.region_sums(labels, count, nearness, 1)[1:].T
    lengths, steps = _borders(labels, count, nearness)
    first, second = np.nonzero(np.triu(lengths) >= _LEAST_CONTACT)
    length, smaller = lengths[first, second], np.minimum(area[first], area[second])
    ahead = _FULL_STEP * np.tanh(steps[first, second] / length / _TYPICAL_STEP)
    touching = np.minimum(length / np.sqrt(smaller), 2) / 2 * np.exp(1j * ahead)
    standing = _ANCHOR * np.exp(1j * (total / np.maximum(area, 1)).clip(-1, 1))
    graph = Graph.of_links(
        np.r_[first, :count], np.r_[second, [count] * count], np.r_[touching, standing], count + 1
    )
    order = angular_embedding(graph, n_vectors=1, threads=1).order[:count]
    pairs = zip((first + 1).tolist(), (second + 1).tolist(), strict=True)
    return (np.argsort(order, kind="stable") + 1).tolist(), list(pairs)


def _borders(labels: Labels, count: int, nearness: Floats) -> tuple[Floats, Floats]:
    """For each pair of objects, their border's length and the sum along it of the first's lead."""
    lengths, steps = np.zeros((2, count, count), np.float32)
    for owners, near in ((labels, nearness), (labels.T, nearness.T)):
        # Two masks that touch may leave a line of ground between them.
        above, below = owners[:-_REACH], owners[_REACH:]
        rows, columns = np.nonzero((above != below) & (above > 0) & (below > 0))
        pairs = above[rows, columns] - 1, below[rows, columns] - 1
        beyond = np.minimum(rows + 2 * _REACH, len(near) - 1)
        lead = near[np.maximum(rows - _REACH, 0), columns] - near[beyond, columns]
        np.add.at(lengths, pairs, 1 / _REACH)
        np.add.at(steps, pairs, lead / _REACH)
    return lengths + lengths.T, steps - steps.T
