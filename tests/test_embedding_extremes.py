"""The eigensolvers where rounding, size or the shape of the graph could mislead them."""

import graphs
import numpy as np
import pytest
from scipy import sparse, stats
from scipy.sparse import linalg
from test_embedding import assert_lowest_pairs, problem

import figureground as fg


def nudged(confidence, rng):
    """Each weight moved by a few units of rounding, as another instruction set might."""
    half = sparse.triu(confidence).tocsr()
    half.data = half.data * (1 + 2.0**-52 * rng.integers(-4, 5, half.nnz))
    return (half + sparse.triu(half, 1).T).tocsr()


@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.parametrize("kind", graphs.KINDS)
def test_no_result_hangs_on_rounding(kind, seed, solver):
    confidence, ordering, exact = problem(kind, (0, 0.05, 2)[seed - 1], 170, seed)
    rng = np.random.default_rng(seed)
    tol = 1e-8 if solver == "spectra" else rng.choice([0.1, 0.02, 1e-4])
    for n_vectors in (2, 17):
        given = nudged(confidence, rng)
        assert_lowest_pairs(given, ordering, exact, tol, n_vectors=n_vectors, solver=solver)


def shift_invert(confidence, ordering, count):
    """SciPy's answer, for graphs too large for a dense one."""
    scale = sparse.diags_array(confidence.sum(axis=1) ** -0.5)
    if ordering is not None:
        confidence = confidence + confidence.multiply((1j * ordering).expm1())
    matrix = (sparse.eye_array(scale.shape[0]) - scale @ confidence @ scale).tocsc()
    return np.sort(
        linalg.eigsh(matrix, count, sigma=-1e-9, v0=np.cos(np.arange(scale.shape[0])))[0]
    )


def strip_along_the_frame(nodes, rng):
    """Three rows behind a contour, along which aggregates once grew into chains."""
    edges = np.zeros((101, nodes // 101)) + 0.01 * np.linspace(1, 2, nodes // 101)
    edges[-4] = 0.35
    edges[-3:] += np.array([0.1, 0.06, 0.06])[:, None]
    return fg.intervening_contour(edges, rho=0.05)


@pytest.mark.parametrize("turn", [0, 0.01])
@pytest.mark.parametrize(
    "kind",
    [graphs.loose_grid, graphs.islands, graphs.uneven_weights, graphs.tree, strip_along_the_frame],
)
def test_large_graphs_miss_no_pair_at_any_tolerance(kind, turn):
    rng = np.random.default_rng(0)
    confidence = kind(12_000, rng)
    ordering = graphs.phases(confidence, rng, turn) if turn else None
    exact = shift_invert(confidence, ordering, 20)
    for n_vectors, tol in ((2, 0.1), (2, 1e-4), (17, 0.02), (17, 1e-4)):
        found = fg.angular_embedding(confidence, ordering, n_vectors=n_vectors, tol=tol).values
        wanted = exact[:n_vectors]
        np.testing.assert_allclose(found, wanted, rtol=tol, atol=tol * 1e-3 * wanted[-1] + 1e-11)


@pytest.mark.parametrize("tol", [0.1, 1e-4])
def test_loosely_tied_pairs_do_not_hide_the_constant_vector(tol):
    confidence = graphs.loose_power_law(5000, np.random.default_rng(0))
    found = fg.angular_embedding(confidence, n_vectors=2, tol=tol)
    assert found.values[0] < 1e-8
    assert found.values[1] == pytest.approx(5e-6, rel=0.1)  # the weakest tie over its pair's volume
    assert np.median(abs(found.vectors[:, 0])) == pytest.approx(confidence.sum() ** -0.5, rel=0.05)


@pytest.mark.parametrize("shape", [(6000, 1), (1500, 12)])
@pytest.mark.parametrize("wrapped", [False, True])
def test_a_long_noisy_ranking_keeps_its_order(shape, wrapped, solver):
    """z₀ is confined to one stretch of it. Least squares on the true differences is the answer."""
    rng = np.random.default_rng(1)
    nodes = shape[0] * shape[1]
    rungs = sparse.kronsum(graphs.path(shape[1]), graphs.path(shape[0]))
    played = sparse.csr_array(graphs.ladder(nodes, rng).sign() if shape[1] == 1 else rungs)
    skill = np.linspace(0, 50, nodes)
    first, second = sparse.triu(played, 1).nonzero()
    margins = skill[first] - skill[second] + rng.normal(0, 0.3, len(first))
    steps = sparse.eye_array(nodes, format="csr")
    steps = (steps[first] - steps[second])[:, 1:]
    best = np.r_[0, linalg.spsolve((steps.T @ steps).tocsc(), steps.T @ margins)]

    # Turning each node by an angle of its own hides all the differences from least squares.
    turns = rng.uniform(-np.pi, np.pi, nodes) * wrapped
    angles = np.angle(np.exp(1j * (margins + turns[first] - turns[second])))
    half = sparse.coo_array((angles, (first, second)), shape=played.shape)
    order = fg.angular_embedding(played, half - half.T, n_vectors=3, solver=solver).order
    error = order - turns - best
    assert (stats.circstd(error) if wrapped else np.std(error)) < 0.15


@pytest.mark.parametrize(("seed", "tol"), [(3, 1e-4), (0, 1e-6)], ids=["even", "68-fold"])
def test_the_order_is_the_angle_of_the_first_vector_where_that_fades_little(seed, tol, solver):
    confidence, ordering, _ = problem(graphs.neighbours, 0.2, 400, seed)
    matrix = graphs.normalised(*graphs.laplacian(confidence, ordering))
    first = np.linalg.eigh(matrix)[1][:, 0]
    exact = np.angle(first / first.sum())
    order = fg.angular_embedding(confidence, ordering, tol=tol, solver=solver).order
    np.testing.assert_allclose(order, exact - exact.mean(), atol=5e-3)


@pytest.mark.parametrize("turn", [0, 0.3])
@pytest.mark.parametrize("scales", [(5e-321, 1e-318), (1e307, 1e306), (1e-300, 1e300), (1, 1e-322)])
def test_weights_at_the_ends_of_the_floating_point_range(scales, turn, solver):
    grid, ordering, exact = problem(graphs.grid, turn, 200)
    both = sparse.block_diag([grid * scale for scale in scales]).tocsr()
    ordering = sparse.block_diag([ordering] * 2) if turn else None
    found = fg.angular_embedding(both, ordering, n_vectors=8, solver=solver)
    np.testing.assert_allclose(found.values, exact[:4].repeat(2), rtol=1e-4, atol=1e-8)
    assert np.isfinite(found.vectors).all()
    np.testing.assert_allclose(*found.order.reshape(2, -1), atol=1e-2)


def test_a_span_that_no_double_can_hold_is_refused():
    with pytest.raises(ValueError, match="span of at most 600 decades"):
        fg.angular_embedding(
            sparse.block_diag([graphs.path(3) * 1e308, graphs.path(3) * 5e-324]), n_vectors=1
        )


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize("distance", [4, 12, 25])
def test_an_outlier_lies_where_its_neighbours_put_it(distance, as_array, solver):
    points = np.r_[np.random.default_rng(0).uniform(-2, 0, (300, 2)), [[distance, 0]]]
    kernel = np.exp(-((points[:, None] - points) ** 2).sum(axis=2))
    np.fill_diagonal(kernel, 0)
    given = kernel if as_array else sparse.csr_array(kernel)
    found = fg.angular_embedding(given, n_vectors=3, solver=solver)
    pull = kernel[-1] @ found.vectors / kernel[-1].sum()
    np.testing.assert_allclose(found.vectors[-1], pull / (1 - found.values), rtol=1e-3)


@pytest.mark.parametrize(
    "kind", [graphs.kernel, graphs.narrow_kernel, graphs.vanishing_kernel, graphs.complete]
)
@pytest.mark.parametrize("tol", [0.02, 1e-8])
def test_a_full_matrix(kind, tol, solver):
    confidence, _, exact = problem(kind, 0, 330)
    assert_lowest_pairs(confidence.toarray(), None, exact, tol, solver=solver)


@pytest.mark.parametrize(
    ("entry", "message"), [(2, "symmetric"), (-1, "negative"), (np.nan, "NaN")]
)
def test_one_bad_entry_of_a_full_matrix(entry, message):
    kernel = np.ones((200, 200))
    kernel[70, 190] = entry
    with pytest.raises(ValueError, match=message):
        fg.angular_embedding(kernel)


def test_each_component_can_have_its_own_vectors(solver):
    parts = [graphs.path(2), graphs.grid(300, None), graphs.cycle(50)]
    options = {"n_vectors": 5, "solver": solver, "tol": 1e-8}
    found = fg.angular_embedding(sparse.block_diag(parts), per_component=True, **options)
    assert found.components.tolist() == [0] * 2 + [1] * 289 + [2] * 50
    for index, part in enumerate(parts):
        exact = np.r_[graphs.spectrum(part), [0] * 5][:5]
        np.testing.assert_allclose(found.component_values[index], exact, atol=1e-10)
        z = found.vectors[found.components == index]
        matrix, degrees = graphs.laplacian(part, None)
        np.testing.assert_allclose(matrix @ z, degrees[:, None] * z * exact, atol=1e-4)
    np.testing.assert_array_equal(found.values, found.component_values[1])


@pytest.mark.parametrize("gap", [1, 12])
def test_islands_in_a_mask_leave_the_rest_as_it_was(gap, tmp_path):
    rng = np.random.default_rng(0)
    cues = fg.Cues(rng.random((70, 90)) ** 6, rng.normal(size=(70, 90, 2)))
    main = np.indices(cues.shape)[0] >= 15
    islands = main.copy()
    islands[14 - gap, np.arange(90) % 4 < 2] = True
    alone, both = (fg.segment(None, cues=cues, mask=m, keep_stages=True) for m in (main, islands))
    np.testing.assert_allclose(both.order[main], alone.order[main], atol=1e-5)
    both.save(tmp_path / "scene.npz")
    expected, found = (
        fg.spectral_contours(scene.embedding, cues.shape, mask=main)
        for scene in (alone, fg.load(tmp_path / "scene.npz"))
    )
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-5)
