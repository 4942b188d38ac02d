"""Angular Embedding (Yu 2009), as in Maire 2010, eq. 4 to 11."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from figureground._base import checks, timing
from figureground._base.native import core
from figureground._base.threads import thread_count
from figureground.graphs import matrices
from figureground.graphs.graph import Graph

Solver = Literal["multilevel", "spectra"]
SOLVERS = ("multilevel", "spectra")

#: Raised when a solver cannot reach its tolerance. A subclass of RuntimeError.
ConvergenceError: type[RuntimeError] = core.ConvergenceError

MAX_VECTORS = 256
LEAST_TOLERANCE = 1e-12
MAX_VECTOR_ENTRIES = 1_000_000_000
_SINGLE_TOLERANCE = 1e-3  # tighter ones are met in double precision
_SINGLE_RANGE = 1e-12  # and so are graphs whose confidences span more than this


@dataclass(frozen=True, eq=False, repr=False)
class Embedding:
    """The smallest eigenpairs of L z = λ D z, where L = D − C∘e^{iΘ} and D holds C's row sums."""

    values: NDArray[np.float64]  #: (k,), ascending
    vectors: NDArray[Any]  #: (n, k), with z*Dz = 1; zero at nodes that have no edge
    residuals: NDArray[np.float64]  #: (k,): ‖D^(−1/2) (L z − λ D z)‖
    order: NDArray[np.floating]  #: (n,): ∠z₀, unwrapped, of zero mean in each component
    #: (n,): with `per_component`, if there are several, each node's row of `component_values`
    components: NDArray[np.int32] | None = None
    component_values: NDArray[np.float64] | None = None  #: (m, k); `values` is the largest one's

    def __repr__(self) -> str:
        return f"<Embedding of {len(self.order)} nodes by {len(self.values)} vectors>"


def check_vector_entries(nodes: int, n_vectors: int) -> None:
    if nodes * n_vectors > MAX_VECTOR_ENTRIES:
        raise ValueError(
            f"n_vectors is {n_vectors} for {nodes:,} nodes, expected at most "
            f"{MAX_VECTOR_ENTRIES:,} entries in all"
        )


class _Options(NamedTuple):
    """In the order that the core takes them."""

    n_vectors: int
    tol: float
    exact: bool
    max_iterations: int


def _embed_sparse(
    graph: Graph, options: _Options, single: bool, per_component: bool, threads: int
) -> Embedding:
    """`single` allows single precision where that is enough."""
    check_vector_entries(len(graph.starts) - 1, options.n_vectors)
    single = single and not options.exact and options.tol >= _SINGLE_TOLERANCE
    solve = core.embed_single if single else core.embed_double
    weights, neighbours, starts = graph
    values, block, residuals, order, components, component_values = solve(
        weights, neighbours, starts, *options, per_component, threads
    )
    parts = (components, component_values) if len(components) else ()
    return Embedding(values, block[:, : len(values)], residuals, order, *parts)


def _embed_dense(confidence: Any, options: _Options, threads: int) -> Embedding | None:
    """Spares a full kernel matrix the copy into compressed rows. None for anything irregular."""
    if not (
        isinstance(confidence, np.ndarray)
        and confidence.dtype.kind in "biuf"
        and confidence.shape == confidence.shape[:1] * 2
        and confidence.ndim == 2
    ):
        return None
    if (found := core.embed_dense(confidence, *options, threads)) is None:
        return None
    values, block, residuals = found
    return Embedding(values, block.real.copy(), residuals, np.zeros(len(block)))


@timing.stage("embedding")
def angular_embedding(
    confidence: Any,
    ordering: Any = None,
    *,
    n_vectors: int = 17,
    tol: float = 1e-4,
    solver: Solver = "multilevel",
    max_iterations: int = 500,
    per_component: bool = False,
    threads: int | None = None,
) -> Embedding:
    """Embed the nodes of a graph so that their angles respect its pairwise orderings.

    Args:
        confidence: C, a symmetric matrix with no negative entry; SciPy sparse, or dense. Or a
            `Graph`, which holds C and Θ together.
        ordering: Θ, skew-symmetric, in radians below π: Θ[p, q] > 0 puts p in front of q.
            Without it this is the embedding of Normalized Cuts, and the vectors are real.
        tol: The estimated relative error of the eigenvalues. Those under a thousandth of the
            largest are held to the error of that thousandth, and none to less than 1e-11.
            Spectra is always exact.
        per_component: Give each connected component `n_vectors` of its own, side by side in the
            same columns, as `segment` does. Otherwise the pairs are the whole graph's lowest.

    Raises:
        ConvergenceError: If `tol` is not met within `max_iterations`.

    >>> chain = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    >>> steps = np.array([[0, -0.2, 0], [0.2, 0, -0.2], [0, 0.2, 0]])
    >>> angular_embedding(chain, steps, n_vectors=1).order.round(2) + 0
    array([-0.2,  0. ,  0.2])
    """
    options = _Options(
        checks.integer("n_vectors", n_vectors, 1, MAX_VECTORS),
        checks.number("tol", tol, LEAST_TOLERANCE, 1),
        checks.choice("solver", solver, SOLVERS) == "spectra",
        checks.integer("max_iterations", max_iterations, 1, 1_000_000),
    )
    threads = thread_count(threads)
    if isinstance(confidence, Graph):
        if ordering is not None:
            raise ValueError("ordering is given, expected None: an fg.Graph holds its own")
        return _embed_sparse(confidence, options, True, per_component, threads)
    if ordering is None and not per_component:
        dense = _embed_dense(confidence, options, threads)
        if dense is not None:
            return dense
    matrix = matrices.confidence(confidence)
    joined = np.count_nonzero(np.diff(matrix.indptr))
    if n_vectors > joined:
        raise ValueError(
            f"n_vectors is {n_vectors}, expected at most the {joined} nodes that have an edge"
        )

    power = matrices.centre(matrix)
    single = matrix.data.min() > _SINGLE_RANGE * matrix.data.max()
    if ordering is not None:
        turn = matrices.ordering(ordering, matrix.shape)
        matrix = matrix + matrix.multiply((1j * turn).expm1())
    graph = Graph(matrix.data, matrix.indices, matrix.indptr)
    result = _embed_sparse(graph, options, single, per_component, threads)
    vectors = result.vectors.real.copy() if ordering is None else result.vectors
    if power != 0:
        vectors = vectors.astype(np.result_type(vectors, np.float64)) * 2.0**-power
    return replace(result, vectors=vectors)
