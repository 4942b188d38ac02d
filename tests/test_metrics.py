"""The scores against brute force and peers, on small made-up maps."""

import itertools
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage, optimize, spatial, stats
from skimage import measure, morphology
from sklearn.metrics import mutual_info_score, rand_score

import figureground as fg
from figureground import metrics
from figureground._base.native import core
from figureground.annotations import OwnershipLabels

SHAPE = (37, 70)  # rows cross the end of a 64-bit word


def smooth(seed, shape=SHAPE, sigma=2):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), sigma)
    return ((field - field.min()) / np.ptp(field)).astype(np.float32)


def patches(seed, count=6, shape=SHAPE):
    centres = np.random.default_rng(seed).random((count, 2)) * shape
    return spatial.KDTree(centres).query(np.moveaxis(np.indices(shape), 0, 2))[1] + 1


def drawings(*seeds):
    return [metrics.boundary_map(patches(seed)) for seed in seeds]


def best_matching(a, b, reach):
    """The size and the total distance of the best matching, by dense assignment."""
    distance = spatial.distance.cdist(np.argwhere(a), np.argwhere(b))
    chosen = distance[optimize.linear_sum_assignment(np.where(distance <= reach, distance, 1e6))]
    return (chosen <= reach).sum(), chosen[chosen <= reach].sum()


@pytest.mark.parametrize("shape", [(1, 9), (9, 1), (30, 63), (30, 64), (17, 65), (70, 130)])
@pytest.mark.parametrize("sigma", [0, 1, 5])
def test_thinning_is_scikit_images(shape, sigma):
    for level in (0, 0.3, 0.6):
        blobs = smooth(1, shape, sigma) >= level
        np.testing.assert_array_equal(core.thin_lines(blobs), morphology.thin(blobs))


@pytest.mark.parametrize("reach", [0, 1, 2.5, 6, 1e9])
@pytest.mark.parametrize(
    "densities", [(0.05, 0.05), (0.3, 0.02), (0.02, 0.3), (0.2, 0.2), (0, 0.1)]
)
def test_matching_is_the_largest_and_shortest(reach, densities):
    rng = np.random.default_rng(0)
    a, b = (rng.random((25, 40)) < density for density in densities)
    here, there = metrics.match_pixels(a, b, reach)
    assert a[tuple(here.T)].all() and b[tuple(there.T)].all()
    assert len(np.unique(here, axis=0)) == len(np.unique(there, axis=0)) == len(here)
    lengths = np.hypot(*(here - there).T)
    count, total = best_matching(a, b, reach)
    assert len(here) == count and (lengths <= reach).all()
    step = min(reach, np.hypot(25, 40)) / 1024  # distances are rounded to this
    assert lengths.sum() == pytest.approx(total, abs=count * step + 1e-9)


@pytest.mark.parametrize("sigma", [0, 1, 3])
def test_the_sweep_agrees_with_matching_afresh_at_each_threshold(sigma):
    strength, people = smooth(2, sigma=sigma), drawings(3, 4, 5)
    scores = metrics.boundaries([strength], [people], thresholds=19, tolerance=0.04)
    reach = 0.04 * np.hypot(*SHAPE)
    for threshold, counts in zip(scores.thresholds, scores.counts[0], strict=True):
        lines = morphology.thin(strength >= np.float32(threshold))
        sizes = [best_matching(lines, drawn, reach)[0] for drawn in people]
        recalled, drawn, correct, detected = counts
        assert (recalled, drawn, detected) == (sum(sizes), np.sum(people), lines.sum())
        assert max(sizes) <= correct <= min(sum(sizes), detected)


def test_precision_counts_the_nearest_line_of_each_person():
    strength, people = np.zeros((20, 20)), np.zeros((2, 20, 20), bool)
    strength[5], strength[8], strength[15] = 0.9, 0.6, 0.3
    people[0, 5] = people[1, 7] = True  # the second moves from row 5 to row 8 when that appears
    counts = metrics.boundaries([strength], [people], thresholds=3, tolerance=0.12).counts
    assert counts[0].tolist() == [[40, 40, 40, 60], [40, 40, 40, 40], [40, 40, 20, 20]]


def test_ois_lets_each_image_choose_its_threshold():
    truth, clutter = np.zeros((2, 20, 20))
    truth[5], clutter[15] = 1, 1
    maps = [0.3 * truth + 0.1 * clutter, 0.9 * truth + 0.6 * clutter]
    scores = metrics.boundaries(maps, [[truth], [truth]], thresholds=3)
    assert (scores.ods, scores.threshold, scores.ois) == pytest.approx((0.8, 0.25, 1))
    assert [point.threshold for point in scores.per_image] == pytest.approx([0.25, 0.75])
    assert scores.ap == pytest.approx(51 * (1 + 2 / 3) / 2 / 100)  # from (0.5, 1) to (1, 2/3)
    assert pickle.loads(pickle.dumps(scores)).best == scores.best


def test_nothing_detected_or_drawn_scores_zero():
    blank, (lines,) = np.zeros(SHAPE), drawings(0)
    for result, truth in [(blank, lines), (lines, blank), (blank, blank)]:
        scores = metrics.boundaries([result], [[truth]])
        assert (scores.ods, scores.ois, scores.ap) == (0, 0, 0)


def test_every_form_of_a_result_scores_alike():
    hierarchy, people = fg.owt_ucm(smooth(6)), drawings(7, 8)
    ucm2 = hierarchy.to_ucm2()
    pixels = ucm2[2::2, 2::2]
    forms = [hierarchy, ucm2, np.asfortranarray(pixels, float), SimpleNamespace(boundaries=pixels)]
    forms += [pixels.tolist(), np.rint(pixels * 65535).astype(np.uint16)]
    counts = metrics.boundaries(forms, [people] * 6, thresholds=9, tolerance=0.03).counts
    assert counts[0, 0, 0] > counts[0, -1, 0] and (counts == counts[0]).all()
    levels = np.arange(1, 10) * 10
    scaled = metrics.boundaries([pixels * 100], [people], thresholds=levels, tolerance=0.03)
    np.testing.assert_array_equal(scaled.counts[0], counts[0])


def test_threads_batches_and_a_reused_buffer_change_nothing(monkeypatch):
    def refilled():
        buffer = np.empty(SHAPE, np.float32)
        for seed in range(5):
            buffer[:] = smooth(seed)
            yield buffer

    people = drawings(1, 2, 3)
    alone = [metrics.boundaries([m], [people], tolerance=0.03, threads=3) for m in refilled()]
    monkeypatch.setattr(metrics.boundary, "_BATCH_PIXELS", 2000)
    for threads in (1, 2, 7):
        scores = metrics.boundaries(refilled(), [people] * 5, tolerance=0.03, threads=threads)
        np.testing.assert_array_equal(scores.counts, [each.counts[0] for each in alone])


def best_ious(labels, truth):
    """The area and the best IoU of each true region."""
    found = [labels == label for label in np.unique(labels)]
    wanted = [truth == label for label in np.unique(truth)]
    return [(w.sum(), max((f & w).sum() / (f | w).sum() for f in found)) for w in wanted]


def region_scores(labels, people):
    def vi(a, b):
        entropies = sum(stats.entropy(np.unique(x, return_counts=True)[1]) for x in (a, b))
        return (entropies - 2 * mutual_info_score(a, b)) / np.log(2)

    areas, ious = np.concatenate([best_ious(labels, truth) for truth in people]).T
    flat = [(labels.ravel(), truth.ravel()) for truth in people]
    rand, variation = (np.mean([score(*pair) for pair in flat]) for score in (rand_score, vi))
    return np.average(ious, weights=areas), rand, variation


def test_hierarchies_and_their_cuts_score_as_brute_force_does():
    ucm2 = fg.owt_ucm(smooth(9)).to_ucm2()
    people = [patches(1), patches(2, 12) * 10**10, patches(3, 2) - 5]
    cuts = [measure.label(ucm2 <= k / 8)[1::2, 1::2] for k in range(1, 8)]
    assert len({cut.max() for cut in cuts}) > 3
    wanted = [region_scores(cut, people) for cut in cuts]
    areas, ious = np.array([np.concatenate([best_ious(c, t) for t in people]) for c in cuts]).T
    for result in (ucm2, fg.Hierarchy.from_ucm2(ucm2), cuts, np.array(cuts)):
        scores = metrics.regions([result], [people], thresholds=7)
        found = np.transpose([scores.covering.curve, scores.pri.curve, scores.vi.curve])
        np.testing.assert_allclose(found, wanted, atol=1e-9)
        assert scores.best_covering == pytest.approx(np.average(ious.max(1), weights=areas[:, 0]))


def test_covering_pools_by_area_and_the_others_by_image():
    halves, whole = np.repeat([[1, 2]], 2, axis=0), np.ones((2, 2), int)
    scores = metrics.regions([[halves, whole]] * 2, [[halves] * 3, [whole]])
    assert (scores.covering.ods, scores.covering.threshold, scores.covering.ois) == (0.875, 1, 1)
    assert (scores.vi.ods, scores.vi.ois, scores.pri.ois) == (0.5, 0, 1)
    one = metrics.regions([[[7]]], [[[3]]])
    assert (one.covering.ods, one.pri.ods, one.vi.ods) == (1, 1, 0)


def square(top=10, left=20, side=16):
    """A square in front of its ground, marked just inside its sides."""
    inside, vectors = np.zeros(SHAPE, int), np.zeros((*SHAPE, 2), np.float32)
    window = np.s_[top : top + side, left : left + side]
    inside[window] = 1
    rim = vectors[window]
    rim[0, 1:-1], rim[-1, 1:-1], rim[1:-1, 0], rim[1:-1, -1] = (1, 0), (-1, 0), (0, 1), (0, -1)
    return OwnershipLabels(vectors, inside + 1)


def test_order_accuracy_is_the_vote_of_neighbours():
    rng = np.random.default_rng(0)
    order, votes, people = np.rint(smooth(1) * 6), [], []
    for labels in (patches(1, 20), patches(2, 9)):
        marked = rng.random(SHAPE) < 0.4
        people.append(OwnershipLabels(np.dstack([marked, marked]).astype(np.float32), labels))
        median = {label: np.median(order[labels == label]) for label in np.unique(labels)}
        for p, step in itertools.product(np.ndindex(SHAPE), [(0, 1), (1, 0)]):
            q = tuple(np.add(p, step))
            if np.less(q, SHAPE).all() and labels[p] != labels[q] and marked[p] != marked[q]:
                figure, ground = (p, q) if marked[p] else (q, p)
                votes.append((np.sign(median[labels[figure]] - median[labels[ground]]) + 1) / 2)
    assert set(votes) == {0, 0.5, 1}
    assert metrics.order_accuracy([order], [people]) == pytest.approx(np.mean(votes))


def test_local_ownership_counts_ties_as_half():
    truth = square()
    right, lower = truth.towards_figure, np.broadcast_to([1.0, 0], (*SHAPE, 2))
    tops_only = right * (right[..., :1] > 0)
    cues = fg.Cues(np.zeros(SHAPE, np.float32), right)
    for result, wanted in [
        (cues, 1),
        (-right, 0),
        (0 * right, 0.5),
        (lower, 0.5),
        (tops_only, 5 / 8),
    ]:
        assert metrics.local_ownership([result], [[truth]]) == wanted


def test_contour_ownership_follows_contours_that_are_a_little_off():
    truth, found = square(), square(11, 21).segmentation

    def score(labels, order):
        return metrics.contour_ownership([(labels, order)], [truth], tolerance=0.03)

    assert score(found, found).accuracy > 0.95 and score(found, found).matched == 1
    assert score(found, -found).accuracy < 0.05
    assert score(found, np.full(SHAPE, 0.1)).accuracy == 0.5
    beyond_the_top = np.indices(SHAPE)[0] >= 10
    top_only = score(beyond_the_top, beyond_the_top)
    assert 0.25 <= top_only.matched < 0.4 and top_only.accuracy > 0.85
    nothing = score(np.ones(SHAPE, int), found)
    assert nothing.matched == 0 and np.isnan(nothing.accuracy)


def test_masks_leave_out_the_band():
    truth = np.uint8([[255, 255, 128, 128, 0, 0, 0]])
    found = np.array([[0.9, 0.2, 1, 1, 0.6, 0, 0]])
    scores = metrics.masks([found, np.zeros((2, 2), bool)], [truth, np.zeros((2, 2), bool)])
    assert scores.image_ious.tolist() == pytest.approx([1 / 3, 1])
    assert (scores.iou, scores.error_rate) == pytest.approx((2 / 3, 0.2))
    assert metrics.masks([found], [truth], ignore=None).iou == pytest.approx(3 / 5)
    assert metrics.masks([[[1, 1, 0]]], [np.uint8([[1, 255, 0]])], ignore=255).iou == 1


BLANK, EYE = np.zeros((4, 4)), np.eye(4, dtype=bool)
UNMARKED = OwnershipLabels(np.zeros((4, 4, 2), np.float32), np.ones((4, 4), int))


@pytest.mark.parametrize(
    ("score", "results", "truths", "options", "message"),
    [
        ("boundaries", [], [], {}, "maps is empty"),
        ("boundaries", BLANK, [EYE], {}, "maps is a single ndarray"),
        ("boundaries", [BLANK], [[EYE]] * 2, {}, "maps has 1 items"),
        ("boundaries", [BLANK] * 2, [[EYE]], {}, "truths has 1 items"),
        ("boundaries", [BLANK], [[]], {}, r"truths\[0\] is empty"),
        ("boundaries", [BLANK[1:]], [[EYE]], {}, r"maps\[0\] has shape \(3, 4\).*\(4, 4\)"),
        ("boundaries", [BLANK], [[EYE, EYE[1:]]], {}, r"truths\[0\]\[1\] has shape"),
        ("boundaries", [BLANK + np.nan], [[EYE]], {}, "NaN"),
        ("boundaries", [BLANK + 2], [[EYE]], {}, "expected values from 0 to 1"),
        ("boundaries", [BLANK], [[EYE + 1]], {}, "boundary_map makes one"),
        ("boundaries", ["a.png"], [[EYE]], {}, r"maps\[0\] is the path"),
        ("boundaries", [BLANK], [[EYE]], {"thresholds": 0.5}, "expected an integer"),
        ("boundaries", [BLANK], [[EYE]], {"thresholds": [0.5, 0.2]}, "increasing"),
        ("boundaries", [BLANK], [[EYE]], {"tolerance": 4}, "tolerance is 4"),
        ("boundaries", [BLANK, [EYE]], [[EYE]] * 2, {}, r"maps\[1\] gives 1 cuts"),
        ("regions", [BLANK + 0.5], [[EYE]], {}, "fractions"),
        ("regions", [np.zeros((9, 7))], [[EYE]], {}, r"results\[0\] has shape \(9, 7\)"),
        ("order_accuracy", [BLANK], [[EYE]], {}, "OwnershipLabels"),
        ("order_accuracy", [BLANK], [UNMARKED], {}, "mark no boundary"),
        ("local_ownership", [BLANK], [UNMARKED], {}, r"expected the truth's \(4, 4, 2\)"),
        ("local_ownership", [fg.Cues(BLANK)], [UNMARKED], {}, "has no ownership"),
        ("contour_ownership", [BLANK], [UNMARKED], {}, "expected a Scene or"),
        ("contour_ownership", [(EYE, EYE)], [UNMARKED], {"threshold": 0.2}, "already cut"),
        ("masks", [EYE], [BLANK + 128], {}, "128 everywhere"),
        ("masks", [EYE * 7], [EYE], {}, "expected values from 0 to 1"),
    ],
)
def test_bad_input_is_named(score, results, truths, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        getattr(metrics, score)(results, truths, **options)


def test_too_many_close_pairs_are_refused():
    full = np.ones((200, 200), bool)
    with pytest.raises(ValueError, match="smaller distance"):
        metrics.match_pixels(full, full, 200)


@pytest.mark.parametrize(
    "call",
    [
        lambda: core.thin_lines(np.zeros((2, 2, 2))),
        lambda: core.match_pixels(EYE, EYE[1:], 1),
        lambda: core.match_pixels(EYE, EYE, np.nan),
        lambda: core.count_boundary_matches([(BLANK + np.nan, [EYE], [0.5], 1)], 1),
        lambda: core.count_boundary_matches([(BLANK, [EYE], [], 1)], 1),
        lambda: core.count_boundary_matches([(BLANK, [EYE[1:]], [0.5], 1)], 1),
        lambda: core.score_partitions([BLANK - 1], [BLANK]),
        lambda: core.score_partitions([BLANK], [BLANK + 17]),
        lambda: core.score_partitions([BLANK], []),
        lambda: core.score_hierarchy(BLANK, [0.5], [BLANK]),
        lambda: core.score_hierarchy(np.zeros((9, 9)), [0.5, 0.1], [BLANK]),
        lambda: core.count_ordered_pairs(BLANK + np.nan, BLANK, EYE),
        lambda: core.count_ordered_pairs(BLANK, BLANK[1:], EYE),
    ],
)
def test_the_kernels_guard_themselves(call):
    with pytest.raises(ValueError):
        call()
