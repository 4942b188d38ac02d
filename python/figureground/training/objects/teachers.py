"""Model-labelled masks: SAM 2.1, prompted with DETR's boxes and with a grid of points.

The boxes give whole objects of everyday kinds. The points give the rest, parts and stuff too.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from figureground._base.types import Bytes, Mask
from figureground.io import coco, records
from figureground.training import checkpoints
from figureground.training.objects.corpus import Outline, Photo

SEGMENTER, DETECTOR = "facebook/sam2.1-hiera-tiny", "facebook/detr-resnet-50"

#: From a photo to its masks, each with whether the detector named it.
Labeller = Callable[[Bytes], list[tuple[Mask, bool]]]

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_SURFACES = ("bed", "dining table")  # usually the ground of something else
_SURE_DETECTION, _MOST_DETECTIONS, _MOST_MASKS = 0.8, 18, 28
_LEAST_SCORE = {"point": 0.55, "detection": 0.72, "point's box": 0.85}  # SAM's own
_STABLE = 0.82  # the IoU of a mask with itself under a change of threshold, or of prompt
_DUPLICATE = 0.75
_SPECK = 40  # pixels
_LINE_START = b'{"sha256": "'  # in the store


class Teachers:
    """Both are downloaded on first use. On a CPU they see smaller pictures and fewer points."""

    def __init__(self) -> None:
        from transformers import DetrForObjectDetection, Sam2Model

        self._device = checkpoints.device()
        is_fast = self._device.type == "cuda"
        self._side, self._points = (1024, 12) if is_fast else (512, 5)
        self._detector = DetrForObjectDetection.from_pretrained(DETECTOR).to(self._device).eval()
        self._sam = sam = Sam2Model.from_pretrained(SEGMENTER).to(self._device).eval()
        sam.prompt_encoder.input_image_size = self._side
        sam.prompt_encoder.image_embedding_size = (self._side // 16,) * 2
        sam.backbone_feature_sizes = [[self._side // stride] * 2 for stride in (4, 8, 16)]

    @torch.inference_mode()
    def __call__(self, rgb: Bytes) -> list[tuple[Mask, bool]]:
        pixels = (rgb / np.float32(255) - _MEAN) / _DEVIATION
        planes = torch.tensor(pixels, dtype=torch.float32, device=self._device).permute(2, 0, 1)
        image = planes[None]
        square = F.interpolate(image, (self._side,) * 2, mode="bicubic")
        features = self._sam.get_image_embeddings(square)
        detected, named = self._detections(image)
        guessed = self._from_points(features)
        boxes = torch.cat([detected, *(_bounds(mask > 0) * 4 for mask in guessed)])
        if len(boxes) == 0:
            return []
        log_odds, scores = self._decode(features, boxes=boxes[None])
        count = len(detected)
        again = _overlaps(guessed > 0, log_odds[count:] > 0).diagonal() > _STABLE
        good_detections = scores[:count] > _LEAST_SCORE["detection"]
        good_guesses = again & (scores[count:] > _LEAST_SCORE["point's box"])
        good = torch.cat([good_detections, good_guesses])
        log_odds[count:] = (log_odds[count:] + guessed) / 2
        kept = _distinct(log_odds > 0, good.nonzero()[:, 0].tolist())
        return [(_enlarged(log_odds[k], rgb.shape[:2]), k < count and named[k]) for k in kept]

    def _detections(self, image: Tensor) -> tuple[Tensor, list[bool]]:
        """Boxes in SAM's pixels, the surest first, and whether each is of a thing."""
        scale = 0.9 * self._side / (image.shape[2] * image.shape[3]) ** 0.5
        scaled = F.interpolate(image, scale_factor=scale, mode="bicubic")
        found = self._detector(pixel_values=scaled)
        sureness, classes = found.logits[0].softmax(1)[:, :-1].max(1)
        count = min(int((sureness > _SURE_DETECTION).sum()), _MOST_DETECTIONS)
        best = sureness.argsort(descending=True)[:count]
        centres, sizes = found.pred_boxes[0, best].chunk(2, dim=1)
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], 1).clamp(0, 1) * self._side
        names = self._detector.config.id2label
        return boxes, [names[number] not in _SURFACES for number in classes[best].tolist()]

    def _from_points(self, features: list[Tensor]) -> Tensor:
        steps = (torch.arange(self._points, device=self._device) + 0.5) * self._side / self._points
        grid = torch.cartesian_prod(steps, steps)
        log_odds, scores = self._decode(features, points=grid[None, :, None])
        inner, area, outer = ((log_odds > level).float().mean((1, 2)) for level in (1, 0, -1))
        stability = inner / outer.clamp(min=1e-6)
        is_fair_size = (area > 0.002) & (area < 0.92)
        good = (scores > _LEAST_SCORE["point"]) & (stability > _STABLE) & is_fair_size
        ranked = (scores + stability + 0.3 * area.sqrt()).argsort(descending=True)
        return log_odds[_distinct(log_odds > 0, ranked[good[ranked]].tolist())]

    def _decode(
        self, features: list[Tensor], points: Tensor | None = None, boxes: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Log-odds at a quarter of the side, and scores: three for a point, and one for a box."""
        found = self._sam(
            image_embeddings=features,
            input_points=points,
            input_boxes=boxes,
            multimask_output=boxes is None,
        )
        return found.pred_masks[0].flatten(0, 1), found.iou_scores.flatten()


def _bounds(mask: Tensor) -> Tensor:
    places = mask.nonzero().flip(1)
    return torch.cat([places.amin(0), places.amax(0) + 1])[None].float()


def _overlaps(first: Tensor, second: Tensor) -> Tensor:
    """The IoU of each pair."""
    a, b = first.flatten(1).float(), second.flatten(1).float()
    shared = a @ b.T
    return shared / (a.sum(1, keepdim=True) + b.sum(1) - shared).clamp(min=1)


def _distinct(masks: Tensor, ranked: list[int]) -> list[int]:
    """Non-maximum suppression."""
    duplicates = (_overlaps(masks[:, ::2, ::2], masks[:, ::2, ::2]) > _DUPLICATE).cpu().numpy()
    kept: list[int] = []
    for index in ranked:
        if not duplicates[index, kept].any():
            kept.append(index)
    return kept[:_MOST_MASKS]


def _enlarged(log_odds: Tensor, shape: tuple[int, ...]) -> Mask:
    """The mask at the photo's size, without specks and pinholes."""
    mask = F.interpolate(log_odds[None, None], shape, mode="bilinear")[0, 0].cpu().numpy() > 0
    for side in (mask, ~mask):
        pieces = ndimage.label(side)[0]
        mask = mask ^ ((np.bincount(pieces.ravel()) < _SPECK)[pieces] & side)
    return mask


def _read_store(store: Path) -> tuple[dict[str, list[dict[str, Any]]], int]:
    """The masks by photo, and the length of the whole lines: the last may have been cut short."""
    content = store.read_bytes() if store.exists() else b""
    *lines, rest = content.split(b"\n")
    fault = f"{store} is damaged or holds something else, expected the teachers' masks"
    if not _LINE_START.startswith(rest[: len(_LINE_START)]):
        raise ValueError(fault)
    try:
        done = {entry["sha256"]: entry["masks"] for entry in map(json.loads, lines)}
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(fault) from error
    return done, len(content) - len(rest)


def add_labels(
    photos: Sequence[Photo], store: Path, teach: Callable[[], Labeller], progress: bool
) -> None:
    """Give each photo the teachers' masks. `store` has a line for each photo that is done.

    Lines go by the photo's content, so the file serves later runs, wherever the photos are.
    """
    done, length = _read_store(store)
    store.parent.mkdir(parents=True, exist_ok=True)
    labeller = None
    with store.open("ab") as file:
        file.truncate(length)
        for photo in tqdm(photos, "labelling", unit="photo", disable=not progress):
            if (key := records.digest(str(photo.path))) not in done:
                labeller = labeller or teach()
                found = labeller(photo.pixels())
                done[key] = [coco.encode(mask) | {"named": named} for mask, named in found]
                file.write(json.dumps({"sha256": key, "masks": done[key]}).encode() + b"\n")
                file.flush()
            photo.outlines += [Outline(mask, mask["named"]) for mask in done[key]]
