"""The two eigensolvers on photos, against each other and against SciPy."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

import figureground as fg
from bench.photos import photos
from bench.timing import best_time, duration, print_table

_SHIFT = -1e-6


def laplacian(measurements: fg.Graph) -> tuple[sparse.csc_array, sparse.csc_array]:
    matrix = sparse.csr_array(tuple(measurements), dtype=complex)
    degree = sparse.diags_array(abs(matrix).sum(axis=1).astype(complex))
    return (degree - matrix).tocsc(), degree.tocsc()


def plain_eigsh(matrix: sparse.csc_array, degree: sparse.csc_array) -> np.ndarray:
    return np.sort(linalg.eigsh(matrix, 17, degree, sigma=_SHIFT)[0])


def tuned_eigsh(matrix: sparse.csc_array, degree: sparse.csc_array) -> np.ndarray:
    """With an LU that is told of the symmetry, on the standard problem, at a looser tolerance."""
    scale = sparse.diags_array(degree.diagonal() ** -0.5)
    normal = (scale @ matrix @ scale).tocsc()
    shifted = (normal - _SHIFT * sparse.eye_array(normal.shape[0])).tocsc()
    factor = linalg.splu(
        shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )
    inverse = linalg.LinearOperator(normal.shape, factor.solve, dtype=complex)
    return np.sort(linalg.eigsh(normal, 17, sigma=_SHIFT, OPinv=inverse, tol=1e-3)[0])


def rows(count: int, peers: int) -> Iterator[tuple[str, ...]]:
    settings = fg.load_model("learned").settings
    times: dict[str, list[float]] = {}
    errors: dict[str, list[tuple[float, ...]]] = {}
    for index, example in enumerate(photos(count)):
        cues = fg.detect_cues(example.image)
        problem = fg.pixel_graph(cues, settings)
        ordering = {
            k: v for k, v in asdict(settings).items() if k in ("alpha", "phi", "tau", "distances")
        }
        matrices = fg.add_ordering(
            fg.intervening_contour(cues.edges, rho=settings.rho), cues, **ordering
        )
        exact = fg.angular_embedding(problem, tol=1e-8)  # which the exact solvers' rows check
        exact_contours = fg.spectral_contours(exact, cues.shape)
        calls = {
            "Multilevel, tol 0.02": (
                lambda p=problem: fg.angular_embedding(p, tol=0.02),
                3,
            ),
            "The same from SciPy matrices": (
                lambda m=matrices: fg.angular_embedding(*m, tol=0.02),
                3,
            ),
        }
        if index < peers:
            pair = laplacian(problem)
            calls["Spectra"] = (lambda p=problem: fg.angular_embedding(p, solver="spectra"), 1)
            calls["`eigsh`, shift-invert"] = (lambda pair=pair: plain_eigsh(*pair), 1)
            calls["`eigsh`, tuned"] = (lambda pair=pair: tuned_eigsh(*pair), 1)
        for name, (call, repeats) in calls.items():
            seconds, result = best_time(call, repeats)
            error = (np.abs(getattr(result, "values", result) / exact.values - 1).max(),)
            if isinstance(result, fg.Embedding):
                difference = fg.spectral_contours(result, cues.shape) - exact_contours
                error += (
                    np.linalg.norm(difference) / np.linalg.norm(exact_contours),
                    np.std(result.order - exact.order),
                )
            times.setdefault(name, []).append(seconds)
            errors.setdefault(name, []).append(error)

    for name, seconds in times.items():
        ratios = (
            np.sum(times[peer]) / np.sum(seconds[:peers])
            for peer in ("`eigsh`, shift-invert", "`eigsh`, tuned")
        )
        worst = [
            format(e, spec)
            for e, spec in zip(np.max(errors[name], axis=0), (".2%", ".1%", ".4f"), strict=False)
        ]
        yield (
            name,
            duration(np.mean(seconds)),
            *(f"{r:.1f}×" for r in ratios),
            *[*worst, "", ""][:3],
        )


def main(count: int = 10, peers: int = 1) -> None:
    print(
        f"\n17 pairs on {count} photos; the ratios are on the first {peers}, the errors the worst."
    )
    header = (
        "Solver",
        "Time",
        "Against `eigsh`",
        "Against tuned",
        "Eigenvalues",
        "sPb (L2)",
        "Order (rad rms)",
    )
    print_table(header, rows(count, peers))


if __name__ == "__main__":
    main()
