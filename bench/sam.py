"""SAM 2.1 tiny, through `transformers`, as a peer."""

from typing import Any

import numpy as np
import torch
from transformers import Sam2Model, Sam2Processor

from figureground._base.types import Bytes, Mask

_NAME = "facebook/sam2.1-hiera-tiny"


class Sam:
    def __init__(self) -> None:
        self._model = Sam2Model.from_pretrained(_NAME).eval()
        self._processor = Sam2Processor.from_pretrained(_NAME)

    @torch.inference_mode()
    def encode(self, pixels: Bytes) -> None:
        given = self._processor(images=np.array(pixels), return_tensors="pt")
        self._sizes = given["original_sizes"]
        self._features = self._model.get_image_embeddings(given["pixel_values"])

    @torch.inference_mode()
    def mask(self, box: Any = None, clicks: Any = ()) -> Mask:
        """`clicks` are (row, column, 1 or 0). A later click also gets the last mask."""
        scale = 1024 / self._sizes[0].flip(0)
        prompts: dict[str, Any] = {"multimask_output": len(clicks) == 1}
        if box is not None:
            prompts["input_boxes"] = (torch.tensor(box) * scale.repeat(2))[None, None]
        else:
            prompts["input_points"] = (torch.tensor(clicks)[:, [1, 0]] * scale)[None, None]
            prompts["input_labels"] = torch.tensor(clicks)[None, None, :, 2]
            prompts["input_masks"] = self._last if len(clicks) > 1 else None
        found = self._model(image_embeddings=self._features, **prompts)
        self._last = found.pred_masks[0, :, [int(found.iou_scores.argmax())]]
        return self._processor.post_process_masks([self._last], self._sizes)[0][0, 0].numpy()
