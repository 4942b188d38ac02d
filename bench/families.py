"""Families of graphs for the eigensolvers, each of about a given number of nodes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, spatial


class Problem(NamedTuple):
    confidence: Any
    ordering: sparse.csr_array | None = None


def _joined(first: Any, second: Any, nodes: int, weights: Any = 1.0) -> sparse.csr_array:
    apart = first != second
    weights = np.broadcast_to(weights, apart.shape)[apart]
    half = sparse.csr_array((weights, (first[apart], second[apart])), shape=(nodes, nodes))
    return sparse.csr_array(half + half.T)


def path(nodes: int, rng: np.random.Generator) -> Problem:
    return Problem(_joined(np.arange(nodes - 1), np.arange(1, nodes), nodes))


def grid(nodes: int, rng: np.random.Generator) -> Problem:
    side = path(round(nodes**0.5), rng).confidence
    return Problem(sparse.csr_array(sparse.kronsum(side, side)))


def _neighbours(points: np.ndarray, leeway: float = 0) -> Problem:
    nearest = spatial.KDTree(points).query(points, range(2, 12), eps=leeway, workers=-1)[1]
    return Problem(_joined(np.arange(len(points)).repeat(10), nearest.ravel(), len(points), 0.5))


def knn_2d(nodes: int, rng: np.random.Generator) -> Problem:
    return _neighbours(rng.random((nodes, 2)) * (1, 1.3))


def knn_3d(nodes: int, rng: np.random.Generator) -> Problem:
    return _neighbours(rng.normal(size=(nodes, 3)))


def knn_16d(nodes: int, rng: np.random.Generator) -> Problem:
    """Approximate neighbours, as exact ones would take hours at a million points."""
    return _neighbours(rng.normal(size=(nodes, 16)), leeway=4)


def power_law(nodes: int, rng: np.random.Generator) -> Problem:
    """Each node links to three earlier ones, with the odds that preferential attachment gives."""
    newcomers = np.arange(1, nodes).repeat(3)
    return Problem(
        _joined(newcomers, (newcomers * rng.random(len(newcomers)) ** 2).astype(int), nodes)
    )


def random(nodes: int, rng: np.random.Generator) -> Problem:
    return Problem(_joined(np.arange(nodes).repeat(5), rng.integers(nodes, size=5 * nodes), nodes))


def bipartite(nodes: int, rng: np.random.Generator) -> Problem:
    left = np.arange(nodes // 2).repeat(8)
    return Problem(_joined(left, rng.permutation(left) + nodes // 2, nodes // 2 * 2))


def block_model(nodes: int, rng: np.random.Generator) -> Problem:
    """Ten communities, with a tenth of the edges at random."""
    first, size = np.arange(nodes).repeat(8), nodes // 10
    within = (first // size * size + rng.integers(size, size=len(first))) % nodes
    stray = rng.random(len(first)) < 0.1
    return Problem(
        _joined(first, np.where(stray, rng.integers(nodes, size=len(first)), within), nodes)
    )


def _compared(first: Any, second: Any, skill: np.ndarray, rng: np.random.Generator) -> Problem:
    played = _joined(first, second, len(skill)).sign()
    p, q = sparse.triu(played).nonzero()
    margins = sparse.csr_array(
        (skill[p] - skill[q] + rng.normal(0, 0.3, len(p)), (p, q)), played.shape
    )
    return Problem(played, sparse.csr_array(margins - margins.T))


def league(nodes: int, rng: np.random.Generator) -> Problem:
    """A ranking from noisy comparisons of anyone with anyone."""
    first = np.arange(nodes).repeat(5)
    return _compared(first, rng.integers(nodes, size=len(first)), rng.random(nodes), rng)


def ladder(nodes: int, rng: np.random.Generator) -> Problem:
    """A ranking from noisy comparisons of near neighbours in rank."""
    first = np.arange(nodes).repeat(5)
    second = first + rng.integers(1, 20, len(first))
    second = np.where(second < nodes, second, 2 * first - second)
    return _compared(first, second, np.sort(rng.random(nodes)) * nodes / 100, rng)


def _kernel(points: np.ndarray, gamma: float) -> Problem:
    kernel = np.exp(-gamma * spatial.distance.cdist(points, points, "sqeuclidean"))
    np.fill_diagonal(kernel, 0)
    return Problem(kernel)


def wide_kernel(nodes: int, rng: np.random.Generator) -> Problem:
    centres = rng.normal(size=(5, 10))
    return _kernel(centres[rng.integers(5, size=nodes)] + rng.normal(size=(nodes, 10)), 0.1)


def narrow_kernel(nodes: int, rng: np.random.Generator) -> Problem:
    return _kernel(rng.random((nodes, 2)), 200)


Family = Callable[[int, np.random.Generator], Problem]

SPARSE: tuple[Family, ...] = (
    *(path, grid, knn_2d, knn_3d, knn_16d, power_law, random, bipartite, block_model),
    *(league, ladder),
)
DENSE: tuple[Family, ...] = (wide_kernel, narrow_kernel)
