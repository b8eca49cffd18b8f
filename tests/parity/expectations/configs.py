"""Configs for one release or platform, and for models that a build has no kernel for."""

import onnxruntime
from onnxruntime.tools.reduced_build_config_parser import parse_config

from .case import Case, expectation, has, same

LAYER_NORM_BODY = ("Flatten", "ReduceMean", "Sqrt", "Reciprocal", "ConstantOfShape")


def under(case: Case, release: str) -> set[str]:
    case.flags = ["--ort-version", release]
    return case.listed()


def fails_check(case: Case, *words: str) -> None:
    """Not even the model's own config passes."""
    case.listed()
    has(case.run("config", "check", case.config, case.model, status=1), *words)


def has_no_kernel(case: Case, operator: str, *words: str) -> None:
    case.listed()
    has(case.stderr, "warning", "no CPU kernel", operator, *words)
    fails_check(case, operator)


@expectation
def cfg_signed_conv_integer(case: Case) -> None:
    has_no_kernel(case, "ConvInteger", "uint8", "int8", "1.22")
    has(under(case, "1.32"), "ConvInteger")
    assert "warning" not in case.stderr, case.stderr
    case.run("config", "check", case.config, case.model)


@expectation
def cfg_ancient_opset(case: Case) -> None:
    has_no_kernel(case, "Relu", "full build")


@expectation
def cfg_bfloat16_matmul(case: Case) -> None:
    has_no_kernel(case, "MatMul", "bfloat16")


@expectation
def cfg_x86_layout_on_arm(case: Case) -> None:
    case.run("config", "create", "--format", "ORT", case.model, case.config)
    has(case.run("config", "check", case.config, case.model, status=1), "Arm", "blocked layout")
    case.flags = ["--target-platform", "amd64"]
    case.run("config", "check", case.config, case.model)


@expectation
def cfg_old_layer_norm_float16(case: Case) -> None:
    for release in ("1.17", "1.18", "1.19"):
        has(under(case, release), *LAYER_NORM_BODY)
    same(under(case, "1.20") & set(LAYER_NORM_BODY), set())


@expectation
def cfg_old_layer_norm_mixed(case: Case) -> None:
    for minor in range(17, 33):
        has(under(case, f"1.{minor}"), *LAYER_NORM_BODY)


@expectation
def cfg_function_only_import(case: Case) -> None:
    case.listed()
    (opset,) = (
        opset for opset, ops in parse_config(str(case.config))[0]["ai.onnx.ml"].items() if "LabelEncoder" in ops
    )
    kernels = onnxruntime.capi._pybind_state.get_all_opkernel_def()
    assert opset >= max(kernel.version_range[0] for kernel in kernels if kernel.op_name == "LabelEncoder"), opset


@expectation
def cfg_overload_ignored(case: Case) -> None:
    same([under(case, release) for release in ("1.19", "1.22", "1.26", "1.27")], [{"Cos"}] * 3 + [{"Sin"}])


@expectation
def cfg_body_of_that_release(case: Case) -> None:
    has(case.listed(), "Tile", "Trilu")
    same(under(case, "1.32") & {"Tile", "Trilu"}, set())


@expectation
def cfg_types_of_called_kernel(case: Case) -> None:
    has(case.kept_types("Transpose"), "float", "uint8_t")


@expectation
def cfg_types_of_called_concat(case: Case) -> None:
    has(case.kept_types("Concat"), "bool", "int64_t")


@expectation
def cfg_always_kept(case: Case) -> None:
    case.run("config", "check", "ops.config", case.model)
