"""Dark fields, scans with any channels, and what may be a volume."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data, measure, morphology

import figureground as fg
from figureground.models import fields, peaks

Y, X = np.indices((200, 240))
CENTRES = np.argwhere(np.ones((4, 5))) * 46 + 28


def discs(centres=CENTRES, radius=9):
    distances = np.hypot(Y - centres[:, :1, None], X - centres[:, 1:, None])
    return (distances.argmin(axis=0) + 1) * (distances.min(axis=0) < radius)


def scan(truth, dimmest=25, seed=0):
    """Over a ground whose noise has a standard deviation of 10."""
    random = np.random.default_rng(seed)
    light = np.r_[0, dimmest * random.uniform(1, 3, truth.max())][truth]
    return random.poisson(ndimage.gaussian_filter(light, 1) + 100).astype(np.uint16)


def least_overlap(labels, truth):
    """The least, over the true things, of the IoU with the region that covers most of each."""
    overlaps = []
    for thing in (truth == k for k in np.unique(truth)[1:]):
        region = labels == np.bincount(labels[thing]).argmax()
        overlaps.append((region & thing).sum() / (region | thing).sum())
    return min(overlaps)


@pytest.mark.parametrize("radius", [4, 9, 16])
@pytest.mark.parametrize("resolution", ["auto", "native"])
def test_dim_things_are_found_and_lie_in_front(radius, resolution):
    truth = discs(radius=radius)
    image = scan(truth)
    image[3, 3] = 60_000
    regions = fg.segment(image, resolution=resolution).regions()
    assert len(regions) == 21
    assert least_overlap(regions.labels, truth) > 0.6
    assert regions.at(0, 0) == 1


def test_touching_things_are_parted():
    truth = discs(np.r_[CENTRES - [5, 6], np.add(CENTRES, [5, 6])])
    assert ndimage.label(truth)[1] == 20
    assert least_overlap(fg.segment(scan(truth, 60)).regions().labels, truth) > 0.65


def test_a_large_field_is_not_shrunk():
    image = np.tile(scan(discs(radius=4), 60), (5, 4))
    scene = fg.segment(image, keep_stages=True)
    assert scene.cues.shape == image.shape
    assert len(scene.regions()) == 401


def test_a_stain_in_colour_and_a_mask():
    truth, kept = discs(), X < 143
    blue = np.dstack([0 * X, 0 * X, scan(truth, 40) // 2]).astype(np.uint8)
    blue[~kept] = 255
    labels = fg.segment(blue, mask=kept).regions().labels
    assert labels.max() == 13
    assert not labels[~kept].any()
    assert least_overlap(labels, truth * kept) > 0.75


def test_the_choice_can_be_made_by_hand():
    lone = discs(CENTRES[7:8])
    assert least_overlap(fg.segment(scan(lone), dark_field=True).regions().labels, lone) > 0.8
    image, picture = scan(discs()), fg.read_image(scan(discs()))
    for name, option in (("learned", False), ("classic", None)):
        expected = fg.load_model(name).detect(picture, 1).edges
        found = fg.detect_cues(image, name, dark_field=option).edges
        np.testing.assert_allclose(found, expected, atol=1e-3)
    with pytest.raises(TypeError, match="dark_field is 'yes'"):
        fg.segment(image, dark_field="yes")
    with pytest.raises(ValueError, match="own fg"):
        fg.segment(image, cues=fg.Cues(0.0 * X), dark_field=True)


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (2, 2), (120, 120)])
def test_an_empty_field_is_one_region(shape):
    for image in (np.zeros(shape), np.random.default_rng(0).poisson(100, shape)):
        assert len(fg.segment(image, dark_field=True).regions()) == 1


@pytest.mark.parametrize("name", ["astronaut", "camera", "rocket", "moon", "text", "gravel"])
def test_photos_are_not_fields(name):
    assert not fields.is_dark_field(fg.read_image(getattr(data, name)()).pixels)


def test_thin_strokes_are_not_things():
    crosses = (abs(Y % 40 - 20) < 2) & (X % 40 > 5) | (abs(X % 40 - 20) < 2) & (Y % 40 > 5)
    assert not fields.is_dark_field(crosses[..., None].astype(np.float32))


@pytest.mark.parametrize("count", [2, 4, 5, 13])
def test_every_channel_gives_contours(count):
    centres = CENTRES[:count]
    truth = discs(centres, 18)
    bands = np.array([0.6 - 0.3 * (truth == k + 1) for k in range(count)])
    assert least_overlap(fg.segment(bands, channel_axis=0).regions().labels, truth) > 0.8


def test_fields_in_several_channels_count_each_thing_once():
    truth = discs()
    odd, most = truth * (truth % 2), truth * (truth != 1)
    bands = np.dstack([scan(odd, 40), scan(most, 40, seed=1), scan(0 * truth, seed=2)] * 2)
    regions = fg.segment(bands).regions()
    assert len(regions) == 21
    assert least_overlap(regions.labels, truth) > 0.8


def test_a_field_beside_a_channel_that_is_none():
    labels = fg.segment(np.dstack([scan(discs(), 40), 300 + 200 * (X > 143)])).regions().labels
    assert least_overlap(labels, discs()) > 0.75
    assert labels[5, 135] != labels[5, 150]


def test_basins_have_one_peak_each_and_shallow_ones_are_joined():
    height = ndimage.gaussian_filter(np.random.default_rng(0).random((40, 50), np.float32), 2)
    labels = peaks.basins(height, np.ones(height.shape, bool))
    tops = morphology.local_maxima(height, connectivity=1)
    assert sorted(labels[tops]) == list(range(1, labels.max() + 1))
    assert measure.label(labels, connectivity=1).max() == labels.max()
    ridge = np.float32([[9, 8.5, 10, 5, 4, 8, 0, 3]])
    assert peaks.joined_basins(ridge, ridge > 0, 0.9).tolist() == [[1, 1, 1, 1, 2, 2, 0, 3]]


@pytest.mark.parametrize("shape", [(31, 61, 57), (200, 200, 30), (12, 12, 12), (8, 40, 50)])
@pytest.mark.parametrize("function", [fg.owt_ucm, fg.Cues, fg.intervening_contour])
def test_what_may_be_a_volume_is_refused(function, shape):
    with pytest.raises(ValueError, match=r"may be a volume.*orientation_axis="):
        function(np.zeros(shape))


def test_the_axis_of_orientations_can_be_named():
    edges = np.zeros((24, 20, 30))
    edges[:, :, 12] = 1
    labels = fg.owt_ucm(edges, orientation_axis=0, mask=np.ones((20, 30))).cut(threshold=0.5)
    assert (labels[:, :12] == 1).all()
    assert (labels[:, 13:] == 2).all()
    cues = fg.Cues(edges, orientation_axis=0)
    assert (cues.shape, cues.orientations) == ((20, 30), 24)
    assert len(fg.segment(None, cues=cues, mask=np.eye(20, 30, 29) == 0).regions()) == 2
    with pytest.raises(ValueError, match="expected 3 axes"):
        fg.owt_ucm(edges[0], orientation_axis=0)
