"""Between PyTorch's network and the package's model.

Run this module after changing the network and its architecture's name, to write its graph.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from figureground.models.learned import ARCHITECTURE, LearnedModel
from figureground.models.settings import Settings
from figureground.training import export
from figureground.training.layers import double
from figureground.training.learned.network import CueNetwork

# The network is never quite sure that there is no contour; below this, there is none.
_FLOOR = 0.01


def _varied(rgb: Tensor) -> Tensor:
    """(H, W): 0 where the 12×12 pixels around have one colour, and 1 from half a grey level on."""
    cells = F.avg_pool2d(rgb, 4)
    spread = F.max_pool2d(cells, 3, 1, 1) + F.max_pool2d(-cells, 3, 1, 1)
    return F.interpolate((spread.amax(1, keepdim=True) * 510).clamp(0, 1), scale_factor=4.0)[0, 0]


class Deployed(nn.Module):
    """From (H, W, 3) bytes to contours at full size, and normals, ownership and figure at half."""

    def __init__(self, network: CueNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        rgb = image.permute(2, 0, 1)[None].float() / 255
        outputs = self.network(rgb)
        edges = (outputs.contour[0, 0].sigmoid() - _FLOOR).relu() / (1 - _FLOOR) * _varied(rgb)
        logits = outputs.ownership[0]
        length = (logits[0] * logits[0] + logits[1] * logits[1] + 1e-12).sqrt()
        ownership = logits * ((length / 2).tanh() / length)  # P(this side) − P(the other)
        figure = double(outputs.figure.sigmoid())[0, 0]
        return edges, outputs.orientation[0].permute(1, 2, 0), ownership.permute(1, 2, 0), figure


def to_model(network: CueNetwork, settings: Settings) -> LearnedModel:
    return LearnedModel(settings, export.to_runtime(Deployed(network), ARCHITECTURE))


def to_network(model: LearnedModel) -> CueNetwork:
    network = CueNetwork(pretrained=False)
    export.load_weights(Deployed(network), model.network)
    return network


if __name__ == "__main__":
    export.write_graph(
        Deployed(CueNetwork(pretrained=False)),
        ARCHITECTURE,
        {"image": (torch.zeros(96, 128, 3, dtype=torch.uint8), 0)},
        ["edges", "normals", "ownership", "figure"],
    )
