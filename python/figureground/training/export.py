"""Between PyTorch's networks and the package's graphs and weights."""

import json
from collections.abc import Sequence
from typing import Any

import onnx
import onnxscript.optimizer
import torch
from torch import Tensor, nn

from figureground.models import runtime
from figureground.models.cue_network import STRIDE

_FLOAT = onnx.TensorProto.FLOAT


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


def _optimised(model: onnx.ModelProto, names: set[str]) -> onnx.ModelProto:
    """Without constant and dead nodes, which slow every start. The weights stay as they are."""
    graph = model.graph
    weights = [tensor for tensor in graph.initializer if tensor.name in names]
    for tensor in weights:  # as inputs, they are not folded together
        graph.initializer.remove(tensor)
        graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, _FLOAT, tensor.dims))
    model = onnxscript.optimizer.optimize(model)
    del model.graph.input[-len(weights) :]
    used = {name for node in model.graph.node for name in node.input}
    model.graph.initializer.extend(tensor for tensor in weights if tensor.name in used)
    return model


def write_graph(
    deployed: nn.Module,
    architecture: str,
    inputs: dict[str, tuple[Tensor, int]],
    outputs: Sequence[str],
) -> None:
    """Each input is an example, and the first of its two axes that follow the picture's sides."""
    cells: list[Any] = [torch.export.Dim(name) for name in "hw"]
    heights = [example.shape[axis] for example, axis in inputs.values()]
    sides = [[STRIDE * height // heights[0] * count for count in cells] for height in heights]
    program = torch.onnx.export(
        deployed.eval(),
        tuple(example for example, _ in inputs.values()),
        input_names=list(inputs),
        output_names=list(outputs),
        dynamic_shapes=tuple(
            dict(enumerate(own, axis))
            for own, (_, axis) in zip(sides, inputs.values(), strict=True)
        ),
        opset_version=18,
        optimize=False,  # which would fold the weights together and lose their names
    )
    assert program is not None
    model = program.model_proto
    _simplify(model.graph)
    names = {name for name, value in deployed.state_dict().items() if value.is_floating_point()}
    model = _optimised(model, names)
    graph = model.graph
    shapes = {}
    for tensor in graph.initializer:
        if tensor.name in names:
            shapes[tensor.name] = list(tensor.dims)
            onnx.external_data_helper.set_external_data(tensor, location="weights")
            tensor.ClearField("raw_data")
    for item in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        item.ClearField("metadata_props")  # stack traces of the export
    graph.ClearField("value_info")
    path = runtime.graph_file(architecture)
    path.write_bytes(model.SerializeToString())
    lines = [f"{json.dumps(name)}: {shape}" for name, shape in shapes.items()]
    path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
