"""`angular_embedding` as a spectral embedding, beside scikit-learn's three solvers."""

import multiprocessing
import warnings
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn import datasets, manifold, neighbors

import figureground as fg
from bench.photos import photos
from bench.timing import best_time, duration, print_table

_VECTORS = 9
_PATIENCE = 15  # seconds


def affinities() -> Iterator[tuple[str, sparse.csr_array]]:
    yield "Pixels of a photo", fg.intervening_contour(fg.detect_cues(photos(1)[0].image).edges)
    points, _ = datasets.make_swiss_roll(100_000, noise=0.3, random_state=0)
    nearest = neighbors.kneighbors_graph(points, 10)
    yield "10 neighbours of 100,000 points", sparse.csr_array((nearest + nearest.T) / 2)


def ritz_values(affinity: sparse.csr_array, vectors: np.ndarray) -> np.ndarray:
    """The eigenvalues that the span of `vectors` attains, leaving out the trivial one."""
    degree = affinity.sum(axis=1)[:, None]
    basis = np.linalg.qr(vectors * np.sqrt(degree))[0] / np.sqrt(degree)
    return np.linalg.eigvalsh(basis.T @ (degree * basis - affinity @ basis))[1:]


def scikit_learn(affinity: sparse.csr_array, solver: str) -> tuple[float, np.ndarray]:
    warnings.simplefilter("ignore")
    options = {"n_components": _VECTORS, "eigen_solver": solver, "drop_first": False}
    return best_time(lambda: manifold.spectral_embedding(affinity, random_state=0, **options), 1)


def rows() -> Iterator[tuple[str, ...]]:
    for name, affinity in affinities():
        exact = fg.angular_embedding(affinity, n_vectors=_VECTORS, solver="spectra").values[1:]
        results = {}
        for tol in (1e-2, 1e-4, 1e-8):
            seconds, ours = best_time(
                lambda a=affinity, tol=tol: fg.angular_embedding(a, n_vectors=_VECTORS, tol=tol)
            )
            results[f"figureground, tol {tol:g}"] = seconds, ours.vectors
        for solver in ("arpack", "amg", "lobpcg"):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                try:
                    results[solver] = pool.apply_async(scikit_learn, (affinity, solver)).get(
                        _PATIENCE
                    )
                except multiprocessing.TimeoutError:
                    results[solver] = None
        for solver, result in results.items():
            if result is None:
                yield name, solver, f"over {_PATIENCE} s", ""
            else:
                error = np.abs(ritz_values(affinity, result[1]) / exact - 1).max()
                yield name, solver, duration(result[0]), f"{error:.0e}"


def main() -> None:
    print_table(("Graph", "Solver", "Time", "Worst eigenvalue error"), rows())


if __name__ == "__main__":
    main()
