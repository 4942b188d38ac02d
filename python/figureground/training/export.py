"""Between PyTorch's networks and the package's graphs and weights."""

import json
from collections.abc import Sequence
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from figureground.models import runtime
from figureground.models.cue_network import STRIDE


def to_runtime(deployed: nn.Module, architecture: str) -> runtime.Network:
    state, shapes = deployed.state_dict(), runtime.weight_shapes(architecture)
    arrays = {
        name: state[name].numpy().astype(runtime.stored_type(s)) for name, s in shapes.items()
    }
    return runtime.Network.from_arrays(architecture, arrays)


def load_weights(deployed: nn.Module, network: runtime.Network) -> None:
    weights = {name: torch.tensor(array) for name, array in network.weights.items()}
    deployed.load_state_dict(weights, strict=False)  # the norms' counters are not kept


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


def write_graph(
    deployed: nn.Module,
    architecture: str,
    inputs: dict[str, tuple[Tensor, int]],
    outputs: Sequence[str],
) -> None:
    """Each input is an example, and the first of its two axes that are the picture's sides."""
    sides: list[Any] = [STRIDE * torch.export.Dim(name) for name in "hw"]
    program = torch.onnx.export(
        deployed.eval(),
        tuple(example for example, _ in inputs.values()),
        input_names=list(inputs),
        output_names=list(outputs),
        dynamic_shapes=tuple(dict(enumerate(sides, axis)) for _, axis in inputs.values()),
        opset_version=18,
        optimize=False,  # which would fold the weights together and lose their names
    )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    shapes = {}
    for tensor in graph.initializer:
        if tensor.name in deployed.state_dict() and tensor.data_type == onnx.TensorProto.FLOAT:
            shapes[tensor.name] = list(tensor.dims)
            onnx.external_data_helper.set_external_data(tensor, location="weights")
            tensor.ClearField("raw_data")
    _simplify(graph)
    for item in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        item.ClearField("metadata_props")  # stack traces of the export
    graph.ClearField("value_info")
    path = runtime.graph_file(architecture)
    path.write_bytes(model.SerializeToString())
    lines = [f"{json.dumps(name)}: {shape}" for name, shape in shapes.items()]
    path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
