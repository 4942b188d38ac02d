"""Affinities, ordering links and sPb against plain NumPy."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg, ndimage, sparse

import figureground as fg

ONE_LEAF = fg.owt_ucm(np.zeros((2, 3)))


def nearest(value):
    return int(math.copysign(math.floor(abs(value) + 0.5), value))


def slow_affinities(edges, radius, rho, mask):
    strength = np.where(mask, edges, np.inf)
    pixels = list(np.ndindex(edges.shape))
    result = np.zeros((edges.size,) * 2)
    for (i, p), (j, q) in itertools.combinations(enumerate(pixels), 2):
        if math.dist(p, q) > radius + 0.5:
            continue
        down, right = q[0] - p[0], q[1] - p[1]
        steps = max(abs(down), abs(right))
        line = [
            (p[0] + nearest(down * k / steps), p[1] + nearest(right * k / steps))
            for k in range(steps + 1)
        ]
        barriers = [strength[point] for point in line]
        for (r0, c0), (r1, c1) in itertools.pairwise(line):
            barriers.append(min(strength[r0, c1], strength[r1, c0]))
        result[i, j] = result[j, i] = np.exp(-max(barriers) / rho)
    return result


def slow_links(cues, s, mask):
    result = np.zeros(cues.shape * 2, complex)
    kept = set(zip(*np.nonzero(mask), strict=True))
    for row, column in kept:
        strength, vector = cues.edges[row, column], cues.ownership[row, column]
        length = np.hypot(*vector)
        if strength <= s.tau or length == 0:
            continue
        at = {
            r: (row + nearest(r * vector[0] / length), column + nearest(r * vector[1] / length))
            for distance in (1, *s.distances)
            for r in (distance, -distance)
        }
        if any(at[r] in kept and cues.edges[at[r]] > strength for r in (1, -1)):
            continue
        for r in s.distances:
            if at[r] in kept and at[-r] in kept:
                result[at[r] + at[-r]] += s.alpha * min(length, 1) * strength * np.exp(1j * s.phi)
    result = result.reshape(mask.size, mask.size)
    return result + result.conj().T


def random_cues(shape, seed=0):
    rng = np.random.default_rng(seed)
    return fg.Cues(rng.random(shape) ** 2, rng.normal(0, 0.7, (*shape, 2)))


def random_mask(shape, masked):
    return np.random.default_rng(1).random(shape) >= 0.15 * masked


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("radius", [1, 2, 5])
@pytest.mark.parametrize("shape", [(9, 12), (1, 7), (7, 1), (6, 2), (1, 1)])
def test_affinities(shape, radius, masked):
    edges, mask = random_cues(shape).edges, random_mask(shape, masked)
    found = fg.intervening_contour(np.where(mask, edges, np.nan), radius=radius, rho=0.2, mask=mask)
    np.testing.assert_allclose(found.toarray(), slow_affinities(edges, radius, 0.2, mask), 1e-5)
    assert found.has_canonical_format
    assert (found != found.T).nnz == 0


@pytest.mark.parametrize("radius", [1, 3])
@pytest.mark.parametrize("turns", [0, 1])
def test_a_thin_diagonal_contour_does_not_leak(radius, turns):
    side = np.rot90(np.subtract.outer(np.arange(9), np.arange(9)), turns)
    affinity = fg.intervening_contour(side == 0, radius=radius, rho=0.1).toarray()
    assert affinity[np.ix_(side.ravel() > 0, side.ravel() < 0)].max() == pytest.approx(np.exp(-10))


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("distances", [(1,), (4,), (2, 2, 3.3), (50,), ()])
def test_ordering_links(distances, masked):
    cues, mask = random_cues((13, 15)), random_mask((13, 15), masked)
    options = {"alpha": 0.3, "phi": 0.5, "tau": 0.2, "distances": distances}
    settings = fg.Settings(radius=2, **options)
    affinity = fg.intervening_contour(cues.edges, radius=2, mask=mask)
    expected = affinity.toarray() + slow_links(cues, settings, mask)

    confidence, ordering = fg.add_ordering(affinity, cues, **options)
    measurements = confidence.toarray() * np.exp(1j * ordering.toarray())
    np.testing.assert_allclose(measurements, expected, atol=1e-6)
    assert (confidence != confidence.T).nnz == (ordering != -ordering.T).nnz == 0

    fused = fg.pixel_graph(cues, settings, mask=mask, threads=1)
    np.testing.assert_allclose(
        sparse.csr_array(fused, affinity.shape).toarray(), expected, atol=1e-6
    )


def test_a_link_puts_the_figure_in_front():
    cues = fg.Cues([[0, 0, 1.0, 0, 0]], np.full((1, 5, 2), (0, 0.5)))
    affinity = fg.intervening_contour(cues.edges)
    confidence, ordering = fg.add_ordering(affinity, cues, alpha=0.2, phi=0.4, distances=(2,))
    assert confidence[4, 0] == pytest.approx(0.1)
    assert ordering[4, 0] == pytest.approx(0.4)
    assert ordering.nnz == 2


@pytest.mark.parametrize("masked", [False, True])
def test_the_stages_compose_to_the_pipeline(masked):
    cues, mask = random_cues((20, 24)), random_mask((20, 24), masked)
    s = fg.Settings(tol=1e-9, n_vectors=6, rho=0.3)
    scene = fg.segment(None, cues=cues, mask=mask, settings=s, keep_stages=True)
    affinity = fg.intervening_contour(cues.edges, rho=s.rho, mask=mask)
    embedding = fg.angular_embedding(*fg.add_ordering(affinity, cues), n_vectors=6, tol=s.tol)
    np.testing.assert_allclose(embedding.values, scene.embedding.values, rtol=1e-5, atol=1e-12)
    np.testing.assert_allclose(embedding.order.reshape(20, 24), scene.order, atol=1e-4)
    ours, theirs = (
        fg.spectral_contours(e, (20, 24), mask=mask) for e in (embedding, scene.embedding)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-3 * theirs.max())


def random_hierarchy(cues, mask):
    return fg.owt_ucm(ndimage.gaussian_filter(cues.edges, 0.7), mask=mask)


def between_leaves(matrix, hierarchy):
    member = hierarchy.leaves.reshape(-1, 1) == np.arange(1, hierarchy.n_leaves + 1)
    return member.T @ matrix @ member * (1 - np.eye(hierarchy.n_leaves))


def dense(graph):
    return sparse.csr_array(graph, (len(graph.starts) - 1,) * 2).toarray()


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("owned", [False, True])
@pytest.mark.parametrize("shape", [(13, 15), (1, 40), (70, 3)])
def test_the_region_graph_sums_the_pixel_graph(shape, owned, masked):
    cues, mask = random_cues(shape), random_mask(shape, masked)
    s = fg.Settings(rho=0.3, alpha=0.05, region_gain=4, phi=0.5, tau=0.2, distances=(2, 4.5))
    hierarchy, gained = random_hierarchy(cues, mask), replace(s, alpha=0.2)
    assert hierarchy.n_leaves > 3
    points = np.argwhere(np.ones(shape))
    share_a_side = np.abs(points[:, None] - points).sum(axis=2) == 1
    pixels = 3 * share_a_side * slow_affinities(cues.edges, 1, s.rho, mask)
    if owned:
        pixels = pixels + slow_links(cues, gained, mask)
    found = dense(fg.region_graph(cues if owned else fg.Cues(cues.edges), hierarchy, s))
    np.testing.assert_allclose(found, between_leaves(pixels, hierarchy), rtol=1e-5, atol=1e-6)
    np.testing.assert_array_equal(found, found.conj().T)


def test_across_a_straight_border_a_side_stands_for_its_two_diagonals():
    edges, ownership = np.zeros((100, 8)), np.full((100, 8, 2), (0, 1))
    edges[:, 4] = 0.4
    cues, s = fg.Cues(edges, ownership), fg.Settings(region_gain=1, distances=(2,))
    hierarchy = fg.owt_ucm(edges)
    assert hierarchy.n_leaves == 2
    summed = between_leaves(dense(fg.pixel_graph(cues, s)), hierarchy)
    np.testing.assert_allclose(dense(fg.region_graph(cues, hierarchy, s)), summed, rtol=0.01)


def test_the_order_on_regions_is_the_angle_of_the_lowest_eigenvector(solver):
    cues, s = random_cues((20, 24)), fg.Settings(graph="regions", rho=0.3, tol=1e-9)
    scene = fg.segment(None, cues=cues, settings=s, solver=solver, keep_stages=True)
    matrix = dense(fg.region_graph(cues, scene.hierarchy, s)).astype(complex)
    degrees = np.diag(np.abs(matrix).sum(axis=1))
    values, vectors = linalg.eigh(degrees - matrix, degrees)
    angles = np.angle(vectors[:, 0] / vectors[0, 0])[scene.hierarchy.leaves - 1]
    assert np.ptp(angles) > 0.01
    np.testing.assert_allclose(scene.order, angles - angles.mean(), atol=1e-5)
    np.testing.assert_allclose(scene.embedding.values, values[:17], rtol=1e-3)


def slow_spectral_contours(embedding, mask, orientations):
    z = embedding.vectors.reshape(*mask.shape, -1)[..., 1:]

    def derivative(z, mask):
        steps = np.diff(z, axis=0) * (mask[1:] & mask[:-1])[..., None]
        steps = np.pad(steps, ((2, 2), (0, 0), (0, 0)))
        slope = (steps[:-3] + 3 * steps[1:-2] + 3 * steps[2:-1] + steps[3:]) / 8
        return ndimage.correlate1d(slope, np.array([1, 4, 6, 4, 1]) / 16, 1, mode="constant")

    down, right = derivative(z, mask), derivative(z.swapaxes(0, 1), mask.T).swapaxes(0, 1)
    return mask[..., None] * np.dstack(
        [
            np.abs(np.cos(angle) * right + np.sin(angle) * down) @ embedding.values[1:] ** -0.5
            for angle in np.arange(orientations) * np.pi / orientations
        ]
    )


def random_embedding(pixels, count):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(pixels, count)) + 1j * rng.normal(size=(pixels, count))
    return fg.Embedding(np.arange(count) / 100, vectors, np.zeros(count), np.zeros(pixels))


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize(
    ("shape", "count", "orientations"),
    [((53, 70), 17, 8), ((9, 33), 4, 11), ((1, 9), 10, 1), ((9, 1), 2, 2), ((4, 4), 1, 8)],
)
def test_spectral_contours(shape, count, orientations, masked):
    embedding, mask = random_embedding(math.prod(shape), count), random_mask(shape, masked)
    found = fg.spectral_contours(embedding, shape, orientations=orientations, mask=mask)
    expected = slow_spectral_contours(embedding, mask, orientations)
    np.testing.assert_allclose(found, expected, atol=1e-4 * expected.max())


def test_spectral_contours_do_not_depend_on_phase_or_layout():
    embedding = random_embedding(120, 9)
    expected = fg.spectral_contours(embedding, (10, 12))
    wider = np.hstack([embedding.vectors, np.full((120, 3), np.nan)]).astype(np.complex64)
    for vectors in (
        embedding.vectors * np.exp(1j * np.arange(9)),
        np.asfortranarray(embedding.vectors),
        wider[:, :9],
        np.roll(wider, 2, axis=1)[:, 2:11],
    ):
        found = fg.spectral_contours(replace(embedding, vectors=vectors), (10, 12))
        np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_spectral_contours_of_a_disconnected_graph_are_finite():
    embedding = replace(random_embedding(30, 4), values=np.zeros(4))
    assert np.isfinite(fg.spectral_contours(embedding, (5, 6))).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fg.intervening_contour(np.zeros(5)), "edges has shape"),
        (lambda: fg.intervening_contour([[np.nan]]), "edges holds NaN"),
        (lambda: fg.intervening_contour([[0]], radius=0), "radius is 0"),
        (lambda: fg.intervening_contour([[0]], rho=0), "rho is 0"),
        (lambda: fg.intervening_contour([[0]], mask=[[1, 1]]), "mask has shape"),
        (lambda: fg.intervening_contour(np.zeros((600, 600)), radius=32), "at most 1,000,000,000"),
        (lambda: fg.add_ordering(np.eye(3), random_cues((2, 2))), "4 pixels"),
        (lambda: fg.add_ordering(np.eye(4), np.zeros((2, 2))), "expected an fg.Cues"),
        (lambda: fg.add_ordering(np.eye(4), random_cues((2, 2)), distances=4), "distances is 4"),
        (lambda: fg.region_graph(random_cues((3, 2)), ONE_LEAF, fg.Settings()), "cues have shape"),
        (lambda: fg.region_graph(random_cues((2, 3)), None, fg.Settings()), "an fg.Hierarchy"),
        (lambda: fg.region_order(random_embedding(6, 2), ONE_LEAF), "embedding has 6 nodes"),
        (lambda: fg.Settings(merging="no"), "merging is 'no'"),
        (lambda: fg.spectral_contours(random_embedding(6, 2), (2, 2)), "6 pixels"),
        (lambda: fg.spectral_contours(random_embedding(6, 2), (-2, -3)), "shape is -2"),
        (lambda: fg.spectral_contours(np.zeros((6, 2)), (2, 3)), "expected an fg.Embedding"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
