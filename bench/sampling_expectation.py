"""Repeat the experiments of Zhao and Davis 2004.

Runs on the held-out ECSSD photos with the box protocol. The plots go to out/sampling_expectation.
"""

import argparse
import itertools
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from bench.masks import Photo, held_photos, iou
from figureground.extraction import kde
from figureground.extraction.assignment import Assignment, Request
from figureground.extraction.hints import Hints
from figureground.extraction.window import FREE, Pyramid

Array = NDArray[np.floating]

OUT = Path("out/sampling_expectation")
SHIFTS = (0.03, 0.06, 0.12, 0.18, 0.24, 0.3)  # of the figure's size
SEEDS, ROUNDS, SAMPLES = 4, 6, 1000


def run_se(photo: Photo, seed: int = 0, **options: object) -> Assignment:
    return kde.assign(Request(Pyramid(photo.picture), Hints(photo.box), None, seed, 1), **options)


@dataclass(frozen=True)
class Trial:
    """The pixels that the library's loop saw, and its start, so that rivals get the same."""

    photo: Photo
    se: Assignment
    colours: Array  # (pixels, 3), rgs
    places: Array  # (pixels, 2)
    start: Array
    free: NDArray[np.bool_]

    @classmethod
    def of(cls, photo: Photo) -> Trial:
        se = run_se(photo)
        window = se.window
        rgb = window.pixels.reshape(-1, 3).astype(float)
        total = rgb.sum(axis=1, keepdims=True)
        places = np.indices(window.shape).reshape(2, -1).T + 0.5
        box = window.to_grid(photo.box)
        offsets = (places - box[1::-1]) / np.divide(box.shape, 2) - 1
        start = np.exp(-(offsets**2).sum(axis=1) / (2 * se.scale**2))
        free = window.codes(Hints(photo.box)).ravel() == FREE
        colours = np.hstack([(rgb[:, :2] + 8) / (total + 24), total / 765])
        return cls(photo, se, colours, places, start, free)

    def posterior(self, log_ratio: Array) -> Array:
        return expit(log_ratio + np.log((self.start + 0.01) / (1.01 - self.start))) * self.free

    def score(self, figure: Array) -> float:
        window = self.se.window
        return iou(figure.reshape(window.shape) > 0.5, window.nearest(self.photo.mask))


def run_em(trial: Trial, seed: int, components: int | None) -> Array:
    """A Gaussian mixture a side. With no number of components, description length chooses it."""
    random = np.random.default_rng(seed)
    figure, mixtures = trial.start * trial.free, []
    for _ in range(ROUNDS):
        sides = [
            random.choice(trial.colours, SAMPLES // 2, p=(weight + 1e-9) / (weight + 1e-9).sum())
            for weight in (figure, 1 - figure)
        ]
        mixtures = mixtures or [first_mixture(side, seed, components) for side in sides]
        front, back = (
            mixture.fit(side).score_samples(trial.colours)
            for mixture, side in zip(mixtures, sides, strict=True)
        )
        figure = trial.posterior(front - back)
    return figure


def first_mixture(samples: Array, seed: int, components: int | None) -> GaussianMixture:
    options = {"init_params": "random_from_data", "reg_covar": 255**-2.0, "warm_start": True}
    counts = range(1, 7) if components is None else [components]
    fits = [GaussianMixture(k, random_state=seed, **options).fit(samples) for k in counts]
    return min(fits, key=lambda fit: fit.bic(samples))  # twice the description length


def shifted_start(trials: list[Trial]) -> None:
    """Figure 3."""
    errors = np.zeros((len(SHIFTS), len(trials)))
    for (i, shift), (j, trial) in itertools.product(enumerate(SHIFTS), enumerate(trials)):
        direction = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)][j % 4])
        moved = run_se(trial.photo, shift=shift * direction * trial.photo.box.shape / 1.1)
        errors[i, j] = np.abs(moved.figure - trial.se.figure).ravel()[trial.free].mean()
    print("\nShift of the start, in figure sizes: mean and median change of P_fg in the box")
    for shift, row in zip(SHIFTS, errors, strict=True):
        print(f"  {shift:4.0%}  {row.mean():.3f}  {np.median(row):.3f}")
    plot = Figure(layout="constrained")
    axes = plot.subplots()
    axes.plot(SHIFTS, errors, color="0.85")
    axes.plot(SHIFTS, errors.mean(axis=1), "ko-", label="mean of the photos")
    axes.set(xlabel="shift of the start / size of the figure", ylabel="mean change of P_fg")
    axes.legend()
    plot.savefig(OUT / "figure3_shift.png")


def against_em(trials: list[Trial]) -> None:
    """Figures 4 and 5."""
    methods: dict[str, Callable[[Trial, int], Array]] = {
        "SE": lambda trial, seed: run_se(trial.photo, seed).figure.ravel(),
        "EM, 3 a side": lambda trial, seed: run_em(trial, seed, 3),
        "EM, by MDL": lambda trial, seed: run_em(trial, seed, None),
    }
    print("\nMethod: IoU; share of the box that differs between two seeds, mean and worst photo")
    plot = Figure((10, 4), layout="constrained")
    stability, accuracy = plot.subplots(1, 2)
    shown = trials[:6]
    gallery = Figure((1.3 * (1 + 3 * SEEDS), 1.4 * len(shown)), layout="constrained")
    cells = gallery.subplots(len(shown), 1 + 3 * SEEDS, squeeze=False)
    for column, (name, method) in enumerate(methods.items()):
        runs = [[method(trial, seed) > 0.5 for seed in range(SEEDS)] for trial in trials]
        scores, changes = [], []
        for trial, masks in zip(trials, runs, strict=True):
            scores.append(np.mean([trial.score(mask) for mask in masks]))
            pairs = itertools.combinations(masks, 2)
            changes.append(np.mean([(a != b)[trial.free].mean() for a, b in pairs]))
        print(f"  {name:13} {np.mean(scores):.3f}  {np.mean(changes):.3f}  {max(changes):.3f}")
        stability.boxplot(changes, positions=[column], tick_labels=[name])
        accuracy.boxplot(scores, positions=[column], tick_labels=[name])
        cells[0, 1 + column * SEEDS].set_title(name, loc="left", fontsize=9)
        for row, trial, masks in zip(cells, shown, runs, strict=False):
            pixels = trial.se.window.pixels
            row[0].imshow(pixels)
            for cell, mask in zip(row[1 + column * SEEDS :], masks, strict=False):
                cell.imshow(pixels * mask.reshape(*pixels.shape[:2], 1))
    for cell in cells.flat:
        cell.set_axis_off()
    stability.set(ylabel="share of the box that differs between two seeds")
    accuracy.set(ylabel="IoU")
    plot.savefig(OUT / "figure4_stability.png")
    gallery.savefig(OUT / "figure5_examples.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, default=40, help="photos, of 80 (default 40)")
    trials = [Trial.of(photo) for photo in held_photos(parser.parse_args().limit)]
    OUT.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", ConvergenceWarning)
    for experiment in (shifted_start, against_em):
        experiment(trials)


if __name__ == "__main__":
    main()
