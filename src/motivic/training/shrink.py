"""Makes exported graphs smaller and quicker, and leaves their weights fit for more training.

Weights are stored in 16 bits, under their PyTorch names. Widening them again, and rounding them
to integers, are nodes of the graph, which ONNX Runtime works out once as it loads it.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

#: Seven bits, since sums of eight overflow on x86 processors without VNNI.
_LARGEST = 63.0
#: Ends the name of a stored weight.
HALF = ":half"
_RUNTIME = "com.microsoft"


def store_in_half(model: onnx.ModelProto) -> None:
    graph = model.graph
    for weight in graph.initializer:
        if weight.data_type == TensorProto.FLOAT:
            name, values = weight.name, numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(numpy_helper.from_array(values, name + HALF))
            widen = helper.make_node("Cast", [weight.name], [name], to=TensorProto.FLOAT)
            graph.node.insert(0, widen)


def multiply_in_integers(model: onnx.ModelProto) -> None:
    """Turn every matrix product and LSTM into its 8-bit form, with a scale for each output."""
    nodes: list[onnx.NodeProto] = []

    def add(kind: str, *inputs: str, **attributes: object) -> str:
        output = f"integer/{len(nodes)}"
        nodes.append(helper.make_node(kind, inputs, [output], **attributes))  # type: ignore[arg-type]
        return output

    def rounded(weights: str) -> tuple[str, str, str]:
        """The integers, scales and zero points of weights shaped (..., inputs, outputs)."""
        across = add("Constant", value_ints=[-2])
        largest = add("ReduceMax", add("Abs", weights), across, keepdims=0)
        scale = add("Div", largest, add("Constant", value_float=_LARGEST))
        steps = add("Round", add("Div", weights, add("Unsqueeze", scale, across)))
        zero = add("Cast", add("Sub", scale, scale), to=TensorProto.INT8)
        return add("Cast", steps, to=TensorProto.INT8), scale, zero

    weights = {weight.name.removesuffix(HALF) for weight in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "MatMul":
            node.input[1:] = rounded(node.input[1])
            node.op_type, node.domain = "DynamicQuantizeMatMul", _RUNTIME
        elif node.op_type == "Add" and node.input[0] in weights and nodes[-1].domain == _RUNTIME:
            nodes[-1].input.append(node.input[0])  # A layer's bias is added within its product.
            nodes[-1].output[:] = node.output
            continue
        elif node.op_type == "LSTM":
            given, *matrices = node.input[:3]
            first, second = (rounded(add("Transpose", name, perm=[0, 2, 1])) for name in matrices)
            states = [*node.input[3:], ""]  # the last would be the peepholes
            node.input[:] = [given, first[0], second[0], *states, *first[1:], *second[1:]]
            node.op_type, node.domain = "DynamicQuantizeLSTM", _RUNTIME
        nodes.append(node)
    graph = model.graph
    model.graph.CopyFrom(
        helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer)
    )
    model.opset_import.append(helper.make_opsetid(_RUNTIME, 1))
