"""Chooses a model's settings by their scores on labelled photos."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from scipy import ndimage, special
from tqdm import tqdm

from figureground import metrics
from figureground._base.native import core
from figureground._base.types import Floats
from figureground.io import images
from figureground.io.picture import Picture
from figureground.models.base import Model
from figureground.models.cues import Cues, detect_cues
from figureground.models.settings import Settings
from figureground.segmentation import analysis
from figureground.segmentation.contours import global_contours, local_contours
from figureground.segmentation.hierarchy import Hierarchy
from figureground.segmentation.levels import appearance
from figureground.training.agreement import Doubles, rising_logistic, share_drawn
from figureground.training.datasets import Example
from figureground.training.merging import fit_merging

_MAX_PHOTOS = 100
_LEAST_GAIN = 3e-4  # smaller differences are noise
_THRESHOLDS = 49

_ORDER_WEIGHT = 0.5  # of order accuracy against boundary F, where α trades one for the other

_LINKS = {"distances": ((4,), (8,), (3, 6), (3, 6, 12)), "tau": (0.03, 0.1, 0.2, 0.3)}
_GRAPH_FACTORS = {"alpha": (0.3, 3), "rho": (0.7, 1.4)}  # of the starting values
_MIXING = {
    "spectral_share": (0.1, 0.2, 0.3, 0.4),
    "spectral_half": (0.1, 0.2, 0.5),
    "small_area": (10, 30, 100),
}


def evenly[Item](items: Sequence[Item], count: int) -> Sequence[Item]:
    return items[:: -(-len(items) // count) or 1]


def search[Item](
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
        self.pictures = [images.read_image(e.image) for e in self.examples]
        self.cues = [detect_cues(picture, model, threads=threads) for picture in self.pictures]


class OrderTrial(_Trial):
    def score(self, settings: Settings) -> float:
        first, photos = replace(settings, n_vectors=1), zip(self.pictures, self.cues, strict=True)
        orders = (
            analysis.analyse(*photo, first, "multilevel", self.threads).order for photo in photos
        )
        return metrics.order_accuracy(orders, (e.owners for e in self.examples))


class RegionTrial(_Trial):
    def __init__(self, model: Model, examples: Sequence[Example], threads: int) -> None:
        super().__init__(model, examples, threads)
        self._outlines = [list(map(metrics.boundary_map, e.segmentations)) for e in self.examples]
        self._spectral_key: dict[str, Any] = {}
        self._spectral: list[Floats] = []

    def _contours(self, settings: Settings) -> Iterator[tuple[Picture, Cues, Floats]]:
        """Each photo with its cues and gPb. sPb is kept while the settings that it reads stay."""
        photos = list(zip(self.pictures, self.cues, strict=True))
        if settings.graph == "regions":
            for picture, cues in photos:
                yield picture, cues, local_contours(cues, threads=self.threads)
            return
        key = asdict(settings) | dict.fromkeys(analysis.LATER_SETTINGS)
        if key != self._spectral_key:
            found = (analysis.globalise(*p, settings, "multilevel", self.threads) for p in photos)
            self._spectral, self._spectral_key = [spectral for _, spectral in found], key
        for (picture, cues), spectral in zip(photos, self._spectral, strict=True):
            yield picture, cues, global_contours(cues, spectral, settings, threads=self.threads)

    def hierarchies(self, settings: Settings) -> list[Hierarchy]:
        return [analysis.partition(*m, settings, self.threads) for m in self._contours(settings)]

    def fit_merge_weights(self, settings: Settings) -> Floats:
        """Fits the merge classifier, and gives it to the photos' cues."""
        samples = []
        for maps, outlines in zip(self._contours(settings), self._outlines, strict=True):
            plain = analysis.partition(*maps, replace(settings, merging=False), self.threads)
            drawn = np.mean([ndimage.maximum_filter(outline, 5) for outline in outlines], axis=0)
            look = appearance(*maps, self.threads)
            samples.append(core.border_samples(plain.leaves, plain.tree, look, drawn, self.threads))
        weights = fit_merging(np.concatenate(samples))
        fields: list[dict[str, Any]] = [{**vars(c), "merge_weights": weights} for c in self.cues]
        self.cues = [Cues(**each) for each in fields]
        return weights

    def curves(self, settings: Settings) -> tuple[Doubles, Doubles, Doubles]:
        """The thresholds, and boundary F and covering at each."""
        found = self.hierarchies(settings)
        lines = metrics.boundaries(
            found, self._outlines, thresholds=_THRESHOLDS, threads=self.threads
        )
        truths = [e.segmentations for e in self.examples]
        covering = metrics.regions(found, truths, thresholds=_THRESHOLDS).covering.curve
        return lines.thresholds, lines.f, covering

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
    settings: Settings, regions: RegionTrial | None, order: OrderTrial | None, progress: bool
) -> Settings:
    """Change those of the settings that there are labels to judge; all but the calibration."""
    if order:
        settings = search(settings, _LINKS, order.score, progress)
    if regions:

        def both(s: Settings) -> float:
            return regions.score(s) + (_ORDER_WEIGHT * order.score(s) if order else 0)

        nearby = {
            name: [round(getattr(settings, name) * factor, 4) for factor in factors]
            for name, factors in _GRAPH_FACTORS.items()
        }
        settings = search(settings, nearby, both, progress)
        mixing = _MIXING if settings.graph == "pixels" else {"small_area": _MIXING["small_area"]}
        settings = search(settings, mixing, regions.score, progress)
    return settings
