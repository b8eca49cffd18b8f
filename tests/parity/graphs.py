"""Checks of shape inference, optimisation, partitioning and extraction."""

import json
import random
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pins
import reference
import upstream
from product import Product


def contradicts(claim: dict | None, truth: dict) -> bool:
    claim = claim or {}
    if claim.get("dtype") not in (None, truth["dtype"]):
        return True
    shape = claim.get("shape")
    return shape is not None and (
        len(shape) != len(truth["shape"]) or any(isinstance(a, int) and a != b for a, b in zip(shape, truth["shape"]))
    )


def compare_values(path: str, claims: dict, truths: dict, known_elsewhere: set[str], tally: Counter) -> None:
    for name, truth in truths.items():
        claim = claims.get(name)
        wrong = contradicts(claim, truth)
        resolved = claim is not None and {key: claim.get(key) for key in truth} == truth
        missed = name in known_elsewhere and not resolved
        tally.update(total=1, wrong=wrong, resolved=resolved, known=name in known_elsewhere, missed=missed)
        if wrong or missed:
            print(path, name, "is", truth, "not", claim)


def shape_figure(tally: Counter, peer: str) -> tuple[bool, str]:
    return tally["known"] > 0 and not tally["wrong"] and not tally["missed"], (
        f"{tally['wrong']} wrong of {tally['total']} tensors, {tally['resolved'] / tally['total']:.1%} resolved; "
        f"{tally['known'] - tally['missed']} of the {tally['known']} that {peer} resolves"
    )


def shapes(product: Product, zoo: Path) -> tuple[bool, str]:
    tally = Counter()
    for path, answer in reference.load(zoo).items():
        claims = product.inspect(zoo / path, "--skip-optimize", shapes=answer["input_shapes"])["values"]
        compare_values(path, claims, answer["values"], set(answer["resolved"]), tally)
    return shape_figure(tally, "onnx or ONNX Runtime")


def conformance(product: Product, zoo: Path) -> tuple[bool, str]:
    tally = Counter()
    for path, truths in json.loads((zoo / "expected.json").read_text()).items():
        claims = product.inspect(zoo / path, "--skip-optimize")["values"]
        compare_values(path, claims, truths, set(upstream.resolved_by_onnx(onnx.load(zoo / path))), tally)
    return shape_figure(tally, "onnx")


def optimize(product: Product, zoo: Path) -> tuple[bool, str]:
    same, answers = [], reference.load(zoo)
    for path, answer in answers.items():
        if "optimized" in answer:
            want, got = (
                Counter(answer["optimized"]),
                Counter(n["op_type"] for n in product.inspect(zoo / path)["nodes"]),
            )
            same.append(want == got)
            if want != got:
                print(path, "lacks", dict(want - got), "has extra", dict(got - want))
    left_out = [path for path, answer in answers.items() if "optimized" not in answer]
    return pins.hold("optimize", left_out) and all(same), (
        f"{sum(same)} of {len(same)} models have ONNX Runtime's operator counts after BASIC; {len(left_out)} left out"
    )


def partitioner(product: Product, zoo: Path) -> tuple[bool, str]:
    """Both partitioners get the graph as written and zooscan's shapes, so they must agree exactly."""
    rows, same = product.verdicts(zoo, "--rules", "checker", "--skip-optimize"), []
    for path in reference.load(zoo):
        claims = product.inspect(zoo / path, "--skip-optimize")["values"]
        graph = onnx.load(zoo / path, load_external_data=False).graph
        for provider, want in upstream.partition(graph, {n: v["shape"] for n, v in claims.items()}).items():
            same.append(rows[path, provider]["as_is"] == want)
            if not same[-1]:
                print(path, provider, "is", want, "not", rows[path, provider]["as_is"])
    return bool(same) and all(same), f"{sum(same)} of {len(same)} partitionings equal the usability checker's"


def verdicts(product: Product, zoo: Path) -> tuple[bool, str]:
    """End to end. 'If fixed' is judged against really fixing the inputs and optimising again."""
    rows, verdict, figures, left_out = product.verdicts(zoo, "--rules", "checker"), [], [], []
    for path, answer in reference.load(zoo).items():
        for view in ("as_is", "if_fixed"):
            if view not in answer:
                left_out.append(f"{view}: {path}")
            for provider, want in answer.get(view, {}).items():
                got = rows[path, provider][view]
                verdict.append(got[3] == want[3])
                if view == "as_is":
                    figures.append(got == want)
                if got[3] != want[3] or (view == "as_is" and got != want):
                    print(path, provider, view, "is", want, "not", got)
    return pins.hold("verdicts", left_out) and all(verdict) and all(figures), (
        f"{sum(verdict)} of {len(verdict)} verdicts agree; "
        f"{sum(figures)} of {len(figures)} as-is node and partition counts are exact; {len(left_out)} views left out"
    )


def check_cut(part: Path, starts: list[str], end: str) -> str | None:
    graph = onnx.load(part, load_external_data=False).graph
    defaults = {tensor.name for tensor in graph.initializer}
    if [value.name for value in graph.input if value.name not in defaults] != starts:
        return "has other inputs"
    read = {end} | {name for g in upstream.graphs_of(graph) for node in g.node for name in node.input if name}
    read |= {value.name for g in upstream.graphs_of(graph) for value in g.output}
    if [value.name for value in graph.output] != [end] or any(read.isdisjoint(node.output) for node in graph.node):
        return "keeps nodes or outputs that are not needed"
    return None


def run_part(part: Path, known: dict[str, np.ndarray], end: str, tolerance: float) -> str | None:
    try:
        session = upstream.session(part, "none")
        got = session.run([end], {value.name: known[value.name] for value in session.get_inputs()})[0]
    except Exception as error:  # the runtime's exceptions share no base class
        return f"does not run: {error}"
    want = known[end]
    if got.dtype.kind == "f" and got.shape == want.shape:
        scale = np.abs(want[np.isfinite(want)]).max(initial=0)
        same = np.allclose(got, want, rtol=0, atol=tolerance * scale, equal_nan=True)
    else:
        same = np.array_equal(got, want)
    return None if same else "gives other values"


def extract(product: Product, zoo: Path) -> tuple[bool, str]:
    """Cut each model at one tensor: the head must compute it, and the tail must finish from it."""
    same, left_out = [], []
    for path, answer in reference.load(zoo).items():
        model = onnx.load(zoo / path)
        output = model.graph.output[0].name
        inner = sorted(set(answer["values"]) & set(answer["resolved"]) - {value.name for value in model.graph.output})
        if not inner or any(op.startswith("Random") for _, _, op in answer["written"]):
            left_out.append(path)
            continue
        cut = random.Random(path).choice(inner)
        # The CPU provider computes float16 in float32, so a cut adds a rounding.
        tolerance = 1e-2 if any(value["dtype"] == "float16" for value in answer["values"].values()) else 1e-5
        known = upstream.feeds(model, answer["input_shapes"], answer["input_fill"])
        inputs = list(known)
        model.graph.output.append(onnx.ValueInfoProto(name=cut))
        known |= zip([cut, output], upstream.session(model.SerializeToString(), "none").run([cut, output], known))
        for starts, end in ((inputs, cut), ([*inputs, cut], output)):
            with tempfile.TemporaryDirectory() as folder:
                part = Path(folder) / "part.onnx"
                product.run("extract", zoo / path, part, *(f"--input={name}" for name in starts), f"--output={end}")
                fault = check_cut(part, starts, end) or run_part(part, known, end, tolerance)
            same.append(fault is None)
            if fault:
                print(path, "cut at", cut, "up to", end, fault)
    return pins.hold("extract", left_out) and all(same), (
        f"{sum(same)} of {len(same)} extracted parts compute the original values; {len(left_out)} models left out"
    )
