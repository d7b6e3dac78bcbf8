"""Makes exported graphs smaller and faster, while their weights can still be fine-tuned.

Weights are stored as float16, under their PyTorch names. The casts to float32 and the quantization
to int8 are nodes of the graph, which ONNX Runtime folds into constants when it loads the graph.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

#: Weights use 7 bits, because sums of 8-bit products overflow on x86 processors without VNNI.
_MAX_INTEGER = 63.0
#: Ends the name of a stored weight.
FLOAT16_SUFFIX = ":half"
_CONTRIB_DOMAIN = "com.microsoft"


def store_as_float16(model: onnx.ModelProto) -> None:
    graph = model.graph
    for weight in graph.initializer:
        if weight.data_type == TensorProto.FLOAT:
            name, values = weight.name, numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(numpy_helper.from_array(values, name + FLOAT16_SUFFIX))
            cast = helper.make_node("Cast", [weight.name], [name], to=TensorProto.FLOAT)
            graph.node.insert(0, cast)


def quantize_to_int8(model: onnx.ModelProto) -> None:
    """Dynamic quantization of every matrix product and LSTM, with a scale for each output."""
    nodes: list[onnx.NodeProto] = []

    def add(kind: str, *inputs: str, **attributes: object) -> str:
        output = f"integer/{len(nodes)}"
        nodes.append(helper.make_node(kind, inputs, [output], **attributes))  # type: ignore[arg-type]
        return output

    def quantized(weights: str) -> tuple[str, str, str]:
        """The integers, scales and zero points of weights shaped (..., inputs, outputs)."""
        input_axis = add("Constant", value_ints=[-2])
        largest = add("ReduceMax", add("Abs", weights), input_axis, keepdims=0)
        scale = add("Div", largest, add("Constant", value_float=_MAX_INTEGER))
        steps = add("Round", add("Div", weights, add("Unsqueeze", scale, input_axis)))
        zero = add("Cast", add("Sub", scale, scale), to=TensorProto.INT8)
        return add("Cast", steps, to=TensorProto.INT8), scale, zero

    weights = {weight.name.removesuffix(FLOAT16_SUFFIX) for weight in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "MatMul":
            node.input[1:] = quantized(node.input[1])
            node.op_type, node.domain = "DynamicQuantizeMatMul", _CONTRIB_DOMAIN
        elif (
            node.op_type == "Add"
            and node.input[0] in weights
            and nodes[-1].domain == _CONTRIB_DOMAIN
        ):
            nodes[-1].input.append(node.input[0])  # A layer's bias is added within the product.
            nodes[-1].output[:] = node.output
            continue
        elif node.op_type == "LSTM":
            sequence, *matrices = node.input[:3]
            input_weights, hidden_weights = (
                quantized(add("Transpose", name, perm=[0, 2, 1])) for name in matrices
            )
            states = [*node.input[3:], ""]  # the last would be the peepholes
            node.input[:] = [
                sequence,
                input_weights[0],
                hidden_weights[0],
                *states,
                *input_weights[1:],
                *hidden_weights[1:],
            ]
            node.op_type, node.domain = "DynamicQuantizeLSTM", _CONTRIB_DOMAIN
        nodes.append(node)
    graph = model.graph
    model.graph.CopyFrom(
        helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer)
    )
    model.opset_import.append(helper.make_opsetid(_CONTRIB_DOMAIN, 1))
