"""How near each part of a scene is, from what it hides and from where it stands."""

import numpy as np

from figureground._base.native import core
from figureground._base.types import Floats
from figureground.graphs.embedding import angular_embedding
from figureground.graphs.graph import Graph
from figureground.segmentation.hierarchy import Hierarchy

_OCCLUSION = 0.3  # of a step in the order, that is a step in nearness
_SLOPE = 0.5  # radians from the top of the picture to its bottom
_STANDING = 3.0  # the weight of all the ties to the ground; a border across the picture has 1
_LEVEL_SCALE = 0.5  # a border's weight falls by e for each rise of this in its level


def nearness(hierarchy: Hierarchy, order: Floats, threads: int) -> Floats:
    """Angular Embedding of the leaves, and of one more node for the ground that they stand on.

    Leaves that touch differ by their step in the order, and by the slope of the ground.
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
    steps = _OCCLUSION * (angle[first] - angle[second]) + _SLOPE * (height[first] - height[second])
    touching = length / np.sqrt(area.sum()) * np.exp(-level / _LEVEL_SCALE + 1j * steps.clip(-1, 1))
    standing = _STANDING * area / area.sum() * np.exp(1j * _SLOPE * height)
    graph = Graph.of_links(
        np.r_[first, :count], np.r_[second, [count] * count], np.r_[touching, standing], count + 1
    )
    near = angular_embedding(graph, n_vectors=1, tol=0.01, threads=threads).order[:count]

    # Within a leaf the ground's slope goes on, which keeps a floor from becoming a staircase.
    flat = near - np.average(near, weights=area) - _SLOPE * height
    result = np.r_[0, flat].astype(np.float32)[leaves]
    result += np.float32(_SLOPE) * down
    return result * (leaves > 0)
