"""How a graph stores its weights: each matrix once, in fp32 or in 8 bits, in a file of any size."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from .graphs import Graph

MAX_INLINE_BYTES = 2_000_000_000  # protobuf's limit is 2**31, and the nodes need room too
_SMALLEST_EXTERNAL = 1024  # bytes; ONNX Runtime reads small constants while it infers shapes
_ALIGNMENT = 2**16  # so that every system can map a weight into memory
_ZERO = 128  # the weights are unsigned, because x86 without VNNI saturates on signed ones
_LEVELS, _LEAST_SCALE = 127, 1e-30
_CONSTANTS: dict[str, NDArray[Any]] = {
    "zero_point": np.array(_ZERO, np.uint8),
    "levels": np.array(_LEVELS, np.float32),
    "least_scale": np.array(_LEAST_SCALE, np.float32),
    "one": np.array(1, np.float32),
    "last_axis": np.array([-1], np.int64),
}


def without_transposes(graph: Graph) -> Graph:
    """Store each linear layer's matrix as MatMul reads it: (inputs, outputs).

    Embeddings that are tied to the output layer are then looked up in that matrix's columns.
    """
    weights, all_nodes = dict(graph.weights), graph.proto.graph.node
    matrices = {
        node.output[0]: node.input[0]
        for node in all_nodes
        if node.op_type == "Transpose" and node.input[0] in weights
    }
    transposed, nodes = set(matrices.values()), []
    for node in deepcopy(all_nodes):
        if node.op_type == "Gather" and node.input[0] in transposed:
            columns = f"{node.output[0]}.columns"  # (width, batch, length)
            nodes.append(_node("Gather", node.input, columns, axis=1))
            nodes.append(_node("Transpose", [columns], node.output[0], perm=[1, 2, 0]))
        elif node.output[0] not in matrices:
            node.input[:] = [matrices.get(name, name) for name in node.input]
            nodes.append(node)
    return _rebuilt(graph, nodes, weights | {name: weights[name].T for name in transposed})


def quantized(graph: Graph) -> Graph:
    """Store the linear layers and the embeddings in 8 bits, with a scale for each output or token.

    A linear layer's input is quantised at run time. `graph` comes from `without_transposes`.
    """
    weights, nodes = dict(graph.weights), list[NodeProto]()
    # Tables of positions are small, and stay in fp32.
    tables = {name for name in weights if name.endswith(("embed_tokens.weight", "lm_head.weight"))}
    for node in graph.proto.graph.node:
        if node.op_type == "MatMul" and (name := node.input[1]) in weights:
            axis, replacement = 0, _integer_product(node)
        elif node.op_type == "Gather" and (name := node.input[0]) in tables:
            by = next((each.i for each in node.attribute if each.name == "axis"), 0)
            axis, replacement = 1 - by, _integer_lookup(node, by)
        else:
            nodes.append(node)
            continue
        nodes += replacement
        if f"{name}.scale" not in weights:
            weights[name], weights[f"{name}.scale"] = _rounded(weights[name], axis)
    return _rebuilt(graph, nodes, weights | _CONSTANTS)


def _rounded(matrix: NDArray[Any], axis: int) -> tuple[NDArray[Any], NDArray[Any]]:
    scale = (np.abs(matrix).max(axis, keepdims=True) / _LEVELS).clip(min=_LEAST_SCALE)
    return (np.rint(matrix / scale) + _ZERO).astype(np.uint8), scale.ravel()


def _integer_product(node: NodeProto) -> Iterator[NodeProto]:
    """DynamicQuantizeLinear has one scale for a whole batch. One for each token is more exact."""
    (x, matrix), y = node.input, node.output[0]
    yield _node("Abs", [x], f"{y}.sizes")
    yield _node("ReduceMax", [f"{y}.sizes"], f"{y}.largest", axes=[-1])
    yield _node("Div", [f"{y}.largest", "levels"], f"{y}.step")
    yield _node("Max", [f"{y}.step", "least_scale"], f"{y}.scale")
    yield _node("Div", [x, f"{y}.scale"], f"{y}.steps")
    yield _node("QuantizeLinear", [f"{y}.steps", "one", "zero_point"], f"{y}.input")
    yield _node("MatMulInteger", [f"{y}.input", matrix, "zero_point", "zero_point"], f"{y}.sums")
    yield _node("Cast", [f"{y}.sums"], f"{y}.floats", to=TensorProto.FLOAT)
    yield _node("Mul", [f"{y}.floats", f"{matrix}.scale"], f"{y}.unscaled")
    yield _node("Mul", [f"{y}.unscaled", f"{y}.scale"], y)


def _integer_lookup(node: NodeProto, axis: int) -> Iterator[NodeProto]:
    (table, ids), y = node.input, node.output[0]
    yield _node("Gather", [table, ids], f"{y}.integers", axis=axis)
    yield _node("DequantizeLinear", [f"{y}.integers", "one", "zero_point"], f"{y}.unscaled")
    yield _node("Gather", [f"{table}.scale", ids], scale := f"{y}.scale")
    if axis == 0:
        yield _node("Unsqueeze", [scale, "last_axis"], scale := f"{y}.row_scale")
    yield _node("Mul", [f"{y}.unscaled", scale], y)


def _node(kind: str, inputs: Iterable[str], output: str, **attributes: Any) -> NodeProto:
    return helper.make_node(kind, list(inputs), [output], **attributes)


def _rebuilt(graph: Graph, nodes: list[NodeProto], weights: dict[str, NDArray[Any]]) -> Graph:
    proto, read = deepcopy(graph.proto), {name for node in nodes for name in node.input}
    del proto.graph.node[:]
    proto.graph.node.extend(nodes)
    return Graph(proto, {name: array for name, array in weights.items() if name in read})


def write_graph(graph: Graph, file: Path) -> bool:
    """Return whether the weights were too large for `file`, and went into FILE_data beside it."""
    proto, external = deepcopy(graph.proto), {}
    if sum(array.nbytes for array in graph.weights.values()) > MAX_INLINE_BYTES:
        external = {k: v for k, v in graph.weights.items() if v.nbytes >= _SMALLEST_EXTERNAL}
        proto.graph.initializer.extend(_written(external, file.with_suffix(".onnx_data")))
    for name, array in graph.weights.items():
        if name not in external:
            proto.graph.initializer.append(numpy_helper.from_array(array, name))
    onnx.save_model(proto, file)
    return bool(external)


def _written(weights: dict[str, NDArray[Any]], file: Path) -> Iterator[TensorProto]:
    """Write one weight at a time. onnx's own writer needs a copy of them all in memory."""
    with file.open("wb") as stream:
        for name, array in weights.items():
            stream.write(bytes(-stream.tell() % _ALIGNMENT))
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = TensorProto(name=name, dims=array.shape, data_type=kind)
            tensor.data_location = TensorProto.EXTERNAL
            place = {"location": file.name, "offset": stream.tell(), "length": array.nbytes}
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
            stream.write(array.tobytes())
            yield tensor
