"""The watershed and the UCM, on grids that a reader can check and against peers."""

import higra
import numpy as np
import pytest
import shapes
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import io, ndimage
from scipy.cluster import hierarchy as clusters
from skimage import measure

import figureground as fg


def unoriented(edges, **options):
    return fg.owt_ucm(np.dstack([edges, edges]), **options)


def random_hierarchy(shape=(24, 30), **options):
    edges = np.random.default_rng(0).random(shape, np.float32)
    return edges, unoriented(edges, **options)


def test_one_row():
    hierarchy = unoriented([[0, 0.1, 0.8, 0.2, 0, 0.4, 0.1]])
    assert hierarchy.leaves.tolist() == [[1, 1, 1, 2, 2, 2, 3]]
    assert hierarchy.merges.tolist() == [[1, 2], [0, 3]]
    np.testing.assert_allclose(hierarchy.levels, [0.4, 0.8])
    assert hierarchy.cut(threshold=0.39).max() == 3
    assert hierarchy.cut(threshold=0.4).tolist() == [[1, 1, 1, 2, 2, 2, 2]]
    np.testing.assert_allclose(hierarchy.to_linkage(), [[1, 2, 0.4, 2], [0, 3, 0.8, 3]])
    np.testing.assert_allclose(hierarchy.to_ucm2(), [[0] * 6 + [0.8, *[0] * 5, 0.4, 0, 0]] * 3)


def test_a_strong_contour_lends_nothing_to_the_arcs_that_end_on_it():
    oriented = np.zeros((9, 7, 2))
    oriented[:, 3, 0], oriented[4, :, 1] = 0.9, 0.2
    np.testing.assert_allclose(fg.owt_ucm(oriented).levels, [0.2, 0.2, 0.9], atol=0.03)
    assert unoriented(oriented.max(axis=2)).levels[:2].max() > 0.35


def test_leaves_are_the_basins_of_steepest_descent():
    edges, hierarchy = random_hierarchy()
    surface = edges + 0.05 * ndimage.gaussian_filter(edges, 2.5, mode="nearest", radius=7)
    walled = np.pad(surface, 1, constant_values=np.inf)
    minima = np.zeros(edges.shape, int)
    for start in np.ndindex(edges.shape):
        r, c = np.add(start, 1)
        for _ in range(50):
            r, c = min(
                (r, c), (r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1), key=walled.__getitem__
            )
        minima[start] = r * 100 + c
    assert shapes.same_partition(hierarchy.leaves, minima)


def test_merging_is_higras_average_linkage():
    edges, hierarchy = random_hierarchy()
    grid = higra.get_4_adjacency_graph(edges.shape)
    cracks = higra.weight_graph(grid, edges, higra.WeightFunction.max).astype(float)
    rag = higra.make_region_adjacency_graph_from_labelisation(grid, hierarchy.leaves)
    tree, levels = higra.binary_partition_tree_average_linkage(
        rag,
        higra.rag_accumulate_on_edges(rag, higra.Accumulators.mean, cracks),
        higra.rag_accumulate_on_edges(rag, higra.Accumulators.counter, cracks),
    )
    expected = higra.graph_4_adjacency_2_khalimsky(
        grid, higra.saliency(tree, levels), add_extra_border=True
    )
    np.testing.assert_allclose(hierarchy.to_ucm2()[1:-1, 1:-1], expected[1:-1, 1:-1], atol=1e-5)


def test_small_area_weakens_specks_more_than_large_regions():
    labels = np.zeros((40, 40), int)
    labels[:, 20:], labels[5:9, 5:9] = 1, 2
    edges = shapes.outline(labels) * np.where(labels == 2, 0.9, 0.7)
    for small_area, kept in ((0, labels == 2), (30, labels == 1)):
        cut = unoriented(edges, small_area=small_area).cut(n_regions=2)
        assert (cut[6, 6] != cut[30, 5]) == kept[6, 6]
        assert (cut[30, 30] != cut[30, 5]) == kept[30, 30]


def edge_map(style, truth):
    rng = np.random.default_rng(0)
    thin = shapes.outline(truth)
    distance = ndimage.distance_transform_edt(~thin)
    if "gaps" in style:
        thin = thin & ~ndimage.binary_dilation(thin & (rng.random(thin.shape) < 0.04))
    if "thin" in style:
        return thin
    if "band" in style:
        return distance <= 2
    thick = np.exp(-(distance**2) / 8)
    return (0.8 * thick + 0.15 * rng.random(thin.shape)) if "noisy" in style else thick


@pytest.mark.parametrize("style", ["thin", "thin with gaps", "thick", "thick and noisy", "band"])
@pytest.mark.parametrize("seed", [0, 1])
def test_your_own_edge_map_gives_its_regions(style, seed):
    truth = shapes.stacked(seed, (108, 144))
    edges = edge_map(style, truth)
    hierarchy = fg.owt_ucm(edges, small_area=20 if "noisy" in style else 0)
    assert shapes.covering(hierarchy.cut(n_regions=5), truth) > 0.93
    scene = fg.segment(None, cues=fg.Cues(edges), threads=1)
    assert shapes.covering(scene.regions(n_regions=5).labels, truth) > 0.93
    assert not scene.order.any()


@st.composite
def hierarchies(draw):
    """With ties, plateaus and masks."""
    shape = draw(array_shapes(min_dims=2, max_dims=2, max_side=14))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    steps = draw(st.sampled_from([1, 3, 1000]))
    edges = rng.integers(0, steps + 1, (*shape, draw(st.sampled_from([1, 3, 8])))) / steps
    mask = ~draw(arrays(bool, shape, fill=st.just(False)))
    mask[0, 0] = True
    return fg.owt_ucm(edges, mask=mask, small_area=draw(st.sampled_from([0, 20]))), mask


@given(hierarchies())
def test_cuts_are_nested_connected_and_exactly_as_many_as_asked(case):
    hierarchy, mask = case
    parts, finer = ndimage.label(mask)[1], hierarchy.leaves
    for count in range(hierarchy.n_leaves + 1, 0, -1):
        labels = hierarchy.cut(n_regions=count)
        assert labels.max() == np.clip(count, parts, hierarchy.n_leaves)
        np.testing.assert_array_equal(labels > 0, mask)
        np.testing.assert_array_equal(labels, measure.label(labels, connectivity=1))  # raster order
        assert len(np.unique(finer * 1000 + labels)) == len(np.unique(finer))
        finer = labels


@given(hierarchies())
def test_the_ucm_is_ultrametric(case):
    """At every level its contours are closed: they are exactly the borders of the cut."""
    hierarchy, mask = case
    ucm2 = hierarchy.to_ucm2()
    for level in np.unique(np.r_[0, hierarchy.levels[hierarchy.levels < 1]]).tolist():
        labels = hierarchy.cut(threshold=level)
        np.testing.assert_array_equal(ucm2[2:-1:2, 1::2] > level, np.diff(labels, axis=0) != 0)
        np.testing.assert_array_equal(ucm2[1::2, 2:-1:2] > level, np.diff(labels, axis=1) != 0)
        components = ndimage.label(ucm2 <= level)[0][1::2, 1::2]
        assert shapes.same_partition(components[mask], labels[mask])
    np.testing.assert_array_equal(fg.Hierarchy.from_ucm2(ucm2).to_ucm2(), ucm2)


@pytest.mark.parametrize("masked", [False, True])
def test_the_linkage_is_scipys(masked):
    mask = np.ones((24, 30), bool)
    mask[:, [9, 20]] = not masked
    _, hierarchy = random_hierarchy(mask=mask)
    linkage = hierarchy.to_linkage()
    assert clusters.is_valid_linkage(linkage, throw=True)
    assert clusters.is_monotonic(linkage)
    assert linkage[-1, 3] == hierarchy.n_leaves
    for count in (3, 17):
        theirs = np.r_[0, clusters.fcluster(linkage, count, "maxclust")][hierarchy.leaves]
        assert shapes.same_partition(theirs, hierarchy.cut(n_regions=count))


def test_mat_files(tmp_path):
    _, hierarchy = random_hierarchy()
    path = tmp_path / "ucm.mat"
    hierarchy.to_mat(path)
    np.testing.assert_array_equal(io.loadmat(path)["ucm2"], hierarchy.to_ucm2())
    again = fg.Hierarchy.from_mat(path)
    np.testing.assert_array_equal(again.cut(n_regions=9), hierarchy.cut(n_regions=9))

    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(ValueError, match="damaged"):
        fg.Hierarchy.from_mat(path)
    io.savemat(path, {"segs": 1})
    with pytest.raises(ValueError, match="no variable 'ucm2'"):
        fg.Hierarchy.from_mat(path)


def made_of(leaves, merges, levels):
    return fg.Hierarchy(np.int32(leaves), np.int32(merges), np.float32(levels))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda h: h.cut(), "one of threshold"),
        (lambda h: h.cut(threshold=0.1, n_regions=2), "one of threshold"),
        (lambda h: h.cut(threshold=np.nan), "threshold is nan"),
        (lambda h: h.cut(n_regions=0), "n_regions is 0"),
        (lambda h: h.cut(n_regions=2.5), "n_regions is 2.5"),
        (lambda h: h.from_ucm2(np.zeros((4, 5))), r"2H \+ 1"),
        (lambda h: h.from_ucm2(np.full((3, 3), np.nan)), "NaN"),
        (lambda _: fg.owt_ucm([[0.5]], mask=[[0]]), "every pixel is masked"),
        (lambda _: fg.owt_ucm([[0.5]], small_area=-1), "small_area is -1"),
        (lambda _: made_of([[1, -1]], [], []), "negative"),
        (lambda _: made_of([[1, 2**30]], [], []), "one per pixel"),
        (lambda _: made_of([[1, 2]], [[0, 0]], [0.5]), "not yet merged"),
        (lambda _: made_of([[1, 2]], [[0, 2]], [0.5]), "exist"),
        (lambda _: made_of([[1, 2, 3]], [[0, 1], [2, 3]], [0.5, 0.4]), "rise"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(made_of([[1, 2]], [[0, 1]], [0.5]))
