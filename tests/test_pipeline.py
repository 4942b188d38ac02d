"""`segment` from end to end: true orders, degenerate pictures, masks and large images."""

import pickle
from dataclasses import FrozenInstanceError

import graphs
import numpy as np
import pytest
import shapes
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import data

import figureground as fg
from figureground._base import threads
from figureground.segmentation import resolution

MODELS = ["learned", "classic"]
GRAPHS = ["regions", "pixels"]


def order_of_layers(scene, depth):
    return ndimage.median(scene.order, depth, np.unique(depth))


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("flipped", [0, 0.25])
@pytest.mark.parametrize("seed", range(4))
def test_stacked_shapes_come_out_in_their_true_order(seed, flipped, graph):
    depth = np.zeros((130, 140), int)
    for place, (top, left) in enumerate(np.random.default_rng(seed).integers(0, 4, (4, 2))):
        depth[8 + 12 * place + top :, 8 + 14 * place + left :][:70, :76] = place + 1
    depth = np.rot90(depth, seed)
    scene = fg.segment(None, cues=shapes.true_cues(depth, flipped, seed), graph=graph, threads=1)
    assert (np.diff(order_of_layers(scene, depth)) > 0).all()
    assert np.mean(scene.regions().labels == depth + 1) > 0.95


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("nested", [False, True])
def test_a_staircase_of_twenty_layers_keeps_its_order(nested, solver, graph):
    rows, columns = np.indices((130, 130) if nested else (24, 200))
    depth = np.minimum(rows, columns) // 6 if nested else columns // 10
    depth = depth.clip(0, 19)
    distances = (3,) if nested else (4,)
    cues, chosen = (
        shapes.true_cues(depth),
        fg.Settings(graph=graph, distances=distances, n_vectors=5),
    )
    scene = fg.segment(None, cues=cues, settings=chosen, solver=solver, threads=1)
    steps = np.diff(order_of_layers(scene, depth))
    assert steps.min() > 0.2
    assert steps.sum() > 2 * np.pi
    assert np.mean(scene.regions().labels == depth + 1) > 0.8


def test_alpha_zero_is_normalized_cuts(solver):
    cues = shapes.true_cues(shapes.stacked(shape=(21, 28)))
    chosen = fg.Settings(alpha=0, tol=1e-8, n_vectors=8)
    scene = fg.segment(None, cues=cues, settings=chosen, solver=solver, keep_stages=True)
    exact = graphs.spectrum(fg.intervening_contour(cues.edges))
    np.testing.assert_allclose(scene.embedding.values, exact[:8], rtol=1e-6, atol=1e-12)
    assert not scene.embedding.vectors.imag.any()
    assert not scene.order.any()


@pytest.mark.parametrize(("graph", "span"), [("regions", fg.Settings.phi), ("pixels", 0.5)])
def test_reversing_the_ownership_reverses_the_order(graph, span):
    cues = shapes.true_cues(shapes.stacked())
    forwards, backwards = (
        fg.segment(
            None, cues=fg.Cues(cues.edges, sign * cues.ownership), graph=graph, threads=1
        ).order
        for sign in (1, -1)
    )
    assert np.ptp(forwards) > span
    np.testing.assert_allclose(forwards, -backwards, atol=1e-3)


@pytest.mark.parametrize("graph", GRAPHS)
def test_the_solvers_agree_on_a_photo(spectra, graph):
    photo = data.chelsea()[::4, ::4]
    fast, exact = (
        fg.segment(photo, graph=graph, solver=solver, keep_stages=True, threads=1)
        for solver in ("multilevel", spectra)
    )
    values = exact.embedding.values
    np.testing.assert_allclose(fast.embedding.values, values, 0.02, 1e-4 * values[-1])
    assert np.std(fast.order - exact.order) < 0.01


def degenerate_pictures():
    rng = np.random.default_rng(0)
    rows, columns = np.indices((40, 52))
    return {
        "1x1": np.ones((1, 1)),
        "1x2": np.array([[0.0, 1]]),
        "1xN": rng.random((1, 300, 3)),
        "Nx1": rng.random((300, 1)),
        "3x5000": rng.random((3, 5000, 3)),
        "white": np.ones((40, 52)),
        "two colours": columns > 25,
        "checkerboard": (rows + columns) % 2 == 0,
        "noise": rng.random((40, 52, 3)),
        "plateaus": columns // 18 / 2,
        "closed cells": (rows % 6 == 0) | (columns % 6 == 0),
        "rings": np.hypot(rows - 20, columns - 26) % 6 < 2,
    }


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("source", [*MODELS, "edges", "edges and ownership"])
@pytest.mark.parametrize("name", degenerate_pictures())
def test_degenerate_pictures_give_valid_results(name, source):
    picture = degenerate_pictures()[name]
    if source not in MODELS:
        edges = np.atleast_3d(picture).mean(axis=2)
        ownership = np.random.default_rng(0).normal(size=(*edges.shape, 2))
        source = fg.Cues(edges, ownership if "ownership" in source else None)
    shapes.assert_valid(fg.segment(picture, cues=source, threads=1))


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("rho", [1e-3, 0.03])
def test_closed_contours_that_all_but_disconnect_the_graph(rho, solver, graph):
    edges = degenerate_pictures()["closed cells"][:37, :49]
    chosen = fg.Settings(graph=graph, rho=rho)
    scene = fg.segment(None, cues=fg.Cues(edges), settings=chosen, solver=solver, threads=1)
    cells = ndimage.label(~edges)[0]
    assert shapes.same_partition(scene.regions(n_regions=48).labels[~edges], cells[~edges])


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (230, 25, 80)])
def test_a_flat_picture_has_no_boundaries(colour, model):
    scene = fg.segment(np.full((50, 70, 3), colour, np.uint8), cues=model, threads=1)
    assert scene.boundaries.max() < 1e-3
    assert not scene.order.any()


@pytest.mark.parametrize("model", MODELS)
def test_two_colours_are_two_regions(model):
    truth = (np.indices((60, 80))[1] >= 37).astype(int)
    scene = fg.segment(shapes.painted(truth), cues=model, threads=1)
    assert shapes.covering(scene.regions(n_regions=2).labels, truth) > 0.95


def masks(shape):
    rows, columns = np.indices(shape)
    return {
        "speckled": np.random.default_rng(0).random(shape) < 0.6,
        "one pixel": (rows == 5) & (columns == 7),
        "lone pixels": (rows % 9 == 0) & (columns % 9 == 0),
        "diagonal": rows == columns,
        "split": (columns != shape[1] // 2) & (np.hypot(rows - 20, columns - 20) > 9),
    }


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("name", masks((1, 1)))
def test_what_lies_under_a_mask_does_not_matter(name, model):
    photo = data.coffee()[::8, ::8] / 255
    mask = masks(photo.shape[:2])[name]
    scene = fg.segment(photo, cues=model, mask=mask, threads=1)
    shapes.assert_valid(scene, mask)
    photo[~mask] = np.nan
    shapes.assert_identical(scene, fg.segment(photo, cues=model, mask=mask, threads=1))


@pytest.mark.parametrize("graph", GRAPHS)
@settings(max_examples=15)
@given(st.integers(1, 30), st.integers(1, 30), st.integers(0, 99), st.sampled_from([1, 0.8, 0.4]))
def test_any_cues_and_mask_give_a_valid_scene(graph, rows, columns, seed, share):
    rng = np.random.default_rng(seed)
    mask = rng.random((rows, columns)) < share
    mask[0, 0] = True
    cues = fg.Cues(
        rng.random((rows, columns, seed % 5 + 1)) ** 4, rng.normal(size=(rows, columns, 2))
    )
    shapes.assert_valid(fg.segment(None, cues=cues, graph=graph, mask=mask, threads=1), mask)


@pytest.mark.parametrize("model", MODELS)
def test_a_photo_and_its_enlargement_give_nearly_the_same_regions(model):
    def covering(pixels):
        photo = Image.fromarray(pixels).resize((481, 321), Image.LANCZOS)
        small = fg.segment(photo, cues=model)
        large = fg.segment(photo.resize((4 * 481, 4 * 321), Image.BICUBIC), cues=model)
        assert large.order.shape == large.boundaries.shape == (4 * 321, 4 * 481)
        assert np.corrcoef(large.order[2::4, 2::4].ravel(), small.order.ravel())[0, 1] > 0.8
        truth = small.regions(n_regions=12).labels
        cuts = (large.regions(n_regions=count).labels[2::4, 2::4] for count in range(9, 16))
        return max(shapes.covering(cut, truth) for cut in cuts)

    photos = (data.coffee(), data.chelsea(), data.astronaut(), data.rocket())
    scores = [covering(photo) for photo in photos]
    assert np.mean(scores) > 0.8
    assert min(scores) > 0.6
    assert model == "classic" or scores[0] > 0.8


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("page", "ink"), [("white", "black"), ("black", "white"), ("white", "red")]
)
@pytest.mark.parametrize(
    "corners", [[70, 45, 130, 45, 130, 105, 70, 105], [65, 45, 135, 45, 100, 110]]
)
def test_a_printed_shape_is_in_front_of_its_page(model, page, ink, corners):
    picture = Image.new("RGB", (200, 150), page)
    ImageDraw.Draw(picture).polygon(corners, ink)
    order = fg.segment(picture, cues=model).order
    assert order[70, 100] > order[5, 5] + 0.1


@pytest.fixture
def small_working_size(monkeypatch):
    monkeypatch.setattr(resolution, "WORKING_PIXELS", 72 * 96)


@pytest.mark.usefixtures("small_working_size")
def test_enlarged_boundaries_follow_the_full_image():
    truth = shapes.stacked(shape=(360, 480))
    scene = fg.segment(shapes.painted(truth), keep_stages=True, threads=1)
    assert scene.cues.shape == (72, 96)
    labels = scene.hierarchy.cut(threshold=0)
    blocky = truth[2::5, 2::5].repeat(5, axis=0).repeat(5, axis=1)
    votes = np.zeros((labels.max() + 1, 5))
    np.add.at(votes, (labels, truth), 1)
    assert np.mean(votes.argmax(axis=1)[labels] != truth) < np.mean(blocky != truth)


@pytest.mark.usefixtures("small_working_size")
@pytest.mark.parametrize("name", [None, *masks((1, 1))])
def test_enlarged_regions_are_connected(name):
    photo = data.chelsea()[:211, :317]
    mask = masks(photo.shape[:2]).get(name)
    shapes.assert_valid(fg.segment(photo, mask=mask, threads=1), mask)


@pytest.mark.usefixtures("small_working_size")
@pytest.mark.parametrize("shape", [(1, 30_000), (20_000, 2)])
def test_long_strips_are_reduced_too(shape):
    scene = fg.segment(np.random.default_rng(0).random(shape), keep_stages=True, threads=1)
    assert scene.cues.edges.size <= 72 * 96
    shapes.assert_valid(scene)


@pytest.mark.usefixtures("small_working_size")
def test_own_cues_and_native_resolution_are_never_shrunk():
    depth = shapes.stacked(shape=(108, 144))
    for options in ({"cues": shapes.true_cues(depth)}, {"resolution": "native"}):
        scene = fg.segment(shapes.painted(depth), keep_stages=True, threads=1, **options)
        assert scene.cues.shape == depth.shape
        assert len(scene.embedding.vectors) == depth.size


@pytest.mark.parametrize("model", MODELS)
def test_results_and_models_pickle_and_are_frozen(model):
    photo = shapes.painted(shapes.stacked())
    scene = fg.segment(photo, cues=model, keep_stages=True, threads=1)
    copy, regions, source = pickle.loads(
        pickle.dumps((scene, scene.regions(), fg.load_model(model)))
    )
    shapes.assert_identical(copy, scene)
    shapes.assert_identical(fg.segment(photo, cues=source, threads=1), scene)
    np.testing.assert_array_equal(regions.table()["area"], scene.regions().table()["area"])
    np.testing.assert_array_equal(copy.embedding.vectors, scene.embedding.vectors)
    with pytest.raises(FrozenInstanceError):
        scene.order = None


def partition(small, cues, contours, settings):
    tree = fg.owt_ucm(contours, mask=small.mask, small_area=settings.small_area)
    return fg.calibrate(fg.regroup(tree, small, cues, contours), settings)


def stages_on_pixels(small, cues, settings):
    graph = fg.pixel_graph(cues, settings, mask=small.mask)
    embedding = fg.angular_embedding(graph, tol=settings.tol, per_component=True)
    spectral = fg.spectral_contours(embedding, cues.shape, mask=small.mask)
    before, contours = spectral.copy(), fg.global_contours(cues, spectral, settings)
    np.testing.assert_array_equal(spectral, before)
    return partition(small, cues, contours, settings), embedding.order


def stages_on_regions(small, cues, settings):
    tree = partition(small, cues, cues.oriented, settings)
    graph = fg.region_graph(cues, tree, settings)
    embedding = fg.angular_embedding(graph, n_vectors=1, tol=settings.tol, per_component=True)
    return tree, fg.region_order(embedding, tree)


@pytest.mark.usefixtures("small_working_size")
@pytest.mark.parametrize("mask", [None, "split"])
@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("model", MODELS)
def test_the_public_stages_give_what_segment_gives(model, graph, mask):
    photo = fg.read_image(data.chelsea()[::2, ::2], mask=masks((150, 226)).get(mask))
    settings, small = fg.load_model(model).settings, fg.working_copy(photo)
    stages = stages_on_regions if graph == "regions" else stages_on_pixels
    tree, order = stages(small, fg.detect_cues(small, model), settings)
    scene = fg.enlarge(tree, order, small, photo, settings)
    shapes.assert_identical(scene, fg.segment(photo, cues=model, graph=graph))


def test_only_the_learned_cues_take_the_region_graph_by_default():
    depth = shapes.stacked()
    scenes = [fg.segment(shapes.painted(depth), cues=c) for c in (*MODELS, shapes.true_cues(depth))]
    assert [scene.settings.graph for scene in scenes] == ["regions", "pixels", "pixels"]


@pytest.mark.parametrize("name", [None, *masks((1, 1))])
@pytest.mark.parametrize("graph", GRAPHS)
def test_kept_stages_have_a_row_for_each_pixel_and_are_saved(graph, solver, name, tmp_path):
    photo = data.chelsea()[::10, ::10]
    mask = masks(photo.shape[:2]).get(name)
    options = {"graph": graph, "solver": solver, "mask": mask, "threads": 1}
    scene, plain = fg.segment(photo, keep_stages=True, **options), fg.segment(photo, **options)
    shapes.assert_valid(scene, mask)
    shapes.assert_identical(scene, plain)
    assert plain.cues is plain.embedding is None

    embedding, kept = scene.embedding, scene.hierarchy.leaves.ravel() > 0
    assert embedding.vectors.shape == (scene.cues.edges.size, len(embedding.values))
    assert not embedding.vectors[~kept].any()
    np.testing.assert_allclose(embedding.order, scene.order.ravel(), atol=1e-6)
    assert np.isfinite(fg.spectral_contours(embedding, scene.cues.shape, mask=mask)).all()

    scene.save(tmp_path / "scene.npz")
    loaded = fg.load(tmp_path / "scene.npz")
    assert loaded.settings == scene.settings
    np.testing.assert_equal(vars(loaded.embedding), vars(embedding))


@pytest.mark.parametrize("cores", [3, 16])
@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("model", MODELS)
def test_256_threads_give_what_one_gives(model, graph, cores, monkeypatch):
    photo = data.coffee()[::8, ::8]
    alone = fg.segment(photo, cues=model, graph=graph, threads=1)
    monkeypatch.setattr(threads, "available_cores", lambda: cores)
    shapes.assert_identical(fg.segment(photo, cues=model, graph=graph, threads=256), alone)


@pytest.mark.parametrize(
    ("order", "message"),
    [
        (np.zeros(7), r"order has shape \(7,\)"),
        (np.zeros((5, 4)), r"order has shape \(5, 4\)"),
        (np.full((4, 5), np.nan), "order holds NaN"),
    ],
)
def test_enlarge_refuses_an_order_that_does_not_fit(order, message):
    flat = np.zeros((4, 5))
    with pytest.raises(ValueError, match=message):
        fg.enlarge(fg.owt_ucm(flat), order, flat, flat, fg.Settings())


def test_a_scene_does_not_change_with_the_callers_array(capfd):
    photo = shapes.painted(shapes.stacked())
    before = photo.copy()
    scene = fg.segment(photo, threads=1)
    np.testing.assert_array_equal(photo, before)
    photo[:] = 0
    np.testing.assert_array_equal(scene.image, before)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cues": "gpb"}, "cues is 'gpb'"),
        ({"cues": np.zeros((4, 5))}, r"fg\.Cues\(edges\)"),
        ({"cues": fg.Cues(np.zeros((5, 4)))}, "cues have shape"),
        ({"graph": "leaves"}, "graph is 'leaves'"),
        ({"solver": "exact"}, "solver is 'exact'"),
        ({"resolution": 100}, "resolution is 100"),
        ({"settings": {"alpha": 0}}, "expected an fg.Settings"),
        ({"threads": 10**6}, "threads is"),
        ({"mask": np.zeros((4, 5))}, "every pixel is masked"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fg.segment(np.zeros((4, 5)), **options)
