"""Gradient descent on the object network."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset, default_collate

from figureground._base.threads import available_cores
from figureground.training import devices, photometry
from figureground.training.descent import Descent
from figureground.training.objects import detection
from figureground.training.objects.corrections import corrected
from figureground.training.objects.loss import losses
from figureground.training.objects.network import ObjectNetwork, Outputs
from figureground.training.objects.views import Task, Views

_BACKBONE_RATE, _DECODER_RATE = 1e-3, 2e-3
_CORRECTED = 0.3  # of a batch: an earlier one's views again, each with one more click
_GPU_SIDES, _CPU_SIDES = (160, 256, 384, 256), (160, 256, 192, 256)
_SMALL_SIDES, _EARLY_SHARE = (128, 160, 128, 224), 0.75
_FINE_STEP, _FINE_SHARE = 3, 0.1  # on a CPU, outlines are fitted every third step, and at the end
# Each batch has one side, and so statistics of its own. The last steps use those of all sides.
_FROZEN_SHARE = 0.04
_SHOWN_MEMORY = 0.95


class Batch(NamedTuple):
    """The fields of `View`, stacked."""

    image: Tensor
    hints: Tensor
    truth: Tensor
    kind: Tensor
    weight: Tensor
    detections: Tensor
    task: Tensor


class Trainer:
    """Steps on batches. `rate` is the share of the learning rates that suit a new decoder."""

    def __init__(self, network: ObjectNetwork, rate: float) -> None:
        self.descent = Descent(network, (rate * _BACKBONE_RATE, rate * _DECODER_RATE))
        self._again: dict[int, Batch] = {}  # by side
        self._sums = torch.zeros(2, len(Task), device=devices.device())

    def step(self, fresh: Batch, step: int, done: float) -> Tensor:
        """`done` is the share of the run that is over. Returns the IoU of each view."""
        network, random = self.descent.network, np.random.default_rng(step)
        if done > 1 - _FROZEN_SHARE:
            network.apply(lambda layer: isinstance(layer, nn.BatchNorm2d) and layer.eval())
        side, count = fresh.truth.shape[1], round(len(fresh.truth) * _CORRECTED / (1 - _CORRECTED))
        fresh = Batch(*(field.to(devices.device(), non_blocking=True) for field in fresh))
        again = self._again.get(side, [field[:count] for field in fresh])
        batch = Batch(*map(torch.cat, zip(fresh, again, strict=True)))

        image = photometry.recoloured(batch.image.permute(0, 3, 1, 2) / 255, random)
        image, hints = (
            planes.contiguous(memory_format=torch.channels_last)
            for planes in (photometry.damaged(image, random), batch.hints.float())
        )
        rough = not devices.is_gpu() and step % _FINE_STEP > 0 and done < 1 - _FINE_SHARE
        with devices.mixed_precision():
            outputs = Outputs(*(x.float() for x in network(image, hints, rough=rough)))
        each, ious = losses(
            outputs, F.avg_pool2d(batch.truth[:, None] / 255, 1 + rough), batch.kind
        )
        loss = (each * batch.weight).mean() + detection.loss(outputs.detections, batch.detections)
        self.descent.step(loss, step, done)

        need = devices.tensor(random.random(len(ious))) * (1.08 - ious).sqrt()
        chosen = (need * (batch.truth.amax((1, 2)) > 127)).topk(count).indices
        log_odds = F.interpolate(outputs.mask.detach()[chosen], (side, side), mode="bilinear")
        self._again[side] = _corrected(Batch(*(x[chosen] for x in batch)), log_odds[:, 0], random)
        counted = (batch.weight == 1) * torch.stack([ious, torch.ones_like(ious)])
        self._sums.mul_(_SHOWN_MEMORY).index_add_(1, batch.task, counted)
        return ious

    def figures(self) -> dict[str, Tensor]:
        """The recent mean IoU of each task that has a mask."""
        means = self._sums[0] / self._sums[1].clamp(min=1e-6)
        return {task.name.lower(): means[task] for task in Task if task != Task.SURVEYED}


def _corrected(batch: Batch, log_odds: Tensor, random: np.random.Generator) -> Batch:
    truth = batch.truth > 127
    return batch._replace(
        hints=corrected(batch.hints, log_odds > 0, truth, random),
        weight=truth.flatten(1).any(1).float(),
        task=torch.full_like(batch.task, Task.CORRECTED),
    )


def drawn(views: Views, count: int, side: int, seed: int) -> Batch:
    random = np.random.default_rng(seed)
    batch = Batch(*default_collate([views.draw(side, random) for _ in range(count)]))
    return batch._replace(weight=batch.weight.float())


class Batches(Dataset):
    """The fresh views of each step, which depend on its number alone.

    A CPU starts with small views: they teach as well which object is meant, and cost a third.
    """

    def __init__(self, views: Views, steps: int) -> None:
        self._views, self._steps, is_gpu = views, steps, devices.is_gpu()
        self._early, self._late = (_GPU_SIDES,) * 2 if is_gpu else (_SMALL_SIDES, _CPU_SIDES)
        self._pixels = (90 if is_gpu else 10) * 256**2

    def __getitem__(self, step: int) -> Batch:
        sides = self._early if step < _EARLY_SHARE * self._steps else self._late
        side = sides[step % len(sides)]
        return drawn(self._views, self._pixels // side**2, side, step)


def fit(
    network: ObjectNetwork, views: Views, steps: int, rate: float, checkpoint: Path, progress: bool
) -> None:
    trainer, is_gpu = Trainer(network, rate), devices.is_gpu()

    def taken(left: range) -> Iterator[dict[str, Tensor]]:
        workers = is_gpu * (available_cores() - 1)
        if workers and left:  # once, for forked workers to share
            views.library.catalogue_all()
        batches = DataLoader(
            Batches(views, steps),
            None,
            sampler=left,
            num_workers=workers,
            pin_memory=is_gpu,
            multiprocessing_context="fork" if workers and sys.platform == "linux" else None,
        )
        for step, batch in zip(left, batches, strict=True):
            trainer.step(batch, step, step / steps)
            yield trainer.figures()

    trainer.descent.run(taken, steps, checkpoint, progress)
