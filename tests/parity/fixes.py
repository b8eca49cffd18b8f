"""`zooscan fix`: how many models each provider then takes whole, and that they compute what their sources do.

Every model is fixed, and judged again from its new file. Only the smaller ones are run, which keeps the check short.
"""

import json
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import reference
import upstream
from product import Product

# As measured on this zoo. With their shapes fixed and no rewrite, far fewer are.
LEAST_WHOLE = {"coreml-mlprogram": 41, "nnapi": 26, "coreml-neuralnetwork": 20}
MOST_RUN_BYTES = 25e6


def seeded(model: Path, answer: dict[str, Any]) -> dict[str, Any]:
    """Images and features of both signs; other inputs as the manifest fills them."""
    feeds = upstream.feeds(onnx.load(model, load_external_data=False), answer["input_shapes"], answer["input_fill"])
    random = np.random.default_rng(0)
    for name, array in feeds.items():
        if array.dtype.kind == "f" and array.ndim > 1:
            feeds[name] = random.uniform(-1, 1, array.shape).astype(array.dtype)
    return feeds


def agree(got: Any, want: Any) -> bool:
    if not isinstance(want, np.ndarray) or want.dtype.kind != "f":
        return bool(np.array_equal(got, want))
    allowed = abs(want[np.isfinite(want)]).max(initial=0) * (1e-2 if want.dtype == np.float16 else 1e-3)
    return bool(got.shape == want.shape and np.allclose(got, want, 0, allowed, equal_nan=True))


def check(product: Product, zoo: Path) -> tuple[bool, str]:
    answers, faults, runs = reference.load(zoo), [], 0
    whole: Counter[str] = Counter()
    for path, answer in answers.items():
        sizes = [f"--input-shape={name}={','.join(map(str, shape))}" for name, shape in answer["input_shapes"].items()]
        wanted, seen = None, set()
        for provider in LEAST_WHOLE:
            with tempfile.TemporaryDirectory() as folder:
                fixed, flags = Path(folder) / "fixed.onnx", ["--json", "--provider", provider, *sizes]
                (first,) = json.loads(product.run("fix", zoo / path, fixed, *flags))["models"]
                (second,) = json.loads(product.run("fix", fixed, "--dry-run", *flags))["models"]
                figures = second["providers"][0]["before"]
                whole[provider] += figures["supported_nodes"] == figures["nodes"] and not figures["failure"]
                if second["changes"] or figures != first["providers"][0]["after"]:
                    faults.append(f"{path}, {provider}: the file is not what was judged, or a second fix changes it")
                changes = json.dumps(first["changes"])
                is_small = sum(file.stat().st_size for file in Path(folder).iterdir()) < MOST_RUN_BYTES
                if first["changes"] and is_small and changes not in seen:
                    seen.add(changes)
                    feeds = seeded(zoo / path, answer)
                    wanted = wanted or upstream.session(zoo / path, "none").run(None, feeds)
                    runs += 1
                    if not all(map(agree, upstream.session(fixed, "none").run(None, feeds), wanted)):
                        faults.append(f"{path}, {provider}: it gives other values")
    print(*faults, sep="\n")
    counts = ", ".join(f"{provider} {whole[provider]} (want {least})" for provider, least in LEAST_WHOLE.items())
    is_met = not faults and runs > 0 and all(whole[provider] >= least for provider, least in LEAST_WHOLE.items())
    return is_met, f"{len(faults)} faults, with {runs} fixed models run; of {len(answers)}, taken whole: {counts}"
