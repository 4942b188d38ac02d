"""Model-labelled masks: SAM 2.1, prompted with DETR's boxes and with a grid of points.

The boxes give whole objects of everyday kinds. The points give the rest, parts and stuff too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from torch import Tensor
from torch.nn import functional as F

from figureground._base.parallel import mapped
from figureground._base.threads import available_cores
from figureground._base.types import Bytes, Floats, Mask, Shape
from figureground.training import devices

SEGMENTER, DETECTOR = "facebook/sam2.1-hiera-tiny", "facebook/detr-resnet-50"

_MEAN, _DEVIATION = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
_SURFACES = ("bed", "dining table")  # usually the ground of something else
_POINTS = 5  # along a side
_SURE_DETECTION, _MOST_DETECTIONS, _MOST_GUESSES = 0.65, 30, 12
_LEAST_SCORE = {"point": 0.55, "detection": 0.6, "point's box": 0.85}  # SAM's own
_STABLE = 0.82  # the IoU of a mask with itself under a change of threshold, or of prompt
_DUPLICATE = 0.7
_SPECK = 40  # pixels


class Rough(NamedTuple):
    """SAM's masks of one photo, at a quarter of its side."""

    shape: Shape
    log_odds: Floats
    named: list[bool]


class Teachers:
    """Both are downloaded on first use. On a CPU they see smaller pictures."""

    def __init__(self) -> None:
        from transformers import DetrForObjectDetection, Sam2Model

        device, self._side = devices.device(), 768 if devices.is_gpu() else 512
        self._detector = DetrForObjectDetection.from_pretrained(DETECTOR).to(device).eval()
        self._sam = sam = Sam2Model.from_pretrained(SEGMENTER).to(device).eval()
        sam.prompt_encoder.input_image_size = self._side
        sam.prompt_encoder.image_embedding_size = (self._side // 16,) * 2
        sam.backbone_feature_sizes = [[self._side // stride] * 2 for stride in (4, 8, 16)]

    def __call__(self, photos: Sequence[Bytes]) -> list[list[tuple[Mask, bool]]]:
        return mapped(finished, self.rough(photos), available_cores())

    @torch.inference_mode()
    def rough(self, photos: Sequence[Bytes]) -> list[Rough]:
        mean, deviation = devices.tensor(_MEAN), devices.tensor(_DEVIATION)
        images = [(devices.tensor(p).permute(2, 0, 1) / 255 - mean) / deviation for p in photos]
        squares = [F.interpolate(x[None], (self._side,) * 2, mode="bicubic") for x in images]
        with devices.mixed_precision():
            features = self._sam.get_image_embeddings(torch.cat(squares))
        detected, detected_in, named = self._detections(images)
        guessed, guessed_in = self._from_points(features)
        owners, count = np.r_[detected_in, guessed_in], len(detected)
        if len(owners) == 0:
            return [Rough(p.shape[:2], np.zeros((0, 1, 1), np.float32), []) for p in photos]

        # Each box goes in with a copy of its photo's features, so that one call serves all.
        boxes = torch.cat([detected, 4 * _bounds(guessed > 0)])[:, None]
        log_odds, scores = self._decode([x[devices.tensor(owners)] for x in features], boxes=boxes)
        again = _overlaps(guessed[:, None] > 0, log_odds[count:] > 0)[:, 0, 0] > _STABLE
        log_odds, scores = log_odds[:, 0], scores[:, 0]
        good_guesses = again & (scores[count:] > _LEAST_SCORE["point's box"])
        good = torch.cat([scores[:count] > _LEAST_SCORE["detection"], good_guesses]).cpu().numpy()
        log_odds[count:] = (log_odds[count:] + guessed) / 2
        found, named = log_odds.cpu().numpy(), np.pad(named, (0, len(guessed)))
        return [
            Rough(photo.shape[:2], found[kept], named[kept].tolist())
            for number, photo in enumerate(photos)
            for kept in [good & (owners == number)]
        ]

    def _detections(self, images: list[Tensor]) -> tuple[Tensor, np.ndarray, Mask]:
        """Boxes in SAM's pixels, the surest first; their photos; and whether each is of a thing."""
        shapes = np.array([image.shape[1:] for image in images])
        scales = 0.95 * self._side / np.sqrt(shapes.prod(axis=1, keepdims=True))
        shapes = 32 * np.rint(shapes * scales / 32).astype(int).clip(1)
        padded = images[0].new_zeros(len(images), 3, *shapes.max(axis=0))
        present = torch.zeros_like(padded[:, 0], dtype=torch.long)
        for number, (rows, columns) in enumerate(shapes.tolist()):
            scaled = F.interpolate(images[number][None], (rows, columns), mode="bicubic")
            padded[number, :, :rows, :columns], present[number, :rows, :columns] = scaled[0], 1
        # A box needs more digits than bfloat16 has.
        with torch.autocast(devices.device().type, torch.float16, enabled=devices.is_gpu()):
            found = self._detector(pixel_values=padded, pixel_mask=present)
        sureness, classes = found.logits.float().softmax(2)[..., :-1].max(2)
        sureness, best = sureness.topk(_MOST_DETECTIONS)
        owners, ranks = (sureness > _SURE_DETECTION).nonzero().T
        best = best[owners, ranks]
        centres, sizes = found.pred_boxes[owners, best].float().chunk(2, dim=1)
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], 1).clamp(0, 1) * self._side
        names = [self._detector.config.id2label[n] for n in classes[owners, best].tolist()]
        return boxes, owners.cpu().numpy(), np.array([n not in _SURFACES for n in names], bool)

    def _from_points(self, features: list[Tensor]) -> tuple[Tensor, np.ndarray]:
        """Log-odds, the best first, and their photos."""
        steps = (torch.arange(_POINTS, device=devices.device()) + 0.5) * self._side / _POINTS
        grid = torch.cartesian_prod(steps, steps)[:, None].expand(len(features[0]), -1, -1, -1)
        log_odds, scores = self._decode(features, points=grid)
        sparse = log_odds[..., ::2, ::2]
        inner, area, outer = ((sparse > level).float().mean((2, 3)) for level in (1, 0, -1))
        stability = inner / outer.clamp(min=1e-6)
        is_fair_size = (area > 0.002) & (area < 0.92)
        good = (scores > _LEAST_SCORE["point"]) & (stability > _STABLE) & is_fair_size
        merits = ((scores + stability + 0.3 * area.sqrt()) * good).cpu().numpy()
        overlaps = _overlaps(sparse > 0, sparse > 0).cpu().numpy()
        kept = [
            (number, index)
            for number, own in enumerate(merits)
            for ranked in [np.argsort(-own)[: np.count_nonzero(own)].tolist()]
            for index in _distinct(overlaps[number], ranked)[:_MOST_GUESSES]
        ]
        owners, indices = np.array(kept, int).reshape(-1, 2).T.copy()
        return log_odds[devices.tensor(owners), devices.tensor(indices)], owners

    def _decode(
        self, features: list[Tensor], points: Tensor | None = None, boxes: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """By photo: log-odds and scores, three for each point, or one for each box."""
        with devices.mixed_precision():
            found = self._sam(
                image_embeddings=features,
                input_points=points,
                input_boxes=boxes,
                multimask_output=boxes is None,
            )
        return found.pred_masks.flatten(1, 2).float(), found.iou_scores.flatten(1).float()


def _bounds(masks: Tensor) -> Tensor:
    """(N, 4) of squares: left, top, right and bottom."""
    taken = torch.stack([masks.any(1), masks.any(2)], 1).float()
    return torch.cat([taken.argmax(2), masks.shape[1] - taken.flip(2).argmax(2)], 1).float()


def _overlaps(first: Tensor, second: Tensor) -> Tensor:
    """The IoU of each pair, of (..., N, H, W) and (..., M, H, W)."""
    a, b = first.flatten(-2).float(), second.flatten(-2).float()
    shared = a @ b.mT
    return shared / (a.sum(-1)[..., None] + b.sum(-1)[..., None, :] - shared).clamp(min=1)


def _distinct(overlaps: Floats, ranked: Sequence[int]) -> list[int]:
    """Non-maximum suppression."""
    kept: list[int] = []
    for index in ranked:
        if not (overlaps[index, kept] > _DUPLICATE).any():
            kept.append(index)
    return kept


def _enlarged(log_odds: Floats, shape: Shape) -> Mask:
    """The mask at the photo's size, without specks and pinholes."""
    mask = np.asarray(Image.fromarray(log_odds).resize(shape[::-1], Image.Resampling.BILINEAR)) > 0
    for side in (mask, ~mask):
        pieces = ndimage.label(side)[0]
        mask = mask ^ ((np.bincount(pieces.ravel()) < _SPECK)[pieces] & side)
    return mask


def finished(rough: Rough) -> list[tuple[Mask, bool]]:
    masks = torch.from_numpy(rough.log_odds > 0)
    kept = _distinct(_overlaps(masks, masks).numpy(), range(len(masks)))
    return [(_enlarged(rough.log_odds[k], rough.shape), rough.named[k]) for k in kept]
