"""Fits the cue network, and the pipeline's settings to it. Needs the `train` extra."""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from figureground.models.learned import LearnedModel
from figureground.models.settings import Settings
from figureground.training import devices, tuning
from figureground.training.datasets import Example, TrainingData
from figureground.training.descent import Batches, Rates, fit_network
from figureground.training.learned import augmentation, teacher
from figureground.training.learned.export import to_model, to_network
from figureground.training.learned.loss import losses
from figureground.training.learned.network import CueNetwork
from figureground.training.learned.photos import example
from figureground.training.objects.corpus import Photo

_START = Settings(
    graph="regions",
    rho=0.05,
    alpha=0.01,
    tau=0.1,
    spectral_share=0.2,
    spectral_half=0.2,
    small_area=30,
)
_RATES = 3e-4, 3e-3  # for a new decoder
_FINE_TUNING_RATE, _REFIT_RATE = 0.2, 0.5  # of those
_CPU_BATCH, _GPU_BATCH = 8, 96


def _fingerprint(data: TrainingData, start: LearnedModel | None, steps: int) -> str:
    """Names the checkpoints, so that a run never resumes from one of other data."""
    digest = hashlib.sha256(f"{steps} {len(data.fit)}".encode())
    arrays = [] if start is None else list(start.to_arrays().values())
    for e in (*data.fit, *data.tune, *data.refit):
        arrays += [e.image, *e.segmentations, *(m for m in (e.mask, e.instances) if m is not None)]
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


def _batches(examples: Sequence[Example]) -> Batches:
    views = functools.cache(lambda: augmentation.Views(examples))  # a fit that is done needs none
    size = _GPU_BATCH if devices.is_gpu() else _CPU_BATCH
    return lambda step: views().batch(size, seed=step * len(examples))


def _rates(share: float) -> Rates:
    return share * _RATES[0], share * _RATES[1]


def train(
    data: TrainingData,
    *,
    start: LearnedModel | None,
    photos: Sequence[Photo] = (),
    steps: int,
    refit_steps: int,
    checkpoints: Path,
    threads: int,
    progress: bool,
) -> LearnedModel:
    """Fit to `data.fit`, choose the settings on `data.tune`, then go on fitting to both.

    `start` is a model to fine-tune. Without one, the backbone's ImageNet weights are fetched.
    Without one, or with more `photos`, a teacher labels all that nobody has segmented for the last
    fit, if there are enough segmented photos for it to learn from.
    """
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    more = [example(p) for p in tqdm(photos, "reading", unit="photo", disable=not progress)]
    data = replace(data, refit=data.refit + more)
    is_taught = refit_steps > 0 and (start is None or more) and teacher.is_of_use(data.refit)
    if more and not is_taught:
        raise ValueError(
            f"--photos are for the teacher, which needs {teacher.LEAST_PHOTOS} photos with "
            "segments or layers, and --refit-steps above 0"
        )
    network = CueNetwork(pretrained=True) if start is None else to_network(start)
    describer = teacher.Describer() if is_taught else None  # a download should fail now
    rate = 1.0 if start is None else _FINE_TUNING_RATE
    name = _fingerprint(data, start, steps)
    checkpoints.mkdir(exist_ok=True)

    checkpoint = checkpoints / f"{name}-fit.pt"
    fit_network(network, _batches(data.fit), losses, steps, _rates(rate), checkpoint, progress)
    model = to_model(network, _START if start is None else start.settings)
    settings = _choose_settings(model, data.tune, threads, progress)
    examples, rate = data.refit, rate * _REFIT_RATE
    if describer is not None:
        checkpoint = checkpoints / f"{name}-teacher.pt"
        fitted = teacher.fitted(examples, describer, network, checkpoint, progress)
        examples = teacher.taught(examples, fitted, network, progress)
        rate = _REFIT_RATE
    # The first stages have settled, and their gradients are a third of the cost of a step.
    network.backbone[:2].requires_grad_(False)
    checkpoint = checkpoints / f"{name}-refit-{refit_steps}.pt"
    fit_network(
        network, _batches(examples), losses, refit_steps, _rates(rate), checkpoint, progress
    )
    return to_model(network, settings)
