"""Cases about which releases load a model."""

import csv

from .case import EXPECTATIONS, Case, expectation, has, same


def answer(case: Case, release: str, *flags: str) -> tuple[str, str]:
    """`loads` and `cause` on x86-64, whichever release the case itself names."""
    own, case.flags = case.flags, []
    case.run("scan", ".", "--out", case.scratch, "--ort-version", release, "--target-platform=amd64", *flags)
    case.flags = own
    with open(case.scratch / "releases.csv", newline="", encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    return row["loads"], row["cause"]


def refused(case: Case, release: str, *parts: str) -> None:
    """The scan gives the cause, and so does `config create`."""
    loads, cause = answer(case, release)
    same(loads, "no")
    has(cause, *parts)
    case.run("config", "create", ".", case.config)
    has(case.stderr, *parts)


def refused_by_all(case: Case, *parts: str) -> None:
    refused(case, "1.32", *parts, "no release loads it")
    if (case.folder / "ops.config").exists():
        has(case.run("config", "check", "ops.config", ".", status=1), *parts)


def refused_before(case: Case, old: str, new: str, *parts: str) -> None:
    refused(case, old, *parts)
    same(answer(case, new), ("yes", ""))


EXPECTATIONS |= {
    "rel_ir_version": lambda case: refused_before(case, "1.17", "1.20", "IR version 10", "at most 9"),
    "rel_opset_too_new": lambda case: refused_before(case, "1.17", "1.18", "opset 21", "at most 20"),
    "rel_unused_import": lambda case: refused_before(case, "1.17", "1.18", "ai.onnx.ml opset 5", "at most 4"),
    "rel_contrib_inputs": lambda case: refused_before(case, "1.22", "1.25", "12 inputs", "at most 11"),
    "rel_contrib_attribute": lambda case: refused_before(case, "1.22", "1.25", "qk_output"),
    "load_target_in_side_file": lambda case: refused_by_all(case, "Reshape", '"to"'),
    "load_branch_returns_outer_value": lambda case: refused_by_all(case, 'outer value "a"'),
    "load_branch_initializer_twice": lambda case: refused_by_all(case, 'two initializers named "k"'),
    "load_node_name_twice": lambda case: refused_by_all(case, '"act"'),
    "load_ranks_disagree": lambda case: refused_by_all(case, "Concat", "rank"),
    "load_mixed_precision": lambda case: refused_by_all(case, "Concat", "float and float16"),
    "load_stale_cast_type": lambda case: refused_by_all(case, "Cast", "declares float16"),
    "load_unconverted_op": lambda case: refused_by_all(case, "no operator Erfc"),
    "load_form_of_other_opset": lambda case: refused_by_all(case, "Resize", "3 inputs", "at most 2"),
    "shape_attention_scores": lambda case: same(case.value("qk"), ("float", [1, 2, 1, 4])),
}


@expectation
def rel_float16_norms_share_exponent(case: Case) -> None:
    refused(case, "1.24", "exponent", "loads on 1.17-1.22 1.28-1.32")
    same(answer(case, "1.24", "--level=basic"), ("yes", ""))


@expectation
def rel_batch_norm_after_rank3_matmul(case: Case) -> None:
    refused_before(case, "1.20", "1.21", "BatchNormalization")
    same([answer(case, "1.20", f"--level={level}")[0] for level in ("none", "basic")], ["yes", "no"])


@expectation
def load_side_file_wrong(case: Case) -> None:
    same(answer(case, "1.32")[0], "needs_weights")
    same(case.listed(), {"Tanh", "MatMul", "Sigmoid"})
    case.run("usability", case.model)
    has(case.stderr, '"model.onnx_data" is too short')


@expectation
def load_constant_twice(case: Case) -> None:
    same(answer(case, "1.32"), ("yes", ""))
    same(case.listed() - {"Constant"}, {"Mul"})
