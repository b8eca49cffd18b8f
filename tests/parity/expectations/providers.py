"""Cases about what the real providers take, and where they fail."""

import json
from typing import Any

from .case import EXPECTATIONS, ML_PROGRAM, NEURAL_NETWORK, NNAPI, Case, expectation, has, same

CORE_ML = (NEURAL_NETWORK, ML_PROGRAM)


def judged(case: Case, provider: str | None = None) -> Any:
    """Under the case's own flags: the advice for one provider, or for the first."""
    rows = json.loads(case.run("usability", case.model, "--json"))["providers"]
    return next(row for row in rows if provider in (None, row["provider"]))


def divides(case: Case, nodes: int, sizes: list[int], *providers: str) -> None:
    for provider in providers or (None,):
        found = judged(case, provider)
        same((found["as_is"]["nodes"], found["as_is"]["partition_sizes"], found["failure"]), (nodes, sizes, None))


def is_whole(case: Case, nodes: int) -> None:
    divides(case, nodes, [nodes])
    same(judged(case)["verdict"], "YES")


def fails(case: Case, provider: str, row: str, *words: str) -> None:
    found = judged(case, provider)
    same((found["verdict"], [failure["id"] for failure in found["failures"]]), ("NO", [row]))
    has(found["failure"], *words)


def cautions(case: Case, provider: str, row: str, *words: str) -> None:
    has({each["id"]: each["caution"] for each in judged(case, provider)["as_is"]["cautions"]}[row], *words)


def left(case: Case) -> list[str]:
    return [node["op_type"] for node in case.inspected()["nodes"] if node["fallback"]]


EXPECTATIONS |= {
    "ep_coreml_bool_boundary": lambda case: cautions(case, ML_PROGRAM, "Where/caution/bool-boundary", '"mask"', "bool"),
    "ep_coreml_unranked_output": lambda case: fails(case, NEURAL_NETWORK, "Squeeze/failure/unranked-output", "Squeeze"),
    "ep_xnnpack_empty_scales": lambda case: fails(case, "xnnpack", "Resize/failure/empty-scales", "aborts"),
    "ep_webgpu_fails_at_run": lambda case: fails(
        case, "webgpu", "ConvTranspose/failure/transposed-volume", "first run", "rank 5"
    ),
    "ep_webgpu_huge_value": lambda case: cautions(case, "webgpu", "Tile/caution/large-buffer", '"b" is 3 GiB'),
    "ep_qnn_rank6_windows": lambda case: is_whole(case, 5),
    "ep_qnn_rank6_einsum": lambda case: is_whole(case, 5),
    "ep_unit_with_activation": lambda case: same(left(case), []),
    "ep_xnnpack_opset_22": lambda case: same(left(case), []),
    "ep_xnnpack_softmax_dynamic": lambda case: same(left(case), ["Softmax"]),
    "ep_two_rounds": lambda case: divides(case, 4, [1, 1, 1], ML_PROGRAM),
    "ep_coreml_overridable_statistics": lambda case: divides(case, 1, [1], *CORE_ML),
    "ep_coreml_split_dynamic_axis": lambda case: divides(case, 1, [], *CORE_ML),
    "ep_nnapi_pad_blank_value": lambda case: divides(case, 1, [], NNAPI),
    "ep_below_opset_7": lambda case: divides(case, 1, [], NNAPI, "xnnpack"),
    "ep_coreml_shape_end": lambda case: fails(case, ML_PROGRAM, "Shape/failure/axis-out-of-range", "throws"),
    "ep_nnapi_split_with_sizes": lambda case: fails(case, NNAPI, "Split/failure/split-sizes", "num_outputs"),
}


@expectation
def ep_compiled_for_qnn(case: Case) -> None:
    is_whole(case, 1)
    case.flags = []
    for provider in (NNAPI, *CORE_ML, "webgpu", "xnnpack"):
        fails(case, provider, "com.microsoft:EPContext/failure/compiled", "QNNExecutionProvider")
    case.flags = ["--provider", NNAPI]
    text = case.run("usability", case.model)
    assert "use the CPU" not in text and "Stay on the CPU" not in text, text


@expectation
def ep_coreml_trivial_partition(case: Case) -> None:
    divides(case, 7, [5])
    same(left(case), ["CumSum", "Transpose"])


@expectation
def ep_coreml_empty_at_run(case: Case) -> None:
    cautions(case, NEURAL_NETWORK, "Mul/caution/empty-input", '"f" is empty')
    cautions(case, ML_PROGRAM, "Cast/caution/empty-input", '"kept" is empty')


@expectation
def ep_merged_decoder(case: Case) -> None:
    same((left(case), judged(case)["verdict"]), ([], "YES"))


@expectation
def ep_qnn_rank6_gather(case: Case) -> None:
    divides(case, 5, [4])
    same(left(case), ["Tanh"])


@expectation
def ep_qnn_signed_16_bit(case: Case) -> None:
    divides(case, 9, [5])
    same(sorted(left(case)), ["DequantizeLinear", "LeakyRelu", "QuantizeLinear", "QuantizeLinear"])


@expectation
def ep_xnnpack_resize_sizes(case: Case) -> None:
    same({node["outputs"][0]: not node["fallback"] for node in case.inspected()["nodes"]}, {"y": True, "z": False})
