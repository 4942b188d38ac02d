"""scikit-learn's two spectral estimators, on the solver of `angular_embedding`."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from figureground._base import checks
from figureground._base.threads import thread_count
from figureground.graphs.embedding import LEAST_TOLERANCE, MAX_VECTORS, angular_embedding

try:
    from sklearn import cluster, manifold, neighbors
    from sklearn.cluster._spectral import cluster_qr, discretize
    from sklearn.metrics import pairwise_kernels
    from sklearn.utils import check_random_state, check_symmetric
    from sklearn.utils.extmath import svd_flip
    from sklearn.utils.validation import validate_data
except ImportError as error:
    raise ImportError(
        "the estimators need scikit-learn 1.6 or later: pip install 'figureground[sklearn]'"
    ) from error

_TOLERANCE = 1e-5  # for eigen_tol="auto"
_LEAST_SHARED_SEARCH = 5000  # samples; for fewer, starting threads costs more than it saves


class SpectralEmbedding(manifold.SpectralEmbedding):
    """Laplacian eigenmaps, with the parameters and attributes of scikit-learn's class.

    `eigen_solver` and `random_state` have no effect: there is one solver, and it is
    deterministic. `eigen_tol` is the `tol` of `angular_embedding`.
    """

    def fit(self, X: Any, y: object = None) -> Self:
        X = _validated(self, X)
        if self.affinity == "nearest_neighbors":
            self.n_neighbors_ = self.n_neighbors or max(X.shape[0] // 10, 1)
            self.affinity_matrix_ = _neighbour_graph(self, X, self.n_neighbors_)
        elif self.affinity == "precomputed_nearest_neighbors":
            self.affinity_matrix_ = _neighbour_graph(self, X, self.n_neighbors)
        elif self.affinity == "rbf":
            self.gamma_ = 1 / X.shape[1] if self.gamma is None else self.gamma
            self.affinity_matrix_ = pairwise_kernels(X, metric="rbf", gamma=self.gamma_)
        else:
            self.affinity_matrix_ = self.affinity(X) if callable(self.affinity) else X
        self.embedding_ = _eigenmap(self, "n_components", skip=1)
        return self


class SpectralClustering(cluster.SpectralClustering):
    """Normalized Cuts, with the parameters and attributes of scikit-learn's class.

    `eigen_solver` has no effect, and `eigen_tol` is the `tol` of `angular_embedding`.
    """

    def fit(self, X: Any, y: object = None) -> Self:
        X = _validated(self, X)
        if self.affinity in ("nearest_neighbors", "precomputed_nearest_neighbors"):
            self.affinity_matrix_ = _neighbour_graph(self, X, self.n_neighbors)
        elif self.affinity == "precomputed":
            self.affinity_matrix_ = X
        else:
            options = dict(self.kernel_params or {})
            if not callable(self.affinity):
                options |= {"gamma": self.gamma, "degree": self.degree, "coef0": self.coef0}
            self.affinity_matrix_ = pairwise_kernels(
                X, metric=self.affinity, filter_params=True, **options
            )
        points = _eigenmap(self, "n_components" if self.n_components else "n_clusters", skip=0)
        self.labels_ = self._assign(points)
        return self

    def _assign(self, points: NDArray[np.float64]) -> NDArray[np.integer]:
        if self.assign_labels == "cluster_qr":
            return cluster_qr(points)
        random = check_random_state(self.random_state)
        random.uniform(size=len(points))  # as scikit-learn does for ARPACK, so that seeds agree
        if self.assign_labels == "discretize":
            return discretize(points, random_state=random)
        options = {"random_state": random, "n_init": self.n_init, "verbose": self.verbose}
        return cluster.k_means(points, self.n_clusters, **options)[1]


def _validated(estimator: Any, X: Any) -> Any:
    estimator._validate_params()
    return validate_data(estimator, X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=2)


def _neighbour_graph(estimator: Any, X: Any, count: int | None) -> Any:
    """1 between mutual neighbours and ½ between the others. A point is its own nearest."""
    metric = "minkowski" if estimator.affinity == "nearest_neighbors" else "precomputed"
    jobs = estimator.n_jobs or (thread_count(None) if X.shape[0] >= _LEAST_SHARED_SEARCH else 1)
    search = neighbors.NearestNeighbors(n_neighbors=count, metric=metric, n_jobs=jobs)
    links = search.fit(X).kneighbors_graph(X)
    return (links + links.T) / 2


def _without_loops(affinity: Any) -> Any:
    """A copy with a zero diagonal, which scikit-learn's Laplacian ignores."""
    if sparse.issparse(affinity):
        return sparse.csr_array(affinity - sparse.diags_array(affinity.diagonal(), dtype=float))
    graph = np.array(affinity, np.float64)
    np.fill_diagonal(graph, 0)
    return graph


def _eigenmap(estimator: Any, parameter: str, skip: int) -> NDArray[np.float64]:
    """As many vectors as `parameter` asks for, after the first `skip`."""
    affinity = estimator.affinity_matrix_
    if str(estimator.affinity) == "precomputed" or callable(estimator.affinity):
        affinity = check_symmetric(affinity)
    graph = _without_loops(affinity)
    if (least := graph.min()) < 0:
        raise ValueError(f"Negative values in data: an affinity is {least:g}, expected at least 0")
    most = min(graph.shape[0], MAX_VECTORS) - skip
    count = checks.integer(parameter, getattr(estimator, parameter), 1, most) + skip
    joined = int(np.count_nonzero(graph.sum(axis=1)))
    if joined < graph.shape[0] or (
        sparse.issparse(graph) and csgraph.connected_components(graph, connection="strong")[0] > 1
    ):
        warnings.warn(
            "Graph is not fully connected, spectral embedding may not work as expected.",
            stacklevel=3,
        )
    tol = _TOLERANCE if estimator.eigen_tol == "auto" else estimator.eigen_tol
    tol = min(max(tol, LEAST_TOLERANCE), 1)
    vectors = np.zeros((graph.shape[0], count))  # samples with no neighbour stay at the origin
    if solved := min(count, joined):
        vectors[:, :solved] = angular_embedding(graph, n_vectors=solved, tol=tol).vectors
    return svd_flip(vectors[:, skip:], None)[0]
