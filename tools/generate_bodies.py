#!/usr/bin/env python3
"""Write src/optimize/bodies/generated.rs: the nodes that stand in for an operator when no kernel fits it.

Many bodies are built by code in `onnx`, to suit a node's types and attributes. Each such operator is probed with
every combination of the facts in PROBES, and each node that turns up is written once, with the facts under which it
does. src/optimize/bodies/recipe.rs describes the text.

Bodies change between releases of `onnx`, so each one in ONNX_RELEASES is probed, in a process of its own. With --check
it only says whether the file is current.
"""

import functools
import hashlib
import itertools
import json
import os
import string
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import onnx
import onnx.parser
import wheels
from contrib_bodies import CONTRIB
from generated import write_or_check
from onnx import AttributeProto, FunctionProto, NodeProto, TensorProto, helper, numpy_helper

TARGET = "src/optimize/bodies/generated.rs"
# The `onnx` that the runtime is built with from each release on (`strings libonnxruntime.so | grep buildtrees/onnx`).
ONNX_RELEASES = {
    32: "1.23.2", 28: "1.22.0", 25: "1.21.0", 24: "1.20.1", 23: "1.18.0", 21: "1.17.0", 18: "1.16.1", 15: "1.15.0",
}  # fmt: skip
# Stand for any other value of an attribute, and for any negative one.
ANY, NEGATIVE = "*", "-"
# Stands for the second size of the first input.
CHANNELS = 997
ELEMS = {name.lower(): number for name, number in TensorProto.DataType.items() if number}
FLOATS = ["float", "double", "float16", "bfloat16"]
OTHER_FACTS = {"elem", "rank", "input", "output", "grouped"}
GIVEN = ["no", "yes"]
Grid = dict[str, Sequence[Any]]
STASH: Grid = {"stash_type": [1, 10, 11, 16]}
LOSS: Grid = {"elem0": FLOATS, "input2": GIVEN, "ignore_index": [None, ANY], "reduction": ["mean", "sum", "none"]}
BLOCKS: Grid = {"blocksize": [ANY], "mode": ["DCR", "CRD"]}

Facts = dict[str, Any]
# For each operator whose body is built by code, what that code looks at. recipe.rs explains the names.
PROBES: dict[str, Grid] = {
    "Attention": {
        "elem0": ["float", "double", "float16"], "elem3": [None, "bool", ANY], "input4": GIVEN, "input6": GIVEN,
        "output1": GIVEN, "output3": GIVEN, "is_causal": [0, 1], "softcap": [0.0, ANY], "q_num_heads": [None, ANY],
        "softmax_precision": [None, ANY], "scale": [ANY], "left_window_size": [-1, ANY], "right_window_size": [-1, ANY],
    },
    "Bernoulli": {"elem0": FLOATS, "dtype": [None, ANY]},
    "CastLike": {"elem1": list(ELEMS)},
    "CausalConvWithState": {"elem0": FLOATS, "input2": GIVEN, "input3": GIVEN, "activation": ["none", "silu", "swish"]},
    "Celu": {"alpha": [ANY]},
    "CenterCropPad": {"axes": [None, ANY]},
    "Clip": {"input1": GIVEN, "input2": GIVEN},
    "DepthToSpace": BLOCKS,
    "FlexAttention": {"elem0": FLOATS, "scale": [None, ANY], "score_mod": [None, ANY], "prob_mod": [None, ANY]},
    "Gelu": {"approximate": ["none", "tanh"]},
    "GroupNormalization": {"elem0": FLOATS, "num_groups": [ANY], "epsilon": [ANY], **STASH},
    "LayerNormalization": {
        "elem0": FLOATS, "input2": GIVEN, "output1": GIVEN, "output2": GIVEN, "axis": [NEGATIVE, ANY], "epsilon": [ANY],
    },
    "LinearAttention": {
        "elem0": FLOATS, "input3": GIVEN, "input4": GIVEN, "input5": GIVEN, "scale": [0.0, ANY],
        "update_rule": ["linear", "gated", "delta", "gated_delta"], "q_num_heads": [ANY], "kv_num_heads": [ANY],
        "grouped": GIVEN,
    },
    "LogSoftmax": {"axis": [ANY]},
    "NegativeLogLikelihoodLoss": LOSS,
    "RMSNormalization": {"elem0": FLOATS, "axis": [NEGATIVE, ANY], "epsilon": [ANY], **STASH},
    "Range": {"elem0": [*FLOATS, "int16", "int32", "int64"]},
    "RotaryEmbedding": {
        "rank0": [3, 4], "input3": GIVEN, "interleaved": [0, 1], "rotary_embedding_dim": [0, ANY], "num_heads": [ANY],
    },
    "Softmax": {"axis": [ANY]},
    "SoftmaxCrossEntropyLoss": {**LOSS, "output1": GIVEN},
    "SpaceToDepth": BLOCKS,
}  # fmt: skip
# Its body has nodes for each of any number of inputs, so src/optimize/bodies/mod.rs builds it.
BUILT_IN_RUST = {"SequenceMap"}
# The steps for each encoded node, by operator and stand-ins.
WORDED: dict[tuple[str, str], dict[bytes, list[str]]] = defaultdict(dict)


@functools.cache
def stand_in(schema: Any, name: str, sign: int, trial: int) -> Any:
    """A value for an attribute that is recognised wherever the body copies it. Each trial has other values."""
    number = sign * (1009 + 20 * sorted(schema.attributes).index(name) + 2 * trial)
    if name == "q_num_heads":  # must be a multiple
        return stand_in(schema, "kv_num_heads", sign, trial) * (3 + trial)
    if name == "softmax_precision":  # must be a floating-point type; no probed input has this one
        return TensorProto.BFLOAT16
    if name == "dtype":
        return TensorProto.UINT16 + trial
    call = onnx.parser.parse_graph(f'mod (float a) => (float b) {{ b = Call <graph = "{name}"> (a) }}')
    kinds = {"INT": number, "FLOAT": number / 1024, "INTS": [number], "GRAPH": call}
    return kinds[schema.attributes[name].type.name]


def is_given(formal: Any, kind: str, index: int, facts: Facts) -> bool:
    is_typed = kind == "input" and facts.get(f"elem{index}") is not None
    return formal.option.name != "Optional" or facts.get(f"{kind}{index}") == "yes" or is_typed


def probe(schema: Any, opset: int, facts: Facts, trial: int) -> list[str]:
    """The steps of the body for a node with these facts; none if no valid node has them."""
    if schema.name == "Attention":  # keys come with values, and heads are counted only where no axis does so
        heads = facts["q_num_heads"]
        facts |= {
            "input5": facts["input4"],
            "output2": facts["output1"],
            "kv_num_heads": heads,
            "rank0": 3 if heads else 4,
        }
    attrs = {name: value for name, value in facts.items() if name in schema.attributes and value is not None}
    signs = {name: -1 if value == NEGATIVE else 1 for name, value in attrs.items() if value in (ANY, NEGATIVE)}
    stand_ins = {name: stand_in(schema, name, sign, trial) for name, sign in signs.items()}
    if facts.get("grouped") == "no":
        stand_ins["q_num_heads"] = stand_ins["kv_num_heads"]

    def listed(formals: Sequence[Any], kind: str) -> list[str]:
        names = (formal.name if is_given(formal, kind, at, facts) else "" for at, formal in enumerate(formals))
        return ",".join(names).rstrip(",").split(",")

    node = helper.make_node(schema.name, listed(schema.inputs, "input"), listed(schema.outputs, "output"))
    node.attribute.extend(helper.make_attribute(name, value) for name, value in (attrs | stand_ins).items())
    defaults = (attr.default_value for name, attr in schema.attributes.items() if name not in attrs)
    node.attribute.extend(default for default in defaults if default.type)
    stand_ins["channels"] = CHANNELS + trial
    shape = [None, stand_ins["channels"], None, None][: facts.get("rank0", 4)]
    elems = (ELEMS.get(facts.get(f"elem{at}", ANY)) or ELEMS[facts.get("elem0", "float")] for at in itertools.count())
    types = [
        helper.make_tensor_type_proto(elem, shape).SerializeToString() if name else b""
        for name, elem in zip(node.input, elems)
    ]
    try:
        encoded = schema.get_context_dependent_function_with_opset_version(opset, node.SerializeToString(), types)
    except (ValueError, RuntimeError, onnx.shape_inference.InferenceError):
        return []
    # Most nodes recur in thousands of probes, and putting one into words is the slow part.
    known = WORDED[schema.name, repr(stand_ins)]
    lines = []
    for step in FunctionProto.FromString(encoded).node:
        if (key := step.SerializeToString()) not in known:
            known[key] = list(steps([step], stand_ins, "", {}))
        lines += known[key]
    return lines


def numbers(values: Sequence[Any]) -> str:
    return ",".join(f"{value:.9g}" if isinstance(value, float) else str(int(value)) for value in values)


def literal(attr: AttributeProto, stand_ins: Facts, as_tensor: bool) -> str:
    """The text of an attribute's value. A Constant node's is always a tensor."""
    kind = AttributeProto.AttributeType.Name(attr.type)
    value = None if attr.ref_attr_name else helper.get_attribute_value(attr)
    if isinstance(value, bytes):
        return f"s:{value.decode()}"
    if isinstance(value, TensorProto):
        prefix = f"t:{TensorProto.DataType.Name(value.data_type).lower()}:{numbers(value.dims)}:"
        array = numpy_helper.to_array(value).ravel()
        value = (array if array.dtype.kind in "iub" else array.astype(float)).tolist()
    elif as_tensor:
        prefix = f"t:{'int64' if kind.startswith('INT') else 'float'}:{'n' if kind.endswith('S') else ''}:"
    else:
        prefix = {"INT": "i:", "FLOAT": "f:", "INTS": "is:", "FLOATS": "fs:"}.get(kind, "")
    values = value if isinstance(value, list) else [value]
    copied = (name for name, given in stand_ins.items() if values == (given if isinstance(given, list) else [given]))
    if source := attr.ref_attr_name or next(copied, None):
        return f"{prefix if prefix.startswith('t:') else ''}@{source}"
    return prefix + numbers(values)


def steps(nodes: Sequence[NodeProto], stand_ins: Facts, graph: str, names: dict[str, str]) -> Iterator[str]:
    """One line for each node. Values in a subgraph get its name as a prefix, since siblings may reuse names."""
    prefix = f"{graph}/" if graph else ""
    names = names | {name: prefix + name for node in nodes for name in node.output if name}

    def listed(values: Sequence[str], known: dict[str, str]) -> str:
        return ",".join(known.get(value, value) for value in values) or "-"

    for node in nodes:
        words = [prefix + node.op_type, listed(node.output, names), listed(node.input, names)]
        nested: list[str] = []
        for attr in node.attribute:
            if attr.type != AttributeProto.GRAPH:
                text = literal(attr, stand_ins, node.op_type == "Constant")
                words.append(text if node.op_type == "Constant" else f"{attr.name}={text}")
                continue
            name = f"{names[node.output[0]].replace('/', '.')}.{attr.name}"
            local = [value.name for value in attr.g.input] + [value for inner in attr.g.node for value in inner.output]
            inner = names | {value: f"{name}/{value}" for value in local if value}
            ends = (listed([value.name for value in values], inner) for values in (attr.g.input, attr.g.output))
            words.append(f"{attr.name}=g:{name}:{':'.join(ends)}")
            nested += steps(attr.g.node, stand_ins, name, inner)
        yield " ".join(words)
        yield from nested


def generalised(first: str, second: str) -> str:
    """A constant that differs between the trials is computed from an attribute, so its elements are left out."""
    if first != second and "Constant " not in first:
        raise SystemExit(f"an attribute is computed from another: {first}")
    return first if first == second else first.rsplit(":", 1)[0] + ":?"


def is_usable(body: FunctionProto, written_for: int, opset: int) -> bool:
    """The runtime passes over a fixed body once any operator in it has a newer version."""
    versions = (
        (onnx.defs.get_schema(node.op_type, v).since_version for v in (written_for, opset)) for node in body.node
    )
    return all(old == new for old, new in versions)


def version_for(schema: Any, opset: int) -> int | None:
    """The opset that the body is written for which a model of this opset gets."""
    built = schema.has_context_dependent_function
    versions = schema.context_dependent_function_opset_versions if built else schema.function_opset_versions
    version: int | None = max((version for version in versions if version <= opset), default=None)
    if built or version is None:
        return version
    body = FunctionProto.FromString(schema.get_function_with_opset_version(version))
    return version if is_usable(body, version, opset) else None


def lines_for(schema: Any, version: int, facts: Facts, compared: dict[str, str]) -> list[str]:
    """`compared` remembers what became of each line of a first trial."""
    if not schema.has_context_dependent_function:
        return list(steps(FunctionProto.FromString(schema.get_function_with_opset_version(version)).node, {}, "", {}))
    lines = probe(schema, version, facts, 0)
    if not all(line in compared for line in lines):
        compared.update(zip(lines, map(generalised, lines, probe(schema, version, facts, 1))))
    return [compared[line] for line in lines]


def guards(cases: frozenset[tuple[str, ...]], axes: list[tuple[str, list[str]]]) -> list[list[str]]:
    """Alternatives, each a list of conditions, that together hold in exactly these cases."""
    if not axes:
        return [[]]
    (name, values), groups = axes[0], defaultdict(list)
    for value in values:
        if rest := frozenset(case[1:] for case in cases if case[0] == value):
            groups[rest].append(value)
    return [
        ([] if chosen == values else [f"{name}={','.join(chosen)}"]) + others
        for rest, chosen in groups.items()
        for others in guards(rest, axes[1:])
    ]


def shown(value: Any) -> str:
    return "absent" if value is None else numbers([value]) if isinstance(value, float) else str(value)


def recipe(schema: Any, opsets: range) -> tuple[str, list[str]]:
    """The text, and a digest of the body for each opset and set of facts, by which two releases are compared."""
    grid = PROBES[schema.name] if schema.has_context_dependent_function else {}
    grid = {k: v for k, v in grid.items() if k in schema.attributes or k.rstrip(string.digits) in OTHER_FACTS}
    points = {tuple(map(shown, values)): dict(zip(grid, values)) for values in itertools.product(*grid.values())}
    cases: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    compared: dict[str, str] = {}
    bodies: dict[int | None, dict[tuple[str, ...], list[str]]] = {None: {}}
    digests = []
    for opset in opsets:
        if (version := version_for(schema, opset)) is not None and version not in bodies:
            bodies[version] = {point: lines_for(schema, version, facts, compared) for point, facts in points.items()}
        for point in points:
            case, lines = (str(opset), *point), bodies[version].get(point, [])
            digests.append(hashlib.sha256("\n".join([*case, *lines]).encode()).hexdigest()[:16])
            for line in lines:
                cases[line].add(case)
    if not cases:
        return "", digests
    axes = [(name, list(map(shown, values))) for name, values in {"opset": opsets, **grid}.items()]
    guard = functools.cache(lambda when: " ".join("&".join(conditions) for conditions in guards(when, axes)))
    text = "\n".join(f"{guard(frozenset(when))} | {line}".strip() for line, when in cases.items())
    defaults = {n: a.default_value for n, a in sorted(schema.attributes.items()) if a.default_value.type}
    return "\n".join([
        f"inputs {' '.join(formal.name for formal in schema.inputs)}",
        f"outputs {' '.join(formal.name for formal in schema.outputs)}",
        *(f"default {n} {literal(a, {}, False)}" for n, a in defaults.items() if f"@{n}" in text or n in grid),
        *(f"fact {name} {' '.join(values)}" for name, values in axes if f"{name}=" in text or name == "elem0"),
        text,
    ]), digests  # fmt: skip


def recipes() -> Iterator[tuple[str, int, str, list[str]]]:
    """For the `onnx` of this process: each operator and version that has a body, and its `recipe`."""
    history: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for schema in onnx.defs.get_all_schemas_with_history():
        if schema.name not in BUILT_IN_RUST:
            history[schema.domain, schema.name].append(schema)
    for (domain, name), schemas in sorted(history.items()):
        schemas.sort(key=lambda schema: schema.since_version)
        ends = [schema.since_version for schema in schemas[1:]] + [2 if domain else onnx.defs.onnx_opset_version() + 1]
        for schema, end in zip(schemas, ends):
            if schema.has_function or schema.has_context_dependent_function:
                text, digests = recipe(schema, range(schema.since_version, end))
                if text:
                    yield f"{'Preview' if domain else ''}{name}", schema.since_version, text, digests


def recipes_of(version: str) -> Any:
    folders = [wheels.install(f"onnx=={version}"), os.path.dirname(__file__)]
    script = "import json, generate_bodies; print(json.dumps(list(generate_bodies.recipes())))"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, folders))}
    return json.loads(subprocess.check_output([sys.executable, "-B", "-c", script], env=environment))


def render() -> str:
    # For each operator and version, newest first: the text, its digests, and the first and last release that have it.
    rows: dict[tuple[str, int], list[tuple[str, list[str], int, int]]] = defaultdict(list)
    last = newest = max(wheels.VERSIONS)
    for first, version in ONNX_RELEASES.items():
        for name, since, text, digests in recipes_of(version):
            row = rows[name, since]
            if row and row[-1][2] == last + 1 and set(digests) <= set(row[-1][1]):
                row[-1] = (*row[-1][:2], first, row[-1][3])
            else:
                row.append((text, digests, first, last))
        last = first - 1
    for name, text in CONTRIB.items():
        rows[name, 1] = [("\n".join(line.strip() for line in text.strip().splitlines()), [], last + 1, newest)]
    texts: dict[str, str] = {}
    arms = []
    for (name, since), row in sorted(rows.items()):
        listed = (f"({first}, {last}, {texts.setdefault(text, f'BODY_{len(texts)}')})" for text, _, first, last in row)
        arms.append(f"(Op::{name}, {since}) => &[{', '.join(listed)}],")
    return "\n".join([
        f"// Generated by tools/generate_bodies.py from onnx {', '.join(reversed(ONNX_RELEASES.values()))}.",
        "fn recipes(op: Op, since: u32) -> &'static [(u8, u8, &'static str)] { match (op, since) {",
        *arms,
        "_ => &[], } }",
        *(f'const {constant}: &str = "\\\n{text}";' for text, constant in texts.items()),
        "",
    ])  # fmt: skip


if __name__ == "__main__":
    write_or_check(TARGET, render, __doc__)
