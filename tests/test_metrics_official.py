"""The scores against those of the official BSDS tools."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from figureground import annotations, metrics
from figureground.metrics import folders

MATCHED = 0.002  # the official matcher is slightly random
PRINTED = 1e-5  # region scores are exact, to the digits in the files


def read(results, truths, reader):
    paths = sorted(results.iterdir())
    found = [folders.read_result(path, ("ucm2", "segs")) for path in paths]
    return found, [reader(truths / f"{path.stem}.mat") for path in paths]


@pytest.mark.parametrize(("form", "test"), [("ucm2", 1), ("png", 2), ("segs", 3)])
def test_boundaries_of_the_sample(data, form, test):
    sample = data / "bsds500-reference/sample"
    given = read(sample / form, sample / "groundTruth", annotations.read_boundaries)
    scores = metrics.boundaries(*given, thresholds=5, threads=1)
    pooled, curve, images = (
        np.loadtxt(sample / f"test_{test}/eval_bdry{part}.txt") for part in ("", "_thr", "_img")
    )
    best = scores.best
    found = [best.threshold, best.recall, best.precision, scores.ods, scores.ois, scores.ap]
    assert_allclose(found, pooled[[0, 1, 2, 3, 6, 7]], atol=MATCHED)
    found = np.transpose([scores.thresholds, scores.recall, scores.precision, scores.f])
    assert_allclose(found, curve, atol=MATCHED)
    assert_allclose([point.f for point in scores.per_image], images[:, 4], atol=MATCHED)


@pytest.mark.parametrize(("form", "test"), [("ucm2", 1), ("segs", 5)])
def test_regions_of_the_sample(data, form, test):
    sample = data / "bsds500-reference/sample"
    given = read(sample / form, sample / "groundTruth", annotations.read_segmentations)
    scores = metrics.regions(*given, thresholds=5)
    cover, pri, vi = scores.covering, scores.pri, scores.vi

    def check(name, found, columns=np.s_[:]):
        official = np.loadtxt(sample / f"test_{test}/eval_{name}.txt")
        assert_allclose(found, official.T[columns], atol=PRINTED)

    check("cover", [cover.threshold, cover.ods, cover.ois, scores.best_covering])
    check("cover_th", [scores.thresholds, cover.curve])
    check("cover_img", cover.per_image, 2)
    check("RI_VOI", [pri.threshold, pri.ods, pri.ois, vi.threshold, vi.ods, vi.ois])
    check("RI_VOI_thr", [scores.thresholds, pri.curve, vi.curve])


def test_each_gpb_map(data):
    reference, truths = data / "bsds500-reference", data / "bsds500/groundTruth/test"
    maps, people = read(reference / "gpb-test-ucm2", truths, annotations.read_segmentations)
    drawn = ([metrics.boundary_map(labels) for labels in each] for each in people)
    f = [point.f for point in metrics.boundaries(maps, drawn, threads=1).per_image]
    assert_allclose(
        f, np.loadtxt(reference / "gpb-test-scores/eval_bdry_img.txt")[:20, 4], atol=MATCHED
    )
    official = np.loadtxt(reference / "gpb-test-scores/eval_cover_img.txt")[:20, 2]
    assert_allclose(metrics.regions(maps, people).covering.per_image, official, atol=PRINTED)


def test_ods_and_ap_follow_from_the_official_curve(data):
    scores = data / "bsds500-reference/gpb-test-scores"
    thresholds, recall, precision, _ = np.loadtxt(scores / "eval_bdry_thr.txt").T
    best = metrics.boundary._best_point(thresholds, recall, precision)
    ap = metrics.boundary._average_precision(recall, precision)
    official = np.loadtxt(scores / "eval_bdry.txt")[[0, 1, 2, 3, 7]]
    assert_allclose([*vars(best).values(), ap], official, atol=PRINTED)


def test_boundary_maps_are_those_of_bsds(data):
    for path in sorted((data / "bsds500/groundTruth/val").iterdir())[:5]:
        outlines = [metrics.boundary_map(s) for s in annotations.read_segmentations(path)]
        np.testing.assert_array_equal(outlines, annotations.read_boundaries(path))


def test_ownership_finds_its_source_segmentation(data):
    index = dict(np.loadtxt(data / "ownership/source_segmentation_index.txt")[:, :2].astype(int))
    for name in [*list(index)[::20], 253036]:  # where two people drew much the same
        people = annotations.read_segmentations(data / f"bsds500/groundTruth/train/{name}.mat")
        (path,) = data.glob(f"ownership/*/{name}.mat")
        for labels in annotations.read_ownership(path, people):
            assert labels.segmentation is people[index[name]]
