"""Fits the classic model: gradient weights, shapemes, and the pipeline's settings."""

from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from figureground._base.types import Floats
from figureground.models.classic import DESCRIPTOR_SIZE, SHAPEMES, ClassicModel
from figureground.models.cues import Cues
from figureground.models.settings import CLASSIC_TRUST, Settings
from figureground.training import tuning
from figureground.training.datasets import TrainingData
from figureground.training.gradient_weights import fit_gradient_weights
from figureground.training.shapemes import fit_shapemes

_START = Settings(
    alpha=0.01, spectral_share=0.3, spectral_half=0.2, small_area=10, ownership_trust=CLASSIC_TRUST
)


@dataclass(frozen=True)
class _Emphasis:
    """How gPb's weights differ from mPb's, since sPb and merging already supply some context."""

    fine: float = 1
    coarse: float = 1
    colour: float = 1
    texture: float = 1

    def applied(self, model: ClassicModel) -> ClassicModel:
        factors = np.outer((1, self.colour, self.colour, self.texture), (self.fine, 1, self.coarse))
        mpb: Floats = model.gradient_weights[:, 0]
        gpb = mpb * factors.ravel()
        gpb *= mpb.sum(axis=1, keepdims=True) / (gpb.sum(axis=1, keepdims=True) + 1e-9)
        return replace(model, gradient_weights=np.stack([mpb, gpb], axis=1).astype(np.float32))


def _fit_gpb_weights(
    trial: tuning.RegionTrial, model: ClassicModel, progress: bool
) -> ClassicModel:
    def score(emphasis: _Emphasis) -> float:
        weighted = emphasis.applied(model)
        local = (weighted.contours(picture, trial.threads)[1] for picture in trial.pictures)
        trial.cues = [
            Cues(cues.edges, cues.ownership, oriented=oriented)
            for cues, oriented in zip(trial.cues, local, strict=True)
        ]
        return trial.score(model.settings)

    candidates = dict.fromkeys(("fine", "coarse", "colour", "texture"), (0.6, 1.6))
    return tuning.search(_Emphasis(), candidates, score, progress).applied(model)


def train(data: TrainingData, *, threads: int, progress: bool) -> ClassicModel:
    """With so few parameters, the settings are chosen on the photos that were fitted to."""
    segmented = [e for e in data.fit if e.segmentations]
    # Labels on all of a photo's boundaries say more than an object's outline does.
    owned = [e for e in data.refit if e.ownership] or [e for e in data.refit if e.owners]
    if not segmented or not owned:
        raise ValueError("the classic model needs segments/ or layers/, and layers/ or masks/")

    weights = fit_gradient_weights(tqdm(segmented, "gradients", disable=not progress), threads)
    untrained = (
        np.zeros((SHAPEMES, DESCRIPTOR_SIZE), np.float32),
        np.zeros(SHAPEMES + 1, np.float32),
    )
    model = ClassicModel(_START, np.stack([weights, weights], axis=1), *untrained)
    shapemes, classifier = fit_shapemes(model, owned, threads)
    model = replace(model, shapemes=shapemes, classifier=classifier)
    model = _fit_gpb_weights(
        tuning.RegionTrial(model, segmented[1::3] or segmented, threads), model, progress
    )
    regions = tuning.RegionTrial(model, segmented, threads)
    settings = tuning.tune(_START, regions, tuning.OrderTrial(model, owned, threads), progress)
    model = replace(model, merge_weights=regions.fit_merge_weights(settings))
    return replace(model, settings=regions.calibrated(replace(settings, merging=True)))
