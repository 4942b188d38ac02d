"""Chooses a model's settings by their scores on labelled photos."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from scipy import special
from tqdm import tqdm

from figureground import graph, images, metrics, pipeline
from figureground._native import core
from figureground.cues import Cues, Floats
from figureground.datasets import Example
from figureground.embedding import Embedding, embed
from figureground.hierarchy import Hierarchy
from figureground.models import Model
from figureground.settings import Settings
from figureground.spectral import spectral_contours
from figureground.training.agreement import rising_logistic, share_drawn

Item = TypeVar("Item")

_MAX_PHOTOS = 100
_LEAST_GAIN = 3e-4  # smaller differences are noise
_THRESHOLDS = 49

_AFFINITY = {"rho": (0.04, 0.06, 0.1, 0.15)}
_ORDERING = {"alpha": (0.01, 0.03, 0.1), "distances": ((4,), (8,), (3, 6), (3, 6, 12))}
_MIXING = {
    "spectral_share": (0.1, 0.2, 0.3, 0.4),
    "spectral_half": (0.1, 0.2, 0.5),
    "small_area": (10, 30, 100),
}


def evenly(items: Sequence[Item], count: int) -> Sequence[Item]:
    return items[:: -(-len(items) // count) or 1]


def search(
    start: Item,
    candidates: Mapping[str, Sequence[Any]],
    score: Callable[[Item], float],
    progress: bool,
) -> Item:
    """Try the candidates for one field of a dataclass after another, keeping each improvement."""
    best, highest = start, score(start)
    trials = [(name, value) for name, values in candidates.items() for value in values]
    for name, value in tqdm(trials, ", ".join(candidates), disable=not progress):
        if value in (getattr(best, name), getattr(start, name)):
            continue
        trial = replace(best, **{name: value})  # type: ignore[type-var]
        if (result := score(trial)) > highest + _LEAST_GAIN:
            best, highest = trial, result
    return best


class _Trial:
    """Some photos with their cues, which no setting changes."""

    def __init__(self, model: Model, examples: Sequence[Example], threads: int) -> None:
        self.examples, self.threads = evenly(examples, _MAX_PHOTOS), threads
        self.cues = [model.detect(images.load(e.image), threads) for e in self.examples]

    def embed(self, cues: Cues, settings: Settings) -> Embedding:
        measurements = graph.pixel_graph(cues, None, settings, self.threads)
        return embed(measurements, settings, "multilevel", self.threads)


class OrderTrial(_Trial):
    def score(self, settings: Settings) -> float:
        first = replace(settings, n_vectors=1)
        orders = (self.embed(cues, first).order.reshape(cues.shape) for cues in self.cues)
        return metrics.order_accuracy(orders, (e.owners for e in self.examples))


class RegionTrial(_Trial):
    def __init__(self, model: Model, examples: Sequence[Example], threads: int) -> None:
        super().__init__(model, examples, threads)
        self._outlines = [list(map(metrics.boundary_map, e.segmentations)) for e in self.examples]
        self._graph_settings: tuple[Any, ...] = ()
        self._spectral: list[Floats] = []

    def hierarchies(self, settings: Settings) -> list[Hierarchy]:
        s = settings
        if (key := (s.rho, s.alpha, s.distances)) != self._graph_settings:
            self._graph_settings = key
            self._spectral = [
                spectral_contours(self.embed(cues, s), cues.shape, threads=self.threads)
                for cues in self.cues
            ]
        mixed = (
            pipeline.global_contours(cues, spectral.copy(), s, self.threads)
            for cues, spectral in zip(self.cues, self._spectral, strict=True)
        )
        return [pipeline.calibrated_hierarchy(gpb, None, s, self.threads) for gpb in mixed]

    def curves(self, settings: Settings) -> tuple[Floats, Floats, Floats]:
        """The thresholds, and boundary F and covering at each."""
        found = self.hierarchies(settings)
        lines = metrics.boundaries(
            found, self._outlines, thresholds=_THRESHOLDS, threads=self.threads
        )
        truths = [e.segmentations for e in self.examples]
        covering = metrics.regions(found, truths, thresholds=_THRESHOLDS).covering.curve
        f = 2 * lines.precision * lines.recall / np.maximum(lines.precision + lines.recall, 1e-9)
        return lines.thresholds, f, covering  # type: ignore[return-value]

    def score(self, settings: Settings) -> float:
        _, f, covering = self.curves(settings)
        return f.max() + covering.max() / 3  # covering is the noisier of the two

    def calibrated(self, settings: Settings) -> Settings:
        """Levels become the share of people who draw a boundary; then the default cut is chosen."""
        strengths, shares = [], []
        raw = replace(settings, midpoint=0.5, steepness=1)
        for example, hierarchy in zip(self.examples, self.hierarchies(raw), strict=True):
            levels = core.corner_levels(hierarchy.leaves, hierarchy.tree, self.threads)
            on = levels > hierarchy.levels[-200:].min(initial=1)
            strengths.append(levels[on].clip(1e-4, 1 - 1e-4))
            shares.append(share_drawn(example, on))
        odds = special.logit(np.concatenate(strengths))[:, None]
        if len(odds) == 0:
            return settings
        (steepness,), offset = rising_logistic(odds, np.concatenate(shares))
        steepness = np.clip(steepness, 0.25, 8)
        midpoint = np.clip(special.expit(offset / steepness), 0.01, 0.99)
        settings = replace(settings, midpoint=round(midpoint, 3), steepness=round(steepness, 3))
        thresholds, f, covering = self.curves(settings)
        return replace(settings, threshold=round(float(thresholds[np.argmax(f + covering)]), 3))


def tune(
    model: Model,
    segmented: Sequence[Example],
    owned: Sequence[Example],
    threads: int,
    progress: bool,
) -> Settings:
    """Start from the model's settings, and change those that there are labels to judge."""
    settings = model.settings
    if segmented:
        regions = RegionTrial(model, segmented, threads)
        settings = search(settings, _AFFINITY, regions.score, progress)
    if owned:
        settings = search(settings, _ORDERING, OrderTrial(model, owned, threads).score, progress)
    if segmented:
        settings = regions.calibrated(search(settings, _MIXING, regions.score, progress))
    return settings
