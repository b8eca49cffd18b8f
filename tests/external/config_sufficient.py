#!/usr/bin/env python3
"""The config of a model keeps every kernel that the real runtime uses for it, at every level.

The parity zoo fires only some optimizers. Here each one is provoked by a small model, and seeded
random stacks of layers try them in combination.
"""

import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import onnx
import onnxruntime as ort
from onnxruntime.capi._pybind_state import get_all_opkernel_def
from onnxruntime.tools.onnx_model_utils import get_optimization_level
from onnxruntime.tools.ort_format_model.ort_model_processor import OrtFormatModelProcessor
from onnxruntime.tools.reduced_build_config_parser import parse_config
from support.layers import PROVOKING_LAYERS, PROVOKING_MODELS, random_stack, single

sys.path.insert(0, "tests/parity")
import pins  # noqa: E402

LEVELS = {"none": "disable", "basic": "basic", "extended": "extended", "all": "all"}
RANDOM_STACKS = 150

RANGES = defaultdict(set)
for _kernel in get_all_opkernel_def():
    RANGES[_kernel.domain or "ai.onnx", _kernel.op_name].add(tuple(_kernel.version_range))


def kernels(required):
    return {
        (domain, op, first, last)
        for domain, opsets in required.items()
        for opset, ops in opsets.items()
        for op in ops
        for first, last in RANGES[domain, op]
        if first <= opset <= last
    }


def used_by_runtime(path, level, disabled=()):
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = get_optimization_level(LEVELS[level])
    options.optimized_model_filepath = str(path.with_suffix(".ort"))
    ort.InferenceSession(path, options, providers=["CPUExecutionProvider"], disabled_optimizers=set(disabled))
    required = {}
    OrtFormatModelProcessor(options.optimized_model_filepath, required, None).process()
    return kernels(required)


def faults(zooscan, path, provoked=None):
    """What is wrong with the model's configs; None if the runtime cannot load a random stack."""
    try:
        used = {level: used_by_runtime(path, level) for level in LEVELS}
        # Folding runs a node on its kernel, so nodes that are folded away need theirs too.
        used["basic"] |= used_by_runtime(path, "basic", ["ConstantFolding"])
    except Exception:  # the runtime has no common base class for its errors
        if provoked:
            raise
        return None
    found, config = [], path.with_suffix(".config")
    if provoked and provoked not in {op for _, op, *_ in set().union(*used.values()) - used["none"]}:
        found.append(f"the runtime no longer makes {provoked} of it")
    for level, needed in used.items():
        subprocess.run([zooscan, "config", "create", "--level", level, path, config], check=True, capture_output=True)
        if missing := needed - kernels(parse_config(str(config))[0]):
            found.append(f"{level} lacks {sorted(missing)}")
    return found


def main():
    cases = [(op, layer, 17) for op, layer in PROVOKING_LAYERS] + PROVOKING_MODELS
    models = [(f"{op}-{index}", single(layer, opset), op) for index, (op, layer, opset) in enumerate(cases)]
    models += [(f"stack-{seed}", random_stack(seed), None) for seed in range(RANDOM_STACKS)]
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, model, provoked in models:
            onnx.save(model, path := Path(folder) / f"{name}.onnx")
            if (found := faults(sys.argv[1], path, provoked)) is not None:
                results[name] = found
    if not pins.hold("config_sufficient", (name for name, *_ in models if name not in results)):
        results["stacks"] = ["the runtime refuses others than those pinned"]
    failed = {name: found for name, found in results.items() if found}
    for name, found in failed.items():
        print(f"{name}: {'; '.join(found)}")
    print(f"{len(results) - len(failed)} passed, {len(failed)} failed")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
