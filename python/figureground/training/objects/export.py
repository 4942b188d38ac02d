"""Between PyTorch's object network and the package's model.

Run this module after changing the network and its architecture's name, to write its graph.
"""

import torch
from torch import Tensor, nn

from figureground._base.types import Floats
from figureground.models.objects import ARCHITECTURE, ObjectModel
from figureground.training import export
from figureground.training.objects.network import ObjectNetwork


class Deployed(nn.Module):
    """From bytes to the fields of a `Prediction`."""

    def __init__(self, network: ObjectNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor, hints: Tensor) -> tuple[Tensor, ...]:
        outputs = self.network(image.permute(2, 0, 1)[None].float() / 255, hints[None].float())
        return outputs.mask[0, 0], outputs.expected_iou[0], outputs.kinds[0].softmax(0)


def to_model(network: ObjectNetwork, calibration: Floats) -> ObjectModel:
    return ObjectModel(export.to_runtime(Deployed(network), ARCHITECTURE), calibration)


def to_network(model: ObjectModel) -> ObjectNetwork:
    network = ObjectNetwork(pretrained=False)
    export.load_weights(Deployed(network), model.network)
    return network


if __name__ == "__main__":
    example = torch.zeros(96, 128, 4, dtype=torch.uint8)
    export.write_graph(
        Deployed(ObjectNetwork(pretrained=False)),
        ARCHITECTURE,
        {
            "image": (example[..., :3].clone(), 0),
            "hints": (example.permute(2, 0, 1).contiguous(), 1),
        },
        ["log_odds", "expected_iou", "kinds"],
    )
