"""Answers from the real ONNX Runtime and its Python tools, for one model at a time."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper
from onnxruntime.tools import onnx_model_utils
from onnxruntime.tools.mobile_helpers import usability_checker as checker
from onnxruntime.tools.ort_format_model.types import fbs

LEVELS = {"none": "disable", "basic": "basic", "extended": "extended", "all": "all"}
# provider id: (operator table, rank limit, rows that the table misspells)
PROVIDERS = {
    "nnapi": ("nnapi_supported_ops.md", 999, []),
    "coreml-neuralnetwork": ("coreml_supported_neuralnetwork_ops.md", 5, ["ai.onnx:ReduceSum"]),
    "coreml-mlprogram": ("coreml_supported_mlprogram_ops.md", 5, ["ai.onnx:ArgMax"]),
}
Shape = list[int | str | None] | None


def graphs_of(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_of(attribute.g)


def is_fixed(shape: Shape) -> bool:
    return shape is not None and all(isinstance(dim, int) and dim >= 0 for dim in shape)


def session(model: Path | bytes, level: str, save_to: Path | None = None) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1  # a pool of threads takes longer to start than most sessions here are used
    options.graph_optimization_level = onnx_model_utils.get_optimization_level(LEVELS[level])
    if save_to:
        options.optimized_model_filepath = str(save_to)
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def written_operators(model: onnx.ModelProto) -> list[tuple[str, int, str]]:
    """What create_reduced_build_config.py lists for a model whose domains are all imported."""
    opsets = onnx_model_utils.get_opsets_imported(model)
    used = {(node.domain or "ai.onnx", node.op_type) for graph in graphs_of(model.graph) for node in graph.node}
    return sorted((domain, opsets[domain], op) for domain, op in used)


def runtime_view(model: Path | bytes, level: str, inserted_casts: bool = True) -> tuple[Counter, dict[str, Shape]]:
    """Node counts by (domain, since_version, op), and every shape, as the runtime holds them after optimising."""
    with tempfile.TemporaryDirectory() as folder:
        session(model, level, Path(folder) / "m.ort")
        data = (Path(folder) / "m.ort").read_bytes()
    nodes, shapes = Counter(), {}
    pending = [fbs.InferenceSession.InferenceSession.GetRootAs(data, 0).Model().Graph()]
    while pending:
        graph = pending.pop()
        for value in map(graph.NodeArgs, range(graph.NodeArgsLength())):
            name, shape = value.Name().decode(), _ort_shape(value.Type())
            if shapes.get(name) is None:
                shapes[name] = shape
        for node in map(graph.Nodes, range(graph.NodesLength())):
            if inserted_casts or not (node.Name() or b"").startswith(b"InsertedPrecisionFreeCast"):
                nodes[node.Domain().decode() or "ai.onnx", node.SinceVersion(), node.OpType().decode()] += 1
            pending += [a.G() for a in map(node.Attributes, range(node.AttributesLength())) if a.G()]
    return nodes, shapes


def _ort_shape(info: fbs.TypeInfo.TypeInfo | None) -> Shape:
    if info is None or info.ValueType() != fbs.TypeInfoValue.TypeInfoValue.tensor_type:
        return None
    tensor = fbs.TensorTypeAndShape.TensorTypeAndShape()
    tensor.Init(info.Value().Bytes, info.Value().Pos)
    if (shape := tensor.Shape()) is None:
        return None
    dims = (shape.Dim(i).Value() for i in range(shape.DimLength()))
    known = fbs.DimensionValueType.DimensionValueType.VALUE
    return [dim.DimValue() if dim and dim.DimType() == known else None for dim in dims]


def optimized_graph(model: Path | bytes) -> onnx.GraphProto:
    with tempfile.TemporaryDirectory() as folder:
        session(model, "basic", Path(folder) / "m.onnx")
        return onnx.load(Path(folder) / "m.onnx", load_external_data=False).graph


def with_fixed_inputs(model: onnx.ModelProto, shapes: dict[str, list[int]]) -> onnx.ModelProto:
    fixed = onnx.ModelProto()
    fixed.CopyFrom(model)
    onnx_model_utils.remove_invalid_dim_values(fixed.graph)
    for value in fixed.graph.input:  # by position: exporters reuse one name, such as "?", for different sizes
        for dim, size in zip(value.type.tensor_type.shape.dim, shapes.get(value.name, ())):
            dim.dim_value = size
    return fixed


def feeds(model: onnx.ModelProto, shapes: dict[str, list[int]], fill: dict[str, float]) -> dict[str, np.ndarray]:
    arrays = {}
    for value in model.graph.input:
        if value.name in shapes:
            dtype = helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
            arrays[value.name] = np.full(
                shapes[value.name], "a" if dtype.kind == "O" else fill.get(value.name, 1), dtype
            )
    return arrays


def observed_values(model: onnx.ModelProto, shapes: dict[str, list[int]], fill: dict[str, float]) -> dict[str, dict]:
    """Type and shape of every tensor that the main graph computes, from one real run."""
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    declared = {output.name for output in probe.graph.output}
    computed = [name for node in probe.graph.node if node.op_type != "Constant" for name in node.output if name]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in computed if name not in declared)
    results = session(probe.SerializeToString(), "none").run(computed, feeds(model, shapes, fill))
    return {
        name: {
            "dtype": onnx.TensorProto.DataType.Name(helper.np_dtype_to_tensor_dtype(result.dtype)).lower(),
            "shape": list(result.shape),
        }
        for name, result in zip(computed, results)
        if isinstance(result, np.ndarray)
    }


def resolved_by_onnx(model: onnx.ModelProto) -> list[str]:
    """Values to which onnx.shape_inference gives a complete shape."""
    graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    return [
        value.name
        for value in (*graph.value_info, *graph.output)
        if value.type.tensor_type.HasField("shape")
        and all(dim.HasField("dim_value") and dim.dim_value >= 0 for dim in value.type.tensor_type.shape.dim)
    ]


def partition(main_graph: onnx.GraphProto, shapes: dict[str, Shape]) -> dict[str, list]:
    """[nodes, supported nodes, partitions, verdict] per provider, by the usability checker's own partitioner.

    The graph (changed in place) is first arranged so that the checker's known faults do not fire: omitted inputs
    are dropped, an unknown rank is made dynamic, Transpose gets a perm, and misspelt table rows are added.
    """
    for graph in graphs_of(main_graph):
        for node in graph.node:
            node.input[:] = [name for name in node.input if name]
            if node.op_type == "Transpose" and not node.attribute:
                node.attribute.append(helper.make_attribute("perm", [0]))
        names = [value.name for value in graph.input] + [name for node in graph.node for name in node.output if name]
        graph.ClearField("output")
        graph.ClearField("value_info")
        for name in names:
            shape = [None] if shapes.get(name) is None else shapes[name]
            graph.value_info.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
    results = {}
    for provider, (table, max_rank, misspelt) in PROVIDERS.items():
        supported = checker._SupportedOpsChecker(Path(checker.__file__).with_name(table))
        supported._ops.update(dict.fromkeys(misspelt, ""))
        info = checker.check_partitioning(main_graph, supported, True, max_rank)
        results[provider] = [info.num_nodes, info.num_supported_nodes, info.num_partitions, info.suitability().name]
    return results
