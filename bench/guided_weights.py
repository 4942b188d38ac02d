"""Fit the weights of guided extraction to the shipped models, on the held-out ECSSD photos.

The network never saw these 80 photos, so its figure map is as reliable here as on a user's. The
fit starts from the current weights, and minimises the squared error of the probability over the
area of the object. Scribbles are drawn by program from the masks.
"""

import argparse
import json
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage, optimize

from bench.masks import Mask, Photo, held_photos, iou
from figureground.extraction import guided, weights
from figureground.extraction.assignment import Request
from figureground.extraction.boxes import Box
from figureground.extraction.hints import Hints
from figureground.extraction.sources import Detector
from figureground.io.files import atomic_write

Case = tuple[guided.Problem, Mask]  # the truth is on the working grid

_POSITIVE = ("smoothness", "contour", "contrast", "jump")  # these change by factors
_STEP = 0.06  # of the finite differences, in units of each weight's own size
_RESTRAINT = 0.1  # holds a weight that the photos say little about near where it was


def strokes(region: Mask, count: int, random: np.random.Generator) -> Mask:
    """Straight strokes that keep clear of the region's outline."""
    depth = ndimage.distance_transform_edt(np.pad(region, 1))[1:-1, 1:-1]
    inner = depth > min(8, depth.max() / 2)
    points = np.argwhere(inner)[:, ::-1]
    canvas = Image.new("1", region.shape[::-1])
    for ends in random.choice(points, (count, 2)):
        ImageDraw.Draw(canvas).line(ends.ravel().tolist(), 1, width=3)
    return np.asarray(canvas) & inner


def scribbles(photo: Photo, seed: int) -> dict[str, Mask]:
    random = np.random.default_rng(seed)
    count = 1 + random.integers(3)
    return {"figure": strokes(photo.mask, count, random), "ground": strokes(~photo.mask, 3, random)}


def correction(photo: Photo, found: Mask) -> dict[str, Mask]:
    """A dab in the middle of the worst mistake."""
    depth = ndimage.distance_transform_edt(found != photo.mask)
    dab = np.zeros_like(found)
    dab.flat[depth.argmax()] = True
    side = "figure" if photo.mask[dab][0] else "ground"
    return {side: ndimage.binary_dilation(dab, iterations=2) & (depth > 0)}


def cases(photos: list[Photo], name: str, start: weights.Weights) -> Iterator[Case]:
    """Each photo twice: plainly, then with a careless or partial box, with scribbles, or both."""
    boxed = name.startswith("box")
    detector = Detector("classic" if name.endswith("classic") else "learned")

    def case(photo: Photo, analysis: guided.Analysis, marks: dict[str, Mask]) -> Case:
        request = Request(photo.picture, Hints(analysis.box, **marks), None, 0, 1)
        truth = photo.mask.copy()
        if analysis.box is not None:
            analysis.box.clear_outside(truth)
        return guided.Problem.of(request, analysis), analysis.graph.window.nearest(truth)

    def analyse(photo: Photo, box: Box | None) -> guided.Analysis:
        return guided.analyse(Request(photo.picture, Hints(box), None, 0, 1), detector, box)

    random = np.random.default_rng(0)
    for index, photo in enumerate(photos):
        analysis = analyse(photo, photo.box if boxed else None)
        yield case(photo, analysis, {})
        marks = scribbles(photo, index)
        if boxed:
            tight, shape = Box.around(photo.mask), photo.mask.shape
            sides = [tight.grown(random.uniform(0, 0.15), shape)[side] for side in range(4)]
            if index % 2:  # people also box only a part, such as a head and shoulders
                side = random.integers(4)
                sides[side] = round(tight[side] + 0.3 * (tight[side ^ 2] - tight[side]))
            analysis = analyse(photo, Box(*sides))
            rough = case(photo, analysis, {})[0].solve(start)
            found = rough.window.enlarged(rough.figure, 1) > 0.5
            marks = {} if index % 2 else ({}, marks, correction(photo, found))[index % 3]
        yield case(photo, analysis, marks)


def score(problems: list[Case], values: weights.Weights) -> float:
    return float(np.mean([iou(p.solve(values).figure > 0.5, truth) for p, truth in problems]))


def fit(problems: list[Case], start: weights.Weights, steps: int) -> dict[str, float]:
    def moved(change: NDArray[np.float64]) -> dict[str, float]:
        return {
            name: value * np.exp(by) if name in _POSITIVE else value + by * max(abs(value), 0.5)
            for (name, value), by in zip(start.items(), change, strict=True)
        }

    def errors(change: NDArray[np.float64]) -> NDArray[np.float64]:
        values = moved(change)
        wrong = (
            (problem.solve(values).figure - truth)[::4, ::4].ravel() / np.sqrt(truth.sum() / 16 + 1)
            for problem, truth in problems
        )
        return np.concatenate([*wrong, _RESTRAINT * change])

    def slopes(change: NDArray[np.float64]) -> NDArray[np.float64]:
        return optimize.approx_fprime(change, errors, _STEP)

    best = optimize.least_squares(errors, np.zeros(len(start)), slopes, ftol=5e-3, max_nfev=steps)
    return {name: float(f"{value:.3g}") for name, value in moved(best.x).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(weights.FITTED), help="default: all")
    parser.add_argument("--steps", type=int, default=3, help="Gauss-Newton steps (default 3)")
    options = parser.parse_args()
    fitted, photos = dict(weights.FITTED), held_photos()
    for name in options.sets:
        problems = list(cases(photos, name, fitted[name]))
        before = score(problems, fitted[name])
        trial = fit(problems, fitted[name], options.steps + 1)
        after = score(problems, trial)
        print(f"{name}: IoU {before:.4f} -> {after:.4f}")
        if after > before:  # the squared error can also fall by giving up on the figure
            fitted[name] = trial
        with atomic_write(weights.PATH) as file:
            file.write(json.dumps(fitted, indent=2).encode() + b"\n")


if __name__ == "__main__":
    main()
