"""Dark fields beside Otsu with a watershed; superpixels beside SLIC; the estimators.

python -m bench.science [fields] [superpixels] [estimators]
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import tifffile
from scipy import linalg, ndimage
from skimage import color, data, feature, filters, segmentation
from sklearn import cluster, datasets, manifold, metrics

import figureground as fg
from bench.photos import photos
from bench.timing import best_time, duration, print_table

Row = tuple[object, ...]

#: The ranges of the dimmest thing's height, in standard deviations of the ground's noise, and of
#: the share of things that are set against another.
KINDS = {
    "Bright, apart": ((10, 30), (0, 0)),
    "Bright, touching": ((10, 30), (0.4, 0.7)),
    "Dim, apart": ((1, 3), (0, 0)),
    "Dim, touching": ((1, 3), (0.4, 0.7)),
}
UNSEEN = 1000  # settings were chosen on the seeds below this


def made_up_field(seed: int, kind: str, side: int = 384) -> tuple[np.ndarray, np.ndarray]:
    """Textured ellipses with blur, glow, uneven light and shot noise; and their labels."""
    random = np.random.default_rng([seed, list(KINDS).index(kind)])
    dimmest, touching = (random.uniform(*limits) for limits in KINDS[kind])
    radius, spread, ground = random.uniform(5, 16), random.uniform(1.5, 5), random.uniform(30, 400)
    y, x = np.indices((side, side), np.float32)
    placed = np.empty((0, 3))
    wanted = random.uniform(0.06, 0.28) * side**2 / (np.pi * radius**2)
    while len(placed) < wanted:
        size, centre = radius * random.uniform(0.75, 1.25), random.uniform(0, side, 2)
        if len(placed) and random.random() < touching:
            other, angle = random.choice(placed), random.uniform(0, 2 * np.pi)
            centre = other[:2] + 0.92 * (size + other[2]) * np.array([np.sin(angle), np.cos(angle)])
        gaps = np.hypot(*(placed[:, :2] - centre).T) / (placed[:, 2] + size)
        if (gaps > (0.9 if touching else 1.3)).all() and 0 < centre.min() <= centre.max() < side:
            placed = np.vstack([placed, [*centre, size]])

    truth, reach, light = np.zeros((side, side), int), np.ones((side, side)), np.zeros((side, side))
    for label, (row, column, size) in enumerate(placed, 1):
        box = tuple(slice(max(int(at - 2 * size), 0), int(at + 2 * size)) for at in (row, column))
        turned = (x[box] - column + 1j * (y[box] - row)) * np.exp(1j * random.uniform(0, np.pi))
        stretch = random.uniform(1, 1.3)
        distance = np.hypot(turned.real / stretch, turned.imag * stretch) / size
        own = distance < reach[box]
        truth[box][own], reach[box][own] = label, distance[own]
        light[box][own] = dimmest * ground**0.5 * spread ** random.random()
    texture = ndimage.gaussian_filter(random.normal(size=truth.shape), radius / 5)
    light *= 1 - random.uniform(0, 0.5) * reach**2
    light *= np.exp(random.uniform(0, 0.2) * texture / texture.std())
    glow = random.uniform(0, 0.3) * ndimage.gaussian_filter(light, radius)
    lamp = 1 - random.uniform(0, 0.2) * (np.hypot(y - random.uniform(0, side), x) / side) ** 2
    seen = ndimage.gaussian_filter(light, random.uniform(0.7, 1.8)) + glow + ground
    return random.poisson(seen * lamp).astype(np.uint16), truth


def otsu_watershed(image: np.ndarray, spacing: int) -> np.ndarray:
    """The recipe of scikit-image's gallery, after smoothing."""
    smooth = filters.gaussian(color.rgb2gray(image) if image.ndim == 3 else image, 1.5)
    bright = ndimage.binary_fill_holes(smooth > filters.threshold_otsu(smooth))
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(bright), 1)
    peaks = feature.peak_local_max(depth, spacing, threshold_abs=1, exclude_border=False)
    seeds = np.zeros(bright.shape, int)
    seeds[tuple(peaks.T)] = np.arange(len(peaks)) + 1
    return segmentation.watershed(-depth, seeds, mask=bright)


def default_cut(image: np.ndarray) -> np.ndarray:
    """With the largest region as the ground. Any other piece of ground counts as a false thing."""
    labels = fg.segment(image).regions().labels
    return labels * (labels != np.bincount(labels.ravel()).argmax())


def overlaps(labels: np.ndarray, truth: np.ndarray) -> np.ndarray:
    shape = int(labels.max()) + 1, int(truth.max()) + 1
    pairs = np.ravel_multi_index((labels.ravel(), truth.ravel()), shape)
    return np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)


def matches(labels: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """How many things are matched at an IoU over ½, how many are found, and how many there are."""
    shared = overlaps(labels, truth)
    found, true = shared.sum(axis=1), shared.sum(axis=0)
    matched = (3 * shared > found[:, None] + true)[1:, 1:]
    return np.array([matched.sum(), np.count_nonzero(found[1:]), np.count_nonzero(true[1:])])


def f_measure(counts: np.ndarray) -> float:
    return 2 * counts[0] / (counts[1] + counts[2])


def coins() -> tuple[np.ndarray, np.ndarray]:
    """Its 24 coins, by the edge-based watershed that scikit-image's tutorial fits to it."""
    image = data.coins()
    seeds = np.select([image < 30, image > 150], [1, 2])
    found = ndimage.binary_fill_holes(segmentation.watershed(filters.sobel(image), seeds) == 2)
    labels = ndimage.label(found)[0]
    return image, labels * (np.bincount(labels.ravel()) > 200)[labels]


def dimmed(image: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At a tenth of a photon for each grey level, over a ground of 20."""
    return np.random.default_rng(0).poisson(image / 10 + 20).astype(np.uint16), truth


def field_rows(labelled: list[str] | None) -> Iterator[Row]:
    sets = {kind: [made_up_field(UNSEEN + i, kind) for i in range(10)] for kind in KINDS}
    sets |= {"`coins`": [coins()], "`coins`, dimmed": [dimmed(*coins())]}
    if labelled:
        sets["`--labelled`"] = [tuple(map(tifffile.imread, labelled))]
    for name, examples in sets.items():
        ours = sum(matches(default_cut(image), truth) for image, truth in examples)
        theirs = sum(  # the peer gets its best spacing for each picture
            max((matches(otsu_watershed(image, s), truth) for s in (4, 8, 16)), key=f_measure)
            for image, truth in examples
        )
        scores = [f"{c[0]} of {c[1]}, F {f_measure(c):.3f}" for c in (ours, theirs)]
        yield name, ours[2], *scores


def undersegmentation(labels: np.ndarray, truth: np.ndarray) -> float:
    """Neubert and Protzel's: of each superpixel in each segment, the lesser of in and out."""
    shared = overlaps(labels, truth)
    return np.minimum(shared, shared.sum(axis=1, keepdims=True) - shared).sum() / labels.size


def superpixel_rows(count: int) -> Iterator[Row]:
    methods = {
        "`superpixels`": fg.superpixels,
        "`slic`": segmentation.slic,
        "`slic`, compactness 30": partial(segmentation.slic, compactness=30),
    }
    for n in (200, 1000):
        errors = []
        for name, method in methods.items():
            figures = []
            for photo in photos(count):
                seconds, labels = best_time(partial(method, photo.image, n), 1)
                error = np.mean([undersegmentation(labels, t) for t in photo.segmentations])
                areas = np.bincount(labels.ravel())[1:]
                spread, largest = areas.std() / areas.mean(), areas.max() / areas.mean()
                figures.append((error, len(areas), spread, largest, seconds))
            error, made, spread, largest, seconds = np.mean(figures, axis=0)
            errors.append(error)
            sizes = f"{made:.0f}", f"{spread:.2f}", f"{largest:.1f}"
            yield n, name, f"{error:.4f}", f"{errors[0] / error:.2f}", *sizes, duration(seconds)


def estimator_rows() -> Iterator[Row]:
    def same_clusters(ours: Any, theirs: Any) -> str:
        return f"adjusted Rand {metrics.adjusted_rand_score(ours.labels_, theirs.labels_):.4f}"

    def same_space(ours: Any, theirs: Any) -> str:
        return f"angle {linalg.subspace_angles(ours.embedding_, theirs.embedding_).max():.0e}"

    def blobs(count: int, features: int) -> np.ndarray:
        return datasets.make_blobs(count, features, centers=6, cluster_std=3, random_state=1)[0]

    clustering = fg.SpectralClustering, cluster.SpectralClustering, same_clusters
    embedding = fg.SpectralEmbedding, manifold.SpectralEmbedding, same_space
    near = {"affinity": "nearest_neighbors", "n_neighbors": 10}
    digits, roll = datasets.load_digits().data, datasets.make_swiss_roll(20_000, random_state=0)[0]
    moons = datasets.make_moons(20_000, noise=0.1, random_state=0)[0]
    cases = [
        ("Clustering digits, 10 neighbours", clustering, digits, {"n_clusters": 10, **near}),
        ("Clustering 20,000 in moons, 10 neighbours", clustering, moons, {"n_clusters": 2, **near}),
        (
            "Clustering 10,000 in 5-D, 10 neighbours",
            clustering,
            blobs(10_000, 5),
            {"n_clusters": 6, **near},
        ),
        (
            "Clustering 3,000 in 5-D, RBF",
            clustering,
            blobs(3000, 5),
            {"n_clusters": 6, "gamma": 0.05},
        ),
        ("Embedding digits, defaults", embedding, digits, {}),
        ("Embedding 20,000 on a roll, 10 neighbours", embedding, roll, near),
    ]
    warnings.filterwarnings("ignore", "Graph is not fully connected")
    for name, (*classes, agreement), points, options in cases:
        fits = [partial(kind(random_state=0, **options).fit, points) for kind in classes]
        (ours, our_fit), (theirs, their_fit) = (best_time(fit, 2) for fit in fits)
        times = duration(ours), duration(theirs), f"{theirs / ours:.1f}×"
        yield name, *times, agreement(our_fit, their_fit)


def main() -> None:
    parts: dict[str, tuple[tuple[str, ...], Callable[[], Iterator[Row]]]] = {
        "fields": (
            ("Pictures", "Things", "Default cut: matched", "Otsu and watershed: matched"),
            lambda: field_rows(options.labelled),
        ),
        "superpixels": (
            ("n", "Method", "Error", "Ours / this", "Made", "SD / mean", "Largest", "Time"),
            lambda: superpixel_rows(options.photos),
        ),
        "estimators": (("`fit`", "Time", "scikit-learn", "Faster by", "Agreement"), estimator_rows),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--photos", type=int, default=40, help="of BSDS test, up to 200")
    parser.add_argument("--labelled", nargs=2, metavar=("SCAN", "LABELS"), help="two more TIFFs")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"part is {unknown.pop()!r}, expected one of {', '.join(parts)}")
    for header, rows in (parts[name] for name in options.parts or parts):
        print_table(header, rows())


if __name__ == "__main__":
    main()
