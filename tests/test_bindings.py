"""No argument to a binding can corrupt memory: each call returns, or raises."""

import inspect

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
LINES, GREY = np.uint8(PLANE > 0.7), np.uint8(255 * PLANE)
HINTS, TRIMAP = np.uint8([0, 0, 0, 1, 2, 3])[GREY % 6], np.uint8([0, 128, 255])[GREY % 3]
LARGE, RGBA = BYTES.repeat(2, axis=0).repeat(2, axis=1), np.zeros((18, 22, 4), np.uint8)
LINKS = np.column_stack(core.find_borders(LEAVES, 1)[:2]) - 1
GUIDANCE = (LEAVES - 1, LINKS, np.ones(len(LINKS)), rng.normal(size=TREE[0]), PLANE)
STOPPING = (5, 0.01)
THRESHOLDS = np.float32([0.2, 0.5, 0.8])
FRAME = rng.integers(0, 256, (40, 50, 3), np.uint8)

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
    "fill_masked": (BYTES, MASK, 1),
    "region_graph": (LEAVES, TREE[0], PLANE, VECTORS, PLANE, 0.1, *ORDERING, 1),
    "region_boxes": (LEAVES, TREE[0]),
    "connected_pieces": (LEAVES,),
    "merge_to_superpixels": (LEAVES, np.arange(TREE[0] + 1), TREE, 3, 1),
    "extract_kde": (BYTES, HINTS, (4.0, 5.0, 3.0, 4.0), [0.5], PLANE, 0, *STOPPING, 1),
    "extract_guided": (BYTES, HINTS, *GUIDANCE, 0.5, 0.5, 1.0, 1.0, 0, *STOPPING, 1),
    "colour_log_ratio": (RGB[0], PLANE[0], (0.1, 0.1, 0.1), BYTES, 1),
    "tiled_basins": (LEAVES, PLANE, 4),
    "remove_specks": (LINES.copy(), 3.0, 1),
    "halve": (BYTES, 1),
    "upsample_along_edges": (PLANE, BYTES, LARGE, 0.5, 0.5, 1),
    "upsample_to_mask": (PLANE, BYTES, LARGE, 0.5, 0.5, 1),
    "cut_out": (BYTES, PLANE > 0.5, MASK, 1),
    "solve_matte": (BYTES, TRIMAP, 1),
    "overlay_matte": (ORIENTED[..., :7], PLANE, 1, 2, 17, 15, LARGE, RGBA, 1),
    "backward_flow": (FRAME, np.roll(FRAME, 2, axis=1), 0.0, 1.0, 1),
    "nearest_cosines": (FRAME.astype(np.float32), np.eye(3, dtype=np.float32)),
    "thin_lines": (LINES,),
    "match_pixels": (LINES, LINES[::-1], 2.0),
    "count_boundary_matches": ([(PLANE, [LINES], THRESHOLDS, 2.0)], 1),
    "score_partitions": ([LEAVES], [LEAVES[::-1]]),
    "score_hierarchy": (core.to_ucm2(LEAVES, TREE, 1), THRESHOLDS, [LEAVES]),
    "count_ordered_pairs": (PLANE, LEAVES, LINES),
}


def spoilt(value):
    if isinstance(value, tuple):
        for i, part in enumerate(value):
            yield from ((*value[:i], bad, *value[i + 1 :]) for bad in spoilt(part))
    elif isinstance(value, list):
        yield from ([], [0], [np.nan], [1e30])
        yield from ([*value, bad] for bad in spoilt(value[0]))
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
        if value.dtype == np.uint8:
            yield np.full_like(value, 255)
    yield None


def test_every_binding_is_listed():
    assert set(CALLS) == {name for name, value in vars(core).items() if inspect.isroutine(value)}


@pytest.mark.parametrize("name", CALLS)
def test_bad_arguments_are_survived(name):
    function, arguments = getattr(core, name), CALLS[name]
    function(*arguments)
    refused = 0
    for bad in spoilt(arguments):
        try:
            function(*(bad or ()))
        except ValueError, TypeError, core.ConvergenceError:
            refused += 1
    # These two take one plane of any size and values, so only its rank or absence can be wrong.
    assert refused >= (4 if name in ("connected_pieces", "thin_lines") else 5)


@pytest.mark.parametrize(
    ("name", "position", "bad"),
    [
        ("region_graph", 0, LEAVES + 1),
        ("region_graph", 0, -LEAVES),
        ("region_graph", 2, PLANE.T),
        ("region_graph", 3, RGB),
        ("region_graph", 5, np.nan),
        ("region_boxes", 0, LEAVES + 1),
        ("merge_to_superpixels", 0, LEAVES + 1),
        ("merge_to_superpixels", 1, np.arange(TREE[0] + 1) + 1),
        ("fill_masked", 1, MASK.T),
        ("extract_kde", 1, HINTS.T),
        ("extract_kde", 3, [np.nan]),
        ("extract_guided", 2, LEAVES),
        ("extract_guided", 3, LINKS + 1),
        ("extract_guided", 4, np.full(len(LINKS), np.nan)),
        ("colour_log_ratio", 1, PLANE[0, 1:]),
        ("colour_log_ratio", 2, (np.nan, 0.1, 0.1)),
        ("tiled_basins", 0, LEAVES.T),
        ("tiled_basins", 2, 0),
        ("halve", 0, GREY),
        ("upsample_along_edges", 3, np.nan),
        ("upsample_to_mask", 0, PLANE.T),
        ("cut_out", 1, MASK.T),
        ("solve_matte", 1, TRIMAP.T),
        ("overlay_matte", 0, RGB),
        ("overlay_matte", 0, np.nan * ORIENTED[..., :7]),
        ("overlay_matte", 4, 18),
        ("backward_flow", 1, FRAME[1:]),
        ("backward_flow", 2, np.nan),
        ("nearest_cosines", 1, PLANE),
        ("match_pixels", 1, LINES.T),
        ("match_pixels", 2, np.nan),
        ("count_boundary_matches", 0, [(PLANE, [LINES.T], THRESHOLDS, 2.0)]),
        ("score_partitions", 0, [-LEAVES]),
        ("score_hierarchy", 0, PLANE),
        ("count_ordered_pairs", 1, -LEAVES),
    ],
)
def test_what_has_no_answer_is_refused(name, position, bad):
    arguments = list(CALLS[name])
    arguments[position] = bad
    with pytest.raises(ValueError, match=r"must|needs|expected|out of range"):
        getattr(core, name)(*arguments)
