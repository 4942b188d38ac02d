"""`angular_embedding` on families of graphs, beside the best of SciPy's and scikit-learn's solvers.

Each solver starts from the same matrices, and counts only if its eigenvalues are right to the
default tolerance. Each runs in a process of its own, so that a slow one can be stopped.
"""

import argparse
import multiprocessing
import resource
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg as dense_linalg
from scipy import sparse
from scipy.sparse import linalg
from sklearn import manifold

import figureground as fg
from bench import families
from bench.families import Problem
from bench.timing import best_time, duration, print_table

_VECTORS, _TOL = 17, 1e-4
_MOST_DENSE_NODES = 10_000
_PATIENCE = 3  # a peer is stopped at this many times our time, or a second later
_HOPELESS = 3  # a peer this many times slower than the best one is left out of larger sizes


def normalised(problem: Problem) -> tuple[Any, np.ndarray]:
    """D^(−1/2) M D^(−1/2), and D^(−1/2)."""
    matrix, ordering = problem
    scale = matrix.sum(axis=1) ** -0.5
    if not sparse.issparse(matrix):
        matrix = matrix * scale
        matrix *= scale[:, None]
        return matrix, scale
    if ordering is not None:
        matrix = matrix + matrix.multiply((1j * ordering).expm1())
    return sparse.diags_array(scale) @ matrix @ sparse.diags_array(scale), scale


def lanczos(problem: Problem, tol: float) -> np.ndarray:
    matrix, scale = normalised(problem)
    return scale[:, None] * linalg.eigsh(matrix, _VECTORS, which="LA", tol=tol, ncv=51)[1]


def shift_invert(problem: Problem, tol: float) -> np.ndarray:
    """With an LU that is told of the symmetry."""
    matrix, scale = normalised(problem)
    sigma = 1 + 1e-12
    if not sparse.issparse(matrix):
        return scale[:, None] * linalg.eigsh(matrix, _VECTORS, sigma=1 + 1e-6, tol=tol)[1]
    shifted = (matrix - sigma * sparse.eye_array(len(scale))).tocsc()
    factor = linalg.splu(
        shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )
    inverse = linalg.LinearOperator(matrix.shape, factor.solve, dtype=matrix.dtype)
    return scale[:, None] * linalg.eigsh(matrix, _VECTORS, sigma=sigma, OPinv=inverse, tol=tol)[1]


def dense(problem: Problem) -> np.ndarray:
    matrix, scale = normalised(problem)
    full = matrix.toarray() if sparse.issparse(matrix) else matrix
    last = len(scale) - 1
    return scale[:, None] * dense_linalg.eigh(full, subset_by_index=(last - _VECTORS + 1, last))[1]


def scikit_learn(problem: Problem, solver: str) -> np.ndarray:
    matrix = problem.confidence
    if sparse.issparse(matrix):  # it takes no 64-bit indices
        indices = (array.astype(np.int32) for array in (matrix.indices, matrix.indptr))
        matrix = sparse.csr_array((matrix.data, *indices))
    options = {"n_components": _VECTORS, "eigen_solver": solver, "drop_first": False}
    return manifold.spectral_embedding(matrix, random_state=0, **options)


def ours(problem: Problem, tol: float = _TOL) -> np.ndarray:
    return fg.angular_embedding(*problem, tol=tol).vectors


Solver = Callable[[Problem], np.ndarray]

# Each with its loosest tolerance first; the next is tried only if that one is wrong.
PEERS: dict[str, Sequence[Solver]] = {
    "`eigsh`, Lanczos": [partial(lanczos, tol=tol) for tol in (1e-3, 1e-5, 1e-8)],
    "`eigsh`, shift-invert": [partial(shift_invert, tol=tol) for tol in (1e-3, 1e-6)],
    "`eigh`": [dense],
    **{
        f"scikit-learn's `{name}`": [partial(scikit_learn, solver=name)]
        for name in ("arpack", "amg", "lobpcg")
    },
}


class Run(NamedTuple):
    seconds: float
    megabytes: float  # the growth of the process's peak
    values: np.ndarray


def ritz_values(problem: Problem, vectors: np.ndarray) -> np.ndarray:
    """The eigenvalues that the span of `vectors` attains. None can be too low."""
    matrix, scale = normalised(problem)
    basis = np.linalg.qr(vectors / scale[:, None])[0]
    return np.linalg.eigvalsh(basis.conj().T @ (basis - matrix @ basis))


def _measure(solver: Solver, problem: Problem, pipe: Any) -> None:
    warnings.simplefilter("ignore")
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds, vectors = best_time(lambda: solver(problem), 1)
    pipe.send("in time")
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    if seconds < 0.3:
        seconds = min(seconds, best_time(lambda: solver(problem))[0])
    pipe.send(Run(seconds, grown / 1024, ritz_values(problem, vectors)))


def run(solver: Solver, problem: Problem, patience: float | None = None) -> Run | None:
    """None if it takes over `patience` seconds, or fails."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_measure, args=(solver, problem, sender))
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(patience) and receiver.recv() else None
    except EOFError:
        return None
    finally:
        process.kill()
        process.join()


def error_of(values: np.ndarray, best: np.ndarray) -> float:
    return np.max((values - best) / np.maximum(best, 1e-3 * best[-1]))


def rows(family: families.Family, sizes: Sequence[int]) -> Iterator[tuple[str, ...]]:
    peers = dict(PEERS)
    for nodes in sizes:
        problem = family(nodes, np.random.default_rng(nodes))
        own, tight = run(ours, problem), run(partial(ours, tol=_TOL / 30), problem)
        if own is None or tight is None:
            raise SystemExit(f"figureground failed on {family.__name__} of {nodes} nodes")
        best, patience = tight.values, max(_PATIENCE * own.seconds, own.seconds + 1)
        times = {}
        for name, attempts in peers.items():
            if name.startswith("scikit") and problem.ordering is not None:
                continue
            for attempt in attempts:
                if (result := run(attempt, problem, patience)) is None:
                    break
                best = np.minimum(best, result.values)
                if error_of(result.values, best) <= _TOL:
                    times[name] = result.seconds
                    break
        if times:
            winner = min(times, key=times.__getitem__)
            verdict = winner, duration(times[winner]), f"{times[winner] / own.seconds:.1f}×"
            peers = {n: peers[n] for n, time in times.items() if time < _HOPELESS * times[winner]}
        else:
            verdict = (
                "none in time",
                f"over {duration(patience)}",
                f"over {patience / own.seconds:.0f}×",
            )
        peers.pop("`eigh`", None)
        error = max(error_of(own.values, best), 0)
        cost = duration(own.seconds), f"{own.megabytes:,.0f} MB"
        yield family.__name__, f"{nodes:,}", *cost, f"{error:.0e}", *verdict


def main(sizes: Sequence[int], only: Sequence[str]) -> None:
    header = (
        "Graph",
        "Nodes",
        "Time",
        "Memory",
        "Error",
        "Best right peer",
        "Its time",
        "Faster by",
    )
    plan = [(family, sizes) for family in families.SPARSE]
    plan += [(family, [n for n in sizes if n <= _MOST_DENSE_NODES]) for family in families.DENSE]
    print_table(
        header, (row for f, ns in plan if f.__name__ in only or not only for row in rows(f, ns))
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[10**k for k in range(3, 7)])
    parser.add_argument("--only", nargs="+", default=[], metavar="FAMILY")
    main(**vars(parser.parse_args()))
