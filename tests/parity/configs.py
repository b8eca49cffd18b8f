"""Checks of reduced-build configs."""

import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import reference
import upstream
from onnxruntime.capi._pybind_state import get_all_opkernel_def
from onnxruntime.tools.ort_format_model import create_config_from_models
from onnxruntime.tools.reduced_build_config_parser import parse_config
from product import Product

Entry = tuple[str, int, str]  # domain, opset, operator
# Measured: 1.019 and 1.196. The NCHWc kernels that a model needs depend on the width of the processor's vectors.
FLEET_EXCESS, MODEL_EXCESS = 1.03, 1.23

RANGES = defaultdict(set)
for _kernel in get_all_opkernel_def():
    RANGES[_kernel.domain or "ai.onnx", _kernel.op_name].add(tuple(_kernel.version_range))


def entries(text: str) -> set[Entry]:
    """Read with ONNX Runtime's own parser."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "c").write_text(text)
        required, _ = parse_config(str(Path(folder) / "c"))
    return {(domain, opset, op) for domain, opsets in required.items() for opset, ops in opsets.items() for op in ops}


def kernels(listed: Iterable[Entry]) -> set[tuple[str, str, int, int]]:
    """The CPU kernels, by version range, that a reduced build keeps for these entries."""
    return {(d, op, first, last) for d, opset, op in listed for first, last in RANGES[d, op] if first <= opset <= last}


def written(product: Product, zoo: Path) -> tuple[bool, str]:
    """No wheel has create_reduced_build_config.py, so `upstream.written_operators` stands in for it."""
    want = {tuple(entry) for answer in reference.load(zoo).values() for entry in answer["written"]}
    differing = entries(product.config(zoo, "--level", "written")) ^ want
    print(*sorted(differing), sep="\n")
    return bool(want) and not differing, f"{len(differing)} of {len(want)} entries differ from the operators as written"


def sufficient(product: Product, zoo: Path) -> tuple[bool, str]:
    answers, short, lacking, fleet_excess, model_excess = reference.load(zoo), set(), set(), [], []
    needs = {path: set() for path in answers}
    for level in upstream.LEVELS:
        ratios = []
        for path, need in needs.items():
            need |= kernels(answers[path]["kernels"][level])  # a build for one level also serves those below it
            kept = kernels(entries(product.config(zoo / path, "--level", level)))
            ratios.append(len(kept) / len(need))
            if need - kept:
                short.add(path)
                print(path, level, "lacks", sorted(need - kept))
        fleet_need, fleet_kept = set().union(*needs.values()), kernels(entries(product.config(zoo, "--level", level)))
        lacking |= fleet_need - fleet_kept
        fleet_excess.append(len(fleet_kept) / len(fleet_need))
        model_excess.append(statistics.median(ratios))
        print(f"{level}: kept/needed {fleet_excess[-1]:.4f} for the fleet, median {model_excess[-1]:.4f} per model")
    fleet, model = max(fleet_excess), max(model_excess)
    return not short and not lacking and fleet <= FLEET_EXCESS and model <= MODEL_EXCESS, (
        f"{len(short)} of {len(answers)} models lack a kernel, the fleet config lacks {len(lacking)}; kept/needed at the "
        f"worst level {fleet:.3f} for the fleet (want {FLEET_EXCESS}), median {model:.3f} per model (want {MODEL_EXCESS})"
    )


def ort_format(product: Product, zoo: Path) -> tuple[bool, str]:
    differing = total = 0
    for typed in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            create_config_from_models(sorted(zoo.rglob("*.ort")), Path(folder) / "c", typed)
            texts = (Path(folder) / "c").read_text(), product.config(zoo, "-f", "ORT", *["-t"] * typed)
        want, got = ({line for line in text.splitlines() if line and not line.startswith("#")} for text in texts)
        print(*(f"{'want' if line in want else 'got '} {line}" for line in sorted(want ^ got)), sep="\n")
        differing, total = differing + len(want ^ got), total + len(want)
    return total > 0 and not differing, f"{differing} lines differ from the Python script's {total}"
