#!/usr/bin/env python3
"""Write src/catalog/generated/kernels.rs: the CPU kernels of each onnxruntime release from 1.17 on.

It asks the Linux wheels for x86-64 and, under qemu, those for 64-bit Arm, so run it on x86-64 Debian. With --check it
only says whether the file is current.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import onnx
import wheels
from generate_ops import DOMAINS
from generated import write_or_check

TARGET = "src/catalog/generated/kernels.rs"
RELEASES = [minor for minor in wheels.VERSIONS if minor >= 17]  # earlier wheels do not list their kernels
OPEN_ENDED = 2**31 - 1

QUERY = """
import json
from onnxruntime.capi._pybind_state import get_all_opkernel_def, get_all_operator_schema
names = lambda parameters: [[parameter.typeStr, parameter.name] for parameter in parameters]
print(json.dumps({
    "kernels": [[k.domain, k.op_name, *k.version_range, k.type_constraints]
                for k in get_all_opkernel_def() if k.provider == "CPUExecutionProvider"],
    "schemas": [[s.domain, s.name, s.since_version, names(s.inputs), names(s.outputs)]
                for s in get_all_operator_schema()],
}))
"""


class Constraint(NamedTuple):
    """The element types allowed for some inputs and outputs, which are bit sets by position."""

    inputs: int
    outputs: int
    types: tuple[int, ...]


Signature = tuple[Constraint, ...]
Parameters = list[list[str]]  # the type name and own name of each


class Kernel(NamedTuple):
    op: str
    first: int
    last: int
    signature: Signature


class Row(NamedTuple):
    kernel: Kernel
    constructor: str  # the Rust function that says which architectures have it


def positions(name: str, parameters: Parameters) -> int:
    return sum(1 << index for index, names in enumerate(parameters) if name in names)


def element_types(types: list[str]) -> tuple[int, ...]:
    tensors = {name.removeprefix("tensor(").removesuffix(")") for name in types if name.startswith("tensor(")}
    return tuple(sorted(onnx.TensorProto.DataType.Value(name.upper()) for name in tensors))


def signature_of(constraints: dict[str, list[str]], inputs: Parameters, outputs: Parameters) -> Signature:
    """Leaves out constraints on sequences and maps alone, which the schemas state as well."""
    found = (Constraint(positions(n, inputs), positions(n, outputs), element_types(t)) for n, t in constraints.items())
    return tuple(sorted(constraint for constraint in found if constraint.types))


def united(signatures: set[Signature]) -> set[Signature]:
    """Joins signatures that differ in the types of one constraint only, which changes nothing that they accept."""
    for index in range(max(map(len, signatures))):
        groups: dict[Signature, set[int]] = defaultdict(set)
        short = {signature for signature in signatures if len(signature) <= index}
        for signature in signatures - short:
            groups[with_types(signature, index, set())].update(signature[index].types)
        signatures = short | {with_types(rest, index, types) for rest, types in groups.items()}
    return signatures


def with_types(signature: Signature, index: int, types: set[int]) -> Signature:
    return (*signature[:index], signature[index]._replace(types=tuple(sorted(types))), *signature[index + 1 :])


def kernels_of(minor: int, arm: bool) -> set[Kernel]:
    answer = wheels.ask(minor, QUERY, arm)
    schemas = defaultdict(list)
    for domain, name, *schema in answer["schemas"]:
        schemas[domain, name].append(schema)
    by_range: dict[tuple[str, int, int], set[Signature]] = defaultdict(set)
    for domain, name, first, last, constraints in answer["kernels"]:
        served = range(first, first + 1 if last == OPEN_ENDED else last + 1)
        signatures = {signature_of(constraints, *rest) for since, *rest in schemas[domain, name] if since in served}
        if len(signatures) != 1:
            sys.exit(f"1.{minor}: the schemas served by {name}-{first} give {len(signatures)} signatures, not one")
        by_range[DOMAINS[domain][1] + name.replace("_", ""), first, last] |= signatures
    return {Kernel(*key, signature) for key, signatures in by_range.items() for signature in united(signatures)}


def rows_of(minor: int) -> list[Row]:
    x86, arm = kernels_of(minor, arm=False), kernels_of(minor, arm=True)
    groups = {"kernel": x86 & arm, "on_x86": x86 - arm, "on_arm": arm - x86}
    return [Row(kernel, constructor) for constructor, kernels in groups.items() for kernel in kernels]


def spans(minors: list[int]) -> Iterator[tuple[int, int]]:
    """The unbroken runs of an ascending list."""
    return zip((m for m in minors if m - 1 not in minors), (m for m in minors if m + 1 not in minors), strict=True)


def table_lines(releases: dict[Row, list[int]], signatures: list[Signature]) -> list[str]:
    rows = defaultdict(list)
    for (kernel, constructor), minors in sorted(releases.items()):
        versions = f"{kernel.first}, {'OPEN' if kernel.last == OPEN_ENDED else kernel.last}"
        for oldest, newest in spans(minors):
            signature = signatures.index(kernel.signature)
            rows[kernel.op].append(f"{constructor}({versions}, {oldest}, {newest}, {signature})")
    return ["kernels! {", *(f"{op}: [{', '.join(kernels)}]" for op, kernels in rows.items()), "}"]


def signature_lines(signatures: list[Signature]) -> list[str]:
    name = onnx.TensorProto.DataType.Name
    numbers = sorted({number for signature in signatures for constraint in signature for number in constraint.types})
    lines = [f"const {name(number)}: u32 = 1 << {number};" for number in numbers]
    lines.append(f"static SIGNATURES: [&[Constraint]; {len(signatures)}] = [")
    for index, signature in enumerate(signatures):
        constraints = (f"allow({c.inputs:#b}, {c.outputs:#b}, {' | '.join(map(name, c.types))})" for c in signature)
        lines.append(f"    /* {index} */ &[{', '.join(constraints)}],")
    return [*lines, "];"]


def render() -> str:
    releases = defaultdict(list)
    # The first release is asked alone, since it sets up what all share.
    first = rows_of(RELEASES[0])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for minor, rows in zip(RELEASES, [first, *pool.map(rows_of, RELEASES[1:])], strict=True):
            for row in rows:
                releases[row].append(minor)
    signatures = sorted({row.kernel.signature for row in releases})
    versions = ", ".join(wheels.VERSIONS[minor] for minor in RELEASES)
    header = f"// Generated by tools/generate_kernels.py from onnxruntime {versions}."
    return "\n".join([header, *table_lines(releases, signatures), *signature_lines(signatures), ""])


if __name__ == "__main__":
    write_or_check(TARGET, render, __doc__)
