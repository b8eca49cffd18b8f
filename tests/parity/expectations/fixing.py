"""Cases about `zooscan fix`."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from .case import EXPECTATIONS, Case, expectation, names, operators, same

Shape = list[int]


def shape_of(value: onnx.ValueInfoProto) -> Shape:
    return [dim.dim_value for dim in value.type.tensor_type.shape.dim]


def session(model: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Memory is shared by declared shape, which fails for a source whose declarations are wrong.
    options.enable_mem_reuse = False
    return onnxruntime.InferenceSession(model, options)


def fixed(case: Case) -> onnx.ModelProto:
    """The result, which is in another folder, passes the checker and computes the source's values from `x` alone."""
    case.run("fix", case.model, case.part)
    onnx.checker.check_model(case.part, full_check=True)
    model = onnx.load(case.part, load_external_data=False)
    feeds = {"x": np.random.default_rng(0).uniform(-2, 2, shape_of(model.graph.input[0])).astype(np.float32)}
    (want,) = session(case.folder / case.model).run(None, feeds)
    np.testing.assert_allclose(session(case.part).run(None, feeds)[0], want, 1e-5, 1e-6, strict=True)
    same(shape_of(model.graph.output[0]), list(want.shape))
    return model


def shapes(model: onnx.ModelProto) -> dict[str, Shape]:
    return {value.name: shape_of(value) for value in (*model.graph.input, *model.graph.value_info, *model.graph.output)}


EXPECTATIONS |= {
    "fix_zero_pad_before_max_pool": fixed,
    "fix_slices_in_a_row": fixed,
    "fix_ir3_gains_initializers": fixed,
    "fix_minus_one_size": lambda case: same(shapes(fixed(case)), {"x": [3, 4], "y": [3, 4]}),
    "fix_one_name_two_sizes": lambda case: same(shapes(fixed(case)), {"x": [1, 2, 8], "y": [1, 2, 4]}),
    "fix_stale_batch_of_one": lambda case: same(shapes(fixed(case)), dict.fromkeys("xaty", [4, 4])),
}


@expectation
def fix_quantised_weights_stay(case: Case) -> None:
    model, source = fixed(case), onnx.load(case.folder / case.model)
    same(model.graph.initializer, source.graph.initializer)
    same(operators(model), operators(source))
    case.model = str(case.part)
    same([node["fallback"] for node in case.inspected()["nodes"] if node["fallback"]], [])


@expectation
def fix_folding_grows_the_file(case: Case) -> None:
    fixed(case)
    assert case.part.stat().st_size < 1e6


@expectation
def fix_side_file(case: Case) -> None:
    stored = fixed(case).graph.initializer
    same(names(tensor for tensor in stored if tensor.data_location == onnx.TensorProto.EXTERNAL), ["w"])
