"""Between PyTorch's object network and the package's model.

Run this module after changing the network and its architecture's name, to write its graphs.
"""

import torch
from torch import Tensor, nn

from figureground._base.types import Floats
from figureground.models.objects import ARCHITECTURE, DESCRIBER, ObjectModel
from figureground.training import export
from figureground.training.objects import detection
from figureground.training.objects.network import ObjectNetwork, hint_pyramid


class Deployed(nn.Module):
    """From bytes to the fields of a `Prediction`."""

    def __init__(self, network: ObjectNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor, hints: Tensor) -> tuple[Tensor, ...]:
        outputs = self.network(image.permute(2, 0, 1)[None].float() / 255, hints[None].float())
        mask, expected_iou, kinds = outputs.mask[0, 0], outputs.expected_iou[0], outputs.kinds[0]
        reaches = detection.distances(outputs.detections)[0].permute(1, 2, 0)
        return mask, expected_iou, kinds.softmax(0), outputs.detections[0, 0].sigmoid(), reaches


class Describing(Deployed):
    """From bytes to the features at strides 8 and 16, channels last."""

    def forward(self, image: Tensor, hints: Tensor) -> tuple[Tensor, ...]:
        planes = image.permute(2, 0, 1)[None].float() / 255
        features = self.network.encode(planes, hint_pyramid(hints[None].float()))
        return tuple(maps[0].permute(1, 2, 0) for maps in features[2:4])


def to_model(network: ObjectNetwork, calibration: Floats) -> ObjectModel:
    return ObjectModel(export.to_runtime(Deployed(network), ARCHITECTURE), calibration)


def to_network(model: ObjectModel) -> ObjectNetwork:
    network = ObjectNetwork(pretrained=False)
    export.load_weights(Deployed(network), model.network)
    return network


if __name__ == "__main__":
    untrained = ObjectNetwork(pretrained=False)
    inputs = {
        "image": (torch.zeros(96, 128, 3, dtype=torch.uint8), 0),
        "hints": (torch.zeros(4, 96, 128, dtype=torch.uint8), 1),
    }
    outputs = ["log_odds", "expected_iou", "kinds", "scores", "reaches"]
    export.write_graph(Deployed(untrained), ARCHITECTURE, inputs, outputs)
    export.write_graph(Describing(untrained), ARCHITECTURE + DESCRIBER, inputs, ["fine", "coarse"])
