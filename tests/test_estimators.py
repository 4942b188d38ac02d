"""The estimators against scikit-learn's own."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn import cluster, datasets, manifold, metrics, neighbors
from sklearn.utils.estimator_checks import check_estimator

import figureground as fg

POINTS = datasets.make_blobs(300, 3, centers=4, cluster_std=2.5, random_state=2)[0]
KERNEL = metrics.pairwise.rbf_kernel(POINTS, gamma=0.1)
DISTANCES = neighbors.kneighbors_graph(POINTS, 40, mode="distance", include_self=True)
AFFINITIES = [
    (POINTS, {"affinity": "rbf", "gamma": 0.1}),
    (POINTS, {"affinity": "nearest_neighbors", "n_neighbors": 30}),
    (KERNEL, {"affinity": "precomputed"}),
    (sparse.csr_matrix(KERNEL * (KERNEL > 0.01)), {"affinity": "precomputed"}),
    (DISTANCES, {"affinity": "precomputed_nearest_neighbors", "n_neighbors": 30}),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["SpectralEmbedding", "SpectralClustering"])
def test_scikit_learn_s_checks(name):
    results = check_estimator(getattr(fg, name)())
    assert sum(result["status"] == "passed" for result in results) > 30


@pytest.mark.parametrize(
    ("X", "options"),
    [*AFFINITIES, (POINTS, {}), (POINTS, {"affinity": metrics.pairwise.laplacian_kernel})],
)
def test_the_same_embedding(X, options):
    before = X.copy()
    ours = fg.SpectralEmbedding(3, **options).fit(X)
    theirs = manifold.SpectralEmbedding(3, random_state=0, **options).fit(X)
    np.testing.assert_allclose(
        ours.embedding_, theirs.embedding_, atol=1e-2 * abs(theirs.embedding_).max()
    )
    assert abs(ours.affinity_matrix_ - theirs.affinity_matrix_).max() < 1e-12
    assert abs(X - before).max() == 0


@pytest.mark.parametrize("assign_labels", ["kmeans", "discretize", "cluster_qr"])
@pytest.mark.parametrize(
    ("X", "options"),
    [*AFFINITIES, (POINTS, {"affinity": "laplacian", "gamma": 0.3, "n_components": 5})],
)
def test_the_same_clusters(X, options, assign_labels):
    ours, theirs = (
        kind(4, assign_labels=assign_labels, random_state=0, **options).fit_predict(X)
        for kind in (fg.SpectralClustering, cluster.SpectralClustering)
    )
    assert metrics.adjusted_rand_score(ours, theirs) == 1


def test_separate_parts_are_the_clusters():
    points, truth = datasets.make_circles(6000, noise=0.03, factor=0.4, random_state=0)
    with pytest.warns(UserWarning, match="not fully connected"):
        labels = fg.SpectralClustering(2, affinity="nearest_neighbors").fit_predict(points)
    assert metrics.adjusted_rand_score(labels, truth) == 1


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"n_clusters": 400}, POINTS, "n_clusters is 400"),
        ({"affinity": "nearest"}, POINTS, "'affinity' parameter"),
        ({"affinity": "precomputed"}, KERNEL - 0.5, "Negative values"),
        ({"affinity": "precomputed"}, POINTS, "square"),
    ],
)
def test_bad_input(options, X, message):
    with pytest.raises(ValueError, match=message):
        fg.SpectralClustering(**options).fit(X)


def test_scikit_learn_is_optional():
    program = (
        "import sys; sys.modules['sklearn'] = None\n"
        "from figureground import *\n"
        "print('imported')\n"
        "from figureground import SpectralClustering"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "imported\n"
    assert "figureground[sklearn]" in result.stderr
