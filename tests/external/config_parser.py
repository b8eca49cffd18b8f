#!/usr/bin/env python3
"""The runtime's own parser reads what zooscan writes with the meaning that was put in.

Seeded random configs go in untidily, with every trap of that parser, through `show` and `merge`.
`check` must fail just where that parser leaves a model without its kernel or its type.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from onnxruntime.tools.reduced_build_config_parser import parse_config

ROUNDS = 60
TYPES = ["float", "int64_t", "uint8_t", "MLFloat16", "std::string"]
# The inputs whose types each operator's filter restricts.
OPERATORS = {
    ("ai.onnx", "Abs"): ["0"],
    ("ai.onnx", "Gather"): ["0", "1"],
    ("ai.onnx", "Reshape"): [],
    ("com.microsoft", "QLinearAdd"): ["0"],
    ("com.example", "Mine"): [],
}
CPP_DOMAINS = {"ai.onnx": "kOnnxDomain", "com.microsoft": "kMSDomain"}


def zooscan(*args):
    return subprocess.run([sys.argv[1], "config", *map(str, args)], check=True, capture_output=True, text=True).stdout


def runtime_reading(path):
    """The (domain, opset, operator) entries, and the C++ type restrictions that the build would get."""
    required, types = parse_config(str(path), enable_type_reduction=True)
    entries = {(domain, opset, op) for domain in required for opset, ops in required[domain].items() for op in ops}
    return entries, set(types.get_cpp_entries() if types else ())


def random_mentions(rng):
    for _ in range(rng.randint(1, 6)):
        name = rng.choice(list(OPERATORS))
        typed = rng.random() < 0.8
        types = {index: rng.sample(TYPES, rng.randint(1, 2)) for index in OPERATORS[name] if typed}
        yield name, rng.sample(range(11, 15), rng.randint(1, 2)), types


def save_untidily(rng, mentions, path):
    lines = []
    for (domain, op), opsets, types in mentions:
        domain = rng.choice([domain, ""]) if domain == "ai.onnx" else domain
        entry = op + (json.dumps({"inputs": types}) if types else "")
        lines.append(f" {domain} ; {', '.join(map(str, opsets))};{entry}{rng.choice(['', ' # why', ','])}")
    path.write_bytes(rng.choice(["\n", "\r\n\r\n"]).join(lines).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))


def meaning(mentions):
    entries = {(domain, opset, op) for (domain, op), opsets, _ in mentions for opset in opsets}
    restrictions = set()
    for (domain, op), indices in OPERATORS.items():
        filters = [types for name, _, types in mentions if name == (domain, op)]
        for index in indices if filters and all(filters) else ():
            allowed = ", ".join(sorted({name for types in filters for name in types[index]}))
            arguments = f"{CPP_DOMAINS[domain]}, {op}, Input, {index}, {allowed}"
            restrictions.add(f"ORT_SPECIFY_OP_KERNEL_ARG_ALLOWED_TYPES({arguments});")
    return entries, restrictions


def random_round(folder, seed):
    rng = random.Random(seed)
    first, second = list(random_mentions(rng)), list(random_mentions(rng))
    save_untidily(rng, first, folder / "first")
    save_untidily(rng, second, folder / "second")
    zooscan("show", folder / "first", "-o", folder / "shown")
    zooscan("merge", folder / "first", folder / "second", "-o", folder / "merged")
    readings = runtime_reading(folder / "shown"), runtime_reading(folder / "merged")
    return readings == (meaning(first), meaning(first + second))


def serves_abs(path):
    """Whether the build has the float kernel of Abs 13, which is also that of opset 14."""
    try:
        required, types = parse_config(str(path), enable_type_reduction=True)
    except (ValueError, RuntimeError):
        return False
    is_listed = any("Abs" in operators for opset, operators in required.get("ai.onnx", {}).items() if opset >= 13)
    return is_listed and (types is None or types.is_typed_registration_needed("ai.onnx", "Abs", "float"))


def checked_rounds(folder):
    model = '<ir_version: 8, opset_import: ["": 13]> g (float[2] x) => (float[2] y) { y = Abs(x) }'
    onnx.save(onnx.parser.parse_model(model), folder / "abs.onnx")
    served = []
    for seed in range(4 * ROUNDS):
        rng = random.Random(seed)
        save_untidily(rng, [*random_mentions(rng), *random_mentions(rng)], folder / "untidy")
        command = [sys.argv[1], "config", "check", folder / "untidy", folder / "abs.onnx"]
        served.append(serves_abs(folder / "untidy"))
        yield f"check of config {seed}", subprocess.run(command, capture_output=True).returncode == (not served[-1])
    yield "some checked configs serve, and some do not", any(served) and not all(served)


def rewritten(folder, text):
    (folder / "untidy").write_text(text)
    zooscan("show", folder / "untidy", "-o", folder / "shown")
    return parse_config(str(folder / "shown"), enable_type_reduction=True)


def global_types(folder):
    _, types = rewritten(folder, "!globally_allowed_types;float,\nai.onnx;13;Abs\n!globally_allowed_types;Bool")
    return types.global_type_list() == {"float", "bool"}


def all_operators(folder):
    return rewritten(folder, "!no_ops_specified_means_all_ops_are_required # everything") == (None, None)


def old_one_hot(folder):
    _, types = rewritten(folder, 'ai.onnx;11;OneHot{"custom": ["int64_t_string_int64_t"]}')
    needed = types.is_typed_registration_needed
    return needed("ai.onnx", "OneHot", "int64_t_string_int64_t") and not needed(
        "ai.onnx", "OneHot", "float_float_float"
    )


def awkward_names(folder):
    nodes = [onnx.helper.make_node("Abs", ["x"], ["y"])]
    nodes += [onnx.helper.make_node(op, ["x"], [op], domain="com.example") for op in ("A;B", "C{", "D\nai.onnx;1;Neg")]
    imports = [onnx.helper.make_opsetid("", 13), onnx.helper.make_opsetid("com.example", 1)]
    model = onnx.helper.make_model(onnx.helper.make_graph(nodes, "g", [], []), opset_imports=imports)
    (folder / "zoo").mkdir()
    onnx.save(model, folder / "zoo" / "caf\u00e9\nai.onnx;1;Neg\n.onnx")
    zooscan("create", "--level", "written", folder / "zoo", folder / "created")
    return runtime_reading(folder / "created") == ({("ai.onnx", 13, "Abs")}, set())


def created_from_zoo(folder, name, *flags):
    zooscan("create", *flags, Path(os.environ["ZOOSCAN_ZOO"]) / name, folder / "created")
    ours = json.loads(zooscan("show", "--json", folder / "created"))["operators"]
    entries = {(op["domain"], opset, op["operator"]) for op in ours for opset in op["opsets"]}
    lists = sum(len(op["types"].get(side, ())) for op in ours if op["types"] for side in ("inputs", "outputs"))
    theirs, restrictions = runtime_reading(folder / "created")
    return bool(entries) and theirs == entries and len(restrictions) == lists


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        results = {f"random configs {seed}": random_round(folder, seed) for seed in range(ROUNDS)}
        results |= {
            check.__name__: check(folder) for check in (global_types, all_operators, old_one_hot, awkward_names)
        }
        results |= dict(checked_rounds(folder))
        results["real zoo"] = created_from_zoo(folder, "real")
        results["ort zoo"] = created_from_zoo(folder, "ort", "-f", "ORT", "-t")
    failed = [name for name, passed in results.items() if not passed]
    for name in failed:
        print("read otherwise:", name)
    print(f"{len(results) - len(failed)} passed, {len(failed)} failed")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
