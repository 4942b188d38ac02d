"""Gradient descent on the object network, resumable from a checkpoint."""

import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from figureground._base.threads import available_cores
from figureground._base.types import Mask
from figureground.training import checkpoints
from figureground.training.muon import Muon
from figureground.training.objects import detection, prompts
from figureground.training.objects.network import ObjectNetwork, Outputs
from figureground.training.objects.views import Task, View, Views

_BACKBONE_RATE, _DECODER_RATE = 1e-3, 2e-3
_WARM_UP_STEPS, _DECAY_SHARE = 60, 0.8
_CORRECTED = 0.3  # of a batch: the last one's views again, each with one more click
_GPU_SIDES, _CPU_SIDES = (192, 256, 256, 384), (160, 256, 192, 256)
_SMALL_SIDES, _EARLY_SHARE = (128, 160, 128, 224), 0.75
_STEPS_AT_A_SIDE = 12
_FINE_STEP, _FINE_SHARE = 4, 0.1  # on a CPU, outlines are fitted every fourth step, and at the end
_CHECKPOINT_SECONDS = 120
_SHOWN_VIEWS = 300  # of each task, whose mean IoU the progress bar shows


class Trainer:
    """Steps on batches. `rate` is the share of the learning rates that suit a new decoder."""

    def __init__(self, network: ObjectNetwork, rate: float, device: torch.device) -> None:
        self.network, self._rate, self._device = network, rate, device
        network.to(device, memory_format=torch.channels_last).train()
        self.optimiser = Muon(network, _BACKBONE_RATE, _DECODER_RATE, weight_decay=0.05)
        self._again: list[View] = []

    def step(self, fresh: Sequence[View], step: int, done: float) -> dict[Task, list[float]]:
        """`done` is the share of the run that is over. Returns the IoU of each view, by task."""
        again = [view for view in self._again if view.truth.shape == fresh[0].truth.shape]
        views = [*fresh, *again]
        image, hints, truth, kind, weight, boxes = (
            torch.as_tensor(np.array(field)).to(self._device)
            for field in list(zip(*views, strict=True))[:6]
        )
        hints = hints.float().contiguous(memory_format=torch.channels_last)
        planes = image.permute(0, 3, 1, 2) / 255
        rough = self._device.type == "cpu" and step % _FINE_STEP > 0 and done < 1 - _FINE_SHARE
        with torch.autocast(self._device.type, torch.bfloat16, enabled=_has_bfloat(self._device)):
            outputs = Outputs(*(x.float() for x in self.network(planes, hints, rough=rough)))
        losses, ious = _losses(outputs, F.avg_pool2d(truth[:, None], 1 + rough), kind)
        loss = (losses * weight.float()).mean() + detection.loss(outputs.detections, boxes)

        schedule = min((step + 1) / _WARM_UP_STEPS, 1, (1 - done) / _DECAY_SHARE)
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * self._rate * schedule
        self.optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self.optimiser.step()

        log_odds = F.interpolate(outputs.mask.detach(), truth.shape[1:], mode="bilinear")
        found, scores = (log_odds[:, 0] > 0).cpu().numpy(), ious.cpu().numpy()
        random = np.random.default_rng(step)
        count = round(len(fresh) * _CORRECTED / (1 - _CORRECTED))
        has_object = [view.truth.max() > 0.5 for view in views]
        need = random.random(len(views)) * np.sqrt(1.08 - scores) * has_object
        self._again = [_corrected(views[i], found[i], random) for i in np.argsort(-need)[:count]]
        scored = zip(views, scores.tolist(), strict=True)
        counted = [(view.task, score) for view, score in scored if view.weight == 1]
        return {task: [score for own, score in counted if own == task] for task in Task}


def _has_bfloat(device: torch.device) -> bool:
    """In hardware; where it is emulated, single precision is quicker."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    is_wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return is_wide and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def _corrected(view: View, found: Mask, random: np.random.Generator) -> View:
    hints = prompts.corrected(view.hints, found, view.truth > 0.5, random)
    return view._replace(hints=hints, weight=1.0, task=Task.CORRECTED)


def _losses(outputs: Outputs, truth: Tensor, kind: Tensor) -> tuple[Tensor, Tensor]:
    """Each view's loss, and its IoU."""
    coarse_truth = F.adaptive_avg_pool2d(truth, outputs.coarse_mask.shape[2:])
    blurred = F.interpolate(coarse_truth, truth.shape[2:], mode="bilinear")
    near_outline = 1 + 5 * (blurred - truth).abs()
    found, wanted = outputs.mask.detach() > 0, truth > 0.5
    ious = (found & wanted).sum((1, 2, 3)) / (found | wanted).sum((1, 2, 3)).clamp(min=1)
    losses = (
        _mask_loss(outputs.mask, truth, near_outline)
        + 0.3 * _mask_loss(outputs.coarse_mask, coarse_truth, torch.ones_like(coarse_truth))
        + 0.3 * F.binary_cross_entropy_with_logits(outputs.expected_iou, ious, reduction="none")
        + 0.05 * F.cross_entropy(outputs.kinds, kind, reduction="none")
    )
    return losses, ious


def _mask_loss(log_odds: Tensor, truth: Tensor, emphasis: Tensor) -> Tensor:
    """Weighted cross-entropy, and one minus the soft IoU where there is an object."""
    pixels, inside = (1, 2, 3), log_odds.sigmoid()
    entropy = F.binary_cross_entropy_with_logits(log_odds, truth, emphasis, reduction="none")
    shared = (inside * truth).sum(pixels)
    soft_iou = (shared + 1) / ((inside + truth).sum(pixels) - shared + 1)
    has_object = truth.amax(pixels) > 0
    return 1.5 * entropy.sum(pixels) / emphasis.sum(pixels) + (1 - soft_iou) * has_object


class Batches(Dataset):
    """The fresh views of each step, which depend on its number alone.

    A CPU starts with small views: they teach as well which object is meant, and cost a third.
    """

    def __init__(self, views: Views, steps: int, is_gpu: bool) -> None:
        self._views, self._steps = views, steps
        self._early, self._late = (_GPU_SIDES,) * 2 if is_gpu else (_SMALL_SIDES, _CPU_SIDES)
        self._pixels = (90 if is_gpu else 10) * 256**2

    def __getitem__(self, step: int) -> list[View]:
        sides = self._early if step < _EARLY_SHARE * self._steps else self._late
        side = sides[step // _STEPS_AT_A_SIDE % len(sides)]
        random = np.random.default_rng(step)
        return [self._views.draw(side, random) for _ in range(self._pixels // side**2)]


def fit(
    network: ObjectNetwork, views: Views, steps: int, rate: float, checkpoint: Path, progress: bool
) -> None:
    device = checkpoints.device()
    trainer = Trainer(network, rate, device)
    first = checkpoints.resume(checkpoint, network, trainer.optimiser)
    is_gpu = device.type == "cuda"
    batches: Iterator[list[View]] = DataLoader(
        Batches(views, steps, is_gpu),
        None,
        sampler=range(first, steps),
        collate_fn=list,
        num_workers=is_gpu * (available_cores() - 1),
    )
    bar = tqdm(batches, "network", steps, initial=first, disable=not progress)
    saved = time.monotonic()
    recent: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_SHOWN_VIEWS))
    for step, batch in enumerate(bar, first):
        for task, ious in trainer.step(batch, step, step / steps).items():
            recent[task.name.lower()].extend(ious)
        bar.set_postfix({name: f"{np.mean(r):.2f}" for name, r in recent.items() if r}, False)
        if time.monotonic() > saved + _CHECKPOINT_SECONDS or step + 1 == steps:
            checkpoints.save(checkpoint, network, trainer.optimiser, step + 1)
            saved = time.monotonic()
    network.to("cpu", memory_format=torch.contiguous_format).eval()
