"""How near each part of a scene is, from what it hides and from where it stands."""

import numpy as np

from figureground._base.native import core
from figureground._base.types import Floats
from figureground.graphs.embedding import angular_embedding
from figureground.graphs.graph import Graph
from figureground.segmentation.hierarchy import Hierarchy

N = dict(occlusion=0.5, slope=0.5, anchor=3.0, rho=0.3, across=1.0, floor=0.02)


def nearness(hierarchy: Hierarchy, order: Floats, threads: int) -> Floats:
    """Angular Embedding of the leaves, and of one more node for the ground that they stand on.

    Leaves that touch differ by their step in the order, and by the slope of the ground between them.
    Each is also tied, weakly, to the nearness of the ground at its own height in the picture, which
    keeps small errors in the order from adding up across the scene.
    """
    leaves, count = hierarchy.leaves, hierarchy.n_leaves
    down = ((np.arange(len(leaves), dtype=np.float32) + 0.5) / len(leaves) - 0.5)[:, None]
    rows = np.ascontiguousarray(np.broadcast_to(down, leaves.shape))
    sums = [core.region_sums(leaves, count, values, threads)[1:] for values in (order, rows)]
    area = sums[0][:, 0]
    angle, height = (total[:, 1] / area for total in sums)

    first, second, length = core.find_borders(leaves, threads)
    level = core.levels_between(hierarchy.tree, first, second)
    first, second = first - 1, second - 1
    joined = np.exp(-level / N["rho"])
    steps = N["occlusion"] * (angle[first] - angle[second]) + N["slope"] * (
        height[first] - height[second]
    ) * (joined + N["across"] * (1 - joined))
    touching = length / np.sqrt(area.sum()) * (joined + N["floor"]) * np.exp(1j * steps.clip(-1, 1))
    standing = N["anchor"] * area / area.sum() * np.exp(1j * N["slope"] * height)
    graph = Graph.of_links(
        np.r_[first, :count], np.r_[second, [count] * count], np.r_[touching, standing], count + 1
    )
    near = angular_embedding(graph, n_vectors=1, tol=0.01, threads=threads).order[:count]

    # Within a leaf the ground's slope goes on, which keeps a floor from becoming a staircase.
    flat = near - np.average(near, weights=area) - N["slope"] * height
    result = np.r_[0, flat].astype(np.float32)[leaves]
    result += np.float32(N["slope"]) * down
    return result * (leaves > 0)
