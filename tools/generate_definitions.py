#!/usr/bin/env python3
"""Write src/catalog/generated/definitions.rs: the files and nodes that each onnxruntime release from 1.17 on accepts.

It asks the Linux wheels for x86-64. With --check it only says whether the file is current.
"""

import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import onnx
import wheels
from generate_kernels import RELEASES, spans
from generate_ops import DOMAINS, signature
from generated import write_or_check

TARGET = "src/catalog/generated/definitions.rs"
QUERY = Path(__file__).with_name("query_definitions.py")


class Definition(NamedTuple):
    op: str
    since: int
    least_inputs: int
    least_outputs: int
    attributes: str
    checks: str  # the Rust method that says how a node is checked, unless that is strictly
    own_schema: str  # empty if the catalog of operators has the same


def signature_of(schema: Any) -> str:
    """The parameters and their types, spelt as in the catalog of operators."""

    def formals(listed: list[list[Any]]) -> list[SimpleNamespace]:
        return [SimpleNamespace(typeStr=t, option=SimpleNamespace(name=o), isHomogeneous=h) for t, o, h in listed]

    constraints = [SimpleNamespace(type_param_str=n, allowed_type_strs=t) for n, t in schema["types"].items()]
    inputs, outputs = formals(schema["inputs"]), formals(schema["outputs"])
    return signature(SimpleNamespace(type_constraints=constraints, inputs=inputs, outputs=outputs), standard=False)


def catalog_signatures(newest: Any) -> dict[tuple[str, str, int], str]:
    """What the catalog of operators has. A release that agrees with it needs no signature of its own."""
    found = {(s["domain"], s["name"], s["since"]): signature_of(s) for s in newest["schemas"]}
    standard = onnx.defs.get_all_schemas_with_history()
    return found | {(s.domain, s.name, s.since_version): signature(s, standard=True) for s in standard}


def definition_of(schema: Any, catalog: dict[tuple[str, str, int], str]) -> Definition:
    kind = onnx.AttributeProto.AttributeType.Name
    attributes = (
        f'{"required" if required else "optional"}("{name}", {kind(number).title().replace("_", "")})'
        for name, (number, required) in sorted(schema["attributes"].items())
    )
    checks = "deprecated" if schema["deprecated"] else schema["leniency"]
    own, usual = signature_of(schema), catalog[schema["domain"], schema["name"], schema["since"]]
    own_schema = f"schema({schema['since']}, Contrib, {own})" if own != usual else ""
    op = DOMAINS[schema["domain"]][1] + schema["name"].replace("_", "")
    inputs, outputs = schema["least"]
    return Definition(op, schema["since"], inputs, outputs, ", ".join(attributes), checks, own_schema)


def definition_lines(answers: dict[int, Any]) -> list[str]:
    catalog, releases = catalog_signatures(answers[RELEASES[-1]]), defaultdict(list)
    for minor, answer in answers.items():
        for schema in answer["schemas"]:
            releases[definition_of(schema, catalog)].append(minor)
    lists = sorted({definition.attributes for definition in releases})
    schemas = sorted({definition.own_schema for definition in releases} - {""})
    rows = defaultdict(list)
    for (op, since, inputs, outputs, attributes, checks, own_schema), minors in sorted(releases.items()):
        unusual = (f".{checks}()" if checks else "") + (f".taking({schemas.index(own_schema)})" if own_schema else "")
        for oldest, newest in spans(minors):
            rows[op].append(
                f"def({since}, {oldest}, {newest}, {inputs}, {outputs}, {lists.index(attributes)}){unusual}"
            )
    return [
        "definitions! {",
        *(f"{op}: [{', '.join(definitions)}]" for op, definitions in rows.items()),
        "}",
        f"static ATTRIBUTES: [&[Attribute]; {len(lists)}] = [",
        *(f"    /* {index} */ &[{attributes}]," for index, attributes in enumerate(lists)),
        "];",
        f"static OWN_SCHEMAS: [Schema; {len(schemas)}] = [",
        *(f"    /* {index} */ {schema}," for index, schema in enumerate(schemas)),
        "];",
    ]


def limit_lines(answers: dict[int, Any]) -> list[str]:
    def each(values: Any) -> str:
        return f"[{', '.join(map(str, values))}]"

    domains = sorted({domain for answer in answers.values() for domain in answer["opsets"]})
    types = (hex(sum(1 << number for number in answer["types"])) for answer in answers.values())
    return [
        f"const NEWEST_IR_VERSIONS: EachRelease<u8> = {each(answer['ir'] for answer in answers.values())};",
        f"const NEWEST_ORT_FORMATS: EachRelease<u8> = {each(answer['format'] for answer in answers.values())};",
        f"const ELEMENT_TYPES: EachRelease<u32> = {each(types)};",
        f"static NEWEST_OPSETS: [(&str, EachRelease<u8>); {len(domains)}] = [",
        *(f'    ("{d}", {each(a["opsets"].get(d, "ANY") for a in answers.values())}),' for d in domains),
        "];",
    ]


def render() -> str:
    def ask(minor: int) -> Any:
        return wheels.ask(minor, QUERY.read_text())

    # The first release is asked alone, since it sets up what all share.
    first = ask(RELEASES[0])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        answers = dict(zip(RELEASES, [first, *pool.map(ask, RELEASES[1:])], strict=True))
    versions = ", ".join(wheels.VERSIONS[minor] for minor in RELEASES)
    header = f"// Generated by tools/generate_definitions.py from onnxruntime {versions}."
    return "\n".join([header, *limit_lines(answers), *definition_lines(answers), ""])


if __name__ == "__main__":
    write_or_check(TARGET, render, __doc__)
