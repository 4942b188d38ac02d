import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import io

from figureground import annotations, metrics

LABELS = np.kron([[0, 1, 1], [2, 2, 3]], np.ones((10, 10), int)).astype(np.uint8)
FIGURE = LABELS == 1


def saved(path, pixels, palette=None):
    image = Image.fromarray(pixels)
    if palette is not None:
        image.putpalette(palette)
    image.save(path)
    return path


def cells(*items):
    array = np.empty((1, len(items)), object)
    for i, item in enumerate(items):
        array[0, i] = item
    return array


@pytest.mark.parametrize(
    ("pixels", "palette"),
    [
        (LABELS, None),
        (LABELS.astype(np.uint16) + 1000, None),
        (LABELS, [9, 9, 9] * 4),
        (np.uint8([[0, 0, 1], [0, 1, 0], [1, 0, 0], [1, 1, 1]])[LABELS], None),
        (np.dstack([LABELS] * 3 + [np.full_like(LABELS, 255)]), None),
    ],
    ids=["8-bit", "16-bit", "palette", "colours", "rgba"],
)
def test_pictures_of_labels(tmp_path, pixels, palette):
    path = saved(tmp_path / "a.png", pixels, palette)
    (labels,) = annotations.read_segmentations(path)
    assert_array_equal(np.unique(labels, return_inverse=True)[1].reshape(LABELS.shape), LABELS)
    assert_array_equal(annotations.read_boundaries(path), [metrics.boundary_map(LABELS)])


@pytest.mark.parametrize("inverted", [False, True])
def test_drawings_are_boundaries_and_not_labels(tmp_path, inverted):
    lines = metrics.boundary_map(LABELS)
    path = saved(tmp_path / "a.png", lines ^ inverted)
    assert_array_equal(annotations.read_boundaries(path), [lines])
    with pytest.raises(ValueError, match=r"a\.png is a drawing"):
        annotations.read_segmentations(path)
    with pytest.raises(ValueError, match=r"b\.png has lines of several shades"):
        annotations.read_boundaries(saved(tmp_path / "b.png", lines * (LABELS + 50)))


@pytest.mark.parametrize(
    ("pixels", "palette"),
    [
        (FIGURE, None),
        (FIGURE * np.uint8(1), None),
        (np.where(FIGURE, 200, 30).astype(np.uint8), None),
        (np.where(FIGURE, 60000, 300).astype(np.uint16), None),
        (FIGURE * np.uint8(1), [0, 0, 0, 128, 0, 0]),
        (np.dstack([LABELS * 80] * 3 + [FIGURE * np.uint8(255)]), None),
    ],
    ids=["1-bit", "0 and 1", "grey", "16-bit", "palette", "cut-out"],
)
def test_masks(tmp_path, pixels, palette):
    assert_array_equal(annotations.read_mask(saved(tmp_path / "a.png", pixels, palette)), FIGURE)


def test_a_class_that_its_palette_paints_black_is_not_lost(tmp_path):
    path = saved(tmp_path / "a.png", LABELS, [0, 0, 0, 255, 255, 255] + [0] * 6)
    with pytest.raises(ValueError, match=r"several palette indices.*--figure"):
        annotations.read_mask(path)
    assert_array_equal(annotations.read_mask(path, figure="nonzero"), LABELS > 0)


def test_the_option_that_a_refusal_names_settles_a_faint_mask(tmp_path):
    for values, figure in ((LABELS * 4, LABELS < 0), (LABELS * np.uint16(80), LABELS > 1)):
        path = saved(tmp_path / "a.png", values)
        with pytest.raises(ValueError, match=r"--result-figure nonzero\|bright"):
            annotations.read_soft_mask(path)
        assert_array_equal(annotations.read_soft_mask(path, figure="bright") > 127, figure)


def test_labels_are_no_mask_and_jpeg_holds_no_labels(tmp_path):
    with pytest.raises(ValueError, match=r"a\.png holds several values up to 3"):
        annotations.read_mask(saved(tmp_path / "a.png", LABELS))
    with pytest.raises(ValueError, match=r"a\.jpg is a JPEG"):
        annotations.read_segmentations(saved(tmp_path / "a.jpg", LABELS))


@pytest.mark.parametrize("people", [1, 2])
def test_ownership(tmp_path, people):
    theta = np.zeros((*LABELS.shape, 2))
    theta[:10, 10] = 1, np.pi / 2  # the figure is to the right
    path = tmp_path / "a.mat"
    io.savemat(path, {"gtStruct": {"gt_theta": cells(*[theta] * people)}})
    other = np.roll(LABELS, 5, axis=1)
    found = annotations.read_ownership(path, [other, LABELS])
    assert len(found) == people and found[0].segmentation is LABELS
    assert_allclose(found[0].towards_figure[found[0].marked], [[0, 1]] * 10, atol=1e-6)
    for segmentations, message in [
        ([], "has none"),
        ([LABELS.T], "shape"),
        ([other], "same photo"),
    ]:
        with pytest.raises(ValueError, match=rf"a\.mat .*{message}"):
            annotations.read_ownership(path, segmentations)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"one": LABELS, "other": LABELS}, "no variable groundTruth, and 2 maps"),
        ({"groundTruth": LABELS}, "no field 'Segmentation'"),
        ({"groundTruth": cells()}, "empty"),
        ({"groundTruth": cells({"Segmentation": "text"})}, "expected numbers"),
        ({"groundTruth": cells({"Segmentation": LABELS / 2})}, "fractions"),
        ({"groundTruth": cells({"Segmentation": LABELS}, {"Segmentation": LABELS.T})}, "shape"),
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400), r"7\.3"),
        (b"", "damaged"),
    ],
)
def test_unfit_matlab_files_are_named(tmp_path, content, message):
    path = tmp_path / "a.mat"
    path.write_bytes(content) if isinstance(content, bytes) else io.savemat(path, content)
    with pytest.raises(ValueError, match=rf"a\.mat .*{message}"):
        annotations.read_segmentations(path)


def test_truncated_files_are_named(tmp_path):
    io.savemat(tmp_path / "a.mat", {"groundTruth": cells({"Segmentation": LABELS * 1.0})})
    for path in (tmp_path / "a.mat", saved(tmp_path / "a.png", LABELS)):
        assert_array_equal(annotations.read_segmentations(path), [LABELS])
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        with pytest.raises((ValueError, OSError), match=f"{path.name} is .*damaged"):
            annotations.read_segmentations(path)
