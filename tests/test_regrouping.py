"""Merging by the regions' looks, with weights whose meaning a reader can check."""

import numpy as np
from scipy import special
from skimage import measure

import figureground as fg
from figureground._base.native import core
from figureground.training.merging import fit_merging

STRENGTH, LIGHTNESS_GAP, CONSTANT = 0, 6, 13


def linear(by_feature):
    rows = np.zeros((13, 14))
    rows[-1, list(by_feature)] = list(by_feature.values())
    return np.r_[rows.ravel(), np.zeros(12)]


def regrouped(hierarchy, lightness, edges, weights):
    maps = [lightness, 0 * lightness, 0 * lightness, edges, edges, edges]
    return fg.Hierarchy(
        hierarchy.leaves, *core.regroup(hierarchy.leaves, hierarchy.tree, maps, weights, 2)
    )


def test_regions_of_one_lightness_merge_across_the_stronger_contour():
    edges = np.float32([[0, 0.9, 0.1, 0, 0.3, 0.1]])
    lightness = np.float32([[20, 20, 20, 20, 20, 84]])
    plain = fg.owt_ucm(np.dstack([edges, edges]))
    assert plain.leaves.tolist() == [[1, 1, 2, 2, 2, 3]]
    assert plain.cut(n_regions=2).tolist() == [[1, 1, 2, 2, 2, 2]]

    result = regrouped(plain, lightness, edges, linear({LIGHTNESS_GAP: 0.5, CONSTANT: -2}))
    assert result.cut(n_regions=2).tolist() == [[1, 1, 1, 1, 1, 2]]
    np.testing.assert_allclose(result.levels, special.expit([-2, 0.5 * 64**0.5 - 2]), rtol=1e-5)


def test_judging_by_strength_alone_is_merging_by_the_mean():
    edges = np.random.default_rng(0).uniform(0.1, 1, (50, 60)).astype(np.float32)
    plain = fg.owt_ucm(np.dstack([edges, edges]))
    assert plain.n_leaves > 200  # so that some of the old merges are kept
    result = regrouped(plain, edges, edges, linear({STRENGTH: 1}))
    for count in (2, 20, 150, 300):
        labels = result.cut(n_regions=count)
        assert np.array_equal(labels, plain.cut(n_regions=count))
        assert measure.label(labels, connectivity=1).max() == count


def test_fitting_recovers_a_known_rule():
    features = np.random.default_rng(0).normal(3, 2, (2000, 13))
    logit = features[:, 0] - np.abs(features[:, 1] - 3) - 2
    weights = np.array(fit_merging(np.c_[features, special.expit(logit), np.ones(2000)]))
    units = np.c_[features, np.ones(2000)] @ weights[:-12].reshape(13, 14).T
    fitted = units[:, -1] + np.maximum(units[:, :-1], 0) @ weights[-12:]
    assert np.abs(special.expit(fitted) - special.expit(logit)).mean() < 0.04
