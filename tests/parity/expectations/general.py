"""Cases about configs, partitions, extraction and odd files."""

import numpy as np
import onnx
import onnxruntime

from .case import (
    EXPECTATIONS,
    ML_PROGRAM,
    NEURAL_NETWORK,
    NNAPI,
    PLAIN,
    PROVIDERS,
    WITH_MATMUL,
    Case,
    expectation,
    has,
    names,
    operators,
    same,
)

EXPECTATIONS |= {
    "cfg_fused_conv": lambda case: has(
        case.listed(),
        "com.microsoft:FusedConv",
        *(f"com.microsoft.nchwc:{op}" for op in ("Conv", "ReorderInput", "ReorderOutput")),
    ),
    "cfg_fusion_opset22": lambda case: has(case.listed(), "com.microsoft:FusedConv"),
    "cfg_function_op": lambda case: has(case.listed(), "HardSigmoid", "Mul"),
    "cfg_merge_types": lambda case: same(
        case.shown(), ['ai.onnx;13;ReduceProd{"inputs": {"0": ["float", "int64_t"]}}']
    ),
    "cfg_byte_order_mark": lambda case: same(case.shown(), ["ai.onnx;14;Add"]),
    "cfg_utf16": lambda case: same(case.shown(), ["ai.onnx;14;Add"]),
    "cfg_shared_opset_line": lambda case: same(case.shown(), ["ai.onnx;13;Add,Mul", "ai.onnx;14;Add"]),
    "cfg_types_of_called_kernel": lambda case: same(case.kept_types("Transpose"), {"float", "uint8_t"}),
    "cfg_types_of_called_concat": lambda case: same(case.kept_types("Concat"), {"bool", "int64_t"}),
    "ep_qdq_batch_matmul": lambda case: same(case.taken(NNAPI), [[]]),
    "ep_wide_conv": lambda case: same(case.taken(NEURAL_NETWORK, ML_PROGRAM), [[1, 1]] * 2),
    "ep_wide_elementwise": lambda case: same(case.taken(NEURAL_NETWORK, ML_PROGRAM), [[3]] * 2),
    "ep_rank6": lambda case: same(case.taken(), [[2], [1], [1]]),
    "ep_dynamic_batch": lambda case: same(case.taken(), [[], [3], [3]]),
    "ep_pad_reflect": lambda case: same(case.taken(NNAPI, NEURAL_NETWORK), [[1, 1]] * 2),
    "ep_split_opset11": lambda case: same(case.taken(NEURAL_NETWORK, ML_PROGRAM), [[1, 2]] * 2),
    "ep_table_typos": lambda case: same(case.taken(NEURAL_NETWORK, ML_PROGRAM), [[2]] * 2),
    "ep_transpose_default_perm": lambda case: same(case.taken(), [[3]] * 3),
    "ep_omitted_input": lambda case: same(
        [case.assessed(provider)["as_is"]["refused"]["dynamic_shape"] for provider in PROVIDERS], [0] * 3
    ),
    "ex_deep_chain": lambda case: same(len(case.extracted().graph.node), 4999),
    "ex_sparse_initializer": lambda case: same(operators(case.extracted()), ["Relu"]),
    "ex_one_of_two_outputs": lambda case: same(names(case.extracted().graph.input), ["x", "l"]),
    "ex_sequence_output": lambda case: same(
        case.extracted().graph.output[0].type.sequence_type.elem_type.tensor_type.elem_type, onnx.TensorProto.FLOAT
    ),
    "ex_metadata": lambda case: has([f"{p.key}={p.value}" for p in case.extracted().metadata_props], "labels=cat,dog"),
    "load_empty_file": lambda case: same(case.scanned(status=1)["model.onnx"]["status"], "error"),
    "load_mac_sidecar": lambda case: same(list(case.scanned()), ["model.onnx"]),
    "shape_placeholder_name": lambda case: same(case.value("b", "--input-shape=x=2,5"), ("float", [2, 5])),
}


@expectation
def cfg_local_function(case: Case) -> None:
    has(case.listed(), "Abs", "Sqrt")
    same(names(case.extracted().functions), ["RootAbs"])


@expectation
def cfg_no_kernel_for_type(case: Case) -> None:
    case.listed()
    has(case.stderr, "warning", "Relu", "int16")


@expectation
def cfg_duplicate_opset(case: Case) -> None:
    case.listed()
    has(case.stderr, "warning", "17", "11")
    has(case.config.read_text().splitlines(), "ai.onnx;11;Sigmoid,Softmax,Tanh")


@expectation
def cfg_arm_float16_gelu(case: Case) -> None:
    has(case.listed(), "com.microsoft:FastGelu")
    case.flags = []
    has(case.listed(), "com.microsoft:FastGelu")


@expectation
def ep_folds_to_nothing(case: Case) -> None:
    same([(row["as_is"]["nodes"], row["verdict"]) for row in map(case.assessed, PROVIDERS)], [(0, "NO")] * 3)


@expectation
def ep_custom_op(case: Case) -> None:
    has(case.listed(), "zoo.custom:Mystery")
    same([case.assessed(provider)["as_is"]["refused"]["operator"] for provider in PROVIDERS], [1] * 3)
    same(operators(case.extracted("--type=b=float[1,4]")), ["Sigmoid"])


@expectation
def ex_branch_captures(case: Case) -> None:
    part = case.extracted()
    same((operators(part), names(part.graph.initializer)), (["Tanh", "If"], ["k"]))


@expectation
def ex_inside_branch(case: Case) -> None:
    case.extract(status=2)
    has(case.stderr, '"t0"', "then_branch", "If")


@expectation
def ex_external_weights(case: Case) -> None:
    (weights,) = case.extracted().graph.initializer
    same(weights.data_location, onnx.TensorProto.EXTERNAL)
    same(case.part.with_suffix(".onnx.data").read_bytes(), (case.folder / "weights.bin").read_bytes())


@expectation
def ex_incomplete_cut(case: Case) -> None:
    case.extract(status=2)
    has(case.stderr, '"x"')


@expectation
def ex_unknown_rank(case: Case) -> None:
    same(operators(case.extracted()), ["Relu"])
    has(case.stderr, "--type")
    onnx.checker.check_model(case.extracted("--type=r=float[?,?]"), full_check=True)


@expectation
def ex_stale_inner_shape(case: Case) -> None:
    part = case.extracted()
    onnx.checker.check_model(part, full_check=True)
    for value in (*part.graph.input, *part.graph.value_info, *part.graph.output):
        same([dim.dim_value for dim in value.type.tensor_type.shape.dim], [4, 4])


@expectation
def load_lfs_pointer(case: Case) -> None:
    rows = case.scanned(status=1)
    same(rows["good.onnx"]["status"], "ok")
    has(rows["model.onnx"]["error"], "LFS")


@expectation
def load_weights_absent(case: Case) -> None:
    same(case.listed(), WITH_MATMUL)
    has(case.scanned()["model.onnx"]["warnings"], "weights.bin")
    same(operators(case.extracted()), ["Sigmoid"])


@expectation
def load_hub_cache(case: Case) -> None:
    same({path: row["warnings"] for path, row in case.scanned().items()}, {case.model: ""})
    same(operators(case.extracted()), ["MatMul"])


@expectation
def load_tarball(case: Case) -> None:
    case.run("config", "create", ".", case.config, status=2)
    has(case.stderr, "1 archive")


@expectation
def load_latin1_name(case: Case) -> None:
    same(case.inspected()["nodes"][1]["name"].lower(), r"caf\xe9_node")
    case.extract()
    same(case.part.read_bytes().count(b"caf\xe9_node"), 1)


@expectation
def load_minus_one_dim(case: Case) -> None:
    same(case.value("b"), ("float", [None, 4]))
    case.extract()
    (result,) = onnxruntime.InferenceSession(case.part).run(None, {"a": np.ones((3, 4), np.float32)})
    same(result.shape, (6, 4))


@expectation
def load_unsorted(case: Case) -> None:
    same(len(case.inspected()["warnings"]), 1)
    same(operators(case.extracted()), ["Tanh", "Relu"])


@expectation
def load_spelt_domain(case: Case) -> None:
    same((case.listed(), case.taken()), (PLAIN, [[3]] * 3))
    same(operators(case.extracted()), ["Relu"])


@expectation
def load_graph_in_two_fields(case: Case) -> None:
    same((case.listed(), len(case.inspected()["nodes"])), (PLAIN, 3))


@expectation
def shape_computed_reshape(case: Case) -> None:
    same((case.value("b"), operators(case.extracted())), (("float", [2, 12]), ["Sigmoid"]))


@expectation
def shape_contrib_op(case: Case) -> None:
    same((case.value("b"), operators(case.extracted())), (("float", [1, 4]), ["Sigmoid"]))
