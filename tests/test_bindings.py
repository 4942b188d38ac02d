"""No argument to a binding can corrupt memory: each call returns, or raises."""

import numpy as np
import pytest

from figureground._base.native import core

rng = np.random.default_rng(0)
PLANE, VECTORS, RGB, ORIENTED = (rng.random((9, 11, n), np.float32).squeeze() for n in (1, 2, 3, 8))
MASK, BYTES = PLANE < 0.9, np.uint8(255 * RGB)
LEAVES, MERGES, LEVELS = core.owt_ucm(ORIENTED, None, 0, 1)
TREE = (int(LEAVES.max()), MERGES, LEVELS)
ORDERING = (0.1, 0.4, 0.3, [2.0])
GRAPH = core.pixel_graph(PLANE, VECTORS, None, None, 0.3, 1, *ORDERING, 1)
MAPS = (PLANE, PLANE, PLANE, PLANE, ORIENTED, ORIENTED)

CALLS = {
    "gaussian_blur": (RGB, 1.5, 1),
    "channel_maximum": (RGB, 1),
    "resize": (RGB, 5, 20, 1),
    "to_lab": (RGB, 1),
    "multiscale_contours": (RGB, np.ones((1, 12)), MASK, 1),
    "estimate_normals": (PLANE, 1),
    "orient": (PLANE, VECTORS, 0.7, 1),
    "thin_contours": (ORIENTED, 1),
    "geometric_blur": (PLANE, PLANE, np.arange(9), 1),
    "shapeme_features": (PLANE, PLANE, np.arange(9), np.ones((3, 204)), 1),
    "pixel_graph": (PLANE, VECTORS, PLANE, MASK, 0.1, 2, *ORDERING, 1),
    "ordering_links": (PLANE, VECTORS, PLANE, MASK, *ORDERING, 1),
    "embed_single": (*GRAPH, 3, 0.02, False, 20, True, 1),
    "embed_double": (*GRAPH, 3, 0.02, core.has_spectra, 20, False, 1),
    "embed_dense": (np.ones((70, 70)), 2, 0.02, False, 20, 1),
    "spectral_weights": (np.arange(3.0),),
    "spectral_contours": (RGB + 1j, np.ones(3), 8, MASK, 1),
    "mix_contours": (ORIENTED, ORIENTED.copy(), 0.2, 0.5, 1),
    "owt_ucm": (ORIENTED, MASK, 5.0, 1),
    "region_sums": (LEAVES, TREE[0], RGB, 1),
    "region_byte_sums": (LEAVES, TREE[0], BYTES, 1),
    "find_borders": (LEAVES, 1),
    "relabel": (LEAVES, np.arange(TREE[0] + 1), 1),
    "to_ucm2": (LEAVES, TREE, 1),
    "corner_levels": (LEAVES, TREE, 1),
    "regroup": (LEAVES, TREE, MAPS, np.ones(13 * 14 + 12), 1),
    "border_samples": (LEAVES, TREE, MAPS, PLANE, 1),
    "from_ucm2": (PLANE,),
    "regions_after": (TREE, 2),
    "levels_between": (TREE, LEAVES[0], LEAVES[1]),
    "enlarge": (BYTES, LEAVES, PLANE, TREE, BYTES.repeat(2, axis=0), MASK.repeat(2, axis=0), 1),
}


def spoilt(value):
    if isinstance(value, tuple):
        for i, part in enumerate(value):
            yield from ((*value[:i], bad, *value[i + 1 :]) for bad in spoilt(part))
    elif isinstance(value, list):
        yield from ([], [0], [np.nan], [1e30])
    elif isinstance(value, float):
        yield from (0.0, -1.0, 1e-30, 1e30, np.nan, np.inf)
    elif isinstance(value, int):
        yield from (0, -1, 2000, -(2**31), 2**62)
    else:
        yield from (value[:0], value[:1], value[:-1], value[..., :0], value[..., :1], value[0])
        yield from (value[..., None, None], value.T, value[::-1], np.zeros_like(value))
        extremes = (-1, 50, 2**31 - 1) if value.dtype.kind == "i" else (-1, 1e38, np.nan, np.inf)
        for extreme in extremes if value.dtype.kind in "ifc" else ():
            one = value.copy()
            one.flat[one.size // 2] = extreme
            yield from (one, np.full_like(value, extreme))
    yield None


@pytest.mark.parametrize("name", CALLS)
def test_bad_arguments_are_survived(name):
    function, arguments = getattr(core, name), CALLS[name]
    function(*arguments)
    refused = 0
    for bad in spoilt(arguments):
        try:
            function(*(bad or ()))
        except (ValueError, TypeError, core.ConvergenceError):
            refused += 1
    assert refused >= 5
