#!/usr/bin/env python3
"""Inference and function bodies, held against the real runtime.

`cases`: the expected results in src/infer/tests/*.txt are what the runtime computes, and what it infers.
`variants`: the standard's node tests, with dynamic sizes, other types and other opsets, end up as the same operators
with the same known sizes in zooscan as in the runtime.
`versions`: so do the cases, at every version of their operator, and with less known of their inputs.

What cannot be compared, such as a model that the runtime refuses, is pinned in tests/parity/pins/inference-CHECK.txt.
"""

import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from enum import Enum
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from onnx import TensorProto, helper

sys.dont_write_bytecode = True
sys.path.insert(0, "tests/parity")
import pins  # noqa: E402
import upstream  # noqa: E402

DOMAINS = {"ai.onnx.ml": 3, "ai.onnx.preview": 1, "com.microsoft": 1, "com.microsoft.nchwc": 1}
CASES = Path("src/infer/tests")
SCHEMAS = onnx.defs.get_all_schemas_with_history()
# Variants in which zooscan does not follow the runtime's inference.
DEPARTURES = re.compile(
    # The runtime infers a size that its own kernel then contradicts.
    r"^(10|11|12|19) \w+Pool<.*ceil_mode=1|0\.7,0\.9|^test_attention.*, dynamic$|^2[345] Attention<.*>\(float,"
    # Negative axes are not allowed yet.
    r"|^7 (Unsqueeze|Concat)<.*-1"
    # The runtime folds no bfloat16 Range, which zooscan evaluates in trying.
    r"|^test_range_bfloat16"
    # A scale, or the queries, of unknown rank.
    r"|(QLinearConcat|GroupQueryAttention|LinearAttention)<.*>\(float,"
)
SIZES = {"N": 2, "M": 2, "K": 3, "T": 3, "H": 6, "W": 6, "?": 5}
TENSOR = re.compile(r"(\w+)(?:\[(.*?)\])?(?:\{(.*)\})?")


class LeftOut(Enum):
    REFUSED = "refused"
    NOT_RUN = "not run"
    NOT_INFERRED = "sizes not compared"
    DEPARTS = "departs"


def runtime_view(model, level):
    """The runtime's operators and the sizes that it knows; None if it refuses the model."""
    try:
        nodes, shapes = upstream.runtime_view(model.SerializeToString(), level, inserted_casts=False)
    except Exception:  # the runtime's exceptions share no base class
        return None
    return Counter(operator for _, _, operator in nodes.elements()), shapes


def sizes_in(text):
    """The sizes of a tensor type as the cases write it, with None for each that is no number."""
    tensor = TENSOR.fullmatch(text)
    if tensor is None or tensor[2] is None:
        return None
    return [int(size) if size.isdigit() else None for size in tensor[2].split(",") if size]


def case_model(call, output_count):
    """The model of one case, and inputs to run it on, if they are all tensors of known rank."""
    opset, operator, arguments = re.fullmatch(r"(?:(\d+) )?(.*)\((.*)\)", call).groups()
    node = onnx.parser.parse_node(f"{','.join(f'out{i}' for i in range(output_count))} = {operator}()")
    graph = helper.make_graph([node], "case", [], [onnx.ValueInfoProto(name=name) for name in node.output])
    feeds = {}
    for index, text in enumerate(filter(None, arguments.split(", "))):
        name = "" if text == "_" else f"in{index}"
        graph.node[0].input.append(name)
        if not name:
            continue
        if not (tensor := TENSOR.fullmatch(text)):
            written = text.replace("[]", "").replace("<", "(").replace(">", ")")
            graph.input.extend(onnx.parser.parse_graph(f"g ({written} {name}) => () {{}}").input)
            continue
        elem = TensorProto.DataType.Value(tensor[1].upper())
        dtype, dims = helper.tensor_dtype_to_np_dtype(elem), [size for size in (tensor[2] or "").split(",") if size]
        if tensor[3] is not None:
            elements = [json.loads(element) for element in tensor[3].split(",") if element]
            graph.initializer.append(
                onnx.numpy_helper.from_array(np.array(elements, dtype).reshape(sizes_in(text)), name)
            )
            continue
        shape = [int(size) if size.isdigit() else None if size == "?" else size for size in dims]
        graph.input.append(helper.make_tensor_value_info(name, elem, None if tensor[2] is None else shape))
        feeds[name] = np.full([SIZES.get(size) or int(size) for size in dims], "a" if dtype.kind == "O" else 1, dtype)
    imports = [helper.make_opsetid(*entry) for entry in {"": int(opset or 21), **DOMAINS}.items()]
    return helper.make_model(graph, ir_version=10, opset_imports=imports), feeds


def contradicts(text, result):
    tensor = TENSOR.fullmatch(text)
    if tensor is None:
        return False
    if TensorProto.DataType.Name(helper.np_dtype_to_tensor_dtype(result.dtype)).lower() != tensor[1]:
        return True
    if tensor[2] is None:
        return False
    sizes = [size for size in tensor[2].split(",") if size]
    elements = (tensor[3] or "").split(",")
    return (
        len(sizes) != result.ndim
        or any(size != "?" and (SIZES.get(size) or int(size)) != real for size, real in zip(sizes, result.shape))
        or any(element not in ("", "?") and float(element) != real for element, real in zip(elements, result.flat))
    )


def case_lines(file):
    return [line for line in file.read_text().splitlines() if line and not line.startswith("#")]


def cases():
    for file in sorted(CASES.glob("*.txt")):
        for line in case_lines(file):
            call, results = line.rsplit(" -> ", 1)
            full, runtime = (results.split(" ~ ")[at].split(", ") for at in (0, -1))
            model, feeds = case_model(call, len(full))
            if not (loaded := runtime_view(model, "none")):
                yield call, LeftOut.REFUSED
                continue
            ops, shapes = loaded
            try:
                outputs = upstream.session(model.SerializeToString(), "none").run(None, feeds)
            except Exception:  # inputs of all ones do not suit every operator
                outputs = []
                yield call, LeftOut.NOT_RUN
            if outputs:
                yield line, any(map(contradicts, full, outputs)) and f"the runtime gives {[o.shape for o in outputs]}"
            inferred = [shapes[output.name] for output in model.graph.output]
            # Where a schema and its kernel disagree, zooscan follows the kernel.
            sizes = (pair for shape, output in zip(inferred, outputs) if shape for pair in zip(shape, output.shape))
            is_right = all(size in (None, real) for size, real in sizes)
            # The nodes of a function body may derive more than the operator's schema does.
            if file.name != "shapes.txt":
                continue
            if is_right and model.graph.node[0].op_type in ops:
                yield line, inferred != list(map(sizes_in, runtime)) and f"the runtime infers {inferred}"
            else:
                yield call, LeftOut.NOT_INFERRED


def variants_of(model):
    """Copies without declared output shapes: as it is, with dynamic sizes, and with other types and opsets."""
    for output in model.graph.output:
        if output.type.HasField("tensor_type"):
            output.type.tensor_type.ClearField("shape")
    yield "plain", model
    for label, axes in (("dynamic batch", slice(1)), ("dynamic", slice(None))):
        copy = onnx.ModelProto.FromString(model.SerializeToString())
        for value in copy.graph.input:
            if value.type.tensor_type.elem_type != TensorProto.INT64:
                for dim in value.type.tensor_type.shape.dim[axes]:
                    dim.dim_param = f"n{dim.dim_value}"
        yield label, copy
    node, opset = model.graph.node[0], model.opset_import[0].version
    schema = onnx.defs.get_schema(node.op_type, node.domain) if onnx.defs.has(node.op_type, node.domain) else None
    if node.domain or not (schema.has_function or schema.has_context_dependent_function):
        return
    for elem in (TensorProto.FLOAT16, TensorProto.DOUBLE):
        for version in sorted({opset, 18, 21, 23}):
            copy = onnx.ModelProto.FromString(model.SerializeToString())
            copy.opset_import[0].version = version
            for value in (*copy.graph.input, *copy.graph.output):
                if value.type.tensor_type.elem_type == TensorProto.FLOAT:
                    value.type.tensor_type.elem_type = elem
            yield f"{TensorProto.DataType.Name(elem)} at opset {version}", copy


def variants():
    seen = set()
    for path in sorted(Path(os.environ["ZOOSCAN_ZOO"], "conformance").glob("*.onnx")):
        model = onnx.load(path)
        node = model.graph.node[0]
        kind = (node.op_type, *map(bool, node.input), len(node.output), *(attr.name for attr in node.attribute))
        if len(model.graph.node) > 1 or kind in seen:
            continue
        seen.add(kind)
        for label, variant in variants_of(model):
            loaded = runtime_view(variant, "basic")
            yield f"{path.name}, {label}", difference(variant, *loaded) if loaded else LeftOut.REFUSED


def versions():
    for line in case_lines(CASES / "shapes.txt"):
        call, results = line.rsplit(" -> ", 1)
        count = len(results.split(" ~ ")[0].split(", "))
        operator, arguments = re.fullmatch(r"(?:\d+ )?(.*)\((.*)\)", call).groups()
        name = operator.partition("<")[0]
        opsets = {max(schema.since_version, 7) for schema in SCHEMAS if schema.name == name} or {21}
        unranked, variable = re.sub(r"^(\w+)\[.*?\](?!\{)", r"\1", arguments), re.sub(r"\{.*?\}", "", arguments)
        for opset, inputs in itertools.product(sorted(opsets), sorted({arguments, unranked, variable})):
            text = f"{opset} {operator}({inputs})"
            model = case_model(text, count)[0]
            loaded = runtime_view(model, "basic")
            yield text, difference(model, *loaded) if loaded else LeftOut.REFUSED


def difference(model, ops, shapes):
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        onnx.save(model, file.name)
        ours = json.loads(
            subprocess.run([sys.argv[1], "inspect", "--json", file.name], capture_output=True, check=True).stdout
        )
    our_ops = Counter(node["op_type"] for node in ours["nodes"])
    # The runtime merges the casts that it puts around float16 nodes with the model's own.
    if any(value.type.tensor_type.elem_type == TensorProto.FLOAT16 for value in model.graph.input):
        del ops["Cast"], our_ops["Cast"]
    if our_ops != ops:
        return f"lacks {dict(ops - our_ops)}, has extra {dict(our_ops - ops)}"
    for output in model.graph.output:
        shape = ours["values"][output.name]["shape"]
        known = shape and [size if isinstance(size, int) else None for size in shape]
        if known != shapes[output.name]:
            return f"{output.name} is {shape}, but {shapes[output.name]} in the runtime"
    return None


CHECKS = {"cases": cases, "variants": variants, "versions": versions}


def main():
    tally = Counter()
    for check in sys.argv[2:] or CHECKS:
        left_out, compared = [], 0
        for name, fault in CHECKS[check]():
            if isinstance(fault, str) and check != "cases" and DEPARTURES.search(name):
                fault = LeftOut.DEPARTS
            if isinstance(fault, LeftOut):
                left_out.append(f"{fault.value}: {name}")
                continue
            compared += 1
            tally[bool(fault)] += 1
            if fault:
                print(f"{name}: {fault}")
        print(f"{check}: {compared} compared, {len(left_out)} left out")
        tally[True] += not (pins.hold(f"inference-{check}", left_out, varies=True) and compared)
    print(f"{tally[False]} passed, {tally[True]} failed")
    return bool(tally[True])


if __name__ == "__main__":
    sys.exit(main())
