"""Both eigensolvers against dense solves."""

import pickle

import graphs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, sparse, stats

import figureground as fg


def assert_lowest_pairs(confidence, ordering, exact, tol, **options):
    """Values within `tol`, orthonormal vectors, and residuals as reported."""
    found = fg.angular_embedding(confidence, ordering, tol=tol, threads=1, **options)
    count = options.get("n_vectors", 17)
    assert found.vectors.shape == (confidence.shape[0], count)
    assert np.iscomplexobj(found.vectors) == (ordering is not None)
    negligible = 2e-3 * exact[count - 1]
    allowed = tol * np.maximum(exact[:count], negligible) + 1e-11
    np.testing.assert_array_less(np.abs(found.values - exact[:count]), allowed)

    rounding = 1e-4 if tol >= 1e-3 else 1e-8
    matrix, degrees = graphs.laplacian(confidence, ordering)
    z = found.vectors
    if degrees[degrees > 0].min() < 1e-290:  # subnormal; see `graphs.spectrum`
        (matrix, degrees), z = graphs.laplacian(confidence * 2.0**100, ordering), z * 2.0**-50
    np.testing.assert_allclose((z.conj().T * degrees) @ z, np.eye(count), atol=10 * rounding)
    kept = degrees > 0
    assert not z[~kept].any()
    errors = (matrix @ z - degrees[:, None] * z * found.values)[kept]
    residuals = np.linalg.norm(errors / np.sqrt(degrees[kept, None]), axis=0)
    np.testing.assert_allclose(found.residuals, residuals, rtol=0.01, atol=rounding / 100)
    return found


def problem(kind, turn, nodes=300, seed=0):
    rng = np.random.default_rng(seed)
    confidence = kind(nodes, rng)
    ordering = graphs.phases(confidence, rng, turn) if turn else None
    return confidence, ordering, graphs.spectrum(confidence, ordering)


@pytest.mark.parametrize("turn", [0, 0.3, np.pi])
@pytest.mark.parametrize("kind", graphs.KINDS)
def test_multilevel_finds_the_lowest_pairs_of_hard_graphs(kind, turn):
    case = problem(kind, turn, 150 if kind is graphs.complete else 400)
    for n_vectors, tol in ((1, 0.02), (17, 0.02), (5, 1e-4)):
        assert_lowest_pairs(*case, tol, n_vectors=n_vectors)


@pytest.mark.parametrize("turn", [0, np.pi])
@pytest.mark.parametrize("kind", graphs.KINDS)
def test_spectra_finds_the_lowest_pairs_of_hard_graphs(kind, turn, spectra):
    found = assert_lowest_pairs(*problem(kind, turn, 160), 1e-8, solver=spectra)
    assert found.residuals.max() < 1e-6


@pytest.mark.parametrize("tol", [0.02, 1e-3, 1e-4, 1e-7, 1e-10])
@pytest.mark.parametrize("kind", [graphs.pixels, graphs.expander])
def test_the_tolerance_is_honoured(kind, tol):
    assert_lowest_pairs(*problem(kind, 0.2), tol, n_vectors=9)


@pytest.mark.parametrize("kind", [graphs.neighbours, graphs.spider])
def test_sixty_vectors(kind, solver):
    assert_lowest_pairs(*problem(kind, 0.1, 600), 1e-4, n_vectors=60, solver=solver)


@pytest.mark.parametrize("nodes", [20, 301])
@pytest.mark.parametrize("n_vectors", [2, 17])
def test_a_cycle_has_each_eigenvalue_twice(nodes, n_vectors, solver):
    exact = np.sort(1 - np.cos(2 * np.pi * np.arange(nodes) / nodes))
    cycle = graphs.cycle(nodes)
    # Phases that are differences of a potential leave the spectrum as it is.
    potential = np.random.default_rng(0).uniform(-1, 1, nodes)
    for ordering in (None, cycle * (potential[:, None] - potential)):
        assert_lowest_pairs(cycle, ordering, exact, 1e-8, n_vectors=n_vectors, solver=solver)


def test_more_components_than_vectors(solver):
    confidence = sparse.block_diag([graphs.cycle(size) for size in range(3, 30)]).tocsr()
    assert_lowest_pairs(confidence, None, graphs.spectrum(confidence), 1e-6, solver=solver)


def test_every_pair_of_a_small_graph(solver):
    assert_lowest_pairs(*problem(graphs.expander, 1, 30), 1e-8, n_vectors=30, solver=solver)


def test_the_pairs_solve_the_papers_equation_9(solver):
    confidence, ordering, _ = problem(graphs.expander, 0.5, 200)
    found = fg.angular_embedding(confidence, ordering, n_vectors=6, tol=1e-12, solver=solver)
    c = confidence.toarray()
    degrees = c.sum(axis=1)
    misfit = np.eye(200) - c * np.exp(1j * ordering.toarray()) / degrees[:, None]
    d = np.diag(degrees / degrees.sum())
    q = misfit.conj().T @ d @ misfit
    np.testing.assert_allclose(found.values**2, linalg.eigvalsh(q, d)[:6], rtol=1e-8)
    np.testing.assert_allclose(q @ found.vectors, d @ found.vectors * found.values**2, atol=1e-8)


def test_missing_the_tolerance_raises(solver):
    confidence, ordering, _ = problem(graphs.expander, 2, 1000)
    with pytest.raises(fg.ConvergenceError, match=r"1 (iterations|restarts)") as caught:
        fg.angular_embedding(confidence, ordering, tol=1e-10, max_iterations=1, solver=solver)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), RuntimeError)


@pytest.mark.parametrize("scale", [1e-200, 1e-30, 7, 1e200])
@pytest.mark.parametrize("tol", [0.02, 1e-6])
def test_confidence_has_any_unit(scale, tol):
    confidence, ordering, exact = problem(graphs.grid, 0.3, 150)
    assert_lowest_pairs(confidence * scale, ordering, exact, tol, n_vectors=3)


def test_the_order_is_unwrapped_and_centred_in_each_component(solver):
    confidence = sparse.block_diag([graphs.path(200), [[0]], graphs.grid(100, None)]).tocsr()
    truth = np.r_[np.linspace(-20, 20, 200), 0, np.arange(100) // 10 - 4.5]
    ordering = confidence * (truth[:, None] - truth)
    found = fg.angular_embedding(confidence, ordering, n_vectors=1, tol=1e-8, solver=solver)
    np.testing.assert_allclose(found.order, truth, atol=1e-4)


def test_without_an_ordering_the_order_is_flat(solver):
    confidence = graphs.neighbours(200, np.random.default_rng(0))
    assert not fg.angular_embedding(confidence, solver=solver).order.any()


def test_ranking_from_noisy_comparisons(solver):
    rng = np.random.default_rng(0)
    skill = rng.uniform(-0.5, 0.5, 500)
    first, second = np.nonzero(np.triu(rng.random((500, 500)) < 0.06, 1))
    margin = skill[first] - skill[second] + rng.normal(0, 0.1, len(first))
    wild = rng.random(len(first)) < 0.15
    margin[wild] = rng.uniform(-3, 3, wild.sum())
    half = sparse.coo_array((margin, (first, second)), shape=(500, 500))
    played = graphs.joined(first, second, 1, 500)
    order = fg.angular_embedding(played, half - half.T, n_vectors=1, solver=solver).order
    assert stats.spearmanr(order, skill)[0] > 0.97
    mean_margin = (half - half.T).sum(axis=1) / played.sum(axis=1)
    assert np.std(order - skill) < np.std(mean_margin - skill) / 2


@given(seed=st.integers(0, 1000), nodes=st.integers(4, 200), turn=st.floats(0.01, 0.5))
def test_negating_the_ordering_negates_the_order(seed, nodes, turn):
    rng = np.random.default_rng(seed)
    confidence = graphs.power_law(nodes, rng)
    ordering = graphs.phases(confidence, rng, turn)
    forwards, backwards = (
        fg.angular_embedding(confidence, sign * ordering, n_vectors=1, tol=1e-10, threads=1).order
        for sign in (1, -1)
    )
    assert forwards.any()
    np.testing.assert_allclose(forwards, -backwards, atol=1e-4)


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("family", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"])
def test_every_sparse_format_gives_the_dense_arrays_result(layout, family):
    confidence, ordering, _ = problem(graphs.pixels, 0.3, 81)
    expected = fg.angular_embedding(confidence.toarray(), ordering.toarray().tolist())
    convert = getattr(sparse, f"{layout}_{family}")
    given = convert(confidence * 3), convert(ordering)
    found = fg.angular_embedding(*given)
    np.testing.assert_allclose(found.values, expected.values, rtol=1e-8)
    np.testing.assert_allclose(found.order, expected.order, atol=1e-8)
    np.testing.assert_array_equal(given[0].toarray(), 3 * confidence.toarray())
    np.testing.assert_array_equal(given[1].toarray(), ordering.toarray())


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float16, np.float32, ">f8"])
def test_any_real_dtype(dtype):
    found = fg.angular_embedding(graphs.cycle(4).toarray().astype(dtype), n_vectors=4)
    np.testing.assert_allclose(found.values, [0, 1, 1, 2], atol=1e-12)


def test_repeated_unsorted_and_zero_entries():
    rows = ([0.5, 0, 0.5, 1, 1, 1], np.int64([1, 2, 1, 2, 0, 1]), np.int64([0, 3, 5, 6]))
    confidence = sparse.csr_array(rows, shape=(3, 3))
    found = fg.angular_embedding(confidence, n_vectors=3)
    np.testing.assert_allclose(found.values, [0, 1, 2], atol=1e-12)
    assert confidence.indices.tolist() == [1, 2, 1, 2, 0, 1]


PAIR = np.array([[0, 1], [1, 0]])


@pytest.mark.parametrize(
    ("confidence", "ordering", "error", "message"),
    [
        ([[0, 1], [2, 0]], None, ValueError, r"confidence\[0, 1\] is 1 .* is 2.*symmetric"),
        ([[0, 1], [0, 0]], None, ValueError, "symmetric"),
        ([[0, 1, 0], [1, 0, 1e-9], [0, 0, 0]], None, ValueError, r"\[1, 2\].*symmetric"),
        (-PAIR, None, ValueError, "confidence holds -1.*negative"),
        (PAIR * np.nan, None, ValueError, "confidence holds NaN"),
        (PAIR * 1j, None, TypeError, "confidence has dtype complex"),
        (np.ones((2, 3)), None, ValueError, "square"),
        (np.ones((0, 0)), None, ValueError, "square"),
        (np.ones(4), None, ValueError, "square"),
        (None, None, TypeError, "confidence"),
        (0 * PAIR, None, ValueError, "0 nodes that have an edge"),
        (PAIR, PAIR, ValueError, "ordering.*skew"),
        (PAIR, np.eye(2), ValueError, r"ordering\[0, 0\].*skew"),
        (PAIR, np.zeros((3, 3)), ValueError, "ordering has shape"),
        (PAIR, [[0, np.inf], [-np.inf, 0]], ValueError, "ordering holds NaN or infinity"),
        (PAIR, [[0, 4], [-4, 0]], ValueError, "ordering reaches 4.*radians"),
    ],
)
def test_bad_matrices(confidence, ordering, error, message):
    with pytest.raises(error, match=message):
        fg.angular_embedding(confidence, ordering, n_vectors=1)


@pytest.mark.parametrize(
    "option",
    [
        *({"n_vectors": value} for value in (0, 3, 1.0, 10**9)),
        *({"tol": value} for value in (0, np.nan, "tight")),
        {"solver": "arpack"},
        {"max_iterations": 0},
        {"threads": 0},
    ],
    ids=str,
)
def test_bad_options(option):
    with pytest.raises((TypeError, ValueError), match=f"{next(iter(option))} is"):
        fg.angular_embedding(PAIR, **{"n_vectors": 1} | option)


def test_rounding_is_not_asymmetry():
    found = fg.angular_embedding([[0, 1], [1 + 1e-7, 0]], [[0, 0.5], [-0.5 + 1e-7, 0]], n_vectors=1)
    np.testing.assert_allclose(found.order, [0.25, -0.25], atol=1e-6)


def test_a_pair_held_together_only_by_an_ordering_link_is_found():
    """Two pixels inside strong contours, joined by a link, are a low mode of their own."""
    edges = np.zeros((80, 90))
    edges[38:43, 28:33] = edges[38:43, 34:39] = 0.9
    confidence = fg.intervening_contour(edges, rho=0.05).tolil()
    p, q = 40 * 90 + 30, 40 * 90 + 36
    ordering = sparse.lil_array(confidence.shape)
    confidence[p, q] = confidence[q, p] = 0.005
    ordering[p, q], ordering[q, p] = np.pi / 8, -np.pi / 8
    rough = fg.angular_embedding(confidence, ordering, tol=0.02)
    tight = fg.angular_embedding(confidence, ordering, tol=1e-8)
    assert (np.abs(tight.vectors[p]) ** 2 * 0.01).max() > 0.9
    np.testing.assert_allclose(rough.values[1:], tight.values[1:], rtol=0.02)
