"""Graphs that are hard for an eigensolver, and their dense solution."""

import numpy as np
from scipy import linalg, sparse, spatial

import figureground as fg


def joined(first, second, weights, nodes):
    half = sparse.coo_array((weights * np.ones(len(first)), (first, second)), shape=(nodes, nodes))
    return (half + half.T).tocsr()


def path(nodes, rng=None):
    return joined(np.arange(nodes - 1), np.arange(1, nodes), 1, nodes)


def cycle(nodes, rng=None):
    return joined(np.arange(nodes), (np.arange(nodes) + 1) % nodes, 1, nodes)


def star(nodes, rng):
    return joined(np.zeros(nodes - 1, int), np.arange(1, nodes), 1, nodes)


def spider(nodes, rng):
    """Thirty legs of one length, so most eigenvalues come 29 times."""
    nodes = nodes // 30 * 30 + 1
    return joined(np.maximum(np.arange(1, nodes) - 30, 0), np.arange(1, nodes), 1, nodes)


def complete(nodes, rng):
    return sparse.csr_array(1 - np.eye(nodes))


def expander(nodes, rng):
    others = np.concatenate([rng.permutation(nodes) for _ in range(3)])
    return joined(np.tile(np.arange(nodes), 3), others, rng.uniform(0.1, 1, 3 * nodes), nodes)


def power_law(nodes, rng, links=2):
    ends = [0, 1]
    for node in range(2, nodes):
        for pick in rng.integers(len(ends), size=links):
            ends += [node, ends[pick]]
    return joined(ends[::2], ends[1::2], 1, nodes)


def tree(nodes, rng):
    return power_law(nodes, rng, links=1)


def bipartite(nodes, rng):
    left = np.tile(np.arange(nodes // 2), 5)
    return joined(left, rng.permutation(left) + nodes // 2, 1, nodes // 2 * 2)


def grid(nodes, rng):
    side = path(int(nodes**0.5))
    return sparse.csr_array(sparse.kronsum(side, side))


def wide_weights(nodes, rng):
    half = sparse.triu(grid(nodes, rng)).tocoo()
    return joined(half.row, half.col, 10 ** rng.uniform(-30, 0, half.nnz), half.shape[0])


def uneven_weights(nodes, rng):
    return wide_weights(nodes, rng).power(0.2)


def fading(nodes, rng):
    """A grid whose confidences fall by thirty decades from one end to the other."""
    plain = grid(nodes, rng)
    scale = sparse.diags_array(np.logspace(0, -15, plain.shape[0]))
    return (scale @ plain @ scale).tocsr()


def self_loops(nodes, rng):
    plain = grid(nodes, rng)
    return (plain + sparse.diags_array(10 ** rng.uniform(-1, 3, plain.shape[0]))).tocsr()


def cliques(nodes, rng):
    """Cliques of ten in a weakly joined chain."""
    count = nodes // 10
    blocks = sparse.block_diag([complete(10, rng)] * count)
    return (blocks + 1e-3 * path(10 * count)).tocsr()


def islands(nodes, rng):
    """A grid in which a few pairs of nodes are all but cut off."""
    plain = grid(nodes, rng).tocoo()
    first = rng.choice(plain.shape[0] - 1, 12, replace=False)
    island = np.zeros(plain.shape[0])
    island[first] = island[first + 1] = first + 1
    plain.data = np.where(island[plain.row] == island[plain.col], 1, 1e-4)
    return plain.tocsr()


def pixels(nodes, rng):
    side = int(nodes**0.5)
    return fg.intervening_contour(rng.random((side, side)) ** 8, radius=3)


def neighbours(nodes, rng, dimensions=2):
    points = rng.normal(size=(nodes, dimensions))
    distance, nearest = spatial.KDTree(points).query(points, range(2, 9))
    weights = np.exp(-((distance / distance.mean()) ** 2)).ravel()
    return joined(np.arange(nodes).repeat(7), nearest.ravel(), weights, nodes)


def neighbours_in_ten_dimensions(nodes, rng):
    return neighbours(nodes, rng, 10)


def pieces(nodes, rng):
    """Components of all sizes, and nodes with no edge, shuffled."""
    parts = [expander(nodes // 2, rng), cycle(nodes // 3), path(2), path(5), np.zeros((3, 3))]
    whole = sparse.csr_array(sparse.block_diag(parts))
    shuffle = rng.permutation(whole.shape[0])
    return whole[shuffle][:, shuffle]


def _with_outlying_pairs(core, rng):
    """Six pairs of nodes, each tied on by about 1e-5."""
    nodes = core.shape[0]
    first = nodes + 2 * np.arange(6)
    ties = joined(first, rng.integers(nodes, size=6), 1e-5 * np.arange(1, 7), nodes + 12)
    return (sparse.block_diag([core, *[path(2)] * 6]) + ties).tocsr()


def loose_power_law(nodes, rng):
    return _with_outlying_pairs(power_law(nodes, rng, links=3), rng)


def loose_grid(nodes, rng):
    return _with_outlying_pairs(grid(nodes, rng), rng)


def block_model(nodes, rng, blocks=8, between=0.05):
    first, size = np.arange(nodes).repeat(5), nodes // blocks
    within = (first // size * size + rng.integers(size, size=len(first))) % nodes
    stray = joined(np.arange(nodes), rng.permutation(nodes), between, nodes)
    return joined(first, within, 1, nodes) + stray


def many_clusters(nodes, rng):
    """More tiny eigenvalues, close together, than any block holds."""
    return block_model(nodes, rng, 50, 1e-4)


def lollipop(nodes, rng):
    tail = sparse.block_diag([sparse.csr_array((nodes // 2,) * 2), path(nodes - nodes // 2)])
    head = sparse.block_diag(
        [expander(nodes // 2 + 1, rng), sparse.eye_array(nodes - nodes // 2 - 1)]
    )
    return (head + tail).tocsr()


def ladder(nodes, rng):
    """A ranking in which only near neighbours meet."""
    first = np.arange(nodes).repeat(5)
    return joined(first, np.minimum(first + rng.integers(1, 8, len(first)), nodes - 1), 1, nodes)


def kernel(nodes, rng, gamma=0.5):
    points = rng.normal(size=(nodes, 2))
    weights = np.exp(-gamma * spatial.distance.cdist(points, points, "sqeuclidean"))
    return sparse.csr_array(weights - np.eye(nodes))


def narrow_kernel(nodes, rng):
    return kernel(nodes, rng, 30)


def vanishing_kernel(nodes, rng):
    """Its weights run down to the least that a double holds."""
    return kernel(nodes, rng, 3000)


KINDS = [
    *(path, cycle, star, spider, complete, expander, power_law, tree, bipartite, grid),
    *(wide_weights, uneven_weights, fading, self_loops, cliques, islands, pixels),
    *(neighbours, neighbours_in_ten_dimensions, pieces, loose_power_law, loose_grid),
    *(block_model, many_clusters, lollipop, ladder, kernel, narrow_kernel, vanishing_kernel),
]


def phases(confidence, rng, largest):
    """A random Θ on the edges of `confidence`."""
    half = sparse.triu(confidence, 1).tocsr()
    half.data = rng.uniform(-largest, largest, half.nnz)
    return half - half.T


def laplacian(confidence, ordering):
    """Dense L, and the diagonal of D."""
    measurements = sparse.csr_array(confidence).toarray()
    degrees = measurements.sum(axis=1)
    if ordering is not None:
        measurements = measurements * np.exp(1j * ordering.toarray())
    return np.diag(degrees) - measurements, degrees


def normalised(matrix, degrees):
    kept = degrees > 0
    scale = degrees[kept] ** -0.5
    return matrix[kept][:, kept] * scale * scale[:, None]


def spectrum(confidence, ordering=None):
    # An exact scaling, which keeps subnormal weights from being rounded by their phases.
    lifted = confidence * 2.0**100 if confidence.data.min() < 1e-290 else confidence
    return linalg.eigvalsh(normalised(*laplacian(lifted, ordering)))
