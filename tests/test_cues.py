"""The cue kernels against peers and plain NumPy, and the checks on users' own maps."""

import pickle

import numpy as np
import pytest
from scipy import ndimage
from skimage import color, data

import figureground as fg
from figureground._base.native import core
from figureground.models import learned

MODELS = ["learned", "classic"]


def offsets(side):
    return np.mgrid[:side, :side] - (side - 1) / 2


def across(side, angle):
    """The signed distance from a line through the centre, whose normal is at `angle`."""
    down, right = offsets(side)
    return right * np.cos(angle) + down * np.sin(angle)


def test_lab():
    rgb = np.random.default_rng(0).random((40, 50, 3), np.float32) ** 3
    rgb[0, :2] = [[0], [1]]
    np.testing.assert_allclose(np.dstack(core.to_lab(rgb, 1)), color.rgb2lab(rgb), atol=0.02)


@pytest.mark.parametrize("shape", [(1, 1), (2, 40), (37, 3, 2), (20, 21, 9)])
def test_blur_and_resize(shape):
    image = np.random.default_rng(0).random(shape, np.float32)
    blurred = ndimage.gaussian_filter(image, 2, mode="nearest", radius=5, axes=(0, 1))
    np.testing.assert_allclose(core.gaussian_blur(image, 2, 1), blurred, atol=1e-5)
    factors = (3, 2, 1)[: len(shape)]
    zoomed = ndimage.zoom(image, factors, order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(core.resize(image, *zoomed.shape[:2], 1), zoomed, atol=1e-5)


def gradient(rgb, index):
    return core.multiscale_contours(rgb, np.eye(12)[[index]], None, 1)[0]


@pytest.mark.parametrize("channel", range(8))
def test_half_disc_gradients_peak_on_a_step_in_its_own_channel(channel):
    distance = across(96, channel * np.pi / 8)
    share = (distance + 0.5).clip(0, 1)[..., None]
    rgb = share * [0.9, 0.7, 0.1] + (1 - share) * [0.1, 0.3, 0.4]
    middle = np.hypot(*offsets(96)) < 20
    for index in range(9):
        found = gradient(rgb, index)
        assert found[middle & (abs(distance) < 1)].mean(axis=0).argmax() == channel
        assert abs(distance[middle][found[middle, channel].argmax()]) < 2.5
        assert 0.45 < found[middle].max() < 1.2


def test_texture_is_told_from_texture_of_the_same_mean():
    down, right = np.mgrid[:80, :96]
    stripes = np.where(right < 48, down, right) // 2 % 2
    rgb = np.dstack([0.3 + 0.4 * stripes] * 3)
    texture, brightness = (gradient(rgb, index)[20:60, 16:80, 0].mean(axis=0) for index in (10, 2))
    assert abs(texture.argmax() - 31.5) < 3
    assert texture.max() > 0.5 > 5 * brightness.max()
    assert texture[[0, -1]].max() < 0.1
    assert not gradient(rgb, 4).any()


@pytest.mark.parametrize("angle", [0, 0.3, np.pi / 4, 1.2, np.pi / 2, 2.5])
def test_orientation_is_estimated_and_thinning_keeps_the_crest(angle):
    distance = across(41, angle) - 0.2
    ridge = np.exp(-(distance**2) / 8)
    middle = np.hypot(*offsets(41)) < 12
    normals = core.estimate_normals(ridge, 1)
    thin, normal = core.thin_contours(core.orient(ridge, normals, 0.7, 1), 1)
    crest = middle & (thin > 0)
    assert abs(distance[crest]).max() < 0.75
    assert crest[middle & (abs(distance) < 0.3)].all()
    np.testing.assert_allclose(thin[crest], ridge[crest], rtol=1e-5)
    assert abs(np.sin(normal[crest] - angle)).max() < 0.05


def describe_circle(angle, inwards=False):
    """The descriptor of a point on a circle, with the normal at `angle`."""
    down, right = offsets(161) + 25 * np.array([np.sin(angle), np.cos(angle)])[:, None, None]
    thin = np.maximum(1 - abs(np.hypot(down, right) - 25), 0)
    return thin, np.arctan2(down, right) + np.pi * inwards, [161**2 // 2]


def test_geometric_blur_turns_with_the_contour():
    upright = core.geometric_blur(*describe_circle(0), 1)[0]
    assert np.linalg.norm(upright) == pytest.approx(1)
    for angle in (0.4, np.pi / 2, 2.2, -2):
        assert core.geometric_blur(*describe_circle(angle), 1)[0] @ upright > 0.99
    assert core.geometric_blur(*describe_circle(0, inwards=True), 1)[0] @ upright < 0.8


def test_shapeme_features_change_sign_with_the_normal():
    shapemes = core.geometric_blur(*describe_circle(0), 1)
    outwards, inwards = (
        core.shapeme_features(*describe_circle(1, flip), shapemes, 1) for flip in (False, True)
    )
    along, against = (core.geometric_blur(*describe_circle(1, flip), 1) for flip in (False, True))
    similar = np.exp(4 * (np.r_[along, against] @ shapemes[0] - 1))
    assert outwards.item() == pytest.approx(similar[0] - similar[1], abs=1e-3)
    assert outwards > 0.5
    np.testing.assert_allclose(inwards, -outwards, atol=1e-4)


@pytest.mark.parametrize("model", MODELS)
def test_models_find_an_outline_and_honour_a_mask(model):
    radius = np.hypot(*offsets(90))
    photo = np.where(radius[..., None] < 25, np.uint8([240, 190, 40]), np.uint8([30, 60, 120]))
    mask = offsets(90)[0] < 35
    cues = fg.detect_cues(photo, model, mask=mask, threads=1)
    assert cues.edges[abs(radius - 25) < 1].mean() > 5 * cues.edges[abs(radius - 25) > 8].mean()
    assert np.hypot(*cues.ownership.T).max() <= 1.001
    for array in (cues.edges, cues.ownership, cues.oriented):
        assert array.dtype == np.float32
        assert not array[~mask].any()


def test_tiles_leave_no_seams(monkeypatch):
    photo = np.hstack([data.coffee()[100:228], data.coffee()[100:228, ::-1]])
    tiled = fg.detect_cues(photo, threads=1)
    monkeypatch.setattr(learned, "_TILE", 2000)
    whole = fg.detect_cues(photo, threads=1)
    assert 0.9 < np.corrcoef(tiled.edges.ravel(), whole.edges.ravel())[0, 1] < 1
    for name in ("edges", "figure"):
        jumps = abs(np.diff(getattr(tiled, name) - getattr(whole, name))).mean(axis=0)
        assert jumps[599] < 3 * np.median(jumps[580:620]), name


@pytest.mark.parametrize("length", [1, 768, 769, 1536, 1537, 4000])
def test_the_shares_of_the_tiles_add_up_to_one(length):
    total = np.zeros(length)
    for span, share in learned._spans(length):
        total[span] += share
        assert abs(np.diff(share)).max(initial=0) < 0.05
    np.testing.assert_allclose(total, 1, atol=1e-6)


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        (np.uint8([0, 51, 102]), [0, 0.2, 0.4]),
        ([False, True, True], [0, 1, 1]),
        ([0.1, 0.2, 0.4], [0.1, 0.2, 0.4]),
        ([-1e-5, 0.5, 1 + 1e-5], [0, 0.5, 1]),
        ([0.0, 51, 255], [0, 0.2, 1]),
        (np.uint16([0, 1000, 4000]), [0, 0.25, 1]),
        (np.int8([-128, -77, 127]), [0, 0.2, 1]),
        (np.float16([-6e4, 0, 6e4]), [0, 0.5, 1]),
        ([-1e308, 0, 1e308], [0, 0.5, 1]),
        (np.array([0, 0.5, 1], ">f4"), [0, 0.5, 1]),
    ],
)
def test_edge_maps_have_any_type_and_range(edges, expected):
    found = fg.Cues([edges]).edges
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, [expected], atol=1e-6)


def test_oriented_edges_are_kept():
    oriented = np.random.default_rng(0).random((5, 6, 4), np.float32)
    cues = pickle.loads(pickle.dumps(fg.Cues(oriented)))
    np.testing.assert_array_equal(cues.oriented, oriented)
    np.testing.assert_array_equal(cues.edges, oriented.max(axis=2))


def test_cues_do_not_change_with_the_callers_arrays():
    depths = {"edges": (), "ownership": (2,), "oriented": (8,), "figure": ()}
    maps = {name: np.full((4, 5, *depth), 0.5, np.float32) for name, depth in depths.items()}
    cues = fg.Cues(**maps)
    for name, array in maps.items():
        array[:] = 0
        assert (getattr(cues, name) == 0.5).all()


@pytest.mark.parametrize(
    ("maps", "message"),
    [
        ({"edges": np.zeros(4)}, "edges has shape"),
        ({"edges": np.zeros((0, 4))}, "at least one pixel"),
        ({"edges": np.zeros((8, 4, 100))}, "orientations last"),
        ({"edges": [[np.inf]]}, "edges holds NaN or infinity"),
        ({"edges": "edges.png"}, "edges is the path"),
        ({"edges": [["a"]]}, "edges has dtype"),
        ({"edges": np.broadcast_to(0.0, (20_000, 20_000))}, "at most 178,000,000"),
        ({"ownership": np.zeros((2, 4, 5))}, r"ownership has shape .* expected \(4, 5, 2\)"),
        ({"ownership": np.full((4, 5, 2), np.nan)}, "ownership holds NaN"),
        ({"oriented": np.zeros((5, 4, 8))}, "oriented has shape"),
        ({"figure": np.zeros((4, 5, 2))}, "figure has shape"),
    ],
)
def test_bad_maps(maps, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fg.Cues(**{"edges": np.zeros((4, 5))} | maps)


def test_a_binary_map_is_the_same_as_bytes_and_as_bool():
    lines = np.eye(6, dtype=bool)
    np.testing.assert_array_equal(fg.Cues(lines.astype(np.uint8)).edges, lines)
