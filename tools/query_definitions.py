"""Prints, as JSON, what the importable onnxruntime accepts. `generate_definitions.py` runs it under each release.

The wheel lists its schemas. It does not list its limits, nor which schemas it checks loosely, so those are found by
loading tiny models. These are encoded here, since `onnx` is not installed beside the wheel.
"""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import onnxruntime
from onnxruntime.capi._pybind_state import InferenceSession, get_all_operator_schema

# Those that the runtime or ONNX registers with a range of versions, with or without any operator.
DOMAINS = [
    *("", "ai.onnx", "ai.onnx.ml", "ai.onnx.preview", "ai.onnx.preview.training", "ai.onnx.training"),
    *("com.microsoft", "com.microsoft.dml", "com.microsoft.experimental", "com.microsoft.nchwc"),
    *("com.ms.internal.nhwc", "org.pytorch.aten"),
]
OPTIONS = onnxruntime.SessionOptions()
OPTIONS.log_severity_level, OPTIONS.intra_op_num_threads = 4, 1


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    payload = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(payload)) + payload


FLOAT_TENSOR, OPAQUE = field(1, field(1, 1)), field(7, b"")


def model(opsets: dict[str, int], node: bytes = b"", ir_version: int = 7, ty: bytes = FLOAT_TENSOR) -> bytes:
    """One node, by default a Relu, between `x` and `y0`, which have the type `ty`."""
    node = node or field(1, "x") + field(2, "y0") + field(4, "Relu")
    ports = (field(at, field(1, name) + field(2, ty)) for at, name in ((11, "x"), (12, "y0")))
    imports = (field(8, field(1, domain) + field(2, version)) for domain, version in ({"": 13} | opsets).items())
    return field(1, ir_version) + field(7, field(1, node) + b"".join(ports)) + b"".join(imports)


def refusal(content: bytes) -> str:
    """Why the runtime cannot read a model and resolve its graph; empty if it can."""
    try:
        InferenceSession(OPTIONS, content, False, False)
    except Exception as error:  # the runtime's exceptions share no base class
        return str(error)
    return ""


def newest_opsets() -> dict[str, int]:
    limits = {domain: re.search(r"till opset (\d+)", refusal(model({domain: 999}))) for domain in DOMAINS}
    return {domain: int(limit[1]) for domain, limit in limits.items() if limit}


def newest_format_version() -> int:
    """Saves a model in the ORT format, and changes the one digit of its version, which is stored last."""
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.log_severity_level, options.optimized_model_filepath = 4, f"{folder}/saved.ort"
        onnxruntime.InferenceSession(model({}), options, providers=["CPUExecutionProvider"])
        saved = Path(folder, "saved.ort").read_bytes()
    assert re.fullmatch(rb"\x01\0\0\0\d\0\0\0", saved[-8:]), "the version is no longer one digit at the end"
    return max(version for version in range(10) if not refusal(saved[:-4] + str(version).encode() + saved[-3:]))


def element_types() -> list[int]:
    """Those of which the runtime can hold a tensor. The model has no node: its input is its output."""

    def is_held(number: int) -> bool:
        port = field(1, "x") + field(2, field(1, field(1, number)))
        content = field(1, 7) + field(7, field(11, port) + field(12, port)) + field(8, field(2, 13))
        try:
            InferenceSession(OPTIONS, content, False, False).initialize_session(["CPUExecutionProvider"], [{}], set())
        except Exception:
            return False
        return True

    return [number for number in range(1, 32) if is_held(number)]


def leniency(schema: Any) -> str:
    """Gives a node an attribute that no schema has and, if that passes, too many inputs."""

    def is_refused(extra_inputs: int, complaint: str) -> bool:
        node = field(1, "x") * (schema.min_input + extra_inputs) + field(4, schema.name)
        node += b"".join(field(2, f"y{index}") for index in range(max(schema.min_output, 1)))
        node += field(7, schema.domain) + field(5, field(1, "no such name") + field(3, 1) + field(20, 2))
        # An input of a type that no operator takes stops the runtime between the checks and inference.
        return complaint in refusal(model({schema.domain: schema.since_version}, node, ty=OPAQUE))

    if is_refused(0, "Unrecognized attribute"):
        return ""
    is_variadic = any(formal.option.name == "Variadic" for formal in schema.inputs)
    return "with_any_attribute" if is_variadic or is_refused(schema.max_input + 1, "input size") else "unchecked"


def described(schema: Any, newest_opset: int) -> dict[str, Any]:
    def formals(listed: Any) -> list[tuple[str, str, bool]]:
        return [(formal.typeStr, formal.option.name, formal.isHomogeneous) for formal in listed]

    can_be_probed = schema.since_version <= newest_opset and not schema.deprecated
    return {
        "domain": schema.domain,
        "name": schema.name,
        "since": schema.since_version,
        "deprecated": schema.deprecated,
        "least": [schema.min_input, schema.min_output],
        "inputs": formals(schema.inputs),
        "outputs": formals(schema.outputs),
        "types": {constraint.type_param_str: constraint.allowed_type_strs for constraint in schema.type_constraints},
        "attributes": {name: (int(each.type), each.required) for name, each in schema.attributes.items()},
        "leniency": leniency(schema) if can_be_probed else "",
    }


if __name__ == "__main__":
    opsets = newest_opsets()
    schemas = [described(schema, opsets[schema.domain]) for schema in get_all_operator_schema()]
    ir_version = max(version for version in range(3, 40) if not refusal(model({}, ir_version=version)))
    limits = {"ir": ir_version, "format": newest_format_version(), "opsets": opsets, "types": element_types()}
    print(json.dumps({**limits, "schemas": schemas}))
