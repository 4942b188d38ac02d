"""Between PyTorch's network and the package's model.

Run this module after changing the network and its architecture's name, to write its graph.
"""

import json

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from figureground.models import runtime
from figureground.models.cue_network import STRIDE
from figureground.models.learned import ARCHITECTURE, LearnedModel
from figureground.models.settings import Settings
from figureground.training.learned.network import CueNetwork, double

# The network is never quite sure that there is no contour; below this, there is none.
_FLOOR = 0.01


def _varied(rgb: Tensor) -> Tensor:
    """(H, W): 0 where the 12×12 pixels around have one colour, and 1 from half a grey level on."""
    cells = F.avg_pool2d(rgb, 4)
    spread = F.max_pool2d(cells, 3, 1, 1) + F.max_pool2d(-cells, 3, 1, 1)
    return F.interpolate((spread.amax(1, keepdim=True) * 510).clamp(0, 1), scale_factor=4.0)[0, 0]


class Deployed(nn.Module):
    """From (H, W, 3) bytes to what `runtime.Network.run` returns."""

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
    state = Deployed(network).state_dict()
    arrays = {
        name: state[name].numpy().astype(runtime.stored_type(shape))
        for name, shape in runtime.weight_shapes(ARCHITECTURE).items()
    }
    return LearnedModel.from_arrays(ARCHITECTURE, arrays, settings)


def to_network(model: LearnedModel) -> CueNetwork:
    network = CueNetwork(pretrained=False)
    weights = {name: torch.tensor(array) for name, array in model.to_arrays().items()}
    Deployed(network).load_state_dict(weights, strict=False)  # the norms' counters are not kept
    return network


def _simplify(graph: onnx.GraphProto) -> None:
    zeros = {node.output[0] for node in graph.node if node.op_type == "Expand"}
    for node in graph.node:
        # The exporter computes a zero bias where there is none, which stops the runtime's fusions.
        if node.op_type == "Conv" and node.input[-1] in zeros:
            del node.input[-1]
        # Every mean here is over a plane, and ReduceMean's rounding depends on the thread count.
        if node.op_type == "ReduceMean":
            node.op_type = "GlobalAveragePool"
            del node.input[1:], node.attribute[:]


def write_graph() -> None:
    deployed = Deployed(CueNetwork(pretrained=False)).eval()
    sides = {axis: STRIDE * torch.export.Dim(name) for axis, name in enumerate("hw")}
    program = torch.onnx.export(
        deployed,
        (torch.zeros(96, 128, 3, dtype=torch.uint8),),
        input_names=["image"],
        output_names=["edges", "normals", "ownership", "figure"],
        dynamic_shapes=(sides,),
        opset_version=18,
        optimize=False,  # which would fold the weights together and lose their names
    )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    shapes = {}
    for tensor in graph.initializer:
        if tensor.name in deployed.state_dict():
            shapes[tensor.name] = list(tensor.dims)
            onnx.external_data_helper.set_external_data(tensor, location="weights")
            tensor.ClearField("raw_data")
    _simplify(graph)
    for item in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        item.ClearField("metadata_props")  # stack traces of the export
    graph.ClearField("value_info")
    runtime.graph_file(ARCHITECTURE).write_bytes(model.SerializeToString())
    lines = [f"{json.dumps(name)}: {shape}" for name, shape in shapes.items()]
    runtime.graph_file(ARCHITECTURE).with_suffix(".json").write_text(
        "{\n" + ",\n".join(lines) + "\n}\n"
    )


if __name__ == "__main__":
    write_graph()
