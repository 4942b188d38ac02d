"""Fits the cue network, and the pipeline's settings to it. Needs the `train` extra."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from figureground.models.learned import LearnedModel
from figureground.models.settings import Settings
from figureground.training import tuning
from figureground.training.datasets import Example, TrainingData
from figureground.training.learned import teacher
from figureground.training.learned.export import to_model, to_network
from figureground.training.learned.loop import fit_network
from figureground.training.learned.network import CueNetwork

_START = Settings(
    graph="regions",
    rho=0.05,
    alpha=0.01,
    tau=0.1,
    spectral_share=0.2,
    spectral_half=0.2,
    small_area=30,
)
_FINE_TUNING_RATE, _REFIT_RATE = 0.2, 0.6  # of the learning rate for a new decoder


def _fingerprint(data: TrainingData, start: LearnedModel | None, steps: int) -> str:
    """Names the checkpoints, so that a run never resumes from one of other data."""
    digest = hashlib.sha256(f"{steps} {len(data.fit)}".encode())
    arrays = [] if start is None else list(start.to_arrays().values())
    for e in (*data.fit, *data.tune, *data.refit):
        arrays += [e.image, *e.segmentations, *([] if e.mask is None else [e.mask])]
        arrays += [array for labels in e.ownership for array in vars(labels).values()]
    for array in arrays:
        digest.update(f"{array.dtype} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:12]


def _choose_settings(
    model: LearnedModel, examples: list[Example], threads: int, progress: bool
) -> Settings:
    # No merging weights are fitted: with these cues they scored below plain strength.
    segmented, owned = [e for e in examples if e.segmentations], [e for e in examples if e.owners]
    regions = tuning.RegionTrial(model, segmented, threads) if segmented else None
    order = tuning.OrderTrial(model, owned, threads) if owned else None
    settings = tuning.tune(model.settings, regions, order, progress)
    return regions.calibrated(settings) if regions else settings


def train(
    data: TrainingData,
    *,
    start: LearnedModel | None,
    steps: int,
    refit_steps: int,
    checkpoints: Path,
    threads: int,
    progress: bool,
) -> LearnedModel:
    """Fit to `data.fit`, choose the settings on `data.tune`, then go on fitting to both.

    `start` is a model to fine-tune. Without one, the backbone's ImageNet weights are fetched, and
    the last fit also uses the teacher's labels, if there are enough photos for it to learn from.
    """
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    network = CueNetwork(pretrained=True) if start is None else to_network(start)
    taught = start is None and refit_steps > 0 and teacher.is_of_use(data.refit)
    describe = teacher.pretrained_describer() if taught else None  # a download should fail now
    rate = 1.0 if start is None else _FINE_TUNING_RATE
    name = _fingerprint(data, start, steps)
    checkpoints.mkdir(exist_ok=True)

    fit_network(network, data.fit, steps, rate, checkpoints / f"{name}-fit.pt", progress)
    model = to_model(network, _START if start is None else start.settings)
    settings = _choose_settings(model, data.tune, threads, progress)
    examples = data.refit
    if describe is not None:
        student = replace(model, settings=settings)
        examples = teacher.with_ownership(examples, describe, student, threads, progress)
    checkpoint = checkpoints / f"{name}-refit-{refit_steps}.pt"
    fit_network(network, examples, refit_steps, rate * _REFIT_RATE, checkpoint, progress)
    return to_model(network, settings)
